from agents.store.database import Database
from agents.toolbox.mcp.personal import IsAlone, PersonalToolset
from agents.toolbox.mcp.sign_in import SignIn
from agents.toolbox.mcp.toolset import McpToolset
from agents.toolbox.settings import McpServerSettings

__all__ = ["McpToolset", "PersonalToolset", "open_server"]


def open_server(
    name: str, settings: McpServerSettings, database: Database, is_alone: IsAlone
) -> McpToolset | PersonalToolset:
    """Use with `async with`."""
    sign_in = (
        SignIn(name, settings.url, settings.oauth, database) if settings.url and settings.oauth else None
    )
    if sign_in and sign_in.is_personal:
        return PersonalToolset(name, settings, sign_in, is_alone)
    return McpToolset(name, settings, sign_in)
