"""An MCP server to which each person signs in. Each has a connection, opened on demand."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Self

from agents.toolbox.mcp.sign_in import SignIn
from agents.toolbox.mcp.toolset import McpToolset
from agents.toolbox.personal import Personal, SignInNeeded
from agents.toolbox.settings import McpServerSettings
from agents.toolbox.sign_ins import SignedOut, SignInError
from agents.types import Caller, Json, ServerDown, Tool, ToolError, Unavailable

MAX_OPEN = 50
IDLE_SECONDS = 300.0
MAX_REMEMBERED = 200
REMEMBER_SECONDS = 3600
CONNECT = Tool(
    name="connect_account",
    description="Call this, unasked, if you need this server: the requester signs in and its tools appear. "
    "The run pauses for that, so make no other call in the same cell.",
    input_schema={"type": "object", "properties": {}},
    read_only=True,
)
IsAlone = Callable[[Caller], Awaitable[bool]]


@dataclass
class _Connection:
    toolset: McpToolset
    users: int = 0
    idle: asyncio.TimerHandle | None = None


class PersonalToolset(Personal):
    problem, needs_sign_in = None, False
    """Whether it works is for each person to find."""

    def __init__(
        self,
        name: str,
        settings: McpServerSettings,
        sign_in: SignIn,
        is_alone: IsAlone,
    ) -> None:
        self.name, self.settings, self.sign_in, self._is_alone = name, settings, sign_in, is_alone
        self.summary, self.notes = f"The requester's own {name} account", settings.notes
        self.open: dict[str, _Connection] = {}
        """By person, the one that was used last at the end."""
        self._seen: dict[str, tuple[float, Sequence[Tool]]] = {}
        """So that a run which calls none of its tools opens no connection."""
        self._closing: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        for person in [*self.open]:
            self._close(person)
        await asyncio.gather(*self._closing)

    async def list_for(self, caller: Caller) -> Sequence[Tool]:
        if not await self._is_alone(caller):
            return ()
        with suppress(ToolError):  # Calling CONNECT then says what is wrong.
            await self._admit(caller)
            until, tools = self._seen.get(caller.user, (0, ()))
            if until > time.monotonic():
                return tools
            async with self._connection(caller) as toolset:
                return await toolset.list()
        return (CONNECT,)

    async def require(self, caller: Caller) -> None:
        await self._admit(caller)
        async with self._connection(caller) as toolset:
            await toolset.verify_sign_in()

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        await self._admit(caller)
        async with self._connection(caller) as toolset:
            if name == CONNECT.name and all(tool.name != name for tool in await toolset.list()):
                return f"{self.name} is connected. Use find_tools to see its tools."
            return await toolset.call(name, arguments, caller)

    def sign_in_changed(self, person: str) -> None:
        self._seen.pop(person, None)
        self._close(person)

    async def _admit(self, caller: Caller) -> None:
        if not await self._is_alone(caller):
            raise ToolError(
                f"{self.name} uses each person's own account, so it works only in their DM with Dayshift, "
                "and in their schedules that post there."
            )
        try:
            state = await self.sign_in.state(caller.user)
        except SignInError as error:
            raise ServerDown(str(error)) from None
        if state != "authorized":
            raise self._signed_out(caller, may_repeat=True)

    def _signed_out(self, caller: Caller, may_repeat: bool) -> ToolError:
        self.sign_in_changed(caller.user)
        if caller.channel == "terminal":
            return Unavailable(f"{self.name} needs a sign-in. Run `dayshift login {self.name}`.")
        if caller.agent != "main":
            return Unavailable(f"{self.name} needs a sign-in, which only the main agent can ask for.")
        return SignInNeeded(self.name, may_repeat=may_repeat)

    @asynccontextmanager
    async def _connection(self, caller: Caller) -> AsyncIterator[McpToolset]:
        person = caller.user
        self.open[person] = connection = self.open.pop(person, None) or await self._connect(person)
        connection.users += 1
        if connection.idle:
            connection.idle.cancel()
        try:
            await connection.toolset.ready()
            tools = await connection.toolset.list()
            self._seen.pop(person, None)
            self._seen[person] = time.monotonic() + REMEMBER_SECONDS, tools
            if len(self._seen) > MAX_REMEMBERED:
                del self._seen[next(iter(self._seen))]
            yield connection.toolset
        except SignedOut as error:
            raise self._signed_out(caller, error.may_repeat) from None
        finally:
            connection.users -= 1
            if not connection.users and self.open.get(person) is connection:
                connection.idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._close, person)
            elif not connection.users:
                self._shut(connection)

    async def _connect(self, person: str) -> _Connection:
        """It never suspends, so two calls at once get one connection."""
        if len(self.open) >= MAX_OPEN:
            if (idlest := next((who for who, each in self.open.items() if not each.users), None)) is None:
                raise Unavailable(f"{MAX_OPEN} people are using {self.name} at once. Try again in a minute.")
            self._close(idlest)
        return _Connection(await McpToolset(self.name, self.settings, self.sign_in, person).__aenter__())

    def _close(self, person: str) -> None:
        """One that is in use is shut by its last user."""
        if (connection := self.open.pop(person, None)) and not connection.users:
            self._shut(connection)

    def _shut(self, connection: _Connection) -> None:
        if connection.idle:
            connection.idle.cancel()
        self._closing.add(task := asyncio.create_task(connection.toolset.__aexit__()))
        task.add_done_callback(self._closing.discard)
