"""Acts on a decided card: the pause says what follows, and this does it to the run.

The names and the order of the steps are stored, so runs in flight depend on them.
"""

from collections.abc import Iterable
from functools import partial

from agents import endings, prompts
from agents.actions.base import RunContext
from agents.actions.wait import wake
from agents.cards.sending import send
from agents.endings import Ending
from agents.model.messages import user
from agents.scripts.store import ScriptEvents
from agents.toolbox.journal import Journaled
from agents.types import Allowance, Card, HoldsWrites, Micros, WaitPause, keep_ends


class CardHandler:
    """The `PausedRun` that a card's question is given."""

    def __init__(self, context: RunContext, card: Card) -> None:
        assert card.decision, "only a decided card is resumed"
        self._context, self._card, self._decision = context, card, card.decision
        self._ending: Ending | None = None

    async def resume(self) -> Ending | None:
        """Act on the decision and tell the model of it. Returns an ending if the run does not go on."""
        await self._card.question.resume(self, self._decision)
        return self._ending

    def decided_before(self) -> Ending:
        """In place of `resume`, when the record of an earlier decision is lost."""
        self.tell(
            "The card had been decided before, and the record of what followed is lost. What it lists may "
            "have been done. Check before you do any of it again."
        )
        return endings.stopped(
            "That card had already been decided, but my records of what followed are gone, as happens when "
            "a backup is restored. What it lists may have been done, so I will not send any of it again."
        )

    @property
    def is_script(self) -> bool:
        return self._context.state.scripted

    def tell(self, said: str) -> None:
        about = keep_ends(self._context.request.text, 300)
        self._context.messages.append(user(f'[About the request "{about}"]\n{said}'.strip()))

    def stop(self, answer: str = "Stopped.") -> None:
        self._ending = endings.stopped(f"{self._context.state.printed}\n\n{answer}".strip())

    def stop_script(self) -> None:
        self.stop("Nothing more was sent." if self._context.state.has_sent else "Nothing was sent.")

    async def wake_model(self) -> None:
        assert isinstance(self._card.question, WaitPause)
        woken = await wake(self._context, self._card.question, self._decision)
        if isinstance(woken, Ending):
            self._ending = woken
        else:
            self.tell(woken)

    def refuse(self, tools: Iterable[str]) -> None:
        self._context.state.refused += tools

    def forget_refusals(self) -> None:
        self._context.state.refused = []

    async def send_writes(self) -> None:
        question = self._card.question
        if isinstance(question, HoldsWrites) and question.writes:
            self._ending = await send(self._context, question, self._decision)

    async def recall_writes(self) -> None:
        context = self._context
        journal, run_id = context.gate.journal, context.request.id

        async def recall() -> list[Journaled]:
            sent = await journal.attempted_by(run_id)
            if self.is_script:  # It starts again from the top, and would repeat what is not in its record.
                recorded = {event.number for event in await ScriptEvents(journal.database).of(run_id)}
                await journal.revoke(run_id, {write.tool for write in sent if write.number not in recorded})
            return sent

        sent = await context.steps.run("recall", list[Journaled], recall)
        if sent:
            context.messages.append(user(prompts.render("writes", writes=sent[-100:])))

    async def approve_plan(self, allow: list[Allowance]) -> None:
        context = self._context
        grant = partial(context.gate.journal.grant, context.request.id, self._card.id, allow)
        await context.steps.run("grant", None, grant)
        context.state.needs_plan = False

    async def add_budget(self, account: str, amount: Micros) -> None:
        top_up = partial(self._context.ledger.top_up, self._card.id, account, amount)
        await self._context.steps.run("top up", None, top_up)

    async def list_tools(self, server: str) -> str:
        listing: str = await self._context.steps.run("list tools", str, partial(self._listing, server))
        return listing.strip()

    async def _listing(self, server: str) -> str:
        entries = await self._context.gate.catalogue.entries(self._context.caller)
        own = [entry for entry in entries if entry.server == server]
        if not own:
            return ""
        lines = [f"{each.signature}  # write" if each.effect == "write" else each.signature for each in own]
        signatures = keep_ends("\n".join(lines), 4000)
        return f"Import from tools.{own[0].stub.module} (find_tools has their docs):\n{signatures}"
