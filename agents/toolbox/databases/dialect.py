"""Any database that SQLAlchemy can open. A read is rolled back, and only the account's rights stop more.

Postgres and SQLite have subclasses, which make the database itself refuse all but reading.
Every method blocks, and each call has a connection of its own, so nothing carries over to the next.
"""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, exc, inspect, text

from agents.toolbox.databases import parameters, results, schema
from agents.toolbox.databases.results import Result
from agents.types import Json, OutcomeUnknown, ServerDown, ToolError, Unavailable, keep_ends

OWN_TABLES = ("cards", "commits", "links", "runs", "writes")
"""Dayshift's database is known by what it holds, since no two URLs can be shown to differ."""
OWN = "This is a Dayshift database, which holds everyone's conversations, so no tool may open it."
ONLY_READS = "`query` runs one statement that only reads, such as a SELECT."
BATCH = 100
BAD_VALUES = (OverflowError, UnicodeError, RecursionError)
"""What drivers raise, in place of their own errors, for a value that they cannot convert."""


@dataclass
class Job:
    """One call, as its thread and the event loop both see it."""

    deadline: float
    connected: bool = False
    stopped: bool = False
    interrupt: Callable[[], object] | None = None
    """Set while there is a statement to interrupt."""

    @property
    def is_over(self) -> bool:
        return self.stopped or time.monotonic() > self.deadline


class Dialect:
    def __init__(self, name: str, url: URL, seconds: float, zone: str) -> None:
        self.name, self.seconds, self.zone = name, seconds, zone
        self.engine = self._engine(url)
        self.title = self.engine.dialect.name

    def tables(self, job: Job, pattern: str) -> list[schema.Table]:
        with self._connected(job) as connection:
            return schema.tables(connection, pattern)

    def query(self, job: Job, sql: str, params: dict[str, Json]) -> Result:
        with self._connected(job) as connection:
            return self._read(connection, job, sql, params)

    def execute(self, job: Job, sql: str, params: dict[str, Json]) -> tuple[int, Result]:
        with self._connected(job, writing=True) as connection:
            outcome = self._run(connection, job, sql, params)
            if job.is_over:
                raise ToolError(self.too_slow)
            connection.commit()
            return outcome

    def risks(self, job: Job) -> list[str]:
        """What `query` can do here besides reading this database, each with its fix."""
        with self._connected(job) as connection:
            return self._risks(connection)

    @property
    def too_slow(self) -> str:
        return (
            f"The statement was stopped at the time limit of {self.seconds:g} seconds "
            f"(`databases.{self.name}.timeout_seconds`). Ask for less, or filter on an indexed column."
        )

    @contextmanager
    def _connected(self, job: Job, *, writing: bool = False) -> Iterator[Connection]:
        """In a transaction, which is rolled back unless it was committed."""
        faults = (exc.SQLAlchemyError, self.engine.dialect.loaded_dbapi.Error, *BAD_VALUES)
        connection = None
        try:
            connection = self._connect(writing)
            connection.begin()
            self._prepare(connection, job, writing)
            if self._is_own(connection):
                raise ToolError(OWN)
            if job.is_over:
                raise ServerDown(f"{self.name} took too long to connect.")
            job.connected = True
            yield connection
        except faults as fault:
            error = getattr(fault, "orig", None) or fault
            words = keep_ends(self._words(error), 2000)
            if not (connection and job.connected):
                raise ServerDown(f"{self.name} cannot be reached: {words}") from None
            if connection.invalidated or self._is_lost(connection):
                lost = OutcomeUnknown if writing else Unavailable
                raise lost(f"The connection to {self.name} was lost: {words}") from None
            raise ToolError(self.too_slow if job.is_over else words) from None
        finally:
            job.interrupt = None
            if connection:
                with suppress(*faults):
                    connection.close()

    def _engine(self, url: URL) -> Engine:
        return create_engine(url, poolclass=NullPool)

    def _connect(self, writing: bool) -> Connection:
        return self.engine.connect()

    def _prepare(self, connection: Connection, job: Job, writing: bool) -> None:
        native = driver(connection)
        job.interrupt = getattr(native, "cancel", None) or getattr(native, "interrupt", None)

    def _is_own(self, connection: Connection) -> bool:
        return set(OWN_TABLES) <= set(inspect(connection).get_table_names())

    def _is_lost(self, connection: Connection) -> bool:
        """For a subclass that goes to the driver, past SQLAlchemy."""
        return False

    def _words(self, error: BaseException) -> str:
        return str(error).strip()

    def _read(self, connection: Connection, job: Job, sql: str, params: dict[str, Json]) -> Result:
        return self._run(connection.execution_options(stream_results=True), job, sql, params)[1]

    def _run(self, connection: Connection, job: Job, sql: str, params: dict[str, Json]) -> tuple[int, Result]:
        statement, values = parameters.bind(sql, params, ":{}", _without_marks)
        with connection.execute(text(statement), values) as cursor:
            if not cursor.returns_rows:
                return cursor.rowcount, results.result([], [])
            rows = results.gather(lambda: [tuple(row) for row in cursor.fetchmany(BATCH)])
            return len(rows), results.result(cursor.keys(), rows)

    def _risks(self, connection: Connection) -> list[str]:
        return [
            f"Dayshift cannot make {self.title} read-only, so only the account's own rights keep `query` "
            "from changing data or reading files.\nUse an account that can only read."
        ]


def driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _without_marks(sql: str) -> str:
    return re.sub(r"(?<![:\w\\]):(?=\w++(?!:))", r"\\:", sql)
