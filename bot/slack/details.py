"""The Details button: a run's transcript in a modal, for those who can see its thread."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from zoneinfo import ZoneInfo, available_timezones

from markdown_it import MarkdownIt
from slack_bolt.async_app import AsyncApp

from agents.trace.archive import Archive
from agents.trace.transcript import Transcript, Verdict
from agents.types import Json, keep_ends
from agents.types.audience import ToolAudience, why_not
from bot.slack import modals
from bot.slack.audience import reader_alone, seen_by
from bot.slack.blocks import section, small_print
from bot.slack.markdown import clip, escape
from bot.slack.outbound.answers import DETAILS
from bot.slack.responder import Command, Responder
from bot.traces import markdown

MAX_BLOCKS = 60
SECTION_SIZE = 2800
UNSEEN = "Details are only for those who can see that run's thread."


@dataclass(frozen=True)
class Details:
    archive: Archive
    of_tool: ToolAudience
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        self.responder.on_click(app, DETAILS, self._show)

    async def _show(self, command: Command) -> str | None:
        outbox, person, run_id = self.responder.outbox, command.person, command.value
        if (transcript := await self.archive.transcript(run_id)) is None:
            return "I no longer know that run."
        place = await seen_by(person, transcript.request.channel, outbox)
        # An answer that could not be posted, or a fire's card, went to its owner's DM instead.
        if not place and not (person.id == transcript.request.user and command.channel.startswith("D")):
            return UNSEEN
        refusal = why_not(reader_alone(person, transcript.request.channel), transcript.audience, self.of_tool)
        if refusal:
            transcript = transcript.outline()
        zone = ZoneInfo(person.timezone if person.timezone in available_timezones() else "UTC")
        text = markdown.render(await self._named(transcript, place or transcript.request.channel), zone)
        shown = blocks(text, run_id)
        if refusal:
            shown.insert(
                0, small_print(f"The code and its results are left out: what they came from {refusal}.")
            )
        await outbox.open_view(command.trigger, modals.sheet("Details", shown))
        return None

    async def _named(self, transcript: Transcript, place: str) -> Transcript:
        """With names in place of ids."""
        entries = [
            await self._named_verdict(entry) if isinstance(entry, Verdict) and entry.user else entry
            for entry in transcript.entries
        ]
        request = transcript.request.model_copy(update={"channel": place})
        return transcript.model_copy(update={"request": request, "entries": entries})

    async def _named_verdict(self, verdict: Verdict) -> Verdict:
        names = await self.responder.people.names({verdict.user, *(each.user for each in verdict.earlier)})
        earlier = [each.model_copy(update={"user": names[each.user]}) for each in verdict.earlier]
        return verdict.model_copy(update={"user": names[verdict.user], "earlier": earlier})


def blocks(transcript: str, run_id: str) -> list[Json]:
    """A modal takes no `markdown` block, so the Markdown becomes mrkdwn. A long one keeps both ends."""
    sections: list[str] = []
    for text, is_heading in list(_paragraphs(transcript))[1:]:
        if sections and not is_heading and len(sections[-1]) + len(text) < SECTION_SIZE:
            sections[-1] += f"\n{text}"
        else:
            sections.append(text)
    shown = [section(text) for text in sections]
    if (extra := len(shown) - MAX_BLOCKS) > 0:
        shown[MAX_BLOCKS // 2 : -MAX_BLOCKS // 2] = [small_print(f"… {extra} parts are left out here.")]
    return [*shown, small_print(f"In a terminal, with nothing left out: `dayshift runs show {run_id}`")]


def _paragraphs(transcript: str) -> Iterator[tuple[str, bool]]:
    tokens = MarkdownIt("commonmark", {"html": False}).parse(transcript)
    for opener, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "fence":
            yield f"```\n{_code(token.content.rstrip())}\n```", False
        elif token.type == "inline" and opener:
            is_heading = opener.type == "heading_open"
            parts = []
            for child in token.children or []:
                if child.type == "code_inline":
                    # mrkdwn has no way to put a backtick in a code span.
                    code = clip(escape(child.content.replace("`", "'")), 600)
                    parts.append(code if is_heading else f"`{code}`")
                else:
                    parts.append("*" if child.markup == "**" else escape(child.content))
            line = clip("".join(parts), SECTION_SIZE)
            yield f"*{line}*" if is_heading else "• " * opener.hidden + line, is_heading


def _code(text: str) -> str:
    limit = SECTION_SIZE - 100
    while len(shown := re.sub("`(?=`)", "`\u200b", escape(keep_ends(text, limit)))) > SECTION_SIZE:
        limit //= 2
    return shown
