"""Zep's reads. Whatever its shape, a result is walked, judged and put together again."""

import dataclasses
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from memsieve.adapters.zep import changed, is_pager
from memsieve.gate import Assessment
from memsieve.gate.admission import decide
from memsieve.wrappers import reads
from memsieve.wrappers.call import Call, run_now
from memsieve.wrappers.zep.backend import backend_of, place_in
from memsieve.wrappers.zep.rows import Screening

_REFILL_PAGES = 25
_MID_PAGE = re.compile(r"memsieve:(\d+):(.*)", re.S)
"""Our cursor for a place inside one of the server's pages: items to skip, and the page's cursor."""


class Sifted(NamedTuple):
    shown: Any
    batch: list[Assessment]


async def sift(call: Call, results: Sequence[Any], **known: Any) -> list[Sifted]:
    """Judge results together, and give each as the caller may see it. Nothing is reported yet."""
    adapter = Screening(call.governor.gate.screen, **known)
    rows = [adapter.split(result) for result in results]
    every_row = list(chain.from_iterable(rows))
    await backend_of(call).place(call, every_row, place_in(call.arguments))
    judged = iter(await call.judge(call.assess(every_row), call.principal or call.allowed))
    sifted = []
    for result, own in zip(results, rows, strict=True):
        batch = [next(judged) for _ in own]
        shown = reads.present(call, adapter, own, [decide(memory) for memory in batch])
        sifted.append(Sifted(reads.rebuilt(adapter, result, own, shown), batch))
    return sifted


async def report(call: Call, sifted: Sequence[Sifted]) -> None:
    query = call.query_text or call.arguments.get("text") or ""
    await call.report([memory for _, batch in sifted for memory in batch], query)


async def governed(call: Call, result: Any) -> Any:
    sifted = await sift(call, [result])
    await report(call, sifted)
    return sifted[0].shown


async def read(call: Call) -> Any:
    result = await call.forward()
    if is_pager(result):
        return await _page(call, result, call.arguments.get("cursor"), 0, refill=False)
    return await governed(call, result)


async def search(call: Call) -> Any:
    """The first page is the top results, so it is filled up from those that follow."""
    cursor, skip = call.arguments.get("cursor"), 0
    if ours := _MID_PAGE.fullmatch(cursor or ""):
        skip, cursor = int(ours[1]), ours[2] or None
    return await _page(call, await call.forward(cursor=cursor), cursor, skip, refill=True)


async def _page(call: Call, pager: Any, cursor: str | None, skip: int, *, refill: bool) -> Any:
    """A page is empty only at the end, since the SDK stops at the first that is."""
    wanted = len(pager.items or ())
    items: list[Any] = []
    judged: list[Sifted] = []
    followed = {cursor}
    while True:
        *hits, envelope = await sift(
            call, [*(pager.items or ())[skip:], changed(pager.response, {"items": None})]
        )
        for hit in hits:
            if len(items) == wanted and refill:
                break
            skip += 1
            judged.append(hit)
            items += [] if hit.shown is None else [hit.shown]
        short = refill and len(items) < wanted and len(followed) < _REFILL_PAGES
        after = pager.response.next_cursor
        more = pager.has_next and pager.items and after not in followed and not call.outcome
        if not (more and (short or not items)):
            break
        pager, cursor, skip = await call.backend(pager.get_next), after, 0
        followed.add(cursor)
    await report(call, [*judged, envelope])
    mid_page = skip < len(pager.items or ())

    async def get_next() -> Any:
        if mid_page:
            return await _page(call, pager, cursor, skip, refill=refill)
        return await _page(call, await call.backend(pager.get_next), after, 0, refill=refill)

    shown = None if pager.items is None and not items else items
    changes = {"next_cursor": f"memsieve:{skip}:{cursor or ''}"} if mid_page else {}
    return dataclasses.replace(
        pager,
        items=shown,
        response=changed(envelope.shown or pager.response.construct(), {"items": shown, **changes}),
        has_next=pager.has_next or mid_page,
        get_next=get_next if call.asynchronous else lambda: run_now(get_next()),
    )


async def search_sessions(call: Call) -> Any:
    result = await call.forward()
    wanted = asked = call.arguments.get("limit") or len(result.results or ())
    while True:
        *hits, envelope = await sift(
            call, [*(result.results or ()), changed(result, {"results": None})]
        )
        usable = [at for at, hit in enumerate(hits) if hit.shown is not None]
        more = len(usable) < wanted and len(hits) >= asked and reads.next_ask(call, asked, wanted)
        if not more:
            break
        asked = more
        result = await call.forward(limit=asked)
    if asked > wanted and len(usable) >= wanted:
        hits = hits[: usable[wanted - 1] + 1]
    await report(call, [*hits, envelope])
    shown = result.results and [hit.shown for hit in hits if hit.shown is not None]
    return changed(envelope.shown or result.construct(), {"results": shown})
