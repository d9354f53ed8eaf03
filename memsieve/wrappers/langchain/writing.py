"""A vector store's writes, and those of a retriever that takes documents."""

import logging
import uuid
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, zip_longest
from typing import Any

from langchain_core.documents import Document
from langchain_core.vectorstores import VectorStore

from memsieve.errors import InputError
from memsieve.gate import Assessment
from memsieve.ledger import Held
from memsieve.wrappers import keyed, settling, writes
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.filters import sole_owner
from memsieve.wrappers.langchain.kinds import kind_of
from memsieve.wrappers.naming import object_name

logger = logging.getLogger("memsieve")


class Ids(list[str]):
    """One id for each document given. A held document's is the id that delivery will give it."""

    held: Sequence[str] = ()
    """The ledger's ids for the held documents."""


def gets_by_id(client: object) -> bool:
    return isinstance(client, VectorStore) and (
        client.__class__.get_by_ids is not VectorStore.get_by_ids
    )


async def add(call: Call) -> Any:
    """`add_documents`, `add_texts` and `update_documents`."""
    given = dict(call.arguments)
    source = "texts" if "texts" in given else "documents"
    if source not in given:
        raise InputError("memsieve finds neither texts nor documents in this write")
    items = list(given.pop(source))
    ids = list(given.get("ids") or ())
    if len(ids) not in (0, len(items)) or len(given.get("metadatas") or ()) > len(items):
        raise InputError("there must be as many ids and metadatas as there are documents")
    if source == "texts":
        pairs = zip_longest(items, given.get("metadatas") or ())
        rows = [{"page_content": text, "metadata": metadata} for text, metadata in pairs]
    else:
        rows = [dict(vars(document)) for document in items]
    for row, own_id in zip(rows, ids, strict=False):
        row["id"] = row.get("id") if own_id is None else own_id
    # Any other list of the same length has an entry for each document.
    lists = {name: it for name, it in given.items() if isinstance(it, list | tuple)}
    lists = {name: it for name, it in lists.items() if len(it) == len(items) or name == "metadatas"}

    def options(at: int) -> dict[str, Any]:
        own = {**given, **{name: it[at : at + 1] for name, it in lists.items()}}
        return {name: it for name, it in own.items() if name != "metadatas" and it is not None}

    batch, passing = await _screen(call, rows, options)
    if all(passing):
        return await _store(call, rows, {source: items})
    rest = {name: list(compress(it, passing)) for name, it in {**lists, source: items}.items()}
    written = await _store(call, list(compress(rows, passing)), rest) if any(passing) else []
    if written is None or call.method.__name__.startswith("update"):
        return None
    remaining = iter(written)
    result = Ids(
        next(remaining, "") if ok else it.id for it, ok in zip(batch, passing, strict=True)
    )
    result.held = call.held
    return result


async def update_one(call: Call) -> None:
    row = {**vars(call.get("document")), "id": call.get("document_id")}
    if all((await _screen(call, [row], lambda _: {}))[1]):
        await _store(call, [row], {})


async def _screen(
    call: Call, rows: list[dict[str, Any]], options: Callable[[int], dict[str, Any]]
) -> tuple[list[Assessment], list[bool]]:
    batch = writes.screen_writes(call, rows)
    at_stake = [
        memory.id
        for memory, row in zip(batch, rows, strict=True)
        if row.get("id") is not None and (call.principal or writes.must_hold(memory))
    ]
    old = await _current(call, at_stake)
    for at, memory in enumerate(batch):
        if writes.must_hold(memory) and rows[at].get("id") is None and not call.outcome:
            # From its content, so that the same write is held once however often it is made.
            rows[at]["id"] = str(uuid.uuid5(uuid.NAMESPACE_OID, memory.digest))
            (batch[at],) = writes.screen_writes(call, [rows[at]])

    def later(at: int) -> dict[str, Any]:
        row = rows[at]
        document = {"page_content": row["page_content"], "metadata": row["metadata"] or {}}
        own = {"ids": [row["id"]]} if "ids" in options(at) else {}
        return {"document": {**document, "id": str(row["id"])}, "options": options(at) | own}

    passing = await keyed.hold(call, batch, old, "add_documents", later)
    if call.held and (name := call.governor.name).endswith(object_name(call.client)):
        logger.warning(
            "this store has no lasting name: after a restart, its held writes are delivered only "
            "with govern(..., store=%r); pass a store= of your own from the start",
            name,
        )
    return batch, passing


async def _current(call: Call, ids: Sequence[str]) -> dict[str, Assessment]:
    """Where a store cannot say whose an id is, a principal's write to it is refused."""
    if ids and (call.principal or gets_by_id(call.client)):
        return await writes.current(call, ids)
    return {}


async def _store(call: Call, rows: Sequence[dict[str, Any]], changes: dict[str, Any]) -> Any:
    if not gets_by_id(call.client):
        return await call.forward(**changes)  # Its rows are judged when they are read.
    named = [str(row["id"]) for row in rows if row.get("id") is not None]
    if named:
        async with writes.recording(call, ids=named) as change:
            result = await call.forward(**changes)
            await change.read_back(call, _strings(result or named))
    # Until the store has chosen the ids, there is nowhere to look for a write that was cut short.
    elif result := await call.forward(**changes):
        async with writes.recording(call, ids=_strings(result)) as change:
            await change.read_back(call, _strings(result))
    return result


def _strings(ids: Iterable[object]) -> list[str]:
    return [str(it) for it in ids]


async def delete(call: Call) -> Any:
    given = {name: value for name, value in call.arguments.items() if value is not None}
    if isinstance(ids := given.pop("ids", None), list | tuple) and ids:
        # A store may spell an id its own way, as Qdrant does a UUID.
        ids = list(dict.fromkeys([*_strings(ids), *await _current(call, _strings(ids))]))
        async with writes.recording(call, ids=ids) as change:
            result = await call.forward()
            if given and gets_by_id(call.client):  # A filter may have spared some.
                spared = await writes.current(call, ids)
                ids = [it for it in ids if it not in spared]
            change.deleted = ids if result is not False else ()
        return result
    if ids is not None and not ids and not given:
        return await call.forward()
    where = given.get("where") if len(given) == 1 and ids is None else None
    owner = sole_owner(where, call.governor.gate.owner_key)
    writes.check_scope(call, owner)
    if not kind_of(call.client).lists:
        return await call.forward()
    async with writes.recording(call, owner=owner) as change:
        result = await call.forward()
        change.unclear = True  # Only the store knows which rows went.
    await settling.settle(call)
    if owner and not await settling.everything(call, owner):
        async with writes.recording(call, owner=owner) as change:
            change.cleared = True  # Deleting all of an owner's rows erases their held writes too.
    return result


async def clear(call: Call) -> Any:
    writes.check_scope(call, {})
    async with writes.recording(call) as change:
        change.cleared = True
        return await call.forward()


async def deliver(session: Session, held: Held) -> Sequence[Any]:
    client, later = session.client, held.delivery.arguments
    document = Document(**later["document"])
    if readable := gets_by_id(client):
        await keyed.check_vacant(session, held, later["document"]["id"])
    ids = await session.backend(client.add_documents, [document], **later["options"])
    if not readable:
        # Older stores give a document back without its id.
        return [document, document.model_copy(update={"id": None})]
    return await session.governor.backend.fetch(session, _strings(ids))
