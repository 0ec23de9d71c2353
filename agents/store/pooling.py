"""Postgres behind a pooler such as PgBouncer, where each transaction may get another session."""

from typing import Any

from sqlalchemy import URL, Connection, Engine, event
from sqlalchemy.dialects import plugins
from sqlalchemy.engine import CreateEnginePlugin

IDLE_SECONDS = 15
"""How long a frozen process may keep its locks on Postgres."""
LIMIT_IDLING = f"SET LOCAL idle_in_transaction_session_timeout = '{IDLE_SECONDS}s'"
UNPREPARED = {"prepare_threshold": None}


class Sessionless(CreateEnginePlugin):
    """For DBOS's engines. Some of them take no options, but all take a URL, which can name a plugin."""

    def __init__(self, url: URL, kwargs: dict[str, Any]) -> None:
        kwargs["connect_args"] = kwargs.get("connect_args", {}) | UNPREPARED

    def update_url(self, url: URL) -> URL:
        return url

    def engine_created(self, engine: Engine) -> None:
        event.listen(engine, "begin", _limit_idling)


def sessionless(url: URL) -> URL:
    plugins.register("sessionless", __name__, "Sessionless")
    return url.update_query_dict({"plugin": "sessionless"})


def _limit_idling(connection: Connection) -> None:
    if connection.get_execution_options().get("isolation_level") != "AUTOCOMMIT":
        connection.exec_driver_sql(LIMIT_IDLING)
