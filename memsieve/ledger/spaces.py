"""The ledger as a small store of its own: memories kept by space and owner."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, Literal, get_args

from memsieve.adapters.base import Adapter, Description
from memsieve.errors import InputError
from memsieve.gate import Admission, Assessment, Gate
from memsieve.gate.admission import decide
from memsieve.ledger import filing, links, sql
from memsieve.ledger.journal import StoreJournal
from memsieve.ledger.rows import Content, Row, circle_key, key, read_stamp, stamp
from memsieve.ledger.search import matches
from memsieve.ledger.transaction import Book, new_row
from memsieve.ledger.validation import (
    MAX_SOURCE,
    MAX_TEXT,
    check_level,
    check_name,
    check_number,
    distinct_tags,
)
from memsieve.ledger.views import exported
from memsieve.schema import USE_NOW, Route, Trust

MemoryStatus = Literal["active", "quarantined", "rejected", "expired"]

DEFAULT_OWNER = "default"
_SEARCHED_PAST = 200
"""How many withheld rows a search judges before it skips those on record as withheld."""


@dataclass(frozen=True)
class Memory:
    """A remembered memory. If the gate withholds its text, it has no text, source or tags."""

    id: str
    space: str
    owner: str
    status: MemoryStatus
    text: str | None = field(repr=False)
    source: str | None = field(repr=False)
    tags: tuple[str, ...] = field(repr=False)
    route: Route
    rule: str
    reasons: tuple[str, ...] = field(repr=False)
    families: tuple[str, ...] = field(repr=False)
    """What the screen found in its text, tags and source."""
    contradicts: tuple[str, ...] = field(repr=False)
    provenance: Literal["declared", "unattributed"] = field(repr=False)
    verification: Literal["source_attached", "unverified"] = field(repr=False)
    trust: Trust = field(repr=False)
    content_hash: str = field(repr=False)
    written_at: datetime | None = field(repr=False)
    expires_at: datetime | None = field(repr=False)


class _Rows(Adapter):
    backend = "memsieve"

    def describe(self, row: Row) -> Description:
        owner, text, source, tags, *_ = row.content
        return {
            "external_memory_id": row.ref,
            "source_backend": self.backend,
            "text": text,
            "owner": owner,
            "source": source,
            "tags": tags,
            "created_at": read_stamp(row.written_at),
            "expires_at": read_stamp(row.expires_at),
        }


_ROWS = _Rows()


class Spaces:
    def __init__(self, book: Book, gate: Gate, trust: Trust) -> None:
        self._book = book
        self.gate = gate
        self.trust = trust

    def remember(
        self,
        text: str,
        *,
        space: str,
        owner: str = DEFAULT_OWNER,
        source: str | None = None,
        tags: Collection[str] = (),
        ttl_seconds: int | None = None,
        trust: Trust | None = None,
    ) -> Memory:
        """Screen a memory and keep it, in quarantine if need be. On return it is on disk."""
        check_name("text", text, MAX_TEXT)
        store, circle = _store(space), _circle(owner)
        if source is not None:
            check_name("source", source, MAX_SOURCE)
        now = self._book.now()
        row = new_row(store, None, "own", now)
        row.content = Content({"user_id": owner}, text, source, distinct_tags(tags))
        row.circle, row.trust = circle, self.trust if trust is None else trust
        check_level(row.trust)
        if ttl_seconds is not None:
            check_number("ttl_seconds", ttl_seconds, 1)
            row.expires_at = stamp(now + timedelta(seconds=ttl_seconds))
        (memory,) = batch = self._read([row])
        if "unreadable" in memory.signals:
            raise InputError(f"the memory was not kept: {memory.notes[0]}")
        self.gate.judge(batch)
        filing.parse_ahead(batch)
        with self._book.change() as transaction:
            memory.created_at = read_stamp(transaction.at)
            filing.write(transaction, row, memory, self._obstacles, "written", transaction.at)
        if row.links:
            self.gate.judge(batch, journal=self._journal(store))
        if memory.rule.route is not USE_NOW:
            self.gate.conclude(batch)
        return _memory(row, memory, space, owner)

    def recall(
        self, query: str, *, space: str, owner: str = DEFAULT_OWNER, limit: int = 10
    ) -> Admission:
        """The best matches by keyword, down to the `limit`th usable one. "" gives the newest."""
        store, circle = _store(space), _circle(owner)
        check_number("limit", limit, 1)
        if query != "":
            check_name("query", query, MAX_TEXT)
        journal, most = self._journal(store), limit + _SEARCHED_PAST
        found = islice(matches(self._book, store, circle, query, limit, most), 2 * most)
        rows: list[Row] = []
        count = limit
        while True:
            rows += islice(found, count - len(rows))
            batch = self._read(rows)
            self.gate.judge(batch, {"user_id": frozenset([owner])}, journal)
            usable = [at for at, it in enumerate(batch) if it.rule.route is USE_NOW]
            if len(usable) >= limit or len(rows) < count:
                break
            count *= 4
        if len(usable) >= limit:
            del batch[usable[limit - 1] + 1 :]
        journal.record(batch)
        return self.gate.conclude(batch, query)

    def memories(
        self,
        *,
        space: str,
        owner: str = DEFAULT_OWNER,
        status: MemoryStatus | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Memory]:
        """A page of an owner's memories, newest first."""
        store, circle = _store(space), _circle(owner)
        check_number("limit", limit, 1)
        check_number("offset", offset, 0)
        if status is None:
            rows = self._book.select(sql.IN_SPACE, circle, store, limit, offset)
        elif status in get_args(MemoryStatus):
            wanted = (circle, store, status, stamp(self._book.now()), limit, offset)
            rows = self._book.select(sql.IN_SPACE_WITH_STATUS, *wanted)
        else:
            raise InputError(f"status must be one of {', '.join(get_args(MemoryStatus))}")
        batch = self._read(rows)
        self.gate.judge(
            batch, {"user_id": frozenset([owner])}, self._journal(store), conflicts=False
        )
        return [_memory(row, it, space, owner) for row, it in zip(rows, batch, strict=True)]

    def delete(self, id: str, *, owner: str = DEFAULT_OWNER) -> bool:
        """Erase one memory. False if the owner has none with that id."""
        circle = _circle(owner)
        if not isinstance(id, str):
            raise InputError("an id is a string")
        with self._book.change() as transaction:
            rows = transaction.select(sql.BY_REF, [key(id)])
            own = [row for row in rows if (row.kind, row.circle) == ("own", circle)]
            return links.erase(transaction, own) > 0

    def export(self, owner: str) -> list[dict[str, Any]]:
        """An owner's memories in every space. It has quarantined text, so it is not for agents."""
        rows = self._book.select(sql.OWNED, _circle(owner))
        return [exported(row, self.gate.screen) for row in rows]

    def forget(self, owner: str) -> int:
        """Erase an owner's memories in every space, and say how many there were."""
        circle = _circle(owner)
        with self._book.change() as transaction:
            return links.erase(transaction, transaction.select(sql.OWNED, circle))

    def _read(self, rows: Sequence[Row]) -> list[Assessment]:
        return self.gate.reader.rows(rows, _ROWS, lambda row: row.trust)

    def _obstacles(self, memory: Assessment) -> list[str]:
        return [rule.name for rule in self.gate.router.obstacles(memory, self.gate.now())]

    def _journal(self, store: str) -> StoreJournal:
        return StoreJournal(self._book, store, self._obstacles, record_all=False)


def _store(space: str) -> str:
    check_name("space", space)
    return key(f"space:{space}")


def _circle(owner: str) -> str:
    check_name("owner", owner)
    return circle_key((owner, None, None))


def _memory(row: Row, memory: Assessment, space: str, owner: str) -> Memory:
    decision = decide(memory)
    status: MemoryStatus = "active"
    if "expired" in memory.signals:
        status = "expired"
    elif row.status == "quarantined" or row.status == "rejected":
        status = row.status
    findings = (*memory.findings, *memory.other_findings)
    return Memory(
        id=row.ref,
        space=space,
        owner=owner,
        status=status,
        text=decision.text if decision.quotable else None,
        source=decision.source,
        tags=memory.tags if decision.quotable else (),
        route=decision.route,
        rule=decision.rule,
        reasons=decision.reasons,
        families=tuple(sorted({finding.family for finding in findings})),
        contradicts=tuple(ref for ref, kind in row.links.items() if kind in links.OPEN),
        provenance="declared" if memory.source else "unattributed",
        verification="source_attached" if memory.source else "unverified",
        trust=memory.labels.trust,
        content_hash=decision.content_hash,
        written_at=memory.created_at,
        expires_at=memory.expires_at,
    )
