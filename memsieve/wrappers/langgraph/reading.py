"""LangGraph's reads: `get`, `search` and `list_namespaces`."""

from collections.abc import Sequence
from typing import Any

from langgraph.store.base import GetOp, ListNamespacesOp, Op, PutOp, SearchOp

from memsieve.adapters import Adapter
from memsieve.adapters.base import Description
from memsieve.errors import InputError
from memsieve.wrappers.call import Call
from memsieve.wrappers.langgraph.operations import run
from memsieve.wrappers.paging import Page, Pager, show


class _Namespaces(Adapter):
    """A namespace is judged as an empty item in it: by its labels and its owner."""

    def __init__(self, items: Adapter) -> None:
        self.items = items
        self.backend = items.backend

    def describe(self, row: Any) -> Description:
        return self.items.describe({"namespace": row, "key": "", "value": {}})


async def read(call: Call, ops: Sequence[Op]) -> dict[int, Any]:
    """The result of each read among the operations, by its position."""
    gets, searches, listings = (
        {at: op for at, op in enumerate(ops) if isinstance(op, kind)}
        for kind in (GetOp, SearchOp, ListNamespacesOp)
    )
    if not all(isinstance(op, GetOp | SearchOp | ListNamespacesOp | PutOp) for op in ops):
        raise InputError("this batch has an operation of a kind that memsieve does not know")
    found: dict[int, Any] = {}
    if listings:
        adapter = _Namespaces(call.governor.backend.adapter)
        pages = [await _page(call, at, op, adapter) for at, op in listings.items()]
        found.update(zip(listings, await show(call, pages, adapter=adapter), strict=True))
    if gets or searches:
        pages = await _gotten(call, gets)
        pages += [await _page(call, at, op) for at, op in searches.items()]
        queries = "\n".join(op.query for op in ops if isinstance(op, SearchOp) and op.query)
        found.update(zip([*gets, *searches], await show(call, pages, queries), strict=True))
    return found


async def _gotten(call: Call, gets: dict[int, Any]) -> list[Page]:
    if call.outcome:
        items: Sequence[Any] = [call.outcome[0][at] for at in gets]
    else:
        items = await run(call, list(gets.values()))
    pages = []
    for item in items:
        rows = [] if item is None else [item]
        pages.append(Page(item, rows, 0, await call.judge(call.assess(rows))))
    return pages


async def _page(call: Call, at: int, op: Any, adapter: Adapter | None = None) -> Page:
    async def load(offset: int, limit: int) -> Any:
        if call.outcome:
            return call.outcome[0][at]
        return (await run(call, [op._replace(offset=offset, limit=limit)]))[0]

    pager = Pager(call, load, adapter)
    if isinstance(op, SearchOp) and op.query:
        return await pager.ranked(op.limit, op.offset)
    return await pager.listed(op.limit, op.offset, op._replace(offset=0, limit=0))
