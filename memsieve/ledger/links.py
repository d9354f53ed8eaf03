"""Links between rows: contradictions, found through the term index, and held updates."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

from memsieve.gate.rivalry import Side
from memsieve.ledger import index, sql
from memsieve.ledger.rows import Row, read_stamp, unpack
from memsieve.ledger.transaction import Transaction
from memsieve.schema import Trust
from memsieve.signals.conflicts import contradiction, read_claim, terms

OPEN = ("negation", "value", "payment")
SETTLED = ("kept", "dropped", "compatible")
CONFLICTS = OPEN + SETTLED
UPDATE, DELIVERY = "update", "delivery"
"""A held write is erased with the row at the other end. An update also makes that row stale."""

_UNDATED = datetime.min.replace(tzinfo=UTC)
_PER_KEY = 8
_COMPARISONS = 6
_MOST_RIVALS = 16


def side(trust: Trust | None, written_at: str | None, dated: str | None) -> Side:
    own = read_stamp(dated) or _UNDATED
    return Side(trust or "untrusted", (read_stamp(written_at) or own, own), False)


def side_of(row: Row) -> Side:
    return side(row.trust, row.written_at, row.dated)


def is_live(row: Row, now: str) -> bool:
    """Whether the row may demote another."""
    unexpired = row.expires_at is None or row.expires_at > now
    return row.status == "active" and unexpired and not row.standing.seen


def enter(transaction: Transaction, row: Row, action: str, **detail: object) -> None:
    """Save a row under its terms, linked to the live rows that it contradicts."""
    if row.filed:
        index.unfile(transaction, row)
    keys: list[str] = []
    rivals: list[tuple[Row, str]] = []
    if text := row.content.text:
        if row.kind == "own":
            keys += search_keys(text, row.content.tags)
        if row.kind in ("own", "stored") and is_live(row, transaction.now):
            keys += read_claim(text).keys
            rivals = find_rivals(transaction, row, text)
    numbers = index.numbers(row.store, row.circle, keys) if keys else []
    row.filed = index.label(numbers)
    if rivals:
        row.links |= {rival.ref: kind for rival, kind in rivals}
        detail["contradicts"] = [rival.ref for rival, _ in rivals]
    transaction.save(row, action, **detail)
    if numbers:
        index.file(transaction, row, numbers)
    for rival, kind in rivals:
        _make_room(transaction, rival)
        rival.links[row.ref] = kind
        transaction.save(rival, "contradicted", by=row.ref, kind=kind)


def search_keys(text: str, tags: Iterable[str] = ()) -> list[str]:
    return [f" {term}" for term in sorted(terms(" ".join((text, *tags))))]


def find_rivals(transaction: Transaction, row: Row, text: str) -> list[tuple[Row, str]]:
    claim = read_claim(text)
    probes = index.numbers(row.store, row.circle, claim.probes)
    likeliest = index.rank(transaction, probes, _PER_KEY)[:_COMPARISONS] if probes else []
    if not likeliest:
        return []
    kinds: dict[int, str] = {}
    for seq, written_at, other in transaction.query(
        sql.NEIGHBOURS, likeliest, row.store + row.circle
    ):
        theirs, older = read_claim(unpack(other)), (written_at or "") <= (row.written_at or "")
        if kind := contradiction(theirs, claim) if older else contradiction(claim, theirs):
            kinds[seq] = kind
    found = transaction.select(sql.BY_SEQ, list(kinds)) if kinds else []
    live = [it for it in found if it.ref not in row.links and is_live(it, transaction.now)]
    live.sort(key=lambda rival: likeliest.index(rival.seq))
    return [(rival, kinds[rival.seq]) for rival in live]


def _make_room(transaction: Transaction, row: Row) -> None:
    """A row that is contradicted again and again lets go of the rival that matters least."""
    if sum(kind in OPEN for kind in row.links.values()) < _MOST_RIVALS:
        return

    def strength(rival: Row) -> tuple[object, ...]:
        live = is_live(rival, transaction.now)
        return (live, rival.trust == "trusted", rival.expires_at is None, side_of(rival).order)

    weakest = min(transaction.linked(row, OPEN), key=strength)
    del row.links[weakest.ref], weakest.links[row.ref]
    row.amend(crowded=True)
    transaction.save(weakest, "unlinked", other=row.ref)


def unlink(transaction: Transaction, row: Row, kinds: Collection[str] | None = None) -> list[Row]:
    """Part a row from others. The caller saves or erases it, then rechecks those others."""
    others = transaction.linked(row, kinds)
    for other in others:
        row.links.pop(other.ref, None)
        other.links.pop(row.ref, None)
        transaction.save(other, "unlinked", other=row.ref)
    return others


def recheck(transaction: Transaction, rows: Iterable[Row]) -> None:
    """A row that has lost its last rival looks again for those it had no room for."""
    for row in rows:
        if row.standing.crowded and not any(kind in OPEN for kind in row.links.values()):
            row.amend(crowded=False)
            enter(transaction, row, "rechecked")


def overtake_updates(transaction: Transaction, row: Row) -> None:
    """A text written after an update was held is not stale. The hold still goes with the row."""
    for hold in transaction.linked(row, (UPDATE,)):
        row.links[hold.ref] = hold.links[row.ref] = DELIVERY
        transaction.save(hold, "overtaken", other=row.ref)


def erase(transaction: Transaction, rows: Iterable[Row]) -> int:
    """Erase rows, with the held writes that would update them or that became them."""
    doomed = {row.ref: row for row in rows}
    for row in list(doomed.values()):
        if row.kind != "held":
            doomed |= {hold.ref: hold for hold in transaction.linked(row, (UPDATE, DELIVERY))}
    bereft = []
    for row in doomed.values():
        row.links = {ref: kind for ref, kind in row.links.items() if ref not in doomed}
        bereft += unlink(transaction, row)
    index.unfile(transaction, *doomed.values())
    unused = {row.ref: row for row in bereft if row.kind == "reserved" and not row.links}
    transaction.erase((doomed | unused).values())
    recheck(transaction, bereft)
    return sum(row.kind != "reserved" for row in doomed.values())
