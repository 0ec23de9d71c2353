"""Subagents record findings in the thread's files, and the report merges them."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from dayshift_guest.reports import host, layout
from dayshift_guest.reports.citations import Citations
from dayshift_guest.reports.job import Job
from dayshift_guest.reports.markup import cite, web_address
from dayshift_guest.reports.parts import Item, clip, day

SKILL = Path(__file__).parents[1]
NOTES = SKILL.parents[1] / "inputs" / f"{SKILL.name}-notes"
BRIEF = 6500
MOST_FINDINGS = 200
TASK = (
    "{part} Search, and read the best sources. Record up to 8 findings that you saw there, with: "
    'from dayshift_guest.reports import load; load("{skill}").record({number}, '
    '[{{"claim": ..., "url": ..., "title": ...}}]). Reply in two sentences.'
)


@dataclass
class Report:
    question: str
    parts: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    """For each part, its claims and the numbers of their sources."""
    sources: list[Item] = field(default_factory=list)

    def brief(self) -> str:
        width = max(120, BRIEF // max(1, sum(map(len, self.parts.values()))) - 50)
        lines = []
        for part, claims in self.parts.items():
            lines += [
                part,
                *([f"- {clip(c, width)} {cited}" for c, cited in claims.items()] or ["- No findings."]),
            ]
        return "\n".join(lines + [f"[{n}] {source.note}" for n, source in enumerate(self.sources, 1)])

    def render(self, summary: str, detail: str = "", doubts: str = "") -> str:
        """Save the report in outputs/, and return the summary for Slack."""
        job = Job.of(__file__, {})
        citations = Citations(self.sources)
        urls = [source.url for source in self.sources]
        link = citations.link if host.has_model() else partial(cite, urls=urls)
        summary, doubts, detail = link(summary), link(doubts), link(detail)
        # A claim may quote a page, so it gets no links but its citations.
        findings = {
            part: "\n".join(f"- {c.replace('](', '] (')} {link(str(cited))}" for c, cited in claims.items())
            for part, claims in self.parts.items()
        }
        return layout.publish(
            job.folder,
            "-".join([SKILL.name, *re.findall(r"\w+", self.question.lower())[:8]])[:70],
            report=self,
            date=f"{day(job.now)} {job.now.year}",
            findings=findings,
            unanswered=[
                f"Nothing was found for: {part}" for part, claims in self.parts.items() if not claims
            ],
            summary=summary,
            detail=detail,
            doubts=doubts,
            sources=citations.items or self.sources,
        )


def plan(question: str, parts: Sequence[str]) -> None:
    """Start afresh, and print the tasks for `delegate`."""
    if isinstance(parts, str) or not parts:
        raise ValueError("Give the parts as a list of questions.")
    parts = list(dict.fromkeys(parts))
    shutil.rmtree(NOTES, ignore_errors=True)
    NOTES.mkdir(parents=True)
    (NOTES / "plan.json").write_text(json.dumps({"question": question, "parts": parts}))
    prompts = [TASK.format(part=part, skill=SKILL.name, number=n) for n, part in enumerate(parts, 1)]
    print(json.dumps([{"prompt": prompt, "kind": "research"} for prompt in prompts], ensure_ascii=False))


def record(part: int, findings: Sequence[Mapping[str, str]]) -> None:
    """Add findings to a part. Each part has its own file, since subagents write at the same time."""
    if part not in range(1, len(_plan()[1]) + 1):
        raise ValueError(f"There is no part {part!r}. Use the number in your task.")
    if len(findings) > MOST_FINDINGS:
        raise ValueError(f"Record at most {MOST_FINDINGS} findings at once.")
    for finding in findings:
        if not (
            isinstance(finding, Mapping) and finding.get("claim") and web_address(finding.get("url") or "")
        ):
            raise ValueError(f"Each finding needs a claim, and the http(s) url where you saw it: {finding!r}")
    real = host.ask("returned", urls=[finding["url"] for finding in findings])
    kept = [finding for finding in findings if real is None or finding["url"] in real]
    (NOTES / f"{part}.json").write_text(json.dumps([*_findings(part), *kept]))
    print(f"Recorded {len(kept)}.")
    for url in dict.fromkeys(finding["url"] for finding in findings if finding not in kept):
        print(f"Left out, because no tool returned {clip(url, 200)}. Give a URL exactly as a result had it.")


def gather() -> Report:
    """Merge what was recorded, and print it."""
    question, parts = _plan()
    report, numbers = Report(question), dict[str, int]()
    for at, part in enumerate(parts, 1):
        claims = report.parts[part] = {}
        for finding in _findings(at):
            url = web_address(finding["url"])
            if (page := _page(url)) not in numbers:
                report.sources.append(Item(clip(finding.get("title") or url, 160), url, urlsplit(url).netloc))
                numbers[page] = len(report.sources)
            claim = clip(finding["claim"], 800)
            claims[claim] = sorted({*claims.get(claim, []), numbers[page]})
    print(report.brief())
    return report


def _plan() -> tuple[str, list[str]]:
    if not (NOTES / "plan.json").exists():
        raise ValueError("There is no plan yet. Call plan(question, parts) first.")
    saved = json.loads((NOTES / "plan.json").read_text())
    return saved["question"], saved["parts"]


def _findings(part: int) -> list[dict[str, str]]:
    file = NOTES / f"{part}.json"
    return json.loads(file.read_text()) if file.exists() else []


def _page(url: str) -> str:
    """The same for addresses that differ only in how the reader got there."""
    address = urlsplit(url)
    query = urlencode([pair for pair in parse_qsl(address.query) if not pair[0].startswith("utm_")])
    return f"{address.netloc.lower().removeprefix('www.')}{address.path.rstrip('/')}?{query}"
