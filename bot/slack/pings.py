"""The host's own mentions. Whatever else has their shape is escaped."""

from collections.abc import Sequence


def pings(ids: Sequence[str]) -> str:
    return " ".join(f"<!subteam^{id}>" if id.startswith("S") else f"<@{id}>" for id in dict.fromkeys(ids))
