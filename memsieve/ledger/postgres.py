"""The ledger in PostgreSQL, for several replicas."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from memsieve.errors import LedgerError
from memsieve.ledger.database import Database, Session

_CONNECTIONS = 10
_PATIENCE = 30
# Unless the URL says otherwise, a server that has gone silent is an error within seconds.
_DEFAULTS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "application_name": "memsieve",
    "client_encoding": "utf8",
}
_DIALECT = {
    "integer": "BIGINT",
    "bytes": "BYTEA",
    "index": "",
    "texts": "unnest(CAST(? AS TEXT[])) j (value)",
    "integers": "unnest(CAST(? AS BIGINT[])) j (value)",
    "pairs": "SELECT CAST(value ->> 0 AS BIGINT), CAST(value ->> 1 AS BIGINT) "
    "FROM jsonb_array_elements(CAST(? AS JSONB))",
    "json": "to_json",
    "array": "json_build_array",
    "gather": "json_agg",
    "links": "CAST(m.links AS JSON)",
    "tables": "SELECT 1 FROM pg_tables "
    "WHERE schemaname = current_schema() AND tablename = 'memsieve_format'",
}
# One writer at a time for each schema. A writer that hangs loses the lock after a minute.
_BEGIN_WRITING = f"""BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '{_PATIENCE}s';
    SET LOCAL idle_in_transaction_session_timeout = '60s';
    SELECT set_config('synchronous_commit', 'on', true)
        WHERE current_setting('synchronous_commit') = 'off';
    SELECT pg_advisory_xact_lock(hashtext('memsieve'), hashtext(current_schema()))"""
_BEGIN_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"


@cache
def _spell(statement: str) -> bytes:
    return statement.format_map(_DIALECT).replace("?", "%s").encode()


class _Connection:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.raw = connection

    def query(self, statement: str, *values: Any) -> list[Any]:
        cursor = self.raw.execute(_spell(statement), values or None)
        return cursor.fetchall() if cursor.description else []

    def stream(self, statement: str) -> Iterator[Any]:
        self.raw.execute(b"DECLARE streamed NO SCROLL CURSOR FOR " + _spell(statement))
        while rows := self.raw.execute("FETCH 2000 FROM streamed").fetchall():
            yield from rows
        self.raw.execute("CLOSE streamed")

    def run_many(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        if len(rows) == 1:
            self.query(statement, *rows[0])
        else:
            self.raw.cursor().executemany(_spell(statement), rows)


class PostgreSQL(Database):
    def __init__(self, url: str) -> None:
        try:
            stated = conninfo_to_dict(url)
        except psycopg.Error, UnicodeError:  # Its message quotes the URL.
            raise LedgerError("the ledger's postgresql:// URL cannot be read") from None
        host, port, name = (str(stated.get(part, "")) for part in ("host", "port", "dbname"))
        # An unescaped "@" or "/" spills the password into the parts that errors show.
        if "@" in host + port + name or (port and not port.replace(",", "").isdigit()):
            raise LedgerError("the ledger's URL cannot be read: percent-encode its password")
        self.name = f"postgresql://{host}{port and ':'}{port}/{name}"
        self._settings: dict[str, Any] = {**_DEFAULTS, **stated}
        self._closed = False
        self._start()

    def _start(self) -> None:
        """A forked child starts again. psycopg leaves its parent's sockets alone."""
        self._idle: list[_Connection] = []
        self._slots = threading.BoundedSemaphore(_CONNECTIONS)
        self._pid = os.getpid()

    def query(self, statement: str, *values: Any) -> list[Any]:
        with self._connection("read", statement, *values) as (_, rows):
            return rows

    def writing(self) -> AbstractContextManager[Session]:
        return self._transaction("written", _BEGIN_WRITING)

    def snapshot(self) -> AbstractContextManager[Session]:
        return self._transaction("read", _BEGIN_SNAPSHOT)

    def scrub(self) -> None:
        """Dead rows go when the server vacuums, and its WAL and backups are the operator's."""

    def close(self) -> None:
        self._closed = True
        while self._pid == os.getpid() and self._idle:
            self._idle.pop().raw.close()

    @contextmanager
    def _transaction(self, verb: str, begin: str) -> Iterator[Session]:
        with self._connection(verb, begin) as (connection, _):
            try:
                yield connection
                connection.raw.commit()
            finally:
                with suppress(psycopg.Error):
                    connection.raw.rollback()

    @contextmanager
    def _connection(
        self, verb: str, first: str, *values: Any
    ) -> Iterator[tuple[_Connection, list[Any]]]:
        if self._pid != os.getpid():
            self._start()
        if self._closed:
            raise LedgerError(f"the ledger {self.name} is closed")
        slots = self._slots
        if not slots.acquire(timeout=_PATIENCE):
            raise LedgerError(f"the ledger {self.name} cannot be {verb}: every connection is busy")
        try:
            connection, rows = self._open(first, *values)
            try:
                yield connection, rows
            finally:
                status = connection.raw.info.transaction_status
                if status is psycopg.pq.TransactionStatus.IDLE and not self._closed:
                    self._idle.append(connection)
                else:
                    connection.raw.close()
        except psycopg.Error as error:
            # The rest of a message may quote a row.
            cause = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
            if isinstance(error, psycopg.errors.InvalidSchemaName):
                cause = "no schema in its search_path exists for this role: run CREATE SCHEMA"
            raise LedgerError(f"the ledger {self.name} cannot be {verb}: {cause}") from None
        finally:
            slots.release()

    def _open(self, first: str, *values: Any) -> tuple[_Connection, list[Any]]:
        """Run a first statement, which changes nothing, past connections that a restart broke."""
        while True:
            try:
                connection, reused = self._idle.pop(), True
            except IndexError:
                # A statement prepared while the tables were small would go on scanning them.
                raw = psycopg.connect(autocommit=True, prepare_threshold=None, **self._settings)
                connection, reused = _Connection(raw), False
            try:
                return connection, connection.query(first, *values)
            except psycopg.Error:
                broken = connection.raw.broken
                connection.raw.close()
                if not (reused and broken):
                    raise
