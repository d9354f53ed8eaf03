"""Chroma's reads. A row is judged whole, whichever of its columns the caller asked for."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from chromadb import K, Search
from chromadb.api.types import (
    normalize_base_record_set,
    normalize_embeddings,
    validate_base_record_set,
    validate_record_set_for_embedding,
)

from memsieve.adapters import Adapter
from memsieve.adapters.chroma import CHROMA
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.paging import Page, Pager, show

_JUDGED = ("documents", "metadatas", "uris")
_QUERIES = ("query_texts", "query_images", "query_uris")
_FILTERS = ("ids", "where", "where_document")


async def whole_rows(session: Session, **selection: Any) -> Sequence[Any]:
    result = await session.backend(session.client.get, **selection, include=list(_JUDGED))
    return CHROMA.split(result)


def _widened(include: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*include, *_JUDGED]))


def _narrowed(result: dict[str, Any], include: Sequence[str]) -> dict[str, Any]:
    wanted = [*include, "uris"] if "data" in include and "uris" not in include else list(include)
    return {**result, **{it: None for it in _JUDGED if it not in wanted}, "included": wanted}


async def _observe(call: Call, adapter: Adapter) -> None:
    """In a trial the result may lack what a judgement needs, so its rows are fetched."""
    result = await call.forward()
    if result.get("documents") is None or result.get("metadatas") is None:
        ids = list(dict.fromkeys(row["id"] for row in CHROMA.split(result)))
        result = await whole_rows(call, ids=ids) if ids else []
    batch = await call.judge(call.assess(adapter.split(result), adapter), call.allowed)
    await call.report(batch, _query_text(call))


def _query_text(call: Call) -> str:
    texts = call.get("query_texts", "")
    return texts if isinstance(texts, str) else "\n".join(texts)


async def get(call: Call, adapter: Adapter = CHROMA) -> Any:
    if call.outcome:
        return await _observe(call, adapter)
    include = call.get("include", ["metadatas", "documents"])

    async def load(offset: int, limit: int | None) -> Any:
        return await call.forward(offset=offset or None, limit=limit, include=_widened(include))

    listing = [call.get(name) for name in _FILTERS]
    pager = Pager(call, load, adapter)
    page = await pager.listed(call.get("limit"), call.get("offset", 0), listing)
    return _narrowed((await show(call, [page], adapter=adapter))[0], include)


async def peek(call: Call) -> Any:
    if call.outcome:
        return await _observe(call, CHROMA)
    include = ["metadatas", "documents", "embeddings"]

    async def load(offset: int, limit: int) -> Any:
        return await call.backend(call.client.get, limit=limit, include=_widened(include))

    page = await Pager(call, load).listed(call.get("limit"), 0, "peek")
    return _narrowed((await show(call, [page]))[0], include)


async def query(call: Call) -> Any:
    if call.outcome:
        return await _observe(call, CHROMA)
    include, wanted = call.get("include"), call.get("n_results")
    changes = {**_embedded(call), "include": _widened(include)}
    first = _each_query(await call.forward(**changes))

    async def load(at: int, offset: int, limit: int) -> Any:
        if limit == wanted:
            return first[at]
        vectors = normalize_embeddings(
            changes.get("query_embeddings", call.get("query_embeddings"))
        )
        again = {"query_embeddings": vectors and vectors[at : at + 1], "n_results": limit}
        return await call.forward(**{**changes, **again})

    pages = [await Pager(call, partial(load, at)).ranked(wanted) for at in range(len(first))]
    return _narrowed(_together(await show(call, pages, _query_text(call))), include)


def _embedded(call: Call) -> dict[str, Any]:
    """The queries as embeddings, made Chroma's own way, so that a refill can use them again."""
    if call.arguments.get("query_embeddings") is not None:
        return {}
    texts, images, uris = map(call.arguments.get, _QUERIES)
    texts = [texts] if type(texts) is str else texts
    # Plain texts need none of Chroma's checks, which it is about to make again.
    if images is uris is None and type(texts) is list and set(map(type, texts)) == {str}:
        return {"query_texts": None, "query_embeddings": call.client._embed(texts, is_query=True)}
    queries = normalize_base_record_set(documents=texts, images=images, uris=uris)
    try:
        validate_base_record_set(queries)
        validate_record_set_for_embedding(queries)
    except ValueError:
        return {}  # Chroma refuses it, in its own words.
    embeddings = call.client._embed_record_set(queries, is_query=True)
    return {**dict.fromkeys(_QUERIES), "query_embeddings": embeddings}


def _each_query(result: dict[str, Any]) -> list[dict[str, Any]]:
    if len(result["ids"]) == 1:
        return [result]
    columns = [name for name in result if name != "included" and result[name] is not None]
    return [
        {**result, **{name: result[name][at : at + 1] for name in columns}}
        for at in range(len(result["ids"]))
    ]


def _together(results: Sequence[dict[str, Any]]) -> dict[str, Any]:
    first = results[0]
    if len(results) == 1:
        return first
    columns = [name for name in first if name != "included" and first[name] is not None]
    return {**first, **{name: [it[name][0] for it in results] for name in columns}}


async def search(call: Call) -> Any:
    """Chroma Cloud's search. Each `Search` has its own limit, offset and selection."""
    if call.outcome:
        return await _observe(call, CHROMA)
    given = call.get("searches")
    searches = given if isinstance(given, list) else [given]
    if not searches:
        return await call.forward()
    pages = [await _searched(call, it) for it in searches]
    shown = await show(call, pages)
    selected = [_selected(*pair) for pair in zip(shown, searches, strict=True)]
    return type(pages[0].result)(_together(selected))


async def _searched(call: Call, search: Search) -> Page:
    plan = search.to_dict()
    whole = call.client._embed_search_string_queries(search).select(
        *plan["select"]["keys"], K.DOCUMENT, K.METADATA
    )

    async def load(offset: int, limit: int) -> Any:
        return await call.forward(searches=[whole.limit(limit, offset)])

    limit, offset = plan["limit"].get("limit"), plan["limit"]["offset"]
    if plan["rank"] is None:
        return await Pager(call, load).listed(limit, offset, plan["filter"])
    return await Pager(call, load).ranked(limit, offset)


def _selected(result: Mapping[str, Any], search: Search) -> dict[str, Any]:
    keys = search.to_dict()["select"]["keys"]
    narrowed = {**result, "select": [keys]}
    if K.DOCUMENT.name not in keys:
        narrowed["documents"] = [None]
    if K.METADATA.name not in keys:
        named = [key for key in keys if not key.startswith("#")]
        rows = [
            {key: it[key] for key in named if key in (it or {})} for it in result["metadatas"][0]
        ]
        narrowed["metadatas"] = [rows if named else None]
    return narrowed
