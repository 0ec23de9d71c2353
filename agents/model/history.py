"""Keeps a conversation whole and of a useful size."""

from agents import prompts
from agents.endings import Halt
from agents.model import notes
from agents.model.chat import Model
from agents.model.failures import AttemptFailed
from agents.model.messages import Message, Part, Prompt, result, user
from agents.types import Caller, keep_ends

BYTES_PER_TOKEN = 3
SUMMARY_TOKENS = 2000


def _tokens(messages: list[Message]) -> int:
    return sum(message.most_tokens for message in messages if not message.pinned) // BYTES_PER_TOKEN


def cut(messages: list[Message], limit: int) -> int:
    """How many of the first messages to summarise: none until the whole passes `limit` tokens."""
    if _tokens(messages) <= limit:
        return 0
    # A tool's result must stay with its call.
    starts = [index for index, message in enumerate(messages) if message.role != "tool"]
    index = next((index for index in starts if _tokens(messages[index:]) <= limit // 3), starts[-1])
    return index if _tokens(messages[:index]) > limit // 3 else 0


async def summarise(model: Model, payer: Caller, older: list[Message]) -> str:
    """Empty unless the model wrote a whole summary.

    It is shown no workspace note or hint: those could not be taken out of its words for a later speaker.
    """
    turns = [message.keeping(_is_summarised) for message in older if not message.pinned]
    limit = 2 * BYTES_PER_TOKEN * model.settings.history_tokens
    transcript = keep_ends(prompts.render("transcript", messages=turns), limit)
    prompt = Prompt(system=prompts.render("summarise"), messages=[user(transcript)])
    try:
        reply = await model.ask_briefly(payer, prompt, "summary", SUMMARY_TOKENS)
    except Halt as halt:
        # Every later run would send the same transcript, and end here too.
        if isinstance(failure := halt.__cause__, AttemptFailed) and (
            failure.blames_request or failure.may_be_history
        ):
            return ""
        raise
    return reply.message.text if reply.stop == "end" else ""


def _is_summarised(part: Part) -> bool:
    return part.origin in ("conversation", "channel notes")


def compacted(messages: list[Message], index: int, summary: str, request: str) -> list[Message]:
    """The summary, the pinned messages that it passed over, and the recent turns."""
    pinned = [message for message in messages[:index] if message.pinned]
    recent = [
        message.model_copy(update={"origin": message.origin.model_copy(update={"prefix": ""})})
        if message.origin
        else message
        for message in messages[index:]
    ]
    summary = prompts.render("summary", summary=summary, request=request)
    return [user(summary, _latest_notes(messages[:index])), *pinned, *recent]


def _latest_notes(older: list[Message]) -> list[Part]:
    """The run under way may depend on them."""
    held = notes.held_by(older, "workspace notes")
    while len(held) > 1 and sum(map(len, held.values())) > notes.NOTES_BYTES:
        del held[next(iter(held))]
    return [notes.workspace_part(held)] if held else []


def closed(messages: list[Message]) -> list[Message]:
    """The conversation as it is stored: every call has a result, and pictures are left out."""
    return answered([message.model_copy(update={"image": None}) for message in messages])


def answered(messages: list[Message]) -> list[Message]:
    """With a result for each call that was not made."""
    last = max((index for index, message in enumerate(messages) if message.calls), default=None)
    whole = list(messages)
    if last is not None:
        have_results = {message.call_id for message in messages[last:]}  # Some servers reuse ids.
        unanswered = [call for call in messages[last].calls if call.id not in have_results]
        note = "Not finished: the run ended or paused first."
        whole[last + 1 : last + 1] = [result(call, note, is_error=True) for call in unanswered]
    return whole


def pin(messages: list[Message], text: str) -> None:
    if not any(message.pinned and message.text == text for message in messages):
        messages.append(Message(role="user", text=text, pinned=True))
