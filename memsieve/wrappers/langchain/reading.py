"""A vector store's reads."""

from typing import Any

from memsieve.adapters.chroma import ChromaAdapter
from memsieve.wrappers import reads
from memsieve.wrappers.call import Call
from memsieve.wrappers.langchain.relevance import hushed
from memsieve.wrappers.paging import Pager, show

USUAL_K = 4
USUAL_FETCH_K = 20


class _Columns(ChromaAdapter):
    """langchain-chroma's `get` gives columns. Its rows are the ones that searches give."""

    backend = "langchain"


async def columns(call: Call) -> Any:
    from memsieve.wrappers.chroma.reading import get

    return await get(call, _Columns())


async def search(call: Call) -> Any:
    """Any search for the best `k`."""
    if len(call.args) > max(len(call.parameters.positional), 1):
        if len(call.args) > 2:
            with hushed():
                return await reads.plain(call)  # It takes `*args`, whose names are not known.
        call.args, call.kwargs = call.args[:1], {**call.kwargs, "k": call.args[1]}
    wanted, skipped = call.kwargs.get("k", call.get("k", USUAL_K)), call.get("offset", 0)
    diverse = "marginal" in call.method.__name__ or call.get("search_type") == "mmr"
    pool = call.get("fetch_k", USUAL_FETCH_K if diverse else None)

    async def load(offset: int, limit: int) -> Any:
        if (offset, limit) == (skipped, wanted):
            return await call.forward()
        changes = {"k": limit}
        if skipped:
            changes["offset"] = offset
        if pool is not None:
            changes["fetch_k"] = pool + limit - wanted
        return await call.forward(**changes)

    with hushed():
        page = await Pager(call, load).ranked(wanted, skipped)
    return (await show(call, [page], call.query_text))[0]
