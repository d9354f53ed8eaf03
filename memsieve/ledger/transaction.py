"""One atomic change to the ledger. No row is saved or erased without an entry in the chain."""

import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from memsieve.ledger import sql
from memsieve.ledger.chain import ERASED, GENESIS, entry_hash, pseudonym, seal
from memsieve.ledger.database import Database, Session, Source
from memsieve.ledger.rows import REF_PREFIX, Kind, Row, read_row, stamp, to_json

_TICK = timedelta(microseconds=1)
_CLOCK_SKEW = timedelta(minutes=5)
_BUFFERED = 2_000
_MERGE_EVERY = 32
_CONTENT = 16
"""Where a row's sealed columns have the key of its content. The content follows."""


def select(source: Source, statement: str, *values: Any) -> list[Row]:
    return [read_row(columns) for columns in source.query(statement, *values)]


def new_row(store: str, name: str | None, kind: Kind, now: datetime) -> Row:
    """An unsaved row. Refs begin with the time, which keeps their indexes cheap to add to."""
    random = secrets.token_hex(23)
    ref = f"{REF_PREFIX}{int(now.timestamp()) % 2**32:08x}{random[32:]}"
    return Row(random[:32], ref, store, name or ref, kind)


class Transaction:
    """Writes wait in a buffer until something is read, so a large batch takes few statements."""

    def __init__(self, session: Session, now: datetime) -> None:
        self._session = session
        self._seq, self._head, last = (session.query(sql.HEAD) or [(0, GENESIS, "")])[0]
        self.at = stamp(now)
        # Later writes get later times, even if the clock stands still or another's runs ahead.
        if self.at <= last < stamp(now + _CLOCK_SKEW):
            self.at = stamp(datetime.fromisoformat(last) + _TICK)
        self.now = stamp(now)
        self.erasing = False
        self._moment = now
        self._loaded: dict[int, Row] = {}
        self._unsaved: dict[int, tuple[Any, ...]] = {}
        self._buffer: dict[str, list[tuple[Any, ...]]] = {
            statement: []
            for statement in (sql.DROP_ROW, sql.ADD_CONTENT, sql.BLANK_CONTENT, sql.ADD_ENTRY)
        }

    def query(self, statement: str, *values: Any) -> list[Any]:
        self.flush()
        return self._session.query(statement, *values)

    def select(self, statement: str, *values: Any) -> list[Row]:
        """Rows to change. A row that is selected twice is one object."""
        return [self.adopt(columns) for columns in self.query(statement, *values)]

    def adopt(self, columns: Any) -> Row:
        if columns[0] not in self._loaded:
            self._loaded[columns[0]] = read_row(columns)
        return self._loaded[columns[0]]

    def linked(self, row: Row, kinds: Collection[str] | None = None) -> list[Row]:
        refs = [ref for ref, kind in row.links.items() if kinds is None or kind in kinds]
        return self.select(sql.BY_REF, refs) if refs else []

    def new(self, store: str, name: str, kind: Kind) -> Row:
        return new_row(store, name, kind, self._moment)

    def save(self, row: Row, action: str, **detail: Any) -> None:
        altered = self._altered(row)
        if row.saved:
            self._buffer[sql.DROP_ROW].append((row.seq,))
        else:
            row.seq = self._seq + 1
            self._loaded[row.seq] = row
        content = row.content.columns()
        content_seq = row.saved[_CONTENT] if row.saved else None
        if content != row.saved[_CONTENT + 1 :]:
            if content_seq:
                self._buffer[sql.BLANK_CONTENT].append((content_seq,))
            content_seq = self._seq + 1 if any(it is not None for it in content) else None
            if content_seq:
                self._buffer[sql.ADD_CONTENT].append((content_seq, *content))
        columns = (*row.columns(), content_seq)
        row.saved = columns + content
        self._unsaved[row.seq] = (*columns, row.filed)
        self._append(row, altered or seal(row.saved), action, detail)

    def erase(self, rows: Iterable[Row]) -> None:
        # Even with no rows: this may be the retry of a delete that crashed before its scrub.
        self.erasing = True
        for row in rows:
            self._unsaved.pop(row.seq, None)
            self._buffer[sql.DROP_ROW].append((row.seq,))
            if row.saved[_CONTENT]:
                self._buffer[sql.BLANK_CONTENT].append((row.saved[_CONTENT],))
            self._append(row, GENESIS, ERASED, {})

    def flush(self) -> None:
        if not (entries := len(self._buffer[sql.ADD_ENTRY])):
            return
        if self._seq % _MERGE_EVERY < entries:
            for statement in sql.MERGE_TERMS:
                self._session.query(statement)
        for statement, rows in (*self._buffer.items(), (sql.ADD_ROW, [*self._unsaved.values()])):
            if rows:
                self._session.run_many(statement, rows)
                rows.clear()
        self._unsaved.clear()

    def _altered(self, row: Row) -> str | None:
        """The state on record, if the row was edited by hand: sealing it anew would hide that."""
        if not row.saved:
            return None
        state: str = (self.query(sql.LAST_STATE, row.ref) or [[GENESIS]])[0][0]
        return None if state == seal(row.saved) else state

    def _append(self, row: Row, state: str, action: str, detail: dict[str, Any]) -> None:
        owner = pseudonym(row.salt, row.circle)
        fields = (
            self._head,
            state,
            owner,
            row.ref,
            action,
            self.at,
            to_json(detail) if detail else "",
        )
        self._seq, self._head = self._seq + 1, entry_hash(*fields)
        entries = self._buffer[sql.ADD_ENTRY]
        entries.append((self._seq, self._head, *fields))
        if len(entries) >= _BUFFERED:
            self.flush()


class Book:
    """A database and the clock that dates its entries."""

    def __init__(self, database: Database, now: Callable[[], datetime]) -> None:
        self.database = database
        self.now = now

    def select(self, statement: str, *values: Any) -> list[Row]:
        return select(self.database, statement, *values)

    @contextmanager
    def change(self) -> Iterator[Transaction]:
        with self.database.writing() as session:
            transaction = Transaction(session, self.now())
            yield transaction
            transaction.flush()
        if transaction.erasing:
            self.database.scrub()
