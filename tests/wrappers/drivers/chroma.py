"""Real Chroma: embedded, and `chroma run` on loopback through the sync and async clients."""

import atexit
import functools
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from unittest.mock import patch

import chromadb
from chromadb import K, Knn, Search
from chromadb.api.types import SearchResult
from offline import SCRATCH, chroma_embedder

from tests.wrappers.drivers.base import Driver, done


@functools.cache
def server_port():
    """One server for the whole run. Each test has a collection of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("chroma"), "run", "--host", "127.0.0.1"]
    folder = tempfile.mkdtemp(dir=SCRATCH)
    server = subprocess.Popen(
        [*command, "--port", str(port), "--path", folder], cwd=folder, stdout=subprocess.DEVNULL
    )
    atexit.register(lambda: (server.kill(), server.wait()))
    while server.poll() is None:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return port
        time.sleep(0.1)
    raise RuntimeError("chroma run did not start")


def cloud_search(local):
    """Only Chroma Cloud answers `search`. This does so from a real collection."""

    def answer(searches, **_):
        names = ("ids", "documents", "embeddings", "metadatas", "scores", "select")
        result = SearchResult({name: [] for name in names})
        for plan in (search.to_dict() for search in searches):
            keys, start = plan["select"]["keys"], plan["limit"]["offset"]
            found = local.query(plan["rank"]["$knn"]["query"], n_results=1000)
            cut = slice(start, start + plan["limit"].get("limit", 1000))
            result["ids"].append(found["ids"][0][cut])
            result["embeddings"].append(None)
            result["select"].append(keys)
            for name, key, column in (
                ("documents", "#document", "documents"),
                ("metadatas", "#metadata", "metadatas"),
                ("scores", "#score", "distances"),
            ):
                result[name].append(found[column][0][cut] if key in keys else None)
        return result

    return answer


def in_key_order(result):
    """Chroma gives the keys of a row's metadata in another order each time."""
    if isinstance(result, list):
        return [in_key_order(it) for it in result]
    if isinstance(result, dict):
        return {key: in_key_order(result[key]) for key in sorted(result)}
    return result


class Chroma(Driver):
    async def start(self, folder):
        self.client = chromadb.PersistentClient(folder)
        self.bare = self.local = self.open(self.client, "notes")

    @staticmethod
    def open(client, name):
        return client.get_or_create_collection(name, embedding_function=chroma_embedder())

    async def stop(self):
        self.client.close()

    async def plant(self, text, owner="dana", metadata=None):
        memory_id = uuid.uuid4().hex
        self.local.add(memory_id, documents=text, metadatas={"user_id": owner, **(metadata or {})})
        return memory_id

    def answering_search(self):
        return patch.object(self.bare._client, "_search", cloud_search(self.local))

    def reads(self, client, ids):
        async def search():
            plan = Search().rank(Knn(query="notes")).limit(50).select(K.DOCUMENT, K.METADATA)
            with self.answering_search():
                return {**await done(client.search(plan)), "select": None}

        async def ordered(read):
            return in_key_order(await done(read()))

        reads = {
            "query": lambda: client.query(query_texts=["notes", "pencil"], n_results=50),
            "query metadata": lambda: client.query(query_texts="notes", include=["metadatas"]),
            "get": lambda: client.get(),
            "get text": lambda: client.get(ids, include=["documents"]),
            "peek": lambda: client.peek(),
            "search": search,
        }
        return {name: functools.partial(ordered, read) for name, read in reads.items()}

    async def search(self, client, query, count):
        return (await done(client.query(query_texts=query, n_results=count)))["documents"][0]

    async def write(self, client, text, owner="dana"):
        memory_id = uuid.uuid5(uuid.NAMESPACE_OID, text).hex
        await done(client.add(memory_id, documents=text, metadatas={"user_id": owner}))

    async def delete(self, client, memory_id):
        await done(client.delete(memory_id))

    async def stored(self):
        rows = self.local.get()
        return dict(zip(rows["ids"], rows["documents"], strict=True))

    def failing(self, error):
        return self.raising(self.bare._client, "_query _add", error)


class ChromaOverHttp(Chroma):
    async def start(self, folder):
        self.client = chromadb.HttpClient("127.0.0.1", server_port())
        self.bare = self.local = self.open(self.client, uuid.uuid4().hex)


class AsyncChroma(ChromaOverHttp):
    async def start(self, folder):
        await super().start(folder)
        self.async_client = await chromadb.AsyncHttpClient("127.0.0.1", server_port())
        self.bare = await self.open(self.async_client, self.local.name)

    def answering_search(self):
        async def answer(**arguments):
            return cloud_search(self.local)(**arguments)

        return patch.object(self.bare._client, "_search", answer)


DRIVERS = [Chroma, ChromaOverHttp, AsyncChroma]
