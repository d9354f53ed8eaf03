"""What every reader yields: a run of items from one place, small enough to hand to a worker."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from memsieve.adapters import Adapter
from memsieve.offline.readers.paging import Page

CHUNK_BYTES = 250_000
ROW_BYTES = 100
"""What a row weighs besides its own bytes, so that no chunk has very many."""


class Origin(NamedTuple):
    file: str
    unit: Literal["line", "row"]
    collection: str | None = None
    """Memories of different collections never meet."""

    def place(self, number: int) -> str:
        if self.unit == "line":
            return f"{self.file}:{number}"
        return " ".join(filter(None, (self.file, self.collection, f"row {number}")))


class Broken(NamedTuple):
    """Stands for a row that could not be read. The cause never quotes it."""

    cause: str


@dataclass(slots=True)
class Chunk:
    origin: Origin
    numbers: Sequence[int]
    items: Sequence[Any]
    """Rows, or results that hold rows. JSON stays as bytes, so that the workers parse it."""
    size: int
    done: float
    """How much of its file has been read, from 0 to 1."""
    adapter: Adapter | None = None
    """Without one, each item's shape tells which backend it is from."""
    counts_rows: bool = False
    """Its one item holds many rows, which are numbered on from the item's own number."""
    pages: Sequence[Page] = ()


def chunked(
    origin: Origin,
    rows: Iterable[tuple[int, Any, int]],
    done: Callable[[], float],
    adapter: Adapter | None = None,
) -> Iterator[Chunk]:
    """Gathers (number, item, the size of its text) into chunks."""
    numbers, items, total = [], [], 0
    for number, item, size in rows:
        numbers.append(number)
        items.append(item)
        total += ROW_BYTES + size
        if total >= CHUNK_BYTES:
            yield Chunk(origin, numbers, items, total, done(), adapter)
            numbers, items, total = [], [], 0
    if items:
        yield Chunk(origin, numbers, items, total, done(), adapter)
