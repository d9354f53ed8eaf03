"""A throw-away PostgreSQL server on loopback, for any test that asks for one."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

PASSWORD = "correct-horse-battery"


def _programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


class Server:
    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.running = False
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = ("--auth=password", "--pwfile=password", "--encoding=UTF8", "--locale=C")
        self._run("initdb", "--username=tests", "--no-sync", *options)

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        # Without fsync a commit still survives the server's death, though not the machine's.
        settings = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off -c shared_buffers=32MB"
        if not self.running:
            self._run("pg_ctl", "start", "--wait", "--log=log", "-o", settings)
            self.running = True

    def stop(self, mode="immediate"):
        """By default as a crash would, so that the next start has to recover."""
        if self.running:
            self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")
            self.running = False

    def restart(self):
        self.stop()
        self.start()

    def new_url(self):
        """The URL of an empty schema."""
        import psycopg

        url = f"postgresql://tests:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        schema = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(url) as connection:
            connection.execute(f"CREATE SCHEMA {schema}")
        return f"{url}?options=-csearch_path%3D{schema}"


@pytest.fixture(scope="session")
def _postgres_server():
    if not (programs := _programs()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Server(programs, Path(folder))
        yield server
        server.stop()


@pytest.fixture
def postgres(_postgres_server):
    """The running server. A test may stop or restart it."""
    _postgres_server.start()
    return _postgres_server


@pytest.fixture
def postgres_url(postgres):
    """Where an empty ledger can go."""
    return postgres.new_url()
