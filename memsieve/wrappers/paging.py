"""Reads with an offset and a limit. Both count usable rows, so pages neither overlap nor gape."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from memsieve.adapters import Adapter
from memsieve.gate import Assessment
from memsieve.wrappers import reads
from memsieve.wrappers.call import Call
from memsieve.wrappers.governor import Governor

Load = Callable[[int, Any], Awaitable[Any]]
"""Gives the backend's result for an offset and a limit, which count all of its rows."""

_MOST_BOOKMARKS = 256
# Where each listing's last page ended, and the id there. Without it every page starts from row 0.
_bookmarks: WeakKeyDictionary[Governor, dict[str, tuple[int, str]]] = WeakKeyDictionary()


class Page(NamedTuple):
    """A result, of which the rows from `start` on that `batch` judges are the ones asked for."""

    result: Any
    rows: Sequence[Any]
    start: int
    batch: list[Assessment]


class Pager:
    """Finds one page of a read. `adapter` is for results that are not the backend's usual ones."""

    def __init__(self, call: Call, load: Load, adapter: Adapter | None = None) -> None:
        self.call = call
        self.load = load
        self.adapter = adapter or call.governor.backend.adapter
        self.first = self.asked = 0
        self.most: int | None = None
        self.result: Any = None
        self.rows: Sequence[Any] = ()

    async def ranked(self, limit: Any, offset: Any = 0) -> Page:
        """A page of the best matches. It looks only so far past the rows that are withheld."""
        if not self._countable(offset, limit):
            return await self.whole(offset, limit)
        self.most = offset + limit + reads.REFILL_ROWS
        return await self._find(0, offset, limit)

    async def listed(self, limit: Any, offset: Any, listing: object) -> Page:
        """A page of a listing, which is short only at its end. `listing` tells it from others."""
        if limit is None and self._countable(0, offset):
            page = await self._find(0, 0, offset)
            return await self.whole(len(page.batch), None)
        if not self._countable(offset, limit):
            return await self.whole(offset, limit)
        bookmarks = _bookmarks.setdefault(self.call.governor, {})
        name = repr((listing, self.call.allowed))
        if await self._resume(bookmarks.pop(f"{offset}{name}", None), limit):
            page = await self._find(1, 0, limit)
        else:
            page = await self._find(0, offset, limit)
        if page.batch:
            if len(bookmarks) >= _MOST_BOOKMARKS:
                bookmarks.clear()
            last = self.first + page.start + len(page.batch) - 1
            bookmarks[f"{offset + limit}{name}"] = (last, page.batch[-1].id)
        return page

    async def whole(self, offset: Any = 0, limit: Any = None) -> Page:
        """Whatever the backend answers, as one page."""
        result = await self.load(offset, limit)
        rows = self.adapter.split(result)
        return Page(result, rows, 0, await self._judged(rows))

    def _countable(self, offset: object, limit: object) -> bool:
        """Other values are the backend's to refuse, and a trial never asks twice."""
        counts = isinstance(offset, int) and isinstance(limit, int) and offset >= 0 and limit > 0
        return counts and self.call.governor.settings.enforce

    async def _resume(self, bookmark: tuple[int, str] | None, limit: int) -> bool:
        """Load from the bookmarked row, if it is still where it was."""
        if bookmark:
            self.first = bookmark[0]
            await self._reach(limit + 1)
            if [it.id for it in self.call.assess(self.rows[:1], self.adapter)] == [bookmark[1]]:
                return True
            self.first = self.asked = 0
            self.rows = ()
        return False

    async def _find(self, start: int, skip: int, limit: int) -> Page:
        await self._reach(start + skip + limit)
        if len(self.rows) > self.asked:  # The backend takes no notice of the limit.
            return Page(self.result, self.rows, 0, await self._judged(self.rows))
        # Rows can contradict their neighbours, so skipped ones are judged page by page as before.
        while skip > 0 and (passed := await self._take(start, min(skip, limit))):
            start, skip = start + len(passed), skip - limit
        batch = await self._take(start, limit)
        return Page(self.result, self.rows, start, batch)

    async def _take(self, start: int, wanted: int) -> list[Assessment]:
        """The rows from `start`, as far as it takes to show `wanted` of them."""
        span, extra = wanted, 4
        while True:
            await self._reach(start + span)
            batch = await self._judged(self.rows[start : start + span])
            end = reads.enough(self.call, batch, wanted)
            if end is not None or len(batch) < span:
                return batch[:end]
            # Few are withheld as a rule, and judging rows together costs more than apart.
            missing = wanted - sum(reads.enough(self.call, [it], 1) or 0 for it in batch)
            extra = max(extra, missing) * 3
            span += extra

    async def _reach(self, count: int) -> None:
        if count > self.asked == len(self.rows) and self.asked != self.most:
            count = max(count, self.asked * 2)  # So that all the loads cost twice the last.
            self.asked = min(count, self.most or count)
            self.result = await self.load(self.first, self.asked)
            self.rows = self.adapter.split(self.result)

    async def _judged(self, rows: Sequence[Any]) -> list[Assessment]:
        return await self.call.judge(self.call.assess(rows, self.adapter), self.call.allowed)


async def show(
    call: Call, pages: Sequence[Page], query_text: str = "", adapter: Adapter | None = None
) -> list[Any]:
    """Report the pages as one read, and give each one's result as the caller may see it."""
    adapter = adapter or call.governor.backend.adapter
    admission = await call.report([it for page in pages for it in page.batch], query_text)
    results, decided = [], 0
    for result, rows, start, batch in pages:
        end, decisions = start + len(batch), admission.decisions[decided : decided + len(batch)]
        shown: list[Any] = [None] * len(rows)
        shown[start:end] = reads.present(call, adapter, rows[start:end], decisions)
        results.append(reads.rebuilt(adapter, result, rows, shown))
        decided += len(batch)
    return results
