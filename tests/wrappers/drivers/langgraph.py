"""LangGraph's real in-memory and SQLite stores, with a namespace for each user."""

import uuid

from langgraph.store.base import GetOp, SearchOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from offline import DIMENSIONS, langchain_embeddings

from tests.wrappers.drivers.base import Driver, done


class LangGraph(Driver):
    prefix = ""

    async def start(self, folder):
        index = {"dims": DIMENSIONS, "embed": langchain_embeddings(), "fields": ["text"]}
        self.bare = InMemoryStore(index=index)

    async def plant(self, text, owner="dana", metadata=None):
        address = (("memories", owner), uuid.uuid4().hex)
        self.bare.put(*address, {"text": text, **(metadata or {})})
        return address

    def reads(self, client, ids):
        async def aget():
            return [await client.aget(*address) for address in ids]

        ops = [SearchOp(()), *(GetOp(*address) for address in ids)]
        return {
            "get": lambda: [client.get(*address) for address in ids],
            "aget": aget,
            "search": lambda: client.search(("memories",), query="notes"),
            "asearch": lambda: client.asearch(()),
            "batch": lambda: client.batch(ops),
            "abatch": lambda: client.abatch(ops),
            "list_namespaces": lambda: client.list_namespaces(prefix=("memories", "dana")),
        }

    async def call(self, client, name, *args, **kwargs):
        return await done(getattr(client, self.prefix + name)(*args, **kwargs))

    async def search(self, client, query, count):
        found = await self.call(client, "search", (), query=query, limit=count)
        return [item.value["text"] for item in found]

    def recall_options(self):
        return {"namespace": ("memories", "dana")}

    async def write(self, client, text, owner="dana"):
        key = uuid.uuid5(uuid.NAMESPACE_OID, text).hex
        await self.call(client, "put", ("memories", owner), key, {"text": text})

    async def delete(self, client, memory_id):
        await self.call(client, "delete", *memory_id)

    async def stored(self):
        return {(it.namespace, it.key): it.value["text"] for it in self.bare.search((), limit=1000)}

    def failing(self, error):
        return self.raising(self.bare.embeddings, "embed_query embed_documents", error)


class AsyncLangGraph(LangGraph):
    prefix = "a"


class LangGraphOnSqlite(LangGraph):
    lacks = frozenset({"top_k"})  # Its index needs a Python whose SQLite can load extensions.

    async def start(self, folder):
        self.opened = SqliteStore.from_conn_string(str(folder / "store.db"))
        self.bare = self.opened.__enter__()

    async def stop(self):
        self.opened.__exit__(None, None, None)

    def reads(self, client, ids):
        reads = super().reads(client, ids)
        return {name: reads[name.removeprefix("a")] for name in reads}  # It has no async methods.

    def failing(self, error):
        return self.raising(self.bare, "_cursor", error)


DRIVERS = [LangGraph, AsyncLangGraph, LangGraphOnSqlite]
