"""The real SDKs over respx. A planted row is listed as every kind of item, for every read."""

import inspect
import re
from functools import partial, reduce
from unittest.mock import patch

import httpx
import respx
import zep_cloud.client
import zep_python.client
from offline_zep import TEXT_KEYS, URL, Server

from memsieve.wrappers.zep.tables import CLOUD, COMMUNITY
from tests.wrappers.drivers.base import Driver, done, names_of

_GONE = "list_for_document"  # zep-cloud 4.0 has it, and 4.2 does not.


async def to_the_end(result):
    """Every page's items and response, since either could leak."""
    if not hasattr(result, "iter_pages"):
        return result
    pages = result.iter_pages()
    pages = [page async for page in pages] if inspect.isasyncgen(pages) else pages
    return [(page.items, page.response) for page in pages]


class ZepCloud(Driver):
    client_class = zep_cloud.client.Zep
    table = CLOUD

    async def start(self, folder):
        self.server = Server(extracts=False)
        self.server.add_user("dana")
        self.router = respx.mock(base_url=URL, assert_all_called=False)
        self.router.route().mock(side_effect=lambda request: self.answer(request))
        self.router.start()
        http = httpx.AsyncClient if "Async" in self.client_class.__name__ else httpx.Client
        # Loading certificates is slow, and nothing here uses TLS.
        self.bare = self.client_class(api_key="key", base_url=URL, httpx_client=http(verify=False))

    async def stop(self):
        self.router.stop()

    def answer(self, request):
        if not re.match("/agents|/user-groups", request.url.path):
            return self.server(request)
        # Skills and groups belong to no user, so they get the first one's facts.
        skills = [
            {"uuid": it["uuid"], "markdown": it["fact"], "tools": [str(it.get("attributes"))]}
            for it in self.server.find("dana", "edges")
        ]
        users = [{"metadata": {"notes": skill["tools"]}} for skill in skills]
        if request.url.path.endswith("context"):
            return httpx.Response(200, json={"context": self.server.context("dana")})
        return httpx.Response(200, json={"items": users if "user" in request.url.path else skills})

    async def plant(self, text, owner="dana", metadata=None):
        fields = {"metadata": metadata} if metadata else {}
        return self.server.store(owner, list(TEXT_KEYS), text, **fields)

    def arguments(self, item):
        owner = self.server.items[item][0]
        places = self.server.users[owner]
        return {
            **places,
            **{f"{kind}_uuid": item for kind in ("edge", "node", "episode", "message", "fact")},
            **dict.fromkeys(["observation_uuid", "hyperedge_uuid", "agent_uuid"], item),
            **dict.fromkeys(["group_uuid", "document_id"], item),
            **dict.fromkeys(["user_id", "session_id", "email"], owner),
            **dict.fromkeys(["query", "text"], "notes"),
            "seed_node_uuids": [item],
            "graph_uuids": [places["graph_uuid"]],
        }

    def reads(self, client, ids):
        async def for_each(name):
            if name.endswith(_GONE) and not hasattr(self.bare.graph.episode, _GONE):
                return []
            method = reduce(getattr, name.split("."), client)
            taken = inspect.signature(method).parameters
            given = [{k: v for k, v in self.arguments(it).items() if k in taken} for it in ids]
            return [await to_the_end(await done(method(**it))) for it in given]

        return {name: partial(for_each, name) for name in names_of(self.table, "read")}

    def recall_options(self):
        return {"graph_uuid": self.server.users["dana"]["graph_uuid"]}

    async def search(self, client, query, count):
        search = partial(client.graph.search_edges, **self.recall_options())
        return [edge.fact for edge in (await done(search(query=query, page_size=count))).items]

    async def write(self, client, text, owner="dana"):
        ends = {"source_node": {"name": "Dana"}, "target_node": {"name": "Notes"}}
        edge = zep_cloud.EdgeInput(fact=text, fact_name="KEEPS", **ends)
        graph = self.server.add_user(owner)["graph_uuid"]
        return await done(client.graph.edge.add(graph, edges=[edge]))

    async def delete(self, client, memory_id):
        await done(client.graph.edge.delete(self.arguments(memory_id)["graph_uuid"], memory_id))

    async def stored(self):
        return {key: text for key, (_, _, text, _) in self.server.items.items()}

    def failing(self, error):
        return patch.object(self, "answer", side_effect=error)


class AsyncZepCloud(ZepCloud):
    client_class = zep_cloud.client.AsyncZep


class ZepCommunity(ZepCloud):
    client_class = zep_python.client.Zep
    table = COMMUNITY

    async def plant(self, text, owner="dana", metadata=None):
        # A fact has no metadata, and a message is not among a session's facts.
        if metadata:
            return self.server.store(owner, ["messages"], text, metadata=metadata)
        return self.server.store(owner, ["facts", "messages"], text)

    def reads(self, client, ids):
        facts = [it for it in ids if "facts" in self.server.items[it][1]]
        get_fact = super().reads(client, facts)["memory.get_fact"]
        return super().reads(client, ids) | {"memory.get_fact": get_fact}

    def recall_options(self):
        return {"user_id": "dana"}

    async def search(self, client, query, count):
        found = await done(client.memory.search_sessions(text=query, limit=count))
        facts = [hit.fact.fact for hit in found.results]
        if not facts:  # Nothing draws facts from what `write` stores.
            return [it.content for it in (await done(client.memory.get("dana"))).messages]
        return facts

    async def write(self, client, text, owner="dana"):
        message = zep_python.Message(content=text, role_type="user")
        return await done(client.memory.add(owner, messages=[message]))

    async def delete(self, client, memory_id):
        await done(client.memory.delete_fact(memory_id))


class AsyncZepCommunity(ZepCommunity):
    client_class = zep_python.client.AsyncZep


DRIVERS = [ZepCloud, AsyncZepCloud, ZepCommunity, AsyncZepCommunity]
