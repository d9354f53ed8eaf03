"""Whether the pages of an export add up to all of it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from memsieve.errors import InputError

MEM0_DEFAULT_PAGE = 20
MEM0_RECIPE = (
    'json.dump(memory.get_all(filters={"user_id": "*"}, top_k=100_000, show_expired=True), file)'
)

_TOTAL = ("count", "total_size", "total_count")
_NEXT = ("next", "next_page_token", "next_page_offset")
PAGING_KEYS = frozenset({*_TOTAL, *_NEXT, "previous"})


class Page(NamedTuple):
    file: str
    rows: int
    total: int | None
    """How many rows the page says that the whole export has."""
    following: str | None
    mark: str
    """Tells it from other pages, so that one saved twice counts once."""


def page_of(envelope: Mapping[str, Any], file: str, rows: int, mark: str) -> list[Page]:
    """What an envelope says about paging, if anything."""
    totals = (str(envelope.get(key)) for key in _TOTAL)
    total = next((int(it) for it in totals if it.isdecimal() and len(it) < 20), None)
    following = next((str(envelope[key]) for key in _NEXT if envelope.get(key)), None)
    if total is None and envelope.keys().isdisjoint(_NEXT):
        return []
    return [Page(file, rows, total, following, mark)]


def check_complete(pages: Iterable[Page]) -> None:
    """Pages that state the same total are of one export, or of several of that size."""
    exports = defaultdict(list)
    for page in {page[1:]: page for page in pages}.values():
        exports[page.total].append(page)
    advice = "Export every page, and audit them together"
    for total, same in exports.items():
        held = sum(page.rows for page in same)
        last_pages = sum(page.following is None for page in same)
        paged = last_pages < len(same)
        expected = (total or 0) * (max(last_pages, 1) if paged else 1)
        if held < expected:
            raise InputError(
                f"{same[0].file}: this export is partial: it holds {held:,} rows of the "
                f"{expected:,} that it counts. {advice}"
            )
        if not last_pages:
            raise InputError(
                f"{same[-1].file}: this export is partial: it names a next page. {advice}"
            )
