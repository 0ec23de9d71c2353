"""How DuckDB behaves in a cell.

Left alone it plans for the host's memory and cores, prints a progress bar, and tries to download extensions.
"""

import functools
from collections.abc import Collection
from types import ModuleType
from typing import Any


def adjust(duckdb: ModuleType, memory_mb: int) -> None:
    settings = {
        # The libraries, and the DataFrame that a query becomes, need the rest.
        "memory_limit": f"{memory_mb // 3}MiB",
        "threads": "2",
        "enable_progress_bar": "false",
        "autoinstall_known_extensions": "false",
    }
    connect = duckdb.connect

    def configure(connection: Any, chosen: Collection[str] = ()) -> Any:
        for name, value in settings.items():
            if name not in chosen:
                connection.execute(f"SET {name} = '{value}'")
        return connection

    @functools.wraps(connect)
    def connect_within_limits(database: Any = ":memory:", read_only: bool = False, config: Any = None) -> Any:
        return configure(connect(database, read_only, config or {}), config or ())

    configure(duckdb.default_connection())
    vars(duckdb)["connect"] = connect_within_limits
