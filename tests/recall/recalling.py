"""What the tests of recall share."""

import json

from agents.types import Caller, Tool
from bot.playground.model import code, say
from bot.playground.slack.workspace import ANA, GENERAL
from tests.harness import until

CHURN = "lost, had = 21, 650\nprint(f'{lost / had:.2%}')"


class Flags:
    summary, problem = "Feature flags", None

    def __init__(self):
        self.rollout = {"new-checkout": 10}

    async def list(self):
        name = {"name": {"type": "string"}}
        return [
            Tool(name="get_flag", read_only=True, input_schema={"properties": name}),
            Tool(name="set_flag", input_schema={"properties": name | {"rollout": {"type": "integer"}}}),
        ]

    async def call(self, name, arguments, caller):
        if name == "set_flag":
            self.rollout[arguments["name"]] = arguments["rollout"]
        return {"name": arguments["name"], "rollout": self.rollout[arguments["name"]]}


async def call(bot, tool, /, *, user=ANA, where=GENERAL, **arguments):
    """A `runs` tool, through the gate."""
    gate, caller = bot.services.gate, Caller(run_id="", user=user, channel=where)
    return await gate.invoke(caller, await gate.resolve(f"runs.{tool}", arguments, caller), arguments)


async def answered(bot, workspace, model, text, answer, cell=CHURN, *, dm=False, **where):
    """The question and its answer in Slack, once the run is stored."""
    model.script(code(cell), say(answer))
    asked = await (workspace.dm if dm else workspace.mention)(text, **where)
    posted = await workspace.until(
        lambda: [m for m in workspace.state.messages if m.kind == "dayshift_answer" and m.ts > asked.ts]
    )
    await ended(bot, run_of(posted[0]))
    return asked, posted[0]


async def ended(bot, run_id):
    async def has_ended():
        return await bot.services.records.status(run_id) not in (None, "queued", "running")

    await until(has_ended)


def run_of(message):
    return message.metadata["event_payload"]["run_id"]


def link(workspace, message):
    return f"{workspace.state.url}/archives/{message.channel}/p{message.ts.replace('.', '')}"


def hinted(asked):
    """The lines about past runs that came with a request to the model."""
    block = asked.last.partition("<past_runs>\n")[2].partition("</past_runs>")[0]
    return [json.loads(line) for line in block.splitlines()[1:]]
