"""The tools that only the bot on Slack has, for commands that look at the rules without it."""

from collections.abc import Sequence

from agents.toolbox.builtin.base import Builtin
from agents.toolbox.toolset import BaseToolset
from agents.types import Caller, Json, Tool, ToolError
from bot.config import Config
from bot.schedules.tools import ScheduleTools
from bot.slack.tools import SlackTools


class Described(BaseToolset):
    """Lists a built-in toolset's tools, and calls none."""

    may_open_urls = False

    def __init__(self, kind: type[Builtin]) -> None:
        self._tools, self.reach = kind.described(), kind.reach

    async def list(self, caller: Caller | None = None) -> Sequence[Tool]:
        return self._tools

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        raise ToolError("Only the bot on Slack can call this.")


def toolsets(config: Config) -> dict[str, BaseToolset]:
    kinds: dict[str, type[Builtin]] = {"slack": SlackTools, "schedules": ScheduleTools}
    return {name: Described(kind) for name, kind in kinds.items() if name not in config.toolsets()}
