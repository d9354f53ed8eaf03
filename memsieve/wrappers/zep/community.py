"""zep-python 2, the client of Zep's Community Edition: users and their sessions."""

from collections.abc import AsyncIterator, Mapping, Sequence
from itertools import count
from typing import Any

from memsieve.adapters.zep import owner_in
from memsieve.gate.ownership import Allowed
from memsieve.wrappers.backend import Owner
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.naming import address_name
from memsieve.wrappers.zep.backend import ZepBackend, or_none, place_in, unseen
from memsieve.wrappers.zep.rows import Placed
from memsieve.wrappers.zep.tables import COMMUNITY

_PAGE = 100
_SOMEONE_ELSE = "(not the principal)"


class Community(ZepBackend):
    table = COMMUNITY
    containers = {"session_id": "memory.get_session"}  # noqa: RUF012
    getters = {  # noqa: RUF012
        "Fact": ("memory.get_fact", None),
        "Message": ("memory.get_session_message", "session_id"),
    }
    retains = "Zep marks rows as deleted, and its database keeps them until they are purged."

    def identify(self, client: Any) -> str:
        return f"zep:{address_name(client._client_wrapper.get_base_url())}"

    def search(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        return governed.memory.search_sessions(*args, text=query, **options)

    def named_owner(self, call: Call) -> Allowed | None:
        user = call.arguments.get("user_id")
        return {"user_id": frozenset([user])} if isinstance(user, str) and user else None

    async def settle_owners(self, session: Session, rows: Sequence[Placed]) -> None:
        """A fact is its user's, in whichever session it turns up. Fetched by id, it names none."""
        named = session.arguments.get("user_id") if isinstance(session, Call) else None
        for row in rows:
            fields, owner = row._self_fields, row._self_owner
            if fields.get("fact") and fields.get("uuid_"):
                if not (owner := owner or dict(self.home_of(fields["uuid_"]))):
                    owner = {"user_id": named} if named else await self._finder(session, fields)
                row._self_owner = {"user_id": owner["user_id"]} if "user_id" in owner else owner

    async def _finder(self, session: Session, fact: Mapping[str, Any]) -> dict[str, str]:
        """With a principal, a fact that names no one must turn up in a search of their own."""
        users = (session.principal or {}).get("user_id", ())
        for user in sorted(users):
            found = await or_none(
                session, "memory.search_sessions", text=fact["fact"], user_id=user
            )
            hits = (found and found.results) or ()
            if any(hit.fact and hit.fact.uuid_ == fact["uuid_"] for hit in hits):
                return {"user_id": user}
        return {"user_id": _SOMEONE_ELSE} if users else {}

    async def written(
        self, session: Session, arguments: Mapping[str, Any], result: Any
    ) -> list[Placed]:
        """`memory.add` does not say what it stored, so the last messages are read back."""
        if "messages" not in arguments:
            return await super().written(session, arguments, result)
        place = place_in(arguments)
        said = [message.get("content") for message in arguments["messages"]]
        memory = await or_none(session, "memory.get", **place, lastn=len(said))
        latest = [it for it in (memory and memory.messages) or () if it.content in said]
        return await self.rows(session, latest, place)

    async def scan(self, session: Session, owner: Owner) -> AsyncIterator[Sequence[Any]]:
        seen: set[str] = set()
        for place in await self._sessions(session, owner):
            name = place["session_id"]
            for page in count(1):
                listed = await or_none(
                    session, "memory.get_session_messages", name, limit=_PAGE, cursor=page
                )
                messages = unseen((listed and listed.messages) or (), seen)
                yield await self.rows(session, messages, place)
                if len(messages) < _PAGE:
                    break
            if memory := await or_none(session, "memory.get", name, lastn=1):
                facts = memory.relevant_facts or []
                items = unseen(facts + ([memory.summary] if memory.summary else []), seen)
                known = {fact.fact for fact in facts}
                texts = [text for text in memory.facts or () if text not in known]
                yield await self.rows(session, [*items, {"facts": texts}], place)

    async def _sessions(self, session: Session, owner: Owner) -> list[Owner]:
        if "session_id" in owner:
            return [{"session_id": owner["session_id"]}]
        # `user.get_sessions` is typed as a list of lists, which is not what servers send.
        places: dict[str, Owner] = {}
        for page in count(1):
            listed = await session.backend(
                session.client.memory.list_sessions, page_number=page, page_size=_PAGE
            )
            known = len(places)
            places |= {it.session_id: owner_in(vars(it)) for it in listed.sessions or ()}
            if len(places) - known < _PAGE:
                break
        user = owner.get("user_id")
        return [place for place in places.values() if user in (None, place.get("user_id"))]

    async def remove(self, session: Session, owner: Owner, ids: Sequence[str]) -> None:
        if set(owner) not in ({"user_id"}, {"session_id"}):
            raise self.cannot("delete by anything but one of user_id and session_id")
        for place in await self._sessions(session, owner):
            await or_none(session, "memory.delete", place["session_id"])
        if "user_id" in owner:
            await or_none(session, "user.delete", owner["user_id"])
        self.owners.clear()
