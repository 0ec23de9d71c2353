"""An outcome as messages and files. Whatever `posted` already holds is not sent again."""

from agents.types import Json, Outcome
from bot.slack.blocks import button, section, small_print
from bot.slack.destination import Destination, Tag
from bot.slack.markdown import as_mrkdwn, clip, escape, split, unescape
from bot.slack.outbound import uploads
from bot.slack.outbox import tolerating

BAD_BLOCKS = {
    "invalid_blocks",
    "invalid_blocks_format",
    "invalid_arguments",
    "msg_blocks_too_long",
    "msg_too_long",
}
PLAIN_SIZE = 3500
REPEAT, DETAILS, NOT_RIGHT = "answer:repeat", "answer:details", "answer:not_right"
FILL_IN = "runbook:fill_in"


async def post_answer(destination: Destination, outcome: Outcome, posted: list[Json]) -> None:
    # The card shows the model's words itself. Those with caveats stay here too, above their small print.
    on_card = outcome.card.said if outcome.card and not outcome.caveats else ""
    parts = split(outcome.answer.replace(on_card, "", 1).lstrip("\n") if on_card else outcome.answer)
    if not parts and outcome.files:
        parts = ["Here is the file." if len(outcome.files) == 1 else "Here are the files."]
    for number, part in enumerate(parts, 1):
        tag = Tag("answer", outcome.run_id, f"{outcome.id}/{number}")
        closing, lead = outcome if number == len(parts) else None, destination.lead if number == 1 else ""
        last = await _post_part(destination, tag, part, closing, posted, lead)
    if outcome.files:
        await post_files(destination, outcome, posted, after=last["ts"])


async def post_files(destination: Destination, outcome: Outcome, posted: list[Json], after: str) -> None:
    notice = Tag("notice", outcome.run_id, f"{outcome.id}/files")
    if not outcome.files or notice.among(posted) or uploads.already_shared(outcome.files, posted, after):
        return
    if failed := await uploads.share(destination, outcome.files):
        lines = [f"I couldn't upload {name} ({reason})." for name, reason in failed.items()]
        await destination.post(
            notice, escape("\n".join([*lines, "Ask me to make it again, or to show it as text."]))
        )


def footer(outcome: Outcome) -> list[Json]:
    """The blocks under the last part of an answer."""
    if outcome.offers_form:
        return [{"type": "actions", "elements": [button("Fill in", FILL_IN, outcome.run_id, "primary")]}]
    if not outcome.receipt:
        return []
    repeatable = outcome.ran_code and outcome.status == "done"
    buttons = [button("Repeat this", REPEAT, outcome.run_id)] if repeatable else []
    if outcome.status == "done" or outcome.receipt.cost or outcome.receipt.tool_calls:
        buttons.append(button("Details", DETAILS, outcome.run_id))
    if outcome.status == "done":
        buttons.append(button("Not right", NOT_RIGHT, outcome.run_id))
    return [
        *(small_print(line) for line in outcome.caveats),
        small_print(str(outcome.receipt)),
        *([{"type": "actions", "elements": buttons}] if buttons else []),
    ]


async def _post_part(
    destination: Destination, tag: Tag, part: str, closing: Outcome | None, posted: list[Json], lead: str
) -> Json:
    def plain_tag(number: int) -> Tag:
        return Tag(tag.kind, tag.run_id, f"{tag.key}/plain/{number}")

    if message := tag.among(posted):
        return message
    if not plain_tag(0).among(posted):
        blocks = [
            *([section(lead)] if lead else []),
            {"type": "markdown", "text": part},
            *([small_print(destination.byline)] if closing and destination.byline else []),
            *(footer(closing) if closing else []),
        ]
        notification = " ".join(filter(None, [lead, destination.subject, as_mrkdwn(part)]))
        with tolerating(*BAD_BLOCKS):
            return await destination.post(tag, clip(notification, 3000), blocks)
    texts = [escape(unescape(text)) for text in split(part, PLAIN_SIZE)]
    texts[0] = f"{lead} " * bool(lead) + texts[0]
    receipt = f" {closing.receipt}" if closing and closing.receipt else ""
    texts[-1] += "".join(f"\n\n{escape(line)}" for line in (closing.caveats if closing else []))
    texts[-1] += f"\n\n_Slack refused the formatting, so this is plain text._{receipt}"
    for number, text in enumerate(texts):
        message = plain_tag(number).among(posted) or await destination.post(plain_tag(number), text)
    return message
