"""The connection to SQLite or Postgres, and the way that each part runs its own queries."""

import asyncio
import functools
import sqlite3
import time
import uuid
import zlib
from collections.abc import Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import structlog
from pydantic import ValidationError
from sqlalchemy import URL, Connection, Table, create_engine, event, exc, func, inspect, make_url, select
from sqlalchemy.dialects import postgresql, sqlite

from agents.store import values
from agents.store.pooling import LIMIT_IDLING, UNPREPARED, sessionless
from agents.store.tables import commits, installation
from agents.types import SetupError, now

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S", bound="Queries")

MIGRATIONS = Path(__file__).parent / "migrations"
RETRY_SECONDS = 600
"""How long a query waits for a database that is locked, restarting or full."""
CONNECTIONS = 10
TRANSIENT = ("08", "25006", "25P03", "40", "53100", "53300", "55P03", "57P")
"""Postgres's codes for a lost connection, a failover, a deadlock, a full disk, no room, and a restart."""
SQLITE_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")
TIMEOUTS = {"connect_timeout": "10", "tcp_user_timeout": "15000", "keepalives_idle": "10"}
"""Without these, a server that vanishes holds its connections for many minutes."""


class Database:
    def __init__(self, url: str) -> None:
        parsed = _parse(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self.url = (parsed if self.is_sqlite else sessionless(parsed)).render_as_string(hide_password=False)
        """For DBOS."""
        self.engine = create_engine(
            parsed,
            pool_size=CONNECTIONS,
            max_overflow=20 if self.is_sqlite else 0,
            connect_args={} if self.is_sqlite else UNPREPARED,
            json_serializer=values.as_json,
        )
        self.installation = ""
        """Tells this database's installation from others. It is read by `migrate`."""
        self.fence: Callable[[Connection], None] | None = None
        """Called at the start of each transaction that writes."""
        event.listen(self.engine, "before_cursor_execute", values.with_storable_text, retval=True)
        if self.is_sqlite:
            event.listen(self.engine, "connect", _tune_sqlite)
        self._at_hand: Connection | None = None
        # Writers queue here, in order. At SQLite's lock they sleep and try again, the unlucky for seconds.
        self._writer = ThreadPoolExecutor(1) if self.is_sqlite else None

    def migrate(self, limits: Mapping[str, float] = {}) -> None:
        """Bring the tables up to this release. Safe when several processes start together.

        `limits` are those that the config sets. A migration records them with the runs in flight.
        """
        try:
            with self.engine.begin() as connection:
                if self.is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                self.lock(connection, "migrations")
                if not _is_up_to_date(connection):
                    self._upgrade(connection, limits)
                self.installation = connection.execute(select(installation.c.id)).scalar_one()
        except exc.DatabaseError as error:
            raise SetupError(
                f"Cannot open the database {self._shown}: {error.orig}\nCheck database_url and data_dir."
            ) from error

    def _upgrade(self, connection: Connection, limits: Mapping[str, float]) -> None:
        # Here, since most starts have nothing to migrate.
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config(attributes={"connection": connection, "limits": limits})
        config.set_main_option("script_location", str(MIGRATIONS))
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise SetupError(
                f"The database {self._shown} was written by a newer Dayshift ({error}). Upgrade this one."
            ) from error

    def run(self, work: Callable[[Connection], T], *, write: bool) -> T:
        with self.engine.begin() as connection:
            if write and self.is_sqlite:
                # Take the lock now: a transaction that reads first cannot wait for it later.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif write:
                connection.exec_driver_sql(LIMIT_IDLING)
            if write and self.fence:
                self.fence(connection)
            return work(connection)

    async def persist(self, work: Callable[[Connection], T], *, write: bool) -> T:
        """Run `work` off the event loop, and through an outage. Its writes take effect once."""
        attempt = _once(work) if write and not self.is_sqlite else work
        deadline = time.monotonic() + RETRY_SECONDS
        while True:
            try:
                return await asyncio.get_running_loop().run_in_executor(
                    self._writer if write else None, functools.partial(self.run, attempt, write=write)
                )
            except (exc.DBAPIError, exc.TimeoutError) as error:
                if not self._may_pass(error) or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.25)

    async def quick_read(self, work: Callable[[Connection], T]) -> T:
        """A small read. On SQLite it never waits for a writer, and is quicker than a hop to a thread."""
        if self.is_sqlite:
            connection = self._connection_at_hand()
            with suppress(exc.OperationalError), connection.begin():
                return work(connection)
        return await self.persist(work, write=False)

    def data_version(self) -> int | None:
        """A number that stays the same until any process commits a write. Only SQLite has one."""
        if self.is_sqlite:
            driver: Any = self._connection_at_hand().connection.driver_connection
            with suppress(sqlite3.OperationalError):
                [(version,)] = driver.execute("PRAGMA data_version").fetchall()
                return int(version)
        return None

    def _connection_at_hand(self) -> Connection:
        """One that only reads, and only on the event loop, which so never waits for the pool."""
        self._at_hand = self._at_hand or self.engine.connect()
        return self._at_hand

    def lock(self, connection: Connection, name: str) -> None:
        """Make transactions take turns by `name`, as all do on SQLite, where there is no row to lock."""
        if not self.is_sqlite:
            connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def close(self) -> None:
        if self._writer:
            self._writer.shutdown(wait=False)
        if self._at_hand:
            self._at_hand.close()
        self.engine.dispose()

    @property
    def _shown(self) -> URL:
        return self.engine.url.set(drivername=self.engine.name, query={})

    def _may_pass(self, error: exc.DBAPIError | exc.TimeoutError) -> bool:
        if isinstance(error, exc.TimeoutError) or error.connection_invalidated:
            return True
        if self.is_sqlite:
            return str(getattr(error.orig, "sqlite_errorname", "")).startswith(SQLITE_PASSING)
        code = getattr(error.orig, "sqlstate", None)
        return code.startswith(TRANSIENT) if code else isinstance(error, exc.OperationalError)


def _is_up_to_date(connection: Connection) -> bool:
    """Each migration's file is named for its revision."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    latest = max(file.name.partition("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))
    return bool(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == latest)


def _parse(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError) as error:
        raise SetupError("database_url should look like postgresql://USER:PASSWORD@HOST/NAME.") from error
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg", query={**TIMEOUTS, **parsed.query})
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise SetupError("database_url must start with postgresql://. Leave it out to use SQLite.")
    return parsed


def _once(work: Callable[[Connection], T]) -> Callable[[Connection], T]:
    """The reply to a commit can be lost. A row that is committed with the work tells the next attempt."""
    mark = postgresql.insert(commits).values(id=uuid.uuid4().hex, at=now()).on_conflict_do_nothing()
    results: list[T] = []

    def attempt(connection: Connection) -> T:
        if connection.scalar(mark.returning(commits.c.id)):
            results.append(work(connection))
        return results[-1]

    return attempt


def _tune_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA busy_timeout=30000")
    connection.execute("PRAGMA journal_mode=WAL")


def readable(parse: Callable[[Any], T], rows: Iterable[Any]) -> list[T]:
    """Leaves out a damaged row, and logs it, so that it does not hold up every other card or schedule."""
    found = []
    for row in list(rows):
        try:
            found.append(parse(row))
        except ValidationError as error:
            _warn_once(error.title, str(error.errors(include_url=False, include_input=False)))
    return found


@functools.lru_cache
def _warn_once(kind: str, problem: str) -> None:
    structlog.get_logger().warning(
        "a stored value cannot be read, and is skipped", kind=kind, problem=problem
    )


class Queries:
    """A part's queries. A method marked `@reads` or `@transaction` is handed its connection,
    and becomes a coroutine that runs off the event loop. It may be called again after a rollback."""

    def __init__(self, database: Database) -> None:
        self.database = database


def _threaded(
    method: Callable[Concatenate[S, Connection, P], T], *, write: bool
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.database.persist(lambda db: method(self, db, *args, **kwargs), write=write)

    return call


def transaction(
    method: Callable[Concatenate[S, Connection, P], T],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    return _threaded(method, write=True)


def reads(
    method: Callable[Concatenate[S, Connection, P], T],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    return _threaded(method, write=False)


def quick_read(
    method: Callable[Concatenate[S, Connection, P], T],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """As `reads`, for a look-up by index that is made at every step or tool call.

    Fetch every row before anything can raise: an open cursor would hide new writes from later quick reads.
    """

    @functools.wraps(method)
    async def call(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.database.quick_read(lambda db: method(self, db, *args, **kwargs))

    return call
