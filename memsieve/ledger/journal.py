"""The ledger's part in a read: what is on record goes in, and what was withheld is chained."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memsieve.gate import Assessment
from memsieve.gate.rivalry import Side, mark, outcome
from memsieve.ledger import filing, index, links, sql
from memsieve.ledger.filing import Obstacles
from memsieve.ledger.rows import (
    Row,
    circle_key,
    damaged,
    fingerprint,
    key,
    read_standing,
    stamp,
)
from memsieve.ledger.transaction import Book, Transaction
from memsieve.schema import USE_NOW, Signal, Trust

_CHANGED = "@changed"
"""In `Assessment.logged`: the ledger last saw another text than the one that was written."""
_NOT_READ = ("unreadable", "foreign_owner")
_UNDELIVERED = ("quarantined", "approved", "delivering")
_OF_LINKS = ("superseded", "contested", "not-current")
"""Rules that a link sets off. The reviewer is asked about the conflict or the update instead."""


class _Other(NamedTuple):
    """The row at the far end of a link."""

    link: str
    id: str
    status: str
    trust: Trust | None
    written_at: str | None
    dated: str | None
    expires_at: str | None
    standing: str | None


class StoreJournal:
    """The gate's `Journal` for one store or space."""

    def __init__(self, book: Book, store: str, obstacles: Obstacles, record_all: bool) -> None:
        self._book = book
        self._store = store
        self._obstacles = obstacles
        self._record_all = record_all

    def annotate(self, batch: Sequence[Assessment], now: datetime) -> None:
        if not batch:
            return
        ids = [key(memory.id) for memory in batch]
        found = {row[0]: row for row in self._book.database.query(sql.ON_RECORD, ids, self._store)}
        linked = []
        for name, memory in zip(ids, batch, strict=True) if found else ():
            if name not in found or "unreadable" in memory.signals:
                continue
            _, text_hash, written_at, trust, particulars = found[name]
            try:
                if trust and trust != memory.labels.trust:
                    _limit_trust(memory, trust)
                if text_hash and text_hash != memory.content_hash:
                    memory.flag("changed")
                elif written_at:
                    memory.written_at = datetime.fromisoformat(written_at)
                if particulars and (others := _apply(memory, *json.loads(particulars))):
                    linked.append((memory, others))
            except ValueError, TypeError, AttributeError, KeyError:
                memory.flag("unreadable", str(damaged()))
        if linked:
            self._follow_links(linked, dict(zip(ids, batch, strict=True)), now)

    def _follow_links(
        self,
        linked: list[tuple[Assessment, list[_Other]]],
        batch: dict[str, Assessment],
        now: datetime,
    ) -> None:
        # Decided before anything is marked, so that the order of the batch makes no difference.
        named = {other.id for _, others in linked for other in others}
        withheld = {name for name in named & batch.keys() if self._is_withheld(batch[name], now)}
        moment = stamp(now)
        for memory, others in linked:
            for other in others:
                standing = read_standing(other.standing)
                if other.link == links.UPDATE and other.status in _UNDELIVERED:
                    memory.lower("hint", "stale")
                    memory.note("an update to it is held for review")
                elif (
                    other.link in links.CONFLICTS
                    and other.status == "active"
                    and not standing.seen
                    and other.id not in withheld
                    and (other.expires_at is None or other.expires_at > moment)
                ):
                    if other.link in links.SETTLED and other.id in batch:
                        memory.settled_with |= {batch[other.id].id}
                    mark(memory, _signal(memory, other), standing.handle or other.id)

    def _is_withheld(self, memory: Assessment, now: datetime) -> bool:
        expired = memory.expires_at is not None and memory.expires_at <= now
        blocked = not memory.approved.issuperset(self._obstacles(memory))
        return expired or blocked or "changed" in memory.signals

    def record(self, batch: Sequence[Assessment]) -> None:
        news = batch if self._record_all else [memory for memory in batch if _is_news(memory)]
        if not news:
            return
        with self._book.change() as transaction:
            ids = [key(memory.id) for memory in news]
            rows = {row.id: row for row in transaction.select(sql.BY_ID, ids, self._store)}
            for name, memory in zip(ids, news, strict=True):
                if name not in rows:
                    # It was on record a moment ago, so it has just been erased.
                    if memory.written_at or self._store.startswith("space:"):
                        continue
                    rows[name] = transaction.new(self._store, name, "seen")
                    filing.describe(rows[name], memory)
                self._note(transaction, rows[name], memory)

    def _note(self, transaction: Transaction, row: Row, memory: Assessment) -> None:
        readable = memory.signals.isdisjoint(_NOT_READ)
        if readable and memory.content_hash != row.text_hash and row.kind != "own":
            filing.start_afresh(row, memory.content_hash)
            if memory.content_hash != row.content_hash:
                row.amend(seen=memory.content_hash)
            elif not Side.of(memory).is_document:
                filing.keep_text(row, memory)
            if row.saved:
                transaction.save(row, "changed")
        withheld = memory.rule.route is not USE_NOW
        if withheld and filing.decision_key(memory) not in row.standing.logged:
            filing.mark_logged(row, memory)
            if readable and row.kind != "own":
                filing.describe(row, memory)
            if memory.rule.name in ("deleted", "expired") and row.kind != "own":
                links.unlink(transaction, row, links.CONFLICTS)
                index.unfile(transaction, row)
                if row.status == "withheld":
                    row.status = "active"
            linked = any(kind != links.DELIVERY for kind in row.links.values())
            if readable and not (linked and memory.rule.name in _OF_LINKS):
                filing.enqueue(row, memory, self._obstacles)
            transaction.save(row, "withheld", **filing.reasons(memory))
        elif self._record_all:
            transaction.save(row, "withheld" if withheld else "admitted", **filing.reasons(memory))


def _limit_trust(memory: Assessment, recorded: Trust) -> None:
    memory.lower("trust", recorded)
    if memory.labels.trust == recorded:
        memory.note(f"it was {recorded} when it was written")


def _apply(
    memory: Assessment,
    kind: str,
    status: str,
    circle: str,
    standing_column: str | None,
    links_column: str | None,
    others: list[list[Any]] | None,
) -> list[_Other]:
    """Apply a row's verdicts, and give the links that still concern the memory."""
    standing = read_standing(standing_column)
    if standing.rejected == memory.content_hash:
        memory.flag("rejected")
    if status == "quarantined":
        memory.flag("quarantined")
    if standing.approved:
        memory.approved = frozenset(standing.approved.get(fingerprint(memory), ()))
    # The text on record is news again when it comes back, and so is a third text.
    if standing.seen is None or standing.seen == memory.content_hash:
        changed = [_CHANGED] if standing.seen and kind != "seen" else []
        memory.logged = frozenset((*standing.logged, *changed))
    elif "changed" not in memory.signals:
        memory.logged = frozenset([_CHANGED])
    if not links_column:
        return []
    kinds = json.loads(links_column)
    same = "changed" not in memory.signals and circle == circle_key(memory.circle)
    found = [_Other(kinds[ref], *rest) for ref, *rest in sorted(others or ())]
    return [other for other in found if same or other.link == links.UPDATE]


def _signal(memory: Assessment, other: _Other) -> Signal | None:
    if other.link == "dropped":
        memory.note("a reviewer chose the other memory")
        return "superseded"
    if other.link in links.SETTLED:
        return None
    rival = links.side(other.trust, other.written_at, other.dated)
    return outcome(Side.of(memory), rival, other.link)


def _is_news(memory: Assessment) -> bool:
    if memory.rule.route is not USE_NOW and filing.decision_key(memory) not in memory.logged:
        return True
    text_moved = ("changed" in memory.signals) != (_CHANGED in memory.logged)
    return text_moved and memory.signals.isdisjoint(_NOT_READ)
