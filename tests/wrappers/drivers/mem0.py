"""Real Mem0, and the real hosted SDK over a transport that answers from a real local Mem0."""

import json
import re
from unittest.mock import patch

import httpx
import mem0
import respx
from offline import mem0_memory

from tests.wrappers.drivers.base import Driver, done

HOST = "http://127.0.0.1:9"
ANYONE = {"user_id": "*"}


class Mem0(Driver):
    asynchronous = False

    async def start(self, folder):
        self.bare = self.local = mem0_memory(folder, asynchronous=self.asynchronous)

    async def stop(self):
        self.local.vector_store.client.close()

    async def plant(self, text, owner="dana", metadata=None):
        added = await done(self.local.add(text, user_id=owner, metadata=metadata, infer=False))
        return added["results"][0]["id"]

    def reads(self, client, ids):
        async def for_each(method):
            return [await done(method(memory_id)) for memory_id in ids]

        return {
            "search": lambda: client.search("notes", filters=ANYONE, top_k=50),
            "get_all": lambda: client.get_all(filters=ANYONE),
            "get": lambda: for_each(client.get),
            "history": lambda: for_each(client.history),
        }

    async def search(self, client, query, count):
        found = await done(client.search(query, filters=ANYONE, top_k=count))
        return [row["memory"] for row in found["results"]]

    def recall_options(self):
        return {"filters": {"user_id": "dana"}}

    async def write(self, client, text, owner="dana"):
        return await done(client.add(text, user_id=owner, infer=False))

    async def delete(self, client, memory_id):
        await done(client.delete(memory_id))

    async def stored(self):
        rows = await done(self.local.get_all(filters=ANYONE, top_k=1000, show_expired=True))
        return {row["id"]: row["memory"] for row in rows["results"]}

    def failing(self, error):
        return self.raising(self.local.embedding_model, "embed", error)


class AsyncMem0(Mem0):
    asynchronous = True


class HostedMem0(Mem0):
    client_class = mem0.MemoryClient

    async def start(self, folder):
        self.local = mem0_memory(folder)
        self.router = respx.mock(base_url=HOST, assert_all_called=False)
        self.router.route().mock(side_effect=self.answer)
        self.router.start()
        # The async client pings with `requests`, which respx cannot see.
        with patch.object(mem0.AsyncMemoryClient, "_validate_api_key", self.ping):
            self.bare = self.client_class(api_key="test-key", host=HOST)

    @staticmethod
    def ping(client):
        client.org_id, client.project_id = "org", "project"
        return "dana@example.com"

    async def stop(self):
        self.router.stop()
        await super().stop()

    def answer(self, request):
        body = json.loads(request.content or "{}")
        answer = self.route(f"{request.method} {request.url.path}", body, request.url.params)
        if answer is None:
            return httpx.Response(404, json={"detail": "not found"})
        return httpx.Response(200, json=answer)

    def route(self, call, body, params):
        local = self.local
        owner = {key: value for key, value in {**params, **body}.items() if key == "user_id"}
        if call == "GET /v1/ping/":
            return {"org_id": "org", "project_id": "project", "user_email": "dana@example.com"}
        if call == "POST /v3/memories/search/":
            return local.search(body["query"], filters=body["filters"], top_k=body.get("top_k", 10))
        if call == "POST /v3/memories/":
            filters = ANYONE if "OR" in body["filters"] else body["filters"]
            rows = local.get_all(filters=filters, top_k=1000, show_expired=True)["results"]
            size = int(params.get("page_size", 100))
            start = (int(params.get("page", 1)) - 1) * size
            more = f"{HOST}/v3/memories/?page=next" if start + size < len(rows) else None
            page = rows[start : start + size]
            return {"count": len(rows), "next": more, "previous": None, "results": page}
        if call == "POST /v3/memories/add/":
            options = {key: body[key] for key in ("metadata", "infer") if key in body}
            return local.add(body["messages"], **owner, **options)
        if call == "DELETE /v1/memories/":
            return local.delete_all(**owner)
        if call.endswith(" /v1/batch/"):
            for row in body["memories"]:
                self.route(f"{call.split()[0]} /v1/memories/{row['memory_id']}/", row, {})
            return {"message": "done"}
        if found := re.fullmatch(r"(\w+) /v1/memories/([\w-]+)/(history/)?", call):
            verb, memory_id, history = found.groups()
            if history:
                return local.history(memory_id)
            if verb == "DELETE":
                return local.delete(memory_id)
            if verb == "PUT":
                local.update(memory_id, body.get("text"), body.get("metadata"))
            return local.get(memory_id)
        # Profiles, summaries and exports have no fixed shape.
        rows = local.get_all(filters=ANYONE, top_k=1000)["results"]
        return {"status": "ready", "profile": {"rows": rows}}

    def reads(self, client, ids):
        return super().reads(client, ids) | {
            "get_summary": lambda: client.get_summary(),
            "get_profile": lambda: client.get_profile("dana"),
            "get_profile_job": lambda: client.get_profile_job("job"),
            "get_memory_export": lambda: client.get_memory_export(memory_export_id="export"),
            "generate_profile": lambda: client.generate_profile("dana"),
            "sample_profiles": lambda: client.sample_profiles(),
            "users": lambda: client.users(),
        }


class AsyncHostedMem0(HostedMem0):
    client_class = mem0.AsyncMemoryClient


DRIVERS = [Mem0, AsyncMem0, HostedMem0, AsyncHostedMem0]
