"""Whether each of the config's databases answers, and what its account can do besides reading."""

from collections.abc import AsyncIterator, Mapping

from agents.secrets import redact
from agents.toolbox.databases.toolset import DatabaseTools
from agents.types import ToolError, Toolset
from bot.setup.findings import Finding, failed, ok, warning


async def examine(toolsets: Mapping[str, Toolset]) -> AsyncIterator[Finding]:
    for name, database in toolsets.items():
        # One with a problem is reported with the servers that are down.
        if not isinstance(database, DatabaseTools) or database.problem:
            continue
        check = f"tools: {name}"
        try:
            risks = await database.risks()
        except ToolError as error:
            yield failed(check, f"{redact(str(error))}\nCheck `databases.{name}.url`.")
            continue
        offered = ", ".join(tool.name for tool in await database.list())
        yield ok(check, f"{database.title}, with {offered}")
        for risk in risks:
            yield warning(check, risk)
