import sqlite3
from contextlib import closing
from dataclasses import dataclass

import pytest

from agents.toolbox.databases.settings import DatabaseSettings
from agents.toolbox.databases.toolset import DatabaseTools
from tests.builtin.calling import calling
from tests.replicas.postgres import query, running_pgbouncer

BOOKS = """
    CREATE TABLE customers (id integer PRIMARY KEY, name text NOT NULL);
    CREATE TABLE orders (id integer PRIMARY KEY, customer integer REFERENCES customers (id), cents integer);
    CREATE VIEW large AS SELECT * FROM orders WHERE cents > 100;
    INSERT INTO customers VALUES (1, 'Ana'), (2, 'Bö');
    INSERT INTO orders VALUES (1, 1, 50), (2, 2, 700);
"""


@dataclass
class Books:
    url: str
    """For an ordinary account, which owns the tables."""
    admin: str = ""

    def tools(self, **settings):
        return DatabaseTools("books", DatabaseSettings(**{"url": self.url} | settings), "Europe/Berlin")

    def calling(self, **settings):
        return calling(self.tools(**settings))

    def run(self, sql):
        """Past Dayshift."""
        if self.admin:
            return query(self.url, sql)
        with closing(sqlite3.connect(self.url.removeprefix("sqlite:///"), isolation_level=None)) as db:
            return db.execute(sql).fetchall()


def _on_postgres(admin):
    if not query(admin, "SELECT 1 FROM pg_roles WHERE rolname = 'analyst'"):
        query(admin, "CREATE ROLE analyst LOGIN")
    query(admin, "GRANT ALL ON SCHEMA public TO analyst")
    books = Books(admin.replace("//dayshift@", "//analyst@"), admin)
    books.run(BOOKS)
    return books


@pytest.fixture
def on_postgres(postgres_url):
    return _on_postgres(postgres_url)


@pytest.fixture
def on_pgbouncer(postgres):
    with running_pgbouncer(postgres) as url:
        yield _on_postgres(url)


@pytest.fixture
def on_sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "books.db")) as db:
        db.executescript(BOOKS)
    return Books(f"sqlite:///{tmp_path / 'books.db'}")


@pytest.fixture(params=["on_sqlite", "on_postgres"])
def books(request):
    return request.getfixturevalue(request.param)
