"""One database of the config, as `tools.<name>`."""

import asyncio
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from pydantic import Field, WithJsonSchema
from sqlalchemy import exc, make_url
from typing_extensions import TypedDict

from agents.sandbox.in_flight import call_share
from agents.toolbox.builtin.base import Builtin, read, write
from agents.toolbox.databases.dialect import Dialect, Job
from agents.toolbox.databases.postgres import Postgres
from agents.toolbox.databases.schema import Table, as_line
from agents.toolbox.databases.settings import DatabaseSettings
from agents.toolbox.databases.sqlite import Sqlite
from agents.types import Caller, Json, OutcomeUnknown, ServerDown, SetupError, Tool, ToolError

T = TypeVar("T")
DIALECTS: dict[str, type[Dialect]] = {"postgresql": Postgres, "postgres": Postgres, "sqlite": Sqlite}
TITLES = {"postgresql": "Postgres", "sqlite": "SQLite"}
CONNECTIONS = 4
GRACE_SECONDS = 2
"""How long past the time limit a database has to stop a statement itself."""
OUTLINE_SECONDS, OUTLINE_PATIENCE = 300, 2

Sql = Annotated[str, Field(min_length=1, max_length=100_000, pattern=r"^[^\x00]*$")]
Params = dict[str, Json] | None
Rows = Annotated[Any, WithJsonSchema({"type": "array", "items": {"type": "object"}})]
Tables = list[Table]


class Executed(TypedDict):
    rowcount: int | None
    rows: list[dict[str, Json]]


class DatabaseTools(Builtin):
    supplies_links = False

    def __init__(self, name: str, settings: DatabaseSettings, timezone: str) -> None:
        self.name, self.settings, self.notes = name, settings, settings.notes
        self._outline: dict[str, str] = {}
        self._outlining: asyncio.Task[None] | None = None
        self._outlined_at = 0.0
        self._turns = asyncio.Semaphore(CONNECTIONS)
        try:
            self._dialect = _dialect(name, settings, timezone)
        except SetupError as error:
            self.problem, self.offered = str(error), False
        else:
            self.title = TITLES.get(self._dialect.title, self._dialect.title)
            self.summary = f"A {self.title} database"

    async def list(self) -> Sequence[Tool]:
        return [
            tool.model_copy(update={"description": tool.description.replace("{SQL}", self.title)})
            for tool in await super().list()
            if tool.read_only or self.settings.writes
        ]

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        if self.problem:
            raise ServerDown(f"{self.name} is down: {self.problem}")
        return await super().call(name, arguments, caller)

    @read
    async def tables(self, pattern: str = "") -> Tables:
        """Tables and views, with columns, types, keys and comments.

        `pattern` is part of a name, or a glob such as "sales.*". Each column is a dict with name, type,
        nullable and perhaps comment.
        """
        return await self._in_thread(lambda job: self._dialect.tables(job, pattern))

    @read
    async def query(self, sql: Sql, params: Params = None) -> Rows:
        """One {SQL} SELECT, with :name params; rows of Python values (decimals as float), for pd.DataFrame.

        A list goes with `IN :name`. Dates, times and intervals come as date, datetime, time and timedelta,
        but SQLite has only text for them. A decimal is a float, or an int if it has no places: sum money in
        SQL, or cast it to text to keep every digit. NULL is None, NaN is nan, a UUID is str, binary is bytes,
        and JSON and arrays are dicts and lists. A second column called id is id_2.
        The result is whole or an error: at most 1,000,000 rows and 30 MB.
        """
        result = await self._in_thread(lambda job: self._dialect.query(job, sql, params or {}))
        is_for_cell = call_share.get() is not None
        return result.packed(self._dialect.zone) if is_for_cell else result.rows()

    @write
    async def execute(self, sql: Sql, params: Params = None) -> Executed:
        """Run and commit one {SQL} statement that changes data, with :name params.

        `rows` has what RETURNING gives, with dates as text.
        """
        if not self.settings.writes:
            raise ToolError(f"{self.name} is read-only, as `databases.{self.name}.writes` is not true.")
        count, result = await self._in_thread(
            lambda job: self._dialect.execute(job, sql, params or {}), unanswered=OutcomeUnknown
        )
        return Executed(rowcount=count if count >= 0 else None, rows=result.rows())

    async def outline(self) -> Mapping[str, str]:
        """For the model, with a request. A slow database is read in the background, for the next one."""
        if self._outlining is None or time.monotonic() - self._outlined_at > OUTLINE_SECONDS:
            self._outlined_at, self._outlining = time.monotonic(), asyncio.create_task(self._read_outline())
            await asyncio.wait([self._outlining], timeout=OUTLINE_PATIENCE)
        return self._outline

    async def _read_outline(self) -> None:
        with suppress(ToolError):
            self._outline = {table["name"]: as_line(table) for table in await self.tables()}

    async def risks(self) -> Sequence[str]:
        """For doctor. Raises ToolError if the database cannot be used."""
        return await self._in_thread(self._dialect.risks)

    async def _in_thread(self, work: Callable[[Job], T], unanswered: type[ToolError] = ToolError) -> T:
        """Not in the loop's pool: a slow database would hold up Dayshift's own queries, and its exit."""
        async with self._turns:
            seconds = self.settings.timeout_seconds
            job = Job(time.monotonic() + seconds)
            try:
                return await asyncio.wait_for(_started(lambda: work(job)), seconds + GRACE_SECONDS)
            except TimeoutError:
                if not job.connected:
                    raise ServerDown(f"{self.name} cannot be reached: it does not answer.") from None
                raise unanswered(self._dialect.too_slow) from None
            finally:
                job.stopped = True
                if interrupt := job.interrupt:
                    threading.Thread(target=_quietly, args=[interrupt], daemon=True).start()


def _started(work: Callable[[], T]) -> asyncio.Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)


def _quietly(interrupt: Callable[[], object]) -> None:
    with suppress(Exception):  # The statement may have ended, and drivers share no class of error.
        interrupt()


def _dialect(name: str, settings: DatabaseSettings, timezone: str) -> Dialect:
    """No message quotes the URL: in one that cannot be read, the password cannot be found."""
    key = f"`databases.{name}.url`"
    if not settings.url:
        raise SetupError(f"{key} is empty")
    try:
        url = make_url(settings.url)
        if "@" in f"{url.host}{url.database if url.host else ''}":
            raise ValueError
    except (exc.ArgumentError, ValueError):
        raise SetupError(f"{key} cannot be read. In a password, write @ as %40 and / as %2F") from None
    try:
        kind = DIALECTS.get(url.get_backend_name().lower(), Dialect)
        return kind(name, url, settings.timeout_seconds, timezone)
    except (exc.ArgumentError, exc.InvalidRequestError, ImportError) as error:
        raise SetupError(f"the driver for {url.drivername} cannot be loaded ({error}). Install it") from None
