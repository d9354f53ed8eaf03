"""One wrapped backend's view of the ledger."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memsieve.gate import Assessment
from memsieve.ledger import filing, links, restating, sql
from memsieve.ledger.database import Source
from memsieve.ledger.filing import Obstacles
from memsieve.ledger.holds import Held, Holds
from memsieve.ledger.intents import Intent, Intents
from memsieve.ledger.journal import StoreJournal
from memsieve.ledger.rows import REF_PREFIX, Content, Row, key, read_row, stamp, to_json
from memsieve.ledger.transaction import Book, Transaction
from memsieve.ledger.views import Screen, exported

_ADOPTED_AT_ONCE = 250


class Reconciled(NamedTuple):
    added: int
    changed: int
    removed: int


class Store(StoreJournal, Intents, Holds):
    """Every assessment that it is given has been judged. A memory is known by its id."""

    def __init__(
        self, book: Book, name: str, obstacles: Obstacles, screen: Screen, record_all: bool
    ) -> None:
        Holds.__init__(self, book, name, obstacles)
        Intents.__init__(self, book, self._store)
        StoreJournal.__init__(self, book, self._store, obstacles, record_all)
        self._screen = screen

    def commit(
        self, intent: Intent | None, stored: Sequence[Assessment] = (), deleted: Sequence[str] = ()
    ) -> None:
        """Record what the backend deleted and stored, and close the intent, all at once."""
        with self._book.change() as transaction:
            if deleted:
                links.erase(transaction, self._by_id(transaction, deleted).values())
                links.erase(transaction, self._reservations(transaction, deleted))
            for row, memory in self._pair(transaction, stored):
                at = _text_written_at(row, memory) or transaction.at
                filing.write(transaction, row, memory, self._obstacles, "written", at)
            if intent:
                transaction.query(sql.DROP_INTENT, intent.id)

    def restate(self, said: Assessment) -> None:
        """For a backend that stores a fact only once, however often it is told."""
        filing.parse_ahead([said])
        with self._book.change() as transaction:
            restating.restate(transaction, self._store, said)

    def delivered(self, held: Held, stored: Sequence[Assessment]) -> None:
        """Record what the backend made of a held write. The approval follows its exact text."""
        with self._book.change() as transaction:
            # Its owner may have been forgotten meanwhile, and then no approval is left.
            hold = next(iter(transaction.select(sql.BY_REF, [held.id])), None)
            rules = list(hold.standing.approved.get(hold.standing.fingerprint, ())) if hold else []
            for row, memory in self._pair(transaction, stored):
                if hold:
                    row.links[hold.ref] = hold.links[row.ref] = links.DELIVERY
                filing.write(
                    transaction,
                    row,
                    memory,
                    self._obstacles,
                    "written",
                    stamp(held.held_at),
                    at_most=hold.trust if hold else None,
                    approval=(held.id, rules) if memory.text == held.text else None,
                )
            if hold:
                hold.status, hold.content = "delivered", Content(hold.content.owner)
                hold.amend(claim=(), findings=(), context_findings=())
                transaction.save(hold, "delivered")

    def reconcile(
        self,
        present: Sequence[Assessment],
        *,
        owner: Mapping[str, str] | None = None,
        ids: Sequence[str] | None = None,
        listed_at: datetime | None = None,
    ) -> Reconciled:
        """Agree with the backend, of which `present` is everything with that owner or those ids.

        `listed_at` is `moment()` from before the backend was asked. Later rows are left alone.
        """

        def is_newer(row: Row) -> bool:
            return listed_at is not None and (row.written_at or "") > stamp(listed_at)

        names = {key(memory.id) for memory in present}
        with self._book.change() as transaction:
            if ids is None:
                scope = [transaction.adopt(it) for it in _owned(transaction, self._store, owner)]
            else:
                scope = [it for it in self._by_id(transaction, ids).values() if _belongs(it, owner)]
            vanished = [row for row in scope if row.id not in names and not is_newer(row)]
            if vanished:
                links.erase(transaction, vanished)
        hashes = {row.id: row.content_hash for row in scope}
        news = [memory for memory in present if hashes.get(key(memory.id)) != memory.content_hash]
        news.sort(key=lambda memory: stamp(memory.dated) if memory.dated else "")
        added = changed = 0
        # In small transactions, so that adopting a large store does not lock other writers out.
        for start in range(0, len(news), _ADOPTED_AT_ONCE):
            batch = news[start : start + _ADOPTED_AT_ONCE]
            filing.parse_ahead(batch)
            with self._book.change() as transaction:
                for row, memory in self._pair(transaction, batch):
                    if row.content_hash != memory.content_hash and not is_newer(row):
                        changed += row.content_hash is not None
                        added += row.content_hash is None
                        self._adopt(transaction, row, memory)
        return Reconciled(added, changed, len(vanished))

    def _adopt(self, transaction: Transaction, row: Row, memory: Assessment) -> None:
        dated = min(stamp(memory.dated), transaction.at) if memory.dated else None
        filing.write(transaction, row, memory, self._obstacles, "adopted", dated, at_most=row.trust)

    def moment(self) -> datetime:
        """The time of the latest entry. Later writes are later still, even on a stopped clock."""
        head = self._book.database.query(sql.HEAD)
        return datetime.fromisoformat(head[0][2]) if head else datetime.min.replace(tzinfo=UTC)

    def known(self, ids: Iterable[str]) -> set[str]:
        """Which of the ids are on record as written."""
        names = {key(name): name for name in ids}
        found = self._book.database.query(sql.KNOWN, list(names), self._store)
        return {names[name] for (name,) in found}

    def untrusted(self, ids: Iterable[str]) -> set[str]:
        """Which of the ids are on record as untrusted, such as a tool's messages."""
        names = {key(name): name for name in ids}
        found = self._book.database.query(sql.ON_RECORD, list(names), self._store)
        return {names[name] for name, _, _, trust, *_ in found if trust == "untrusted"}

    def erase(self, owner: Mapping[str, str] | None, intent: Intent | None = None) -> int:
        """Erase every row, held ones too, whose owner has all these ids. `None` is everyone.

        `intent` names the owner too, so it is closed before the files are scrubbed.
        """
        with self._book.change() as transaction:
            if intent:
                transaction.query(sql.DROP_INTENT, intent.id)
            found = _owned(transaction, self._store, owner) + _owned(
                transaction, self._holds, owner
            )
            return links.erase(transaction, map(transaction.adopt, found))

    def withdraw(self, ids: Iterable[str], owner: Mapping[str, str] | None = None) -> set[str]:
        """Erase the owner's held writes among these ids, and say which they were."""
        refs = [name for name in ids if name.startswith(REF_PREFIX) and name == key(name)]
        if not refs:
            return set()
        with self._book.change() as transaction:
            rows = transaction.select(sql.BY_REF, refs)
            holds = [row for row in rows if row.store == self._holds and _belongs(row, owner)]
            links.erase(transaction, holds)
        return {row.ref for row in holds}

    def export(self, owner: Mapping[str, str] | None) -> list[dict[str, Any]]:
        """What `erase` would erase, with withheld and held text. Secrets are masked."""
        with self._book.database.snapshot() as session:
            found = _owned(session, self._store, owner) + _owned(session, self._holds, owner)
        rows = map(read_row, sorted(found))
        return [exported(row, self._screen) for row in rows if row.kind != "reserved"]

    def _by_id(self, transaction: Transaction, ids: Collection[str]) -> dict[str, Row]:
        rows = transaction.select(sql.BY_ID, [key(name) for name in ids], self._store)
        return {row.id: row for row in rows}

    def _pair(
        self, transaction: Transaction, memories: Sequence[Assessment]
    ) -> Iterable[tuple[Row, Assessment]]:
        """Each readable memory with its row, old or new. Of two with one id, the last counts."""
        latest = {memory.id: memory for memory in memories if "unreadable" not in memory.signals}
        rows = self._by_id(transaction, latest) if latest else {}
        for name, memory in latest.items():
            row = rows.get(key(name)) or transaction.new(self._store, key(name), "stored")
            yield row, memory


def _text_written_at(row: Row, memory: Assessment) -> str | None:
    """A write that leaves the text alone must not make an old fact the newest."""
    if row.content_hash == memory.content_hash:
        return row.written_at
    return stamp(memory.written_at) if memory.written_at else None


def _belongs(row: Row, owner: Mapping[str, str] | None) -> bool:
    return all(row.content.owner.get(name) == str(it) for name, it in (owner or {}).items())


def _owned(source: Source, store: str, owner: Mapping[str, str] | None) -> list[Any]:
    if not owner:
        return source.query(sql.ALL_IN_STORE, store)
    name, value = next(iter(owner.items()))
    mentioning = source.query(sql.IN_STORE, store, to_json({name: str(value)})[1:-1])
    return [columns for columns in mentioning if _belongs(read_row(columns), owner)]
