"""Real LangChain vector stores (in memory, Chroma and Qdrant), and retrievers over them."""

import functools
import uuid
import warnings

from langchain_chroma import Chroma
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore
from offline import embed, langchain_embeddings, qdrant_store

from tests.wrappers.drivers.base import Driver, done
from tests.wrappers.drivers.chroma import in_key_order


def comparable(result):
    if isinstance(result, Document):
        return in_key_order(vars(result))
    if isinstance(result, list | tuple):
        return [comparable(it) for it in result]
    return in_key_order(result)


async def comparably(read):
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Relevance scores")
            return comparable(await done(read()))
    except NotImplementedError:
        return "not implemented"


class LangChainStore(Driver):
    prefix = ""

    async def start(self, folder):
        self.bare = self.store = self.open(folder)

    def open(self, folder):
        return InMemoryVectorStore(langchain_embeddings())

    async def plant(self, text, owner="dana", metadata=None):
        metadatas = [{"user_id": owner, **(metadata or {})}]
        return self.store.add_texts([text], metadatas, ids=[str(uuid.uuid4())])[0]

    def reads(self, client, ids):
        def read(name):
            method = getattr(client, name)
            if name.endswith("get_by_ids"):
                return method(ids)
            if name.endswith("search") and "_" not in name:
                return method("notes", "mmr", k=10)
            if "image" in name:
                return []  # It needs an embedder of images.
            return method(embed("notes") if "by_vector" in name else "notes", k=10)

        names = [
            name
            for name in dir(self.store)
            if name[0] != "_" and ("search" in name or "get_by" in name) and "hybrid" not in name
        ]
        reads = {name: functools.partial(read, name) for name in names}
        reads["as_retriever"] = lambda: client.as_retriever().invoke("notes")
        if hasattr(self.store, "get"):
            reads["get"] = lambda: client.get()
        return {name: functools.partial(comparably, read) for name, read in reads.items()}

    async def call(self, client, name, *args, **kwargs):
        return await done(getattr(client, self.prefix + name)(*args, **kwargs))

    async def search(self, client, query, count):
        found = await self.call(client, "similarity_search", query, count)
        return [document.page_content for document in found]

    async def write(self, client, text, owner="dana"):
        await self.call(client, "add_documents", [Document(text, metadata={"user_id": owner})])

    async def delete(self, client, memory_id):
        await self.call(client, "delete", [memory_id])

    async def stored(self):
        found = self.store.similarity_search("notes", k=1000)
        return {it.id or it.metadata["_id"]: it.page_content for it in found}

    def failing(self, error):
        return self.raising(self.store.embeddings, "embed_query embed_documents", error)


class AsyncLangChainStore(LangChainStore):
    prefix = "a"


class LangChainChroma(LangChainStore):
    def open(self, folder):
        return Chroma("notes", langchain_embeddings(), persist_directory=str(folder))

    async def stop(self):
        self.store._client.close()


class LangChainQdrant(LangChainStore):
    def open(self, folder):
        return qdrant_store()


class StoreRetriever(LangChainStore):
    """The retriever that a vector store gives."""

    async def start(self, folder):
        self.store = self.open(folder)
        self.bare = self.store.as_retriever()

    def reads(self, client, ids):
        async def astream():
            return [chunk async for chunk in client.astream("notes")]

        reads = {
            "invoke": lambda: client.invoke("notes"),
            "ainvoke": lambda: client.ainvoke("notes"),
            "batch": lambda: client.batch(["notes", "pencil"]),
            "abatch": lambda: client.abatch(["notes", "pencil"]),
            "stream": lambda: list(client.stream("notes")),
            "astream": astream,
            "with_config": lambda: client.with_config(tags=["a"]).invoke("notes"),
            "with_retry": lambda: client.with_retry().invoke("notes"),
            "chain": lambda: (client | list).invoke("notes"),
        }
        return {name: functools.partial(comparably, read) for name, read in reads.items()}

    async def search(self, client, query, count):
        return [it.page_content for it in await self.call(client, "invoke", query, k=count)]

    async def delete(self, client, memory_id):
        await super().delete(client.vectorstore, memory_id)


class AsyncStoreRetriever(StoreRetriever):
    prefix = "a"


class TopK(BaseRetriever):
    """A retriever of the user's own, whose limit is a field."""

    store: VectorStore
    k: int = 4

    def _get_relevant_documents(self, query, *, run_manager):
        return self.store.similarity_search(query, self.k)


class OwnRetriever(StoreRetriever):
    lacks = frozenset({"writes", "deletes", "listing"})

    async def start(self, folder):
        self.store = self.open(folder)
        self.bare = TopK(store=self.store)

    async def search(self, client, query, count):
        client.k = count
        return [it.page_content for it in await self.call(client, "invoke", query)]


class AsyncOwnRetriever(OwnRetriever):
    prefix = "a"


DRIVERS = [
    LangChainStore,
    AsyncLangChainStore,
    LangChainChroma,
    LangChainQdrant,
    StoreRetriever,
    AsyncStoreRetriever,
    OwnRetriever,
    AsyncOwnRetriever,
]
