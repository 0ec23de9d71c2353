"""Pull requests and issues, through GitHub's MCP server."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from dayshift_guest.reports.parts import Figure, Item, clip, count, day, note
from dayshift_guest.reports.sources import server

from .week import Week

PAGE, PAGES = 100, 10
"""GitHub gives no more results than this for one search."""
ADDRESS = re.compile(r"(?:https://[^/]+/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?")


@dataclass(frozen=True)
class Entry:
    reference: str
    title: str
    url: str
    who: str
    updated: datetime
    closed: datetime | None
    draft: bool
    blocked: bool
    abandoned: bool

    def item(self, remark: str = "") -> Item:
        return Item(clip(self.title, 200), self.url, note(self.reference, self.who, remark), self.closed)


def collect(week: Week, pages: list[str]) -> None:
    """By default, those of the git repositories at `pages` that are on GitHub."""
    if (names := week.job.names("github")) == []:
        return
    github = server("search_pull_requests", "list_issues", "issue_read")
    if not (github := github or server("search_pull_requests", "search_issues")):
        week.sources.miss("GitHub", "Not connected.")
        return
    names = names or [page for page in pages if page.startswith("https://github.com/")]
    if not names:
        week.sources.miss("GitHub", "No repository is named. Set `github: [owner/repo]` in the skill's args.")
    # A search's range includes both ends, so each entry's own time is checked too.
    ends = (week.period.before.start, week.period.end)
    span = "..".join(f"{end.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" for end in ends)
    results = []
    for name in names:
        with week.sources.trying(f"GitHub {name.removeprefix('https://github.com/')}"):
            if not (match := ADDRESS.fullmatch(name)):
                raise ValueError("Write it as owner/repo.")
            merged, pulls = (
                _search(week, github.search_pull_requests, match[1], query)
                for query in (f"is:merged merged:{span}", "is:open")
            )
            # The server's search_issues matches by meaning, so it cannot be relied on for a count.
            if hasattr(github, "list_issues") and hasattr(github, "issue_read"):
                closed, issues = (_list(week, github, match[1], state) for state in ("CLOSED", "OPEN"))
            else:
                closed, issues = (
                    _search(week, github.search_issues, match[1], query)
                    for query in (f"is:closed closed:{span}", "is:open")
                )
            results.append([merged, pulls, closed, issues])
            week.sources.read(f"GitHub {match[1]}", f"Open work is as it stood on {day(week.job.now)}.")
    if results:
        _add(week, *([entry for found in kind for entry in found] for kind in zip(*results, strict=True)))


def _search(week: Week, search: Callable[..., Any], repository: str, query: str) -> list[Entry]:
    found: dict[int, Any] = {}
    for page in range(1, PAGES + 1):
        answer = search(
            query=f"repo:{repository} {query}", sort="updated", order="desc", perPage=PAGE, page=page
        )
        items = answer.get("items") or [] if isinstance(answer, dict) else []
        found |= {item["number"]: item for item in items}
        if len(items) < PAGE or len(found) >= answer["total_count"]:
            break
    if len(found) < answer["total_count"] or answer.get("incomplete_results"):
        reason = f"The search “{query}” was cut short at {len(found):,} of {answer['total_count']:,} results."
        week.sources.miss(f"Part of {repository}", reason)
    return [_entry(week, repository, item) for item in found.values()]


def _list(week: Week, github: Any, repository: str, state: str) -> list[Entry]:
    owner, repo = repository.split("/")
    where = {"owner": owner, "repo": repo}
    since = f"{week.period.before.start.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if state == "CLOSED" else None
    order = {"orderBy": "UPDATED_AT", "direction": "DESC"}
    found: dict[int, Any] = {}
    after = None
    for _ in range(PAGES):
        answer = github.list_issues(**where, **order, state=state, since=since, perPage=PAGE, after=after)
        found |= {item["number"]: item for item in answer.get("issues") or []}
        if not answer["pageInfo"]["hasNextPage"]:
            break
        after = answer["pageInfo"]["endCursor"]
    else:
        reason = f"The list of {state.lower()} issues was cut short at {len(found):,}."
        week.sources.miss(f"Part of {repository}", reason)
    items = list(found.values())
    if since:  # The list does not say when an issue was closed, or why.
        calls = [where | {"method": "get", "issue_number": number} for number in found]
        items = github.issue_read.map(calls, limit=8)
    return [_entry(week, repository, item) for item in items]


def _entry(week: Week, repository: str, item: dict[str, Any]) -> Entry:
    closed = (item.get("pull_request") or {}).get("merged_at") or item.get("closed_at")
    people = [item["user"]] if item.get("pull_request") and item.get("user") else item.get("assignees") or []
    return Entry(
        reference=f"{repository.partition('/')[2]}#{item['number']}",
        title=item["title"],
        url=item.get("html_url") or f"https://github.com/{repository}/issues/{item['number']}",
        who=", ".join(_named(person, "login") for person in people),
        updated=week.job.local(item["updated_at"]),
        closed=week.job.local(closed) if closed else None,
        draft=bool(item.get("draft")),
        blocked=any(
            re.search(r"\bblock(ed|er)", _named(x, "name").lower()) for x in item.get("labels") or []
        ),
        abandoned=item.get("state_reason") in ("not_planned", "duplicate"),
    )


def _named(value: str | dict[str, str], key: str) -> str:
    """The server trims people and labels to their names in some answers."""
    return value if isinstance(value, str) else value[key]


def _add(
    week: Week, merged: list[Entry], pulls: list[Entry], closed: list[Entry], issues: list[Entry]
) -> None:
    completed = [issue for issue in closed if not issue.abandoned]
    for label, entries in (("Pull requests merged", merged), ("Issues completed", completed)):
        week.tally(label, [entry.closed for entry in entries if entry.closed])
        week.add(
            "done", label, (e.item(day(e.closed)) for e in entries if e.closed and e.closed in week.period)
        )
    stuck = [pull for pull in pulls if week.idle_days(pull.updated) and not pull.draft]
    week.figures.append(Figure("Pull requests stuck", len(stuck)))
    moving = [pull for pull in pulls if not week.idle_days(pull.updated) and not pull.blocked]
    active = [issue for issue in issues if issue.who and not issue.blocked]

    def idle(entry: Entry) -> Item:
        return entry.item(f"no change for {count(week.idle_days(entry.updated), 'day')}")

    week.add("in_progress", "Open pull requests", (pull.item("draft" * pull.draft) for pull in moving))
    week.add("in_progress", "Assigned issues", (i.item() for i in active if not week.idle_days(i.updated)))
    week.add("risks", "Blocked", (e.item("blocked") for e in pulls + issues if e.blocked and e not in stuck))
    week.add("risks", "Stuck pull requests", map(idle, stuck))
    week.add("risks", "Assigned issues gone quiet", (idle(i) for i in active if week.idle_days(i.updated)))
