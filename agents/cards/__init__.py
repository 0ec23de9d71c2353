"""Cards: what a run asks people to decide. Each kind is a class, and `kind_of` finds a card's."""

from agents.cards.budget import BudgetCard
from agents.cards.kind import Kind
from agents.cards.plan import PlanCard
from agents.cards.question import QuestionCard
from agents.cards.sign_in import SignInCard
from agents.cards.writes import WritesCard
from agents.types import Card

KINDS: dict[str, type[Kind]] = {
    "writes": WritesCard,
    "plan": PlanCard,
    "budget": BudgetCard,
    "sign_in": SignInCard,
    "question": QuestionCard,
}


def kind_of(card: Card) -> Kind:
    return KINDS[card.kind](card)
