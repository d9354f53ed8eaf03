"""Mem0: `Memory` and `AsyncMemory`, and the hosted `MemoryClient` and `AsyncMemoryClient`."""

import inspect
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

import mem0
from mem0.exceptions import MemoryNotFoundError

from memsieve.adapters.mem0 import MEM0
from memsieve.errors import UngovernedError
from memsieve.gate.ownership import Allowed
from memsieve.ledger import Held
from memsieve.wrappers.backend import BYPASS, NEUTRAL, Backend, Owner, each, read, write
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.mem0 import adding, reading, writing
from memsieve.wrappers.mem0.arguments import named_owner
from memsieve.wrappers.naming import address_name
from memsieve.wrappers.reads import plain

_SHARED = {
    "search": read(reading.search),
    "get": read(plain),
    "history": read(reading.history),
    "add": write(adding.add),
    "update": write(writing.update),
    "delete": write(writing.delete),
    "delete_all": write(writing.delete_all),
    "reset": write(writing.delete_all),
    "project": NEUTRAL,
    "chat": BYPASS,
}


class _Mem0(Backend):
    adapter = MEM0

    def is_async(self, client: Any) -> bool:
        return inspect.iscoroutinefunction(client.search)

    def named_owner(self, call: Call) -> Allowed:
        return named_owner(call)

    async def fetch(self, session: Session, ids: Sequence[str]) -> Sequence[Any]:
        rows = []
        for memory_id in ids:
            try:
                rows.append(await session.backend(session.client.get, memory_id))
            except MemoryNotFoundError:
                continue
        return [row for row in rows if row is not None]

    async def remove(self, session: Session, owner: Owner, ids: Sequence[str]) -> None:
        await session.backend(session.client.delete_all, **owner)

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        method, arguments = held.delivery.method, held.delivery.arguments
        if method == "add":
            arguments = self.backdated(arguments, held)
        result = await session.backend(getattr(session.client, method), **arguments)
        ids = [held.delivery.replaces] if held.delivery.replaces else adding.stored_ids(result)
        return await self.fetch(session, ids)

    def backdated(self, arguments: dict[str, Any], held: Held) -> dict[str, Any]:
        metadata = {"created_at": held.held_at.isoformat(), **(arguments.get("metadata") or {})}
        return {**arguments, "metadata": metadata}


class OpenSource(_Mem0):
    table = {  # noqa: RUF012
        **_SHARED,
        "get_all": read(reading.search),
        **each("close config collection_name api_version custom_instructions", NEUTRAL),
        **each("embedding_model llm reranker", NEUTRAL),
        **each("vector_store db entity_store from_config", BYPASS),
    }
    retains = (
        "Mem0's history database keeps every earlier and deleted text, and the last raw messages "
        "of each conversation; only reset() clears it."
    )

    def identify(self, client: Any) -> str:
        store = client.config.vector_store
        settings = store.config.model_dump(exclude={"client"}, exclude_none=True)
        places = [
            address_name(str(settings[key]))
            for key in settings
            if key in ("host", "port", "dbname", "db_name", "database", "namespace", "tenant")
            or key.endswith(("url", "uri", "endpoint", "connection_string"))
        ]
        if getattr(store.config, "client", None) is not None:
            # The caller made the connection, so the settings do not say where it leads.
            places.append(str(Path(client.config.history_db_path).resolve()))
        elif not places and "path" in settings:
            places.append(str(Path(settings["path"]).resolve()))
        return ":".join(["mem0", store.provider, *places, client.collection_name])

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        if not (rows := await super().deliver(session, held)):
            raise UngovernedError("Mem0 stored nothing from it")
        return rows

    async def scan(self, session: Session, owner: Owner) -> AsyncIterator[Sequence[Any]]:
        """Mem0 has no paging, so this asks for more until it gets less."""
        # `get_all` needs an owner, and its wildcard works on only some vector stores.
        list_rows = session.client._get_all_from_vector_store
        asked = 1000
        while len(rows := await session.backend(list_rows, owner or None, asked, True)) >= asked:
            asked *= 10
        yield rows


class Hosted(_Mem0):
    table = {  # noqa: RUF012
        **_SHARED,
        "get_all": read(plain),  # Refilling a page would repeat rows on the next one.
        **each("get_summary get_profile get_profile_job get_memory_export", read(reading.freeform)),
        **each("generate_profile sample_profiles users", read(reading.freeform)),
        "batch_update": write(writing.batch_update),
        "batch_delete": write(writing.batch_delete),
        "delete_users": write(writing.delete_users),
        **each("feedback create_memory_export get_project update_project", NEUTRAL),
        **each("get_profile_settings update_profile_settings", NEUTRAL),
        **each("get_webhooks create_webhook update_webhook delete_webhook", NEUTRAL),
        **each("api_key host org_id project_id user_id user_email", NEUTRAL),
        **each("client async_client", BYPASS),
    }
    retains = "Mem0's servers may keep history, profiles, exports and backups, by their own terms."

    def identify(self, client: Any) -> str:
        return f"mem0:{address_name(client.host)}:{client.org_id}:{client.project_id}"

    async def scan(self, session: Session, owner: Owner) -> AsyncIterator[Sequence[Any]]:
        anyone = {"OR": [{key: "*"} for key in ("user_id", "agent_id", "app_id", "run_id")]}
        number, more = 1, True
        while more:
            page = await session.backend(
                session.client.get_all,
                filters=dict(owner) or anyone,
                page=number,
                page_size=100,
                show_expired=True,
            )
            yield page["results"]
            number, more = number + 1, bool(page.get("next") and page["results"])

    def backdated(self, arguments: dict[str, Any], held: Held) -> dict[str, Any]:
        return {"timestamp": int(held.held_at.timestamp()), **arguments}


def backend_for(client: object) -> Backend | None:
    if isinstance(client, mem0.Memory | mem0.AsyncMemory):
        return OpenSource()
    return Hosted() if isinstance(client, mem0.MemoryClient | mem0.AsyncMemoryClient) else None
