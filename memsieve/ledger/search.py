"""Which of an owner's rows in one space a query finds, best first."""

from collections.abc import Iterator

from memsieve.ledger import index, links, sql
from memsieve.ledger.rows import Row, stamp
from memsieve.ledger.transaction import Book

_DEPTH = 50_000
_AT_ONCE = 500
_NO_ROW_YET = 2**62


def matches(book: Book, store: str, circle: str, query: str, few: int, many: int) -> Iterator[Row]:
    """`few` are fetched at first. Past `many`, rows that are set aside or expired are skipped.

    The database skips them, so however many there are, they cannot crowd usable rows out.
    """
    if query:
        return _by_keyword(book, store, circle, query, few, many)
    return _newest(book, store, circle, few, many)


def _by_keyword(
    book: Book, store: str, circle: str, query: str, few: int, many: int
) -> Iterator[Row]:
    def fetch(statement: str, seqs: list[int], *values: str) -> list[Row]:
        found = book.select(statement, seqs, *values) if seqs else []
        ours = {row.seq: row for row in found if (row.store, row.circle) == (store, circle)}
        return [ours[seq] for seq in seqs if seq in ours]

    numbers = index.numbers(store, circle, links.search_keys(query))
    ranked = index.rank(book.database, numbers, _DEPTH) if numbers else []
    yield from fetch(sql.BY_SEQ, ranked[:few])
    yield from fetch(sql.BY_SEQ, ranked[few:many])
    for start in range(many, len(ranked), _AT_ONCE):
        yield from fetch(sql.LIVE_BY_SEQ, ranked[start : start + _AT_ONCE], stamp(book.now()))


def _newest(book: Book, store: str, circle: str, few: int, many: int) -> Iterator[Row]:
    before = _NO_ROW_YET
    for count in (few, many - few):
        rows = book.select(sql.BEFORE, circle, store, before, count)
        yield from rows
        if len(rows) < count:
            return
        before = rows[-1].seq
    yield from book.select(sql.LIVE_BEFORE, circle, store, before, stamp(book.now()), many)
