"""What the gate and the catalogue know of a toolset that acts with each person's own account."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from agents import endings
from agents.types import Caller, Question, Tool, ToolError


class SignInNeeded(endings.Halt, ToolError):
    """The call had no effect. A run pauses at a card; anywhere else this is an error that names the fix."""

    def __init__(self, server: str, *, may_repeat: bool = True) -> None:
        super().__init__(endings.asking(Question(kind="sign_in", server=server)))
        self.args = (f"{server} needs a sign-in. Use `/dayshift connect` in Slack to connect it.",)
        self.may_repeat = may_repeat
        """Whether the call never left, or was answered with a 401. Only such a write is sent again."""


class Personal(ABC):
    is_personal = True

    async def list(self) -> Sequence[Tool]:
        """Even the list of tools is a person's own."""
        return ()

    @abstractmethod
    async def list_for(self, caller: Caller) -> Sequence[Tool]:
        """Nothing, unless only the caller can see the conversation."""

    @abstractmethod
    async def require(self, caller: Caller) -> None:
        """Raises ToolError unless the caller's connection works, here and now."""
