"""What the rest knows of sign-ins. It stands apart from the MCP SDK, which takes a second to import."""

from typing import Protocol, runtime_checkable

from agents.types import ServerDown, SetupError

SHARED = "shared"
"""The owner of the sign-in that everyone uses. Any other owner is a person's id."""
STATES = {"not_authorized": "not signed in", "authorized": "signed in", "expired": "the sign-in has lapsed"}


class SignInError(SetupError):
    pass


class SignedOut(ServerDown):
    """The call had no effect, and only a new sign-in helps."""

    may_repeat = True
    """Whether it never left, or was answered with a 401."""


@runtime_checkable
class Revocable(Protocol):
    async def verify_sign_in(self) -> None:
        """Ask the server, since only it knows of a grant that was just revoked. Raises ServerDown."""
