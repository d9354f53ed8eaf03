"""The method tables of a Chroma collection and a Chroma client."""

import inspect
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from typing import Any

from memsieve.adapters.chroma import CHROMA
from memsieve.errors import UngovernedError
from memsieve.gate.ownership import Allowed
from memsieve.ledger import Held
from memsieve.wrappers import keyed, writes
from memsieve.wrappers.backend import BYPASS, NEUTRAL, Backend, Owner, each, opens, read, write
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.chroma import reading, writing
from memsieve.wrappers.filters import named_in
from memsieve.wrappers.governor import Governor

_PAGE = 5000  # Chroma refuses a batch of more than 5,461.


def _pages(ids: Sequence[str]) -> list[list[str]]:
    distinct = list(dict.fromkeys(ids))
    return [distinct[at : at + _PAGE] for at in range(0, len(distinct), _PAGE)]


def _governor(parent: Governor, collection: Any) -> Governor:
    """A name that the user gave the parent keeps its collections apart from namesakes too."""
    named = parent.name != parent.backend.identify(parent.client)
    name = f"{parent.name}:{collection.id}" if named else None
    return Governor(collection, CollectionBackend(), parent.settings, name)


async def _hand_out(call: Call) -> Any:
    def governed(collection: Any) -> Any:
        governor = _governor(call.governor, collection)
        return governor.backend.wrap(governor)

    found = await call.forward()
    if isinstance(found, Sequence):
        return [await call.ledger(governed, collection) for collection in found]
    return await call.ledger(governed, found)


_HANDS_OUT = opens(_hand_out)


async def _drop(call: Call) -> Any:
    """Deleting collections erases their part of the ledger too."""
    writes.check_scope(call, {})
    name = call.get("name")
    collections = await call.backend(call.client.list_collections)
    async with AsyncExitStack() as recordings:
        for collection in collections:
            if name in (None, collection.name):
                governor = await call.ledger(_governor, call.governor, collection)
                session = Session(governor, asynchronous=call.asynchronous)
                change = await recordings.enter_async_context(writes.recording(session))
                change.cleared = True
        return await call.forward()


class CollectionBackend(Backend):
    adapter = CHROMA
    table = {  # noqa: RUF012
        "query": read(reading.query),
        "get": read(reading.get),
        "peek": read(reading.peek),
        "search": read(reading.search),
        **each("add upsert update", write(writing.put)),
        "delete": write(writing.delete),
        "fork": _HANDS_OUT,
        **each("id name metadata tenant database schema get_model modify count", NEUTRAL),
        **each("configuration configuration_json fork_count get_indexing_status", NEUTRAL),
        **each("get_attached_function detach_function", NEUTRAL),
        "attach_function": BYPASS,  # It copies rows to another collection, on the server.
    }
    retains = "Chroma's write-ahead log and freed pages keep deleted text until `chroma vacuum`."

    def identify(self, client: Any) -> str:
        # The id outlasts a rename, and is the same embedded and through a server.
        return f"chroma:{client.id}"

    def is_async(self, client: Any) -> bool:
        return inspect.iscoroutinefunction(client.query)

    def search(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        if "query_embeddings" not in options:
            options["query_texts"] = [query]
        return governed.query(*args, **options)

    def named_owner(self, call: Call) -> Allowed:
        return named_in(call.get("where"), call.governor.gate.owner_key)

    async def fetch(self, session: Session, ids: Sequence[str]) -> Sequence[Any]:
        return [row for page in _pages(ids) for row in await reading.whole_rows(session, ids=page)]

    async def scan(self, session: Session, owner: Owner) -> AsyncIterator[Sequence[Any]]:
        # An owner's key may be spelt in several ways, so no `where` is sure to find all their rows.
        offset = 0
        while rows := await reading.whole_rows(session, limit=_PAGE, offset=offset):
            offset += len(rows)
            yield rows

    async def remove(self, session: Session, owner: Owner, ids: Sequence[str]) -> None:
        for page in _pages(ids):
            await session.backend(session.client.delete, ids=page)

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        columns = writing.restored(held.delivery.arguments)
        await keyed.check_vacant(session, held, columns["ids"][0])
        await session.backend(getattr(session.client, held.delivery.method), **columns)
        return await self.fetch(session, columns["ids"])


class ClientBackend(Backend):
    adapter = CHROMA
    is_store = False
    table = {  # noqa: RUF012
        **each("create_collection get_collection get_or_create_collection", _HANDS_OUT),
        **each("get_collection_by_id list_collections", _HANDS_OUT),
        **each("delete_collection reset", write(_drop)),
        **each("tenant database set_tenant set_database count_collections close", NEUTRAL),
        **each("heartbeat get_version get_settings get_max_batch_size get_user_identity", NEUTRAL),
        **each("clear_system_cache get_chroma_cloud_api_key_from_clients", NEUTRAL),
        **each("create from_system from_system_async", BYPASS),
    }

    def identify(self, client: Any) -> str:
        return "chroma"  # Nothing is filed under it: each collection is a store.

    def is_async(self, client: Any) -> bool:
        return inspect.iscoroutinefunction(client.list_collections)

    def search(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        raise self.cannot("search")

    def cannot(self, what: str) -> UngovernedError:
        return UngovernedError(f"a Chroma client cannot {what}; pass one of its collections")
