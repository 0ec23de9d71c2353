"""How many bytes reach the model, for the same right answer."""

import json
import shlex
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import server
from benchmarks.contenders import dayshift, in_slack, peer
from benchmarks.contenders import server as server_settings
from bot.playground.model import Asked, Reply, ScriptedModel, code, say, use

PEERS = ("create_agent", "deepagents")


@dataclass(frozen=True)
class Work:
    name: str
    question: str
    tool: str
    calls: list[dict[str, Any]]
    spelled: str
    """The calls as a model would write them in Python."""
    data: Callable[..., Any]
    solution: str
    """Python that turns `data`, the calls' results, into `answer`."""
    as_file: bool = False

    def solve(self, data: list[Any]) -> str:
        names: dict[str, Any] = {"data": data}
        exec(self.solution, names)
        return str(names["answer"])

    def results(self, scale: int) -> list[Any]:
        return [self.data(*call.values(), scale) for call in self.calls]


WORKS = [
    Work(
        "Prices of 10 tickers",
        "Give the mean close of TK0 to TK9.",
        "get_prices",
        [{"ticker": ticker} for ticker in server.TICKERS],
        "[{'ticker': f'TK{n}'} for n in range(10)]",
        server.prices,
        "answer = ', '.join(f\"{sum(row['close'] for row in rows) / len(rows):.2f}\" for rows in data)",
    ),
    Work(
        "Three sources merged",
        "Merge north, south and west into weekly means.",
        "get_readings",
        [{"source": source} for source in server.SOURCES],
        "[{'source': s} for s in ('north', 'south', 'west')]",
        server.readings,
        "import pandas as pd\n"
        "rows = pd.concat(map(pd.DataFrame, data))\n"
        "weeks = pd.to_datetime(rows.date).dt.to_period('W')\n"
        "answer = str(rows.value.groupby(weeks).mean().round(2).tolist())",
    ),
    Work(
        "200 Markdown files",
        "Convert page0.md to page199.md to HTML.",
        "get_page",
        [{"name": name} for name in server.PAGES],
        "[{'name': f'page{n}.md'} for n in range(200)]",
        server.page,
        "from markdown_it import MarkdownIt\nanswer = ''.join(map(MarkdownIt().render, data)).strip()",
        as_file=True,
    ),
    Work(
        "One simple call",
        "Double 21.",
        "double",
        [{"number": 21}],
        "[{'number': 21}]",
        lambda n, _: 2 * n,
        "answer = data[0]",
    ),
]


def sent(model: ScriptedModel) -> dict[str, int]:
    return {"bytes": sum(asked.size for asked in model.asked), "calls": len(model.asked)}


async def by_dayshift(work: Work, scale: int) -> dict[str, int]:
    show = "open('outputs/site.html', 'w').write(answer)\nprint('Saved')" if work.as_file else "print(answer)"
    cell = (
        f"from tools.data import {work.tool}\ndata = {work.tool}.map({work.spelled})\n{work.solution}\n{show}"
    )
    async with ScriptedModel() as model, dayshift(model, mcpServers={"data": server_settings(scale)}) as ask:
        model.script(code(cell), lambda asked: say(asked.last))
        outcome = await ask(work.question)
        answer = outcome.files[0].read_text() if work.as_file else outcome.answer
        assert answer == work.solve(work.results(scale)), work.name
        return sent(model)


async def by_peer(name: str, work: Work) -> dict[str, int]:
    """All calls go in one turn. The model is then granted a perfect answer from what it was sent, at no
    cost in bytes; when deepagents has put the results in files, it runs the same code on those."""

    def finish(asked: Asked) -> Reply:
        results = [block for block in asked.body["messages"][-1]["content"] if block["type"] == "tool_result"]
        if "large_tool_results" not in asked.last:
            return say(
                work.solve([r["content"] if work.as_file else json.loads(r["content"]) for r in results])
            )
        paths = [f"large_tool_results/{result['tool_use_id']}" for result in results]
        script = (
            f"import json\ndata = [json.load(open(path)) for path in {paths}]\n{work.solution}\nprint(answer)"
        )
        model.script(lambda asked: say(asked.last.splitlines()[0]))
        return use("execute", command=shlex.join([sys.executable, "-c", script]))

    async with ScriptedModel() as model, peer(name, model) as ask:
        model.script(sum((use(work.tool, **call) for call in work.calls), Reply()), finish)
        assert await ask(work.question) == work.solve(work.results(1)), (name, work.name)
        return sent(model)


async def first_request() -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(200):
            (home := Path(folder, f"process-{number}")).mkdir()
            about = f"How the team handles the paperwork of process {number}, from the request to the filing."
            (home / "SKILL.md").write_text(
                f"---\nname: {home.name}\ndescription: {about}\n---\nFollow the steps."
            )
        settings = {"mcpServers": {"data": server_settings(fillers=496)}, "skills_dirs": [folder]}
        sizes = {}
        async with ScriptedModel() as model, in_slack(model, **settings) as (workspace, _):
            model.script(say("Hello."))
            await workspace.answer(await workspace.mention("Hello"))
            sizes["Dayshift, 500 tools and 200 skills"] = model.asked[0].size
    async with ScriptedModel() as model, dayshift(model) as ours:
        model.script(say("Hello."))
        await ours("Hello")
        sizes["Dayshift, 4 tools and the bundled skills"] = model.asked[0].size
    async with ScriptedModel() as model, peer("deepagents", model) as ask:
        model.script(say("Hello."))
        await ask("Hello")
        return sizes | {"deepagents, 4 tools and no skills": model.asked[0].size}


async def measure() -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for work in WORKS:
        figures[work.name] = {
            "tool data": sum(len(r if work.as_file else json.dumps(r)) for r in work.results(1)),
            "Dayshift": await by_dayshift(work, 1),
            "Dayshift, ten times the rows": await by_dayshift(work, 10),
            **{name: await by_peer(name, work) for name in PEERS},
        }
    return figures | {"First request": await first_request()}
