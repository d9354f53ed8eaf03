"""Writes that are kept from a backend until a reviewer approves them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from memsieve.errors import InputError
from memsieve.gate import Assessment
from memsieve.ledger import filing, links, sql
from memsieve.ledger.filing import Obstacles
from memsieve.ledger.processes import is_gone, this_process
from memsieve.ledger.rows import Content, Row, fingerprint, key, to_json
from memsieve.ledger.transaction import Book, Transaction
from memsieve.schema import content_hash

_CLAIMS_CHECKED = 1_000


@dataclass(frozen=True)
class Delivery:
    """The backend call that a held write stands for."""

    method: str
    arguments: dict[str, Any] = field(repr=False)
    replaces: str | None = field(default=None, repr=False)
    """The backend's id of the memory that it updates."""
    replaces_hash: str | None = field(default=None, repr=False)
    becomes: str | None = field(default=None, repr=False)
    """The id that the caller chose for it. Deleting that id erases the held write."""


@dataclass(frozen=True)
class Held:
    id: str
    text: str = field(repr=False)
    owner: Mapping[str, str]
    delivery: Delivery
    held_at: datetime


class Holds:
    def __init__(self, book: Book, name: str, obstacles: Obstacles) -> None:
        self._book = book
        self._store, self._holds = key(f"store:{name}"), key(f"held:{name}")
        self._obstacles = obstacles

    def hold(self, items: Sequence[tuple[Assessment, Delivery]]) -> list[str]:
        """Quarantine writes, all or none, and give their ids. A repeat gives the first one's."""
        calls = [_serialise(delivery) for _, delivery in items]
        names = [
            content_hash(to_json([dict(memory.owner), memory.text, json.loads(call)]))
            for (memory, _), call in zip(items, calls, strict=True)
        ]
        with self._book.change() as transaction:
            rows = {row.id: row for row in transaction.select(sql.BY_ID, names, self._holds)}
            for name, call, (memory, delivery) in zip(names, calls, items, strict=True):
                if name not in rows:
                    rows[name] = row = self._new_hold(transaction, name, memory, call)
                    if delivery.replaces is not None:
                        self._mark_stale(transaction, row, delivery.replaces)
                    elif delivery.becomes is not None:
                        self._reserve(transaction, row, delivery.becomes)
                    transaction.save(row, "quarantined", **filing.reasons(memory))
        return [rows[name].ref for name in names]

    def _new_hold(self, transaction: Transaction, name: str, memory: Assessment, call: str) -> Row:
        row = transaction.new(self._holds, name, "held")
        row.status, row.trust = "quarantined", memory.labels.trust
        row.content_hash, row.written_at = memory.content_hash, transaction.at
        filing.describe(row, memory)
        filing.keep_text(row, memory)
        row.content = row.content._replace(delivery=call)
        reasons = filing.reasons(memory)["reasons"]
        row.amend(fingerprint=fingerprint(memory), pending=self._obstacles(memory), reasons=reasons)
        return row

    def _mark_stale(self, transaction: Transaction, hold: Row, replaces: str) -> None:
        found = transaction.select(sql.BY_ID, [key(replaces)], self._store)
        target = found[0] if found else transaction.new(self._store, key(replaces), "seen")
        if not found:
            target.circle, target.content = hold.circle, Content(hold.content.owner)
        target.links[hold.ref] = hold.links[target.ref] = links.UPDATE
        transaction.save(target, "update held", held_as=hold.ref)

    def _reserve(self, transaction: Transaction, hold: Row, becomes: str) -> None:
        """Filed with the holds: among the store's rows, `reconcile` would take it for deleted."""
        found = self._reservations(transaction, [becomes])
        target = (
            found[0] if found else transaction.new(self._holds, key(f"id:{becomes}"), "reserved")
        )
        target.links[hold.ref] = hold.links[target.ref] = links.DELIVERY
        transaction.save(target, "id reserved", held_as=hold.ref)

    def _reservations(self, transaction: Transaction, ids: Sequence[str]) -> list[Row]:
        return transaction.select(sql.BY_ID, [key(f"id:{name}") for name in ids], self._holds)

    def claim_approved(self) -> Held | None:
        """Take the oldest approved write, to deliver it. Nobody else will be given it."""
        with self._book.change() as transaction:
            for row in transaction.select(
                sql.WITH_STATUS, "delivering", self._holds, _CLAIMS_CHECKED
            ):
                process, since = row.standing.claim
                if is_gone(process, since, self._book.now()):
                    _send_back(transaction, row, "its delivery was cut short, and may have arrived")
            for row in transaction.select(sql.WITH_STATUS, "approved", self._holds, 1):
                row.status = "delivering"
                row.amend(claim=[this_process(), transaction.now])
                transaction.save(row, "delivering")
                owner, text, *_, call = row.content
                held_at = datetime.fromisoformat(row.written_at or "")
                return Held(row.ref, text or "", owner, Delivery(**json.loads(call or "")), held_at)
        return None

    def return_to_review(self, held: Held, why: str) -> None:
        """Give up a claim. `why` is chained, so it must not quote the memory."""
        with self._book.change() as transaction:
            for row in transaction.select(sql.BY_REF, [held.id]):
                if row.status == "delivering":
                    _send_back(transaction, row, why)


def _send_back(transaction: Transaction, row: Row, why: str) -> None:
    row.status = "quarantined"
    row.amend(claim=(), approved={}, reasons=list(dict.fromkeys([*row.standing.reasons, why])))
    transaction.save(row, "returned", reasons=[why])


def _serialise(delivery: Delivery) -> str:
    try:
        return json.dumps(vars(delivery), separators=(",", ":"))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"a write cannot be held unless its arguments are JSON: {error}") from None
