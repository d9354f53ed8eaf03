"""The reviewer's side: the queue, verdicts, and each memory's history."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import get_args

from memsieve.errors import InputError
from memsieve.gate.rivalry import outcome
from memsieve.ledger import filing, links, sql
from memsieve.ledger.chain import Entry
from memsieve.ledger.database import Source
from memsieve.ledger.rows import REF_PREFIX, Row, key, read_row, stamp
from memsieve.ledger.transaction import Book, Transaction, select
from memsieve.ledger.validation import UnknownIdError, check_name, check_number
from memsieve.ledger.views import Item, ItemKind, Screen, masked, show, store_name

_PAGE = 25
"""Rows fetched at once. Each may hold megabytes."""
_AND = "+"
"""Joins two memories' ids into their conflict's."""


class Review:
    """Shows withheld text, with secrets masked. Never hand it to an agent."""

    def __init__(self, book: Book, screen: Screen) -> None:
        self._book = book
        self._screen = screen

    def queue(
        self, kind: ItemKind | None = None, *, limit: int = 100, offset: int = 0
    ) -> list[Item]:
        """What waits for a verdict: held writes, withheld reads, then conflicts, oldest first."""
        check_number("limit", limit, 1)
        return [self._item(*rows) for rows in islice(self._waiting(kind, offset), limit)]

    def page(
        self, kind: ItemKind | None, *, offset: int, limit: int, characters: int
    ) -> tuple[list[Item], bool]:
        """As `queue`, but it ends once it has so much text. It also says whether more waits."""
        items: list[Item] = []
        for rows in self._waiting(kind, offset):
            if len(items) == limit or characters <= 0:
                return items, True
            items.append(self._item(*rows))
            characters -= sum(
                len(it.content.text or "") + len(it.content.context or "") for it in rows
            )
        return items, False

    def item(self, id: str) -> Item:
        """One memory or conflict as it is now, whether or not it waits for a verdict."""
        database = self._book.database
        return self._item(*(read_row(_find(database, name)) for name in _names(id)))

    def approve(self, id: str, *, reviewer: str) -> None:
        """Set aside the item's rules, for exactly the content that was shown."""
        check_name("reviewer", reviewer)
        with self._book.change() as transaction:
            row = _as_shown(transaction, id)
            standing = row.standing
            if row.status not in ("quarantined", "withheld", "rejected"):
                raise InputError(f"{row.ref} does not wait for a verdict: it is {row.status}")
            if standing.fingerprint:
                filing.approve(row, standing.fingerprint, list(standing.pending))
            row.amend(rejected=None)
            row.status = "approved" if row.kind == "held" else "active"
            links.enter(transaction, row, "approved", reviewer=reviewer, rules=standing.pending)

    def reject(self, id: str, *, reviewer: str) -> None:
        """Block this text. Any memory can be rejected, and a later approval undoes it."""
        check_name("reviewer", reviewer)
        with self._book.change() as transaction:
            row = _as_shown(transaction, id)
            if row.status in ("rejected", "delivering", "delivered"):
                raise InputError(f"{row.ref} cannot be rejected: it is {row.status}")
            if not row.text_hash:
                raise InputError(f"{row.ref} cannot be rejected: the ledger has not seen its text")
            row.status = "rejected"
            row.amend(rejected=row.text_hash, approved={})
            transaction.save(row, "rejected", reviewer=reviewer)

    def settle(self, id: str, *, keep: str, reviewer: str) -> None:
        """End a conflict. `keep` is one memory's id, which makes the other stale, or "both"."""
        check_name("reviewer", reviewer)
        with self._book.change() as transaction:
            pair = [_as_shown(transaction, name) for name in _names(id)]
            _check_conflict(*pair)
            kept = [row for row in pair if keep in ("both", row.review_id, row.ref, row.id)]
            if not kept:
                raise InputError('keep must be the id of one of the two memories, or "both"')
            for row, other in (pair, pair[::-1]):
                result = "compatible" if len(kept) == 2 else "kept" if row in kept else "dropped"
                row.links[other.ref] = result
                transaction.save(row, "settled", reviewer=reviewer, other=other.ref, result=result)

    def history(self, id: str) -> list[Entry]:
        """Everything that happened to a memory, and to the held writes behind it, in order."""
        database, refs = self._book.database, []
        for name in _names(id):
            refs.append(key(name.partition(".")[0]))
            for row in map(read_row, _matching(database, name)):
                held = (ref for ref, kind in row.links.items() if kind not in links.CONFLICTS)
                refs += [row.ref, *held]
        if not (entries := database.query(sql.ENTRIES_OF, refs)):
            raise UnknownIdError("the ledger has no memory with that id")
        return [Entry.read(columns) for columns in entries]

    def log(self, limit: int = 100) -> list[Entry]:
        """The latest entries of the chain, oldest first."""
        check_number("limit", limit, 1)
        latest = self._book.database.query(sql.LATEST_ENTRIES, limit)
        return [Entry.read(columns) for columns in reversed(latest)]

    def _waiting(self, kind: ItemKind | None, offset: int) -> Iterator[tuple[Row, ...]]:
        if kind not in (None, *get_args(ItemKind)):
            raise InputError("kind must be write, read or conflict")
        check_number("offset", offset, 0)
        now = stamp(self._book.now())
        sources = {
            "write": ((row,) for row in self._pages(sql.WAITING, "quarantined", now)),
            "read": ((row,) for row in self._pages(sql.WAITING, "withheld", now)),
            "conflict": self._conflicts(now),
        }
        waiting = chain(*(rows for name, rows in sources.items() if kind in (None, name)))
        return islice(waiting, offset, None)

    def _pages(self, statement: str, *values: str) -> Iterator[Row]:
        after = 0
        while rows := self._book.select(statement, *values, after, _PAGE):
            yield from rows
            after = rows[-1].seq

    def _conflicts(self, now: str) -> Iterator[tuple[Row, Row]]:
        for row in self._pages(sql.LINKED):
            refs = [ref for ref, kind in row.links.items() if kind in links.OPEN]
            if refs and links.is_live(row, now):
                for other in select(self._book.database, sql.BY_REF, refs):
                    if other.seq > row.seq and links.is_live(other, now):
                        yield row, other

    def _item(self, *rows: Row) -> Item:
        rows = tuple(sorted(rows, key=lambda row: (links.side_of(row).order, row.seq)))
        first = rows[0]
        kind: ItemKind = (
            "write" if first.kind == "held" or first.status == "quarantined" else "read"
        )
        rules, reasons = first.standing.pending, first.standing.reasons
        if len(rows) == 2:
            _check_conflict(*rows)
            kind, link = "conflict", first.links[rows[1].ref]
            sides = [links.side_of(row) for row in rows]
            signals = (outcome(sides[0], sides[1], link), outcome(sides[1], sides[0], link))
            rules = list(dict.fromkeys(filter(None, signals))) if link in links.OPEN else []
            reasons = [_CONFLICT_REASONS.get(link, "a reviewer settled it")]
        return Item(
            _AND.join(row.review_id for row in rows),
            kind,
            store_name(first, self._screen),
            {name: masked(it, self._screen) for name, it in first.content.owner.items()},
            tuple(rules),
            tuple(reasons),
            tuple(show(row, self._screen) for row in rows),
        )


_CONFLICT_REASONS = {
    "negation": "one denies what the other says",
    "value": "they give different values for one thing",
    "payment": "they give different payment details",
}


def _names(id: str) -> list[str]:
    if not isinstance(id, str):
        raise InputError("an id is a string")
    return id.split(_AND, 1) if id.startswith(REF_PREFIX) else [id]


def _matching(source: Source, name: str) -> list[tuple[object, ...]]:
    """Rows by the ledger's id, or else by a backend's."""
    by_ref = source.query(sql.BY_REF, [key(name.partition(".")[0])])
    return by_ref or source.query(sql.BY_ID_ANYWHERE, key(name))


def _find(source: Source, name: str) -> tuple[object, ...]:
    found = _matching(source, name)
    if not found:
        raise UnknownIdError("the ledger has no memory with that id")
    if len(found) > 1:
        choices = ", ".join(read_row(columns).review_id for columns in found)
        raise InputError(f"several stores have a memory with that id: use one of {choices}")
    return found[0]


def _as_shown(transaction: Transaction, id: str) -> Row:
    name, *others = _names(id)
    if others:
        raise InputError("that is a conflict: settle it, or give a verdict on one of its memories")
    row = transaction.adopt(_find(transaction, name))
    if name != row.review_id and (row.version or name != row.id):
        raise InputError(f"the memory has changed since it was shown: look at {row.review_id}")
    return row


def _check_conflict(*rows: Row) -> None:
    if len(rows) != 2 or rows[0].links.get(rows[1].ref) not in links.CONFLICTS:
        raise UnknownIdError("the ledger has no conflict with that id")
