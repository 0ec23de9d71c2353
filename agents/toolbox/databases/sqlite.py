"""SQLite: the file is opened read-only, and an authorizer keeps a statement from reaching past it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine

from agents.toolbox.databases import parameters, results
from agents.toolbox.databases.dialect import ONLY_READS, Dialect, Job, driver
from agents.toolbox.databases.results import Result
from agents.types import Json, ServerDown

DESCRIBING = {
    *("table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo"),
    *("foreign_key_list", "foreign_key_check", "data_version"),
}
"""The only pragmas allowed. Some others change the whole process, and so Dayshift's own database."""
REFUSED = {sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_DETACH, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT}
REFUSED_FUNCTIONS = {"load_extension", "fts3_tokenizer"}


class Sqlite(Dialect):
    def _engine(self, url: URL) -> Engine:
        self.path = Path(url.database or "").absolute()
        self._writer = self._opened("rw")
        return self._opened("ro")

    def _opened(self, mode: str) -> Engine:
        def connect() -> sqlite3.Connection:
            address = f"{self.path.as_uri()}?mode={mode}"
            return sqlite3.connect(address, min(self.seconds, 10), isolation_level=None, uri=True)

        return create_engine("sqlite://", creator=connect, poolclass=NullPool)

    def _connect(self, writing: bool) -> Connection:
        if not self.path.is_file():
            raise ServerDown(f"{self.name} cannot be reached: there is no file {self.path}.")
        return (self._writer if writing else self.engine).connect()

    def _prepare(self, connection: Connection, job: Job, writing: bool) -> None:
        native: sqlite3.Connection = driver(connection)
        native.set_progress_handler(lambda: job.is_over, 10_000)
        native.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        native.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, results.MAX_BYTES)
        native.execute("PRAGMA foreign_keys = ON" if writing else "PRAGMA query_only = ON")
        native.execute("BEGIN IMMEDIATE" if writing else "BEGIN")

    def _words(self, error: BaseException) -> str:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_AUTH":
            return f"{error}. ATTACH, transactions and most pragmas are refused."
        return f"{error}. {ONLY_READS}" if code == "SQLITE_READONLY" else str(error)

    def _read(self, connection: Connection, job: Job, sql: str, params: dict[str, Json]) -> Result:
        return self._run(connection, job, sql, params)[1]

    def _run(self, connection: Connection, job: Job, sql: str, params: dict[str, Json]) -> tuple[int, Result]:
        native: sqlite3.Connection = driver(connection)
        native.set_authorizer(_authorize)
        try:
            with closing(native.execute(*parameters.bind(sql, params, ":{}"))) as cursor:
                rows = results.gather(lambda: cursor.fetchmany(4))  # Few, as each may be huge.
                return cursor.rowcount, results.result([each[0] for each in cursor.description or ()], rows)
        finally:
            native.set_authorizer(None)

    def _risks(self, connection: Connection) -> list[str]:
        return []


def _authorize(action: int, first: str | None, second: str | None, *where: str | None) -> int:
    """Writes are left to the read-only file to refuse: opening a virtual table prepares some."""
    refused = (
        action in REFUSED
        or (action == sqlite3.SQLITE_PRAGMA and str(first).lower() not in DESCRIBING)
        or (action == sqlite3.SQLITE_FUNCTION and str(second).lower() in REFUSED_FUNCTIONS)
    )
    return sqlite3.SQLITE_DENY if refused else sqlite3.SQLITE_OK
