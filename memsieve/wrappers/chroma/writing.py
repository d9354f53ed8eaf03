"""Chroma's writes."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
from chromadb.api.types import maybe_cast_one_to_many, normalize_embeddings

from memsieve.adapters.chroma import CHROMA
from memsieve.wrappers import keyed, writes
from memsieve.wrappers.call import Call
from memsieve.wrappers.chroma.reading import whole_rows
from memsieve.wrappers.filters import sole_owner

_COLUMNS = ("ids", "documents", "metadatas", "uris", "images")


async def put(call: Call) -> None:
    """`add`, `upsert` and `update`. Each column is one value, or a list with one for each id."""
    method = call.method.__name__
    given = {name: maybe_cast_one_to_many(call.get(name)) for name in _COLUMNS}
    columns: dict[str, Any] = {name: it for name, it in given.items() if it is not None}
    ids = columns.get("ids")
    if not ids or any(len(column) != len(ids) for column in columns.values()):
        await call.forward()  # Chroma refuses it.
        return
    rows = {name: column for name, column in columns.items() if name != "images"}
    batch = writes.screen_writes(call, CHROMA.split({"documents": [None] * len(ids), **rows}))
    any_held = any(map(writes.must_hold, batch))
    if any_held and (embeddings := normalize_embeddings(call.get("embeddings"))) is not None:
        columns["embeddings"] = embeddings
        if len(embeddings) != len(ids):
            await call.forward()  # Chroma refuses it.
            return

    old = await writes.current(call, ids)
    replaced = {} if method == "add" else old
    passing = await keyed.hold(call, batch, replaced, method, lambda at: _one(columns, at))
    if not any(passing):
        return
    rest = {name: list(compress(it, passing)) for name, it in columns.items()} if any_held else {}
    batch = list(compress(batch, passing))
    async with writes.recording(call, ids=[memory.id for memory in batch]) as change:
        await call.forward(**rest)
        # `add` leaves a stored row alone, `update` skips a missing one, and metadata is merged.
        if method != "update":
            change.stored += [memory for memory in batch if memory.id not in old]
        if method != "add" or call.outcome:
            await change.read_back(call, [memory.id for memory in batch if memory.id in old])


def _one(columns: Mapping[str, Any], at: int) -> dict[str, Any]:
    cells = {name: column[at] for name, column in columns.items()}
    return {name: [it.tolist() if isinstance(it, np.ndarray) else it] for name, it in cells.items()}


def restored(columns: Mapping[str, Any]) -> dict[str, Any]:
    """A held row's columns, as Chroma takes them."""
    if "images" in columns:
        return {**columns, "images": [np.array(it, dtype=np.uint8) for it in columns["images"]]}
    return dict(columns)


async def delete(call: Call) -> Any:
    selection = {name: call.get(name) for name in ("ids", "where", "where_document", "limit")}
    given = {name for name, value in selection.items() if value is not None}
    if given <= {"limit"} or selection["ids"] == []:
        return await call.forward()  # Chroma refuses it.
    if given == {"ids"}:
        return await writes.delete(call, maybe_cast_one_to_many(selection["ids"]) or [])
    doomed = call.assess(await whole_rows(call, **selection))
    writes.check_owned(call, doomed)
    ids = [memory.id for memory in doomed]
    owner = sole_owner(selection["where"], call.governor.gate.owner_key)
    owner = owner if given == {"where"} else {}
    if owner:
        writes.check_scope(call, owner)
    async with writes.recording(call, owner=owner, ids=ids) as change:
        # Deleting all of an owner's rows erases their held writes too.
        change.deleted, change.cleared, change.unclear = ids, bool(owner), bool(call.outcome)
        return await (call.forward(ids=ids) if ids and "limit" in given else call.forward())
