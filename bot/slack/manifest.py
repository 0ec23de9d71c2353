"""The Slack app that Dayshift needs, and the link that creates it."""

import json
from urllib.parse import quote

from agents.types import Json

SCOPES = (
    "app_mentions:read",
    "channels:history",
    "channels:read",
    "chat:write",
    "commands",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "im:history",
    "im:read",
    "im:write",
    "mpim:history",
    "mpim:read",
    "reactions:write",
    "users:read",
)
OPTIONAL_SCOPES = ("usergroups:read",)
"""Without it, a user group is pinged all the same, but cannot be found by its name or named in the config."""
EVENTS = (
    "app_home_opened",
    "app_mention",
    "message.channels",
    "message.groups",
    "message.im",
    "message.mpim",
)
COMMANDS = {
    "/dayshift": ("Ask Dayshift, or look at its skills, tools and spending", "ask TEXT | help"),
    "/report": ("Run a report in a new thread", "weekly last week"),
}
"""Each slash command, with its description and usage hint."""


def manifest(request_url: str | None = None) -> dict[str, Json]:
    """For Socket Mode; or for HTTP, given the public address of `/slack/events`."""
    events_at = {"request_url": request_url} if request_url else {}
    commands_at = {"url": request_url} if request_url else {}
    commands = [
        {"command": command, "description": about, "usage_hint": hint, "should_escape": True, **commands_at}
        for command, (about, hint) in COMMANDS.items()
    ]
    return {
        "display_information": {
            "name": "Dayshift",
            "description": "Does your team's recurring data and operations work.",
        },
        "features": {
            "bot_user": {"display_name": "Dayshift", "always_online": True},
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "slash_commands": commands,
        },
        "oauth_config": {"scopes": {"bot": sorted([*SCOPES, *OPTIONAL_SCOPES])}},
        "settings": {
            "event_subscriptions": {"bot_events": list(EVENTS), **events_at},
            "interactivity": {"is_enabled": True, **events_at},
            "socket_mode_enabled": request_url is None,
            "token_rotation_enabled": False,
        },
    }


def create_link(request_url: str | None = None) -> str:
    compact = json.dumps(manifest(request_url), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"
