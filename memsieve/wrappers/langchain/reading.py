"""A vector store's reads."""

import re
import warnings
from typing import Any

from memsieve.adapters.chroma import ChromaAdapter
from memsieve.wrappers import reads
from memsieve.wrappers.call import Call
from memsieve.wrappers.paging import Pager, show

USUAL_K = 4
_USUAL_FETCH_K = 20
_RELEVANCE_WARNING = "Relevance scores must be between"
_HUSH = ("ignore", re.compile(_RELEVANCE_WARNING, re.IGNORECASE), UserWarning, None, 0)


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
            return await reads.plain(call)  # It takes `*args`, and their names are not known.
        call.args, call.kwargs = call.args[:1], {**call.kwargs, "k": call.args[1]}
    wanted, skipped = call.kwargs.get("k", call.get("k", USUAL_K)), call.get("offset", 0)
    diverse = "marginal" in call.method.__name__ or call.get("search_type") == "mmr"
    pool = call.get("fetch_k", _USUAL_FETCH_K if diverse else None)
    hush_relevance_warning()

    async def load(offset: int, limit: int) -> Any:
        if (offset, limit) == (skipped, wanted):
            return await call.forward()
        changes = {"k": limit}
        if skipped:
            changes["offset"] = offset
        if pool is not None:
            changes["fetch_k"] = pool + limit - wanted
        return await call.forward(**changes)

    page = await Pager(call, load).ranked(wanted, skipped)
    return (await show(call, [page], call.query_text))[0]


def hush_relevance_warning() -> None:
    """LangChain's warning about scores outside 0 to 1 prints every document found.

    The filter is the whole process's, since `catch_warnings` is not safe among threads.
    """
    if warnings.filters[:1] != [_HUSH]:
        warnings.filterwarnings("ignore", _RELEVANCE_WARNING, UserWarning)
