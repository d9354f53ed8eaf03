"""A replaced fact that its owner says again is the newest once more."""

from memsieve.gate import Assessment
from memsieve.ledger import filing, links
from memsieve.ledger.rows import Row
from memsieve.ledger.transaction import Transaction
from memsieve.signals.conflicts import contradiction, read_claim, terms


def restate(transaction: Transaction, store: str, said: Assessment) -> None:
    """Give today's date to the rows that `said` repeats, and whose successors it contradicts."""
    unsaved = transaction.new(store, said.id, "stored")
    unsaved.written_at = transaction.at
    filing.describe(unsaved, said)
    replaced = {
        row.ref: row
        for successor, _ in links.find_rivals(transaction, unsaved, said.text)
        for row in transaction.linked(successor, links.OPEN)
        if links.side_of(row).order < links.side_of(successor).order
        and filing.lowest(row.trust, said.labels.trust) == row.trust
        and _repeats(said, row, successor)
    }
    for row in replaced.values():
        row.written_at = transaction.at
        transaction.save(row, "restated")


def _repeats(said: Assessment, row: Row, successor: Row) -> bool:
    text = row.content.text or ""
    distinctive = terms(text) - terms(successor.content.text or "")
    agrees = bool(text) and not contradiction(read_claim(text), said.claim)
    return agrees and distinctive <= terms(said.text)
