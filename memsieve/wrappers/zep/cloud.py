"""zep-cloud 4: users, threads and graphs, all addressed by UUID."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from memsieve.schema import content_hash
from memsieve.wrappers.backend import Owner
from memsieve.wrappers.call import Session
from memsieve.wrappers.naming import address_name
from memsieve.wrappers.zep.backend import ZepBackend, or_none, unseen
from memsieve.wrappers.zep.rows import Placed
from memsieve.wrappers.zep.tables import CLOUD

_IN_A_GRAPH = "episode edge hyperedge node observation thread_summary document_summary"
_DELETES = {"thread_uuid": "thread", "graph_uuid": "graph", "user_uuid": "user", "user_id": "user"}


class Cloud(ZepBackend):
    table = CLOUD
    containers = {"thread_uuid": "thread.get", "graph_uuid": "graph.get"}  # noqa: RUF012
    getters = {  # noqa: RUF012
        **{
            kind: (f"graph.{kind.lower()}.get", "graph_uuid")
            for kind in ("Edge", "Node", "Episode", "Observation", "Hyperedge")
        },
        "Message": ("thread.message.get", "thread_uuid"),
    }
    retains = (
        "Zep deletes in a background task, and may keep logs and backups by its own terms. "
        "Deleting only a thread leaves the facts that were drawn from it in the user's graph."
    )

    def identify(self, client: Any) -> str:
        """Without a request, only the key tells one project from another."""
        connection = client._client_wrapper
        project = content_hash(f"zep project {connection.api_key}")[:12]
        return f"zep:{address_name(connection.get_base_url())}:{project}"

    def search(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        return governed.graph.search_edges(*args, query=query, **options)

    async def stored_as(self, session: Session, owner: Owner) -> Owner:
        if "user_id" not in owner:
            return owner
        return {**owner, "user_id": await self._uuid_of(session, owner["user_id"])}

    async def _uuid_of(self, session: Session, name: str) -> str:
        """A user can also be named by the `user_id` that it was created with."""
        if known := self.known_owner("user_id", name):
            return known["user_id"]
        user = await or_none(session, "user.lookup", user_id=name)
        if not (user and user.uuid_):
            return name
        self.keep_owner("user_id", name, {"user_id": user.uuid_})
        return str(user.uuid_)

    async def settle_owners(self, session: Session, rows: Sequence[Placed]) -> None:
        names = (session.principal or {}).get("user_id")
        users = {row._self_owner.get("user_id") for row in rows} - {None}
        if session.principal and names and not users <= names:
            uuids = {await self._uuid_of(session, name) for name in names}
            session.principal = {**session.principal, "user_id": names | uuids}

    async def scan(self, session: Session, owner: Owner) -> AsyncIterator[Sequence[Any]]:
        seen: set[str] = set()
        async for method, place in self._listings(session, await self.stored_as(session, owner)):
            async for items in _pages(session, method, **place):
                yield await self.rows(session, unseen(items, seen), place)

    async def _listings(self, session: Session, owner: Owner) -> AsyncIterator[tuple[str, Owner]]:
        """Each list that the owner's items can be in."""
        if thread := owner.get("thread_uuid"):
            for method in ("list_messages", "list_episodes"):
                yield f"thread.{method}", {"thread_uuid": thread}
            yield "thread.get_summary", {"thread_uuid": thread}
            return
        user = owner.get("user_uuid") or owner.get("user_id")
        if graph := owner.get("graph_uuid") or user:
            graphs = [graph]
            user = user or (await self.owner_of(session, {"graph_uuid": graph})).get("user_uuid")
            threads = await _all(session, "thread.list", user_uuid=user) if user else []
        else:
            graphs = [it.uuid_ for it in await _all(session, "graph.list")]
            graphs += [it.graph_uuid for it in await _all(session, "user.list") if it.graph_uuid]
            threads = await _all(session, "thread.list")
        for listed in threads:
            yield "thread.list_messages", {"thread_uuid": listed.uuid_}
        for graph in dict.fromkeys(graphs):
            for kind in _IN_A_GRAPH.split():
                yield f"graph.{kind}.list", {"graph_uuid": graph}

    async def remove(self, session: Session, owner: Owner, ids: Sequence[str]) -> None:
        (key, uuid), *others = owner.items()
        if others or key not in _DELETES:
            raise self.cannot(f"delete by anything but one of {', '.join(_DELETES)}")
        await or_none(session, f"{_DELETES[key]}.delete", uuid)
        self.owners.clear()


async def _pages(session: Session, method: str, **arguments: Any) -> AsyncIterator[Sequence[Any]]:
    result = await or_none(session, method, **arguments)
    while result is not None:
        yield getattr(result, "items", [result]) or ()
        more = getattr(result, "has_next", False) and result.items
        result = await session.backend(result.get_next) if more else None


async def _all(session: Session, method: str, **arguments: Any) -> list[Any]:
    return [item async for items in _pages(session, method, **arguments) for item in items]
