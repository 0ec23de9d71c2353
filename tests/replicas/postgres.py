"""A real Postgres of the tests' own, on a socket in a private folder."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

MISSING = "needs Postgres: `sudo apt-get install postgresql`, or `brew install postgresql`"


def programs():
    """The folder of Postgres's programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self, folder):
        self.folder = folder
        self.options = {"cwd": folder, "env": {"LC_ALL": "C"}}
        if os.getuid() == 0:  # Postgres refuses to run as root.
            shutil.chown(folder, "postgres")
            folder.chmod(0o710)  # In a user namespace, root reaches the socket only through its group.
            self.options |= {"user": "postgres", "group": "postgres", "extra_groups": []}
        initdb = [programs() / "initdb", "data", "-U", "dayshift", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self.options)

    def start(self):
        # A zone far from UTC, so that a time compared without its zone is noticed.
        settings = ["--fsync=off", "--listen_addresses=", "--timezone=Pacific/Auckland"]
        with (self.folder / "log").open("a") as log:
            command = [programs() / "postgres", "-D", "data", "-k", self.folder, *settings]
            self._process = subprocess.Popen(command, stderr=log, **self.options)
        while True:
            try:
                return query(self._url("postgres"), "SELECT 1")
            except psycopg.OperationalError:
                assert self._process.poll() is None, (self.folder / "log").read_text()
                time.sleep(0.05)

    def crash(self):
        """Stop at once, with no checkpoint. The next start recovers from the log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        query(self._url("postgres"), f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://dayshift@/{name}?host={self.folder}"


@contextmanager
def running_pgbouncer(postgres):
    """In transaction mode, and taking its server connections in turn, as it does under load."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("REQUIRE_POSTGRES") else pytest.skip)("needs `pgbouncer`")
    folder = postgres.folder
    (folder / "users").write_text('"dayshift" ""\n"analyst" ""')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={folder}\n[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\n"
        "auth_type = trust\nauth_file = users\npool_mode = transaction\nserver_round_robin = 1\n"
        # No setting of a session outlives its transaction, so none can work by luck.
        "server_reset_query = RESET ALL\nserver_reset_query_always = 1\n"
    )
    with subprocess.Popen([program, "--quiet", "pgbouncer.ini"], **postgres.options) as process:
        try:
            while not (folder / ".s.PGSQL.6432").exists():
                assert process.poll() is None
                time.sleep(0.05)
            yield f"{postgres.new_database()}&port=6432"
        finally:
            process.kill()
            (folder / ".s.PGSQL.6432").unlink(missing_ok=True)


def query(url, statement, *parameters):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def running_postgres():
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.crash()


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        (pytest.fail if os.environ.get("REQUIRE_POSTGRES") else pytest.skip)(MISSING)
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()
