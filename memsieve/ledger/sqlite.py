"""The ledger in a SQLite file."""

import logging
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import orjson

from memsieve.errors import LedgerError
from memsieve.ledger.database import DamagedError, Database, Session

logger = logging.getLogger("memsieve")

_PATIENCE = 30
_SCRUB_PATIENCE = 5
_CORRUPT = sqlite3.SQLITE_CORRUPT
_SETTINGS = "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cache_size = -16000"
_DIALECT = {
    "integer": "INTEGER",
    "bytes": "BLOB",
    "index": "WITHOUT ROWID",
    "texts": "json_each(?) j",
    "integers": "json_each(?) j",
    "pairs": "SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?)",
    "json": "json",
    "array": "json_array",
    "gather": "json_group_array",
    "links": "m.links",
    "tables": "SELECT 1 FROM sqlite_master WHERE name = 'memsieve_format'",
}


@cache
def _spell(statement: str) -> str:
    return statement.format_map(_DIALECT)


class _Connection:
    """Opened when it is first needed, and used by whoever holds the lock."""

    def __init__(self, path: Path, *, writes: bool = False) -> None:
        self.path, self.writes = path, writes
        self.lock = threading.Lock()
        self.retired = False
        self._open: sqlite3.Connection | None = None

    def query(self, statement: str, *values: Any) -> list[Any]:
        bound = [orjson.dumps(it).decode() if type(it) is list else it for it in values]
        return (self._open or self._connect()).execute(_spell(statement), bound).fetchall()

    def stream(self, statement: str) -> Iterable[Any]:
        return (self._open or self._connect()).execute(_spell(statement))

    def run_many(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        (self._open or self._connect()).executemany(_spell(statement), rows)

    def close(self) -> None:
        if self._open:
            self._open.close()
            self._open = None

    def roll_back(self) -> None:
        if self._open:
            self._open.rollback()

    def _connect(self) -> sqlite3.Connection:
        if self.retired:
            raise LedgerError(f"the ledger {self.path} is closed")
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=_PATIENCE,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            # The mode stays with the file, and a mistyped path may be another program's.
            if self.writes:
                _use_wal(connection)
            connection.executescript(_SETTINGS)
        except sqlite3.Error:
            connection.close()
            raise
        self._open = connection
        return connection


def _use_wal(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for others here, and two processes may create one ledger at once."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


class SQLite(Database):
    def __init__(self, location: str, *, create: bool) -> None:
        self._unscrubbed = False
        try:
            path = Path(location).expanduser().absolute()
            self.name = str(path)
            # Three, so that a read waits neither for a write nor for a verification.
            self.connections = _Connection(path), _Connection(path, writes=True), _Connection(path)
            self._scanner, self._writer, self._reader = self.connections
            with _registry:
                if create:
                    _create(path)
                path.stat()
                _databases.add(self)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise LedgerError(f"the ledger {location} cannot be opened: {cause}") from error

    def query(self, statement: str, *values: Any) -> list[Any]:
        try:
            with self._reader.lock:
                return self._reader.query(statement, *values)
        except sqlite3.Error as error:
            raise self._failure("read", error) from None

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with self._transaction(self._writer, "BEGIN IMMEDIATE", "written") as session:
            yield session
        if self._unscrubbed:
            self._empty_log(patience=0)

    def snapshot(self) -> AbstractContextManager[Session]:
        return self._transaction(self._scanner, "BEGIN", "read")

    @contextmanager
    def _transaction(self, connection: _Connection, begin: str, verb: str) -> Iterator[Session]:
        # Or each waiting thread would sit out the patience of all those before it.
        if not connection.lock.acquire(timeout=_PATIENCE if connection.writes else -1):
            raise LedgerError(f"the ledger {self.name} cannot be {verb}: database is locked")
        try:
            try:
                connection.query(begin)
                yield connection
                connection.query("COMMIT")
            finally:
                connection.roll_back()
        except sqlite3.Error as error:
            raise self._failure(verb, error) from None
        finally:
            connection.lock.release()

    def scrub(self) -> None:
        # A second checkpoint fails at once while another runs, so one try is not enough.
        deadline = time.monotonic() + _SCRUB_PATIENCE
        while not self._empty_log(patience=1):
            if time.monotonic() > deadline:
                logger.warning("erased text stays in %s-wal until the next write", self.name)
                return
            time.sleep(0.01)

    def _empty_log(self, patience: int) -> bool:
        with self._writer.lock, suppress(sqlite3.Error):
            self._unscrubbed = True
            self._writer.query(f"PRAGMA busy_timeout = {patience * 1000}")
            try:
                self._unscrubbed = self._writer.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0] != 0
            finally:
                self._writer.query(f"PRAGMA busy_timeout = {_PATIENCE * 1000}")
        return not self._unscrubbed

    def close(self) -> None:
        for connection in self.connections:
            with connection.lock:
                connection.retired = True
                connection.close()

    def _failure(self, verb: str, error: sqlite3.Error) -> LedgerError:
        cause, undecodable, _ = str(error).partition(" with text ")  # The rest quotes a value.
        damaged = undecodable or getattr(error, "sqlite_errorcode", 0) & 0xFF == _CORRUPT
        kind = DamagedError if damaged else LedgerError
        return kind(f"the ledger {self.name} cannot be {verb}: {cause}")


def _create(path: Path) -> None:
    """The file, for its owner only. Git ignores it if the folder is new, or is our own."""
    folder = path.parent
    ours = folder.name == ".memsieve"
    if not folder.exists() or (ours and not path.exists()):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError), (folder / ".gitignore").open("x") as file:
            file.write("*\n" if ours else f"/.gitignore\n/{path.name}*\n")
    # An existing file is never opened here: closing it would drop this process's locks on it.
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)


# A child would inherit SQLite's belief that it holds the parent's file locks, and could then
# lose writes. So every connection is closed for a fork, and opens again when it is next used.
_registry = threading.Lock()
_databases: weakref.WeakSet[SQLite] = weakref.WeakSet()
_paused: list[_Connection] = []


def _pause() -> None:
    _registry.acquire()
    for database in list(_databases):
        for connection in database.connections:
            connection.lock.acquire()
            _paused.append(connection)
            connection.close()


def _resume() -> None:
    while _paused:
        _paused.pop().lock.release()
    _registry.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_resume)
