"""What the two SDKs' backends share: finding out whose an item is, and where it is kept."""

import inspect
import math
import time
from abc import abstractmethod
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, ClassVar

from memsieve.adapters.zep import fields_of, owner_in
from memsieve.ledger import Held
from memsieve.wrappers.backend import Backend, Owner
from memsieve.wrappers.call import Session
from memsieve.wrappers.zep.rows import Placed, PlacedAdapter

_PLACES = ("thread_uuid", "session_id", "graph_uuid", "user_uuid")
NO_ITEM = "no item"
"""An id that `fetch` never looks for."""

_REMEMBERED = 10_000
_CHOSEN_ID_SECONDS = 60
# For each write that takes a time: the argument that lists its items, and an item's key for it.
_DATED_BY: dict[str, tuple[str | None, str]] = {
    "thread.add_messages": ("messages", "reference_time"),
    "batch.add_items": ("items", "reference_time"),
    "graph.episode.add": (None, "reference_time"),
    "memory.add": ("messages", "created_at"),
}


class ZepBackend(Backend):
    adapter = PlacedAdapter()
    containers: ClassVar[Mapping[str, str]]
    """For each kind of place, the method that says whose it is."""
    getters: ClassVar[Mapping[str, tuple[str, str | None]]]
    """For each kind of item, the method that fetches one, and the place that it takes first."""

    def __init__(self) -> None:
        self.owners: OrderedDict[tuple[str, str], tuple[float, Owner]] = OrderedDict()
        self._homes: OrderedDict[str, tuple[str, Owner]] = OrderedDict()

    def is_async(self, client: Any) -> bool:
        return inspect.iscoroutinefunction(client.user.get)

    @abstractmethod
    async def settle_owners(self, session: Session, rows: Sequence[Placed]) -> None:
        """The SDK's own last step in finding out whose the rows are."""

    async def written(
        self, session: Session, arguments: Mapping[str, Any], result: Any
    ) -> list[Placed]:
        """The rows that a write stored."""
        rows = await self.rows(session, result, place_in(arguments))
        return [row for row in rows if row._self_fields.get("uuid_")]

    async def rows(self, session: Session, result: Any, place: Owner) -> list[Placed]:
        rows = list(self.adapter.split(result))
        await self.place(session, rows, place)
        return rows

    async def place(self, session: Session, rows: Sequence[Placed], place: Owner) -> None:
        """Give each row its owner. `place` is where the call that found the rows looked."""
        found: dict[tuple[tuple[str, str], ...], Owner] = {}
        for row in rows:
            named = {**place, **row._self_owner}
            if "user_uuid" in named:
                named.setdefault("user_id", named["user_uuid"])
            if "user_id" not in named:
                key = tuple(named.items())
                if key not in found:
                    found[key] = await self.owner_of(session, named)
                named.update(found[key])
            row._self_owner = named
        await self.settle_owners(session, rows)
        await _mark_from_tools(session, rows)
        for row in rows:
            if uuid := row._self_fields.get("uuid_"):
                self.remember(uuid, type(row.__wrapped__).__name__, row._self_owner)

    async def owner_of(self, session: Session, place: Owner) -> Owner:
        """Ask whose a thread, session or graph is. Only a principal cannot do without an answer."""
        kind = next((kind for kind in self.containers if kind in place), None)
        if kind is None:
            return place
        owner = self.known_owner(kind, place[kind])
        if owner is None:
            try:
                container = await or_none(session, self.containers[kind], place[kind])
            except Exception:
                if session.principal:
                    raise
                return place
            if container is None:
                return place
            # A graph can be named by its user's UUID, so its own is read from the answer.
            own = {kind: container.uuid_} if kind == "graph_uuid" and container.uuid_ else {}
            owner = {**owner_in(fields_of(container) or {}), **own}
            self.keep_owner(kind, place[kind], owner)
        return {**place, **owner}

    def known_owner(self, kind: str, name: str) -> Owner | None:
        expires, owner = self.owners.get((kind, name), (0, {}))
        return owner if expires > time.monotonic() else None

    def keep_owner(self, kind: str, name: str, owner: Owner) -> None:
        """A UUID keeps its owner for good. An id that a caller chose can pass to another."""
        seconds = math.inf if kind.endswith("uuid") else _CHOSEN_ID_SECONDS
        _keep(self.owners, (kind, name), (time.monotonic() + seconds, owner))

    def remember(self, uuid: str, model: str, owner: Owner) -> None:
        """Zep cannot fetch an item by its UUID alone."""
        kind = next((kind for kind in self.getters if model.endswith(kind)), "")
        _keep(self._homes, uuid, (kind, owner or self.home_of(uuid)))

    def home_of(self, uuid: str) -> Owner:
        return self._homes.get(uuid, ("", {}))[1]

    async def fetch(self, session: Session, ids: Sequence[str]) -> Sequence[Any]:
        rows = []
        for uuid in ids:
            kind, owner = self._homes.get(uuid, ("", {}))
            method, within = self.getters.get(kind, ("", ""))
            if within is None or within in owner:
                place = [owner[within]] if within else []
                item = await or_none(session, method, *place, uuid)
                rows += await self.rows(session, item, owner)
            elif uuid != NO_ITEM:
                rows += await self._seek(session, uuid, owner)
        return rows

    async def _seek(self, session: Session, uuid: str, owner: Owner) -> list[Placed]:
        """List its owner's items or, if only another process has seen it, the whole store."""
        async for page in self.scan(session, owner):
            if found := [row for row in page if row._self_fields.get("uuid_") == uuid]:
                return found
        return []

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        arguments = _backdated(held)
        result = await session.backend(_method(session, held.delivery.method), **arguments)
        stored: list[Any] = []
        for row in await self.written(session, arguments, result):
            # An approval must bind to the item as reads give it, which an echo may not be.
            read = await self.fetch(session, [row["uuid_"]]) if row.uuid_ else ()
            stored += read or [row]
        return stored


def _backdated(held: Held) -> dict[str, Any]:
    """A held write's arguments, dated when it was held where they name no time of their own."""
    arguments = held.delivery.arguments
    listed_in, key = _DATED_BY.get(held.delivery.method, (None, None))

    def dated(item: dict[str, Any]) -> dict[str, Any]:
        return {**item, key: item.get(key) or held.held_at.isoformat()} if key else item

    if listed_in:
        return {**arguments, listed_in: list(map(dated, arguments[listed_in]))}
    return dated(arguments)


def unseen(items: Sequence[Any], seen: set[str]) -> list[Any]:
    """An item can be in several of a store's lists, as a message is among the episodes."""
    new = [item for item in items if item.uuid_ not in seen]
    seen.update(item.uuid_ for item in new if item.uuid_)
    return new


def backend_of(session: Session) -> ZepBackend:
    backend = session.governor.backend
    assert isinstance(backend, ZepBackend)
    return backend


def place_in(arguments: Mapping[str, Any]) -> dict[str, str]:
    graphs = list(arguments.get("graph_uuids") or ())
    named = {"graph_uuid": graphs[0], **arguments} if len(graphs) == 1 else arguments
    return {key: str(named[key]) for key in _PLACES if named.get(key) not in (None, ...)}


def _method(session: Session, name: str) -> Any:
    return attrgetter(name)(session.client)


async def or_none(session: Session, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """A bare method's result, or `None` if what it asks for does not exist."""
    try:
        return await session.backend(_method(session, name), *args, **kwargs)
    except Exception as error:
        if getattr(error, "status_code", None) == 404:
            return None
        raise


async def _mark_from_tools(session: Session, rows: Sequence[Placed]) -> None:
    """A fact has no role. It is untrusted if all of its episodes are on record as that."""
    store = session.governor.store
    sources = [(row, ids) for row in rows if (ids := row._self_fields.get("episode_uuids"))]
    if store and sources:
        untrusted = await session.ledger(store.untrusted, {it for _, ids in sources for it in ids})
        for row, ids in sources:
            row._self_from_tools = untrusted.issuperset(ids)


def _keep(cache: OrderedDict[Any, Any], key: Any, value: Any) -> None:
    cache.pop(key, None)
    cache[key] = value
    if len(cache) > _REMEMBERED:
        cache.popitem(last=False)
