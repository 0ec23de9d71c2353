"""The two databases, as a recording needs them: dumped as SQL, loaded again, and looked into."""

import gzip
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg

from tests.replicas.postgres import programs

UNFINISHED = "SELECT workflow_uuid FROM workflow_status WHERE status IN ('PENDING', 'ENQUEUED')"


class Sqlite:
    url = None

    def __init__(self, folder):
        self._file = folder / ".dayshift/dayshift.db"

    def column(self, query):
        with closing(sqlite3.connect(self._file, timeout=30)) as database:
            return [value for [value] in database.execute(query)]

    def dump(self):
        """A copy of the live database is what `kill -9` would leave."""
        with closing(sqlite3.connect(self._file)) as live, closing(sqlite3.connect(":memory:")) as copy:
            live.backup(copy)
            # iterdump cannot write a full-text table so that it loads, so that is made again from its rows.
            made = "SELECT type, name, sql FROM sqlite_master WHERE type = 'trigger' OR name = 'run_words'"
            full_text = sorted(copy.execute(made))
            for kind, name, _ in full_text:
                copy.execute(f"DROP {kind} {name}")
            again = [f"{sql};" for *_, sql in full_text]
            again.append("INSERT INTO run_words (run_words) VALUES ('rebuild');")
            return "\n".join([*copy.iterdump(), *again]) + "\n"

    def load(self, dump):
        self._file.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(self._file)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.executescript(dump)


class Postgres:
    def __init__(self, url):
        self.url = url

    def column(self, query):
        with psycopg.connect(self.url, options="-c search_path=public,dbos") as database:
            return [value for [value] in database.execute(query)]

    def dump(self):
        command = [programs() / "pg_dump", "--inserts", "--no-owner", "--no-privileges", self.url]
        dump = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        # Only psql reads the first, and only Postgres 17 and later the second.
        return re.sub(r"^(\\(un)?restrict |SET transaction_timeout|-- Dumped ).*\n", "", dump, flags=re.M)

    def load(self, dump):
        with psycopg.connect(self.url) as database:
            database.execute(dump)


def loaded(request, folder):
    """The database of the recording that a fixture's parameter names."""
    stored = Sqlite(folder)
    if "postgres" in request.param:
        stored = Postgres(request.getfixturevalue("postgres_url"))
    dump = Path(__file__).with_name(request.param) / "dayshift.sql.gz"
    stored.load(gzip.decompress(dump.read_bytes()).decode())
    return stored
