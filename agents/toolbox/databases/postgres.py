"""Postgres: one statement, in a read-only transaction that is rolled back.

Every setting is local to that transaction, so all of this holds behind a pooler.
"""

import re
from contextlib import closing
from itertools import islice
from typing import Any

import psycopg
from psycopg.types.string import TextLoader
from sqlalchemy import URL, Connection, Engine, NullPool, create_engine

from agents.store.database import TIMEOUTS
from agents.store.pooling import UNPREPARED
from agents.toolbox.databases import parameters, results
from agents.toolbox.databases.dialect import BATCH, ONLY_READS, OWN_TABLES, Dialect, Job, driver
from agents.toolbox.databases.results import Result
from agents.types import Json, ToolError

AS_TEXT = {
    "date": "date",
    "timestamp": "datetime",
    "timestamptz": "datetime",
    "time": "time",
    "timetz": "time",
    "uuid": None,
}
"""Types that stay as Postgres writes them until the guest reads them, each with its kind."""
KINDS = {psycopg.postgres.types[name].oid: kind for name, kind in AS_TEXT.items()}
SETTINGS = """
    SELECT set_config('statement_timeout', %(limit)s, true),
        set_config('idle_in_transaction_session_timeout', '60s', true),
        set_config('TimeZone', %(zone)s, true),
        set_config('DateStyle', 'ISO', true),
        set_config('IntervalStyle', 'postgres', true)
"""
IS_OWN = "SELECT FROM pg_catalog.pg_class WHERE relname = ANY(%s) GROUP BY relnamespace HAVING count(*) = %s"
POWERS = """
    SELECT rolname FROM pg_roles WHERE pg_has_role(oid, 'MEMBER') AND rolname IN
        ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program', 'pg_signal_backend')
    UNION SELECT proname FROM pg_proc WHERE has_function_privilege(oid, 'EXECUTE') AND proname IN
        ('dblink', 'dblink_exec', 'lo_export', 'lo_import', 'pg_read_file', 'pg_read_binary_file')
    ORDER BY 1
"""
MOVES_SEQUENCES = """
    SELECT FROM pg_sequence WHERE has_sequence_privilege(seqrelid, 'USAGE, UPDATE')
        AND current_setting('server_version_num')::int < 160000 LIMIT 1
"""
"""Before 16, a statement can reset `transaction_read_only`. The rollback then undoes all but a sequence."""
DECLARE = "DECLARE checked CURSOR FOR "


class Postgres(Dialect):
    def _engine(self, url: URL) -> Engine:
        defaults = {**TIMEOUTS, "application_name": "dayshift query"}
        url = url.set(drivername="postgresql+psycopg", query=defaults | dict(url.query))
        arguments = UNPREPARED | {"client_encoding": "utf8"}
        return create_engine(url, poolclass=NullPool, connect_args=arguments, use_native_hstore=False)

    def _prepare(self, connection: Connection, job: Job, writing: bool) -> None:
        native: psycopg.Connection[Any] = driver(connection)
        job.interrupt = lambda: native.cancel_safe(timeout=5)
        native.read_only = None if writing else True
        # As the transaction's first query, this also ends the time in which it could be made read-write.
        native.execute(SETTINGS, {"limit": str(int(self.seconds * 1000) + 1), "zone": self.zone})
        for name in AS_TEXT:
            native.adapters.register_loader(name, TextLoader)

    def _is_own(self, connection: Connection) -> bool:
        return bool(driver(connection).execute(IS_OWN, [list(OWN_TABLES), len(OWN_TABLES)]).rowcount)

    def _is_lost(self, connection: Connection) -> bool:
        return bool(driver(connection).closed)

    def _words(self, error: BaseException) -> str:
        if not isinstance(error, psycopg.Error) or not error.diag.message_primary:
            return str(error).strip()
        advice = ONLY_READS if error.sqlstate == "25006" else error.diag.message_hint
        return "\n".join(filter(None, [error.diag.message_primary, error.diag.message_detail, advice]))

    def _read(self, connection: Connection, job: Job, sql: str, params: dict[str, Json]) -> Result:
        native: psycopg.Connection[Any] = driver(connection)
        statement, values = _bind(sql, params)
        if not re.match(r"(?i)\s*(explain|show)\s", statement):
            self._check_is_select(native, statement, values)
        # A stream uses the extended protocol, in which the server takes only one statement.
        cursor = native.cursor()
        size = BATCH if psycopg.capabilities.has_stream_chunked() else 1
        with closing(cursor.stream(statement, values, size=size)) as stream:  # type: ignore[type-var]
            return _result(cursor, results.gather(lambda: list(islice(stream, BATCH))))

    def _check_is_select(self, native: psycopg.Connection[Any], sql: str, values: dict[str, Json]) -> None:
        """A read-only transaction allows COPY, DO and PREPARE. A cursor, which is never read, does not."""
        try:
            with native.pipeline():
                native.execute(DECLARE + sql, values)
        except (psycopg.errors.SyntaxError, psycopg.errors.FeatureNotSupported) as error:
            words = self._words(error).removeprefix("DECLARE CURSOR ")
            raise ToolError(f"{words}\n{ONLY_READS}") from None

    def _run(self, connection: Connection, job: Job, sql: str, params: dict[str, Json]) -> tuple[int, Result]:
        native: psycopg.Connection[Any] = driver(connection)
        with native.pipeline():  # For the extended protocol.
            cursor = native.execute(*_bind(sql, params))
        rows = results.gather(lambda: cursor.fetchmany(BATCH)) if cursor.description else []
        return cursor.rowcount, _result(cursor, rows)

    def _risks(self, connection: Connection) -> list[str]:
        native, fix = driver(connection), "Use a role of its own that can only SELECT."
        if native.execute("SELECT FROM pg_roles WHERE rolsuper AND pg_has_role(oid, 'MEMBER')").rowcount:
            return [
                "Its account is a superuser, or can become one. So `query` can read and write files on the "
                f"database's server, end other sessions, and reach other databases.\n{fix}"
            ]
        risks = []
        if powers := ", ".join(name for (name,) in native.execute(POWERS)):
            risks.append(f"Its account has {powers}, which a read-only transaction does not stop.\n{fix}")
        if native.execute(MOVES_SEQUENCES).rowcount:
            risks.append(f"Its account may change sequences, and before Postgres 16 so may `query`.\n{fix}")
        return risks


def _bind(sql: str, params: dict[str, Json]) -> tuple[str, dict[str, Json]]:
    return parameters.bind(sql, params, "%({})s", lambda text: text.replace("%", "%%"))


def _result(cursor: psycopg.Cursor[Any], rows: list[results.Row]) -> Result:
    columns = (cursor.description or []) if rows else []
    return results.result([each.name for each in columns], rows, [KINDS.get(c.type_code) for c in columns])
