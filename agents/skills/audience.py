"""Who can see a conversation, which decides what may be said in it and what may be learned from it."""

from agents.types import Caller


class Audience:
    """Where there are only the operator's own people, as in a terminal. Slack has its own."""

    async def confinement(self, caller: Caller) -> str | None:
        """Why what the workspace was taught is withheld from this caller, if it is."""
        return None

    async def is_alone(self, caller: Caller) -> bool:
        """Whether the conversation is the caller's alone, so that their own accounts may be used in it."""
        return caller.user == caller.channel == "terminal"

    async def is_private(self, channel: str) -> bool:
        return False
