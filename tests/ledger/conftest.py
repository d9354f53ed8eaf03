import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from memsieve import Gate
from memsieve.adapters.mem0 import MEM0
from memsieve.gate.admission import decide
from memsieve.ledger import Delivery, Ledger
from memsieve.ledger.sql import COLUMNS


class Clock:
    def __init__(self):
        self.now = datetime(2026, 3, 1, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **by):
        self.now += timedelta(**by)


class Backend:
    """Drives a store as a wrapper does, with rows in Mem0's shape."""

    def __init__(self, ledger, clock, name="mem0:main", policy="standard", **options):
        self.gate = Gate(policy, clock=clock)
        self.store = ledger.store(name, obstacles=self.obstacles, **options)

    def obstacles(self, memory):
        return [rule.name for rule in self.gate.router.obstacles(memory, self.gate.now())]

    @staticmethod
    def row(id, text, user_id="dana", **fields):
        return {"id": id, "memory": text, "user_id": user_id, **fields}

    def judged(self, *rows, trust="known"):
        batch = self.gate.reader.rows(rows, MEM0, trust)
        self.gate.judge(batch, conflicts=False)
        return batch

    def write(self, id, text, trust="known", **fields):
        row = self.row(id, text, **fields)
        self.store.commit(None, self.judged(row, trust=trust))
        return row

    def hold(self, text, replaces=None, **fields):
        (memory,) = self.judged(self.row("new", text, **fields))
        delivery = Delivery("update" if replaces else "add", {"text": text}, replaces)
        return self.store.hold([(memory, delivery)])[0]

    def read(self, *rows, trust="known", allowed=None):
        batch = self.gate.reader.rows(rows, MEM0, trust)
        self.gate.judge(batch, allowed, self.store)
        self.store.record(batch)
        return [decide(memory) for memory in batch]

    def rules(self, *rows, **options):
        return [decision.rule for decision in self.read(*rows, **options)]


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "ledger" / "ledger.db")
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def ledger(location, clock):
    with Ledger(location, clock=clock) as opened:
        yield opened


@pytest.fixture
def backends(ledger, clock):
    return lambda name="mem0:main", **options: Backend(ledger, clock, name, **options)


@pytest.fixture
def backend(backends):
    return backends()


@pytest.fixture
def by_hand(location):
    """Runs SQL on the ledger's database, as someone with access to it could."""

    def run(statement):
        if location.startswith("postgresql:"):
            import psycopg

            connection = psycopg.connect(location, autocommit=True)
        else:
            connection = sqlite3.connect(location, isolation_level=None)
        with closing(connection):
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    return run


@pytest.fixture
def everything(by_hand, location):
    """All that the database holds, as bytes: for SQLite, its raw files."""

    def dump():
        if location.startswith("postgresql:"):
            return repr([by_hand(f"SELECT * FROM {table}") for table in COLUMNS]).encode()
        # Another process reads them: closing a file here would drop this one's locks on it.
        return subprocess.check_output(["cat", *Path(location).parent.iterdir()])

    return dump
