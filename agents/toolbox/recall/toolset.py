"""The `runs` tools: what was asked, answered and changed before."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from agents.toolbox.builtin import base
from agents.toolbox.builtin.base import Builtin, Time
from agents.toolbox.extra_content import call_extra_content, report_cut
from agents.toolbox.recall.past import PastRun
from agents.toolbox.recall.results import Results
from agents.toolbox.recall.sight import Recall, Sight
from agents.trace.archive import Archive
from agents.trace.index import Query, terms_in
from agents.trace.transcript import entries
from agents.types import Caller, Json, ToolError

MAX_TERMS = 12
MAX_RUNS = 500
MAX_WRITES = 1000
PAUSED = ("needs_approval", "waiting", "over_budget")
NO_SUCH_RUN = (
    "No such run can be read from here. Give an id from tools.runs.search, or a link to a Slack message. "
    "A private conversation's runs can be read only there."
)
"""The same for one that never was, one that was pruned and one that is closed."""
HIDDEN_WRITES = "Some changes are left out, because their runs used a tool that is closed to this request."
NO_LINK = "`thread` takes a link to a Slack message. Copy link, in a message's menu, gives one."

Short = Annotated[str, Field(max_length=500)]


class RunTools(Builtin):
    summary = "Your own past work"
    offers_data = False
    supplies_links = False
    reach = "workspace"

    def __init__(self, recall: Recall) -> None:
        self._recall, self.zone = recall, recall.zone

    @base.read
    async def search(
        self,
        caller: Caller,
        words: Short = "",
        since: Time | None = None,
        until: Time | None = None,
        channel: Short = "",
        thread: Short = "",
        waiting: bool = False,
        limit: Annotated[int, Field(ge=1, le=MAX_RUNS)] = 20,
    ) -> list[dict[str, Json]]:
        """Your past runs, newest first, each with id and answer.

        For what you did, said or told a channel earlier, or last time. `words` are a few keywords.
        `channel` is a #name. `thread` is a link to any message in one. `waiting` keeps only paused runs.
        Each has id, url, time, channel, thread, requester, schedule, event, request, answer, status,
        waits_for, untraced (its figures that no result gave) and not_right, which is its correction.
        Figures are as of its time: say so.
        """
        terms = terms_in(words)
        if len(terms) > MAX_TERMS:
            raise ToolError(f"Search for at most {MAX_TERMS} words, and this has {len(terms)}.")
        if words.strip() and not terms:
            raise ToolError("Those words are too common to search for. Name the subject, or give no words.")
        _check_period(since, until)
        sight = await self._recall.sight(caller)
        query = Query(terms, since=since, until=until, statuses=PAUSED if waiting else None)
        if channel:
            query = replace(query, channels=[_channel_called(channel, sight)])
        if thread:
            if (linked := await self._recall.conversations.behind(thread, sight.channels)) is None:
                raise ToolError(NO_LINK)
            query = replace(query, ids=linked.in_thread)
        found = await _best(sight, query, limit + 1)
        if len(found) > limit:
            fix = f"Raise `limit`, up to {MAX_RUNS}, or go on with `until`."
            report_cut(f"Only the newest {limit:,} of the matching runs were read.", fix)
        return await Results(self._recall, sight).hits(found[:limit])

    @base.read
    async def read(self, caller: Caller, id: Short) -> dict[str, Json]:
        """How a past run worked it out: its cells and writes.

        `id` may be a link to a Slack message. It has the keys of a search's hit, with the whole request and
        answer, and also events, cells (each with code, output and error), calls and writes.
        """
        sight, archive = await self._recall.sight(caller), Archive(self._recall.database)
        run_id = await self._meant_by(id.strip(), sight)
        events, answer = await archive.events(run_id), await archive.answer(run_id)
        # Only now, since a run that is under way may have read something closed meanwhile.
        found = await sight.runs([run_id])
        if not found:
            raise ToolError(NO_SUCH_RUN)
        writes, is_cut = await sight.writes(self.zone, MAX_WRITES, run_id=run_id)
        if is_cut:
            report_cut(f"Only the last {MAX_WRITES:,} of that run's writes were read.")
        return await Results(self._recall, sight).whole(found[0], answer, entries(events), writes)

    @base.read
    async def writes(
        self, caller: Caller, since: Time | None = None, until: Time | None = None, tool: Short | None = None
    ) -> list[dict[str, Json]]:
        """What you changed, with the values before, newest first.

        To undo a change or put it back, write its `before` values again. If those are None, its run's cells
        may have printed them. `tool` may be a server or a glob.
        Each has time, tool, arguments, before, result, outcome, requester, schedule, approvers, grant, rule,
        channel, run and url. Only one whose outcome is "sent" surely happened, and at that time.
        """
        _check_period(since, until)
        sight = await self._recall.sight(caller)
        found, is_cut = await sight.writes(self.zone, MAX_WRITES, tool=tool, since=since, until=until)
        if is_cut:
            report_cut(f"Only the newest {MAX_WRITES:,} writes were read.", "Go on with `until`.")
        if sight.has_hidden_writes:
            report_cut(HIDDEN_WRITES)
        return await Results(self._recall, sight).writes(found)

    async def _meant_by(self, written: str, sight: Sight) -> str:
        """A link to a message that is no run's own stands for the last run of its thread."""
        linked = await self._recall.conversations.behind(written, sight.channels)
        if linked is None:
            return written
        if linked.own:
            return linked.own
        for run in await sight.search(Query(ids=linked.in_thread), 1):
            return run.id
        raise ToolError(NO_SUCH_RUN)


async def _best(sight: Sight, query: Query, limit: int) -> list[PastRun]:
    """Those with all the words, or failing that with all but one, or with any."""
    count = len(query.terms)
    found = await sight.search(query, limit)
    for at_least in sorted({count - 1, 1}, reverse=True):
        if found or not 0 < at_least < count:
            break
        found = await sight.search(replace(query, at_least=at_least), limit)
        if found and (extra_content := call_extra_content.get()):
            extra_content.add("runs.search", ["No run has all of those words. These have some."])
    return found


def _check_period(since: Time | None, until: Time | None) -> None:
    if since and until and since >= until:
        raise ToolError("`since` must be before `until`. A date alone is the start of that day.")


def _channel_called(written: str, sight: Sight) -> str:
    for id in sight.channels:
        if written in (id, sight.name_of(id)) or f"#{written.lower().lstrip('#')}" == sight.name_of(id):
            return id
    raise ToolError(f"No channel called {written} can be read from here. Leave `channel` out to search all.")
