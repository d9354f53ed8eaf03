"""What `VectorStore` leaves out: where a store's data lives, and which ids it has."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from langchain_core.documents import Document

from memsieve.wrappers.naming import address_name, object_name


class Kind:
    """A vector store of which only LangChain's interface is known."""

    lists = False
    has_columns = False
    """Its `get` is Chroma's."""

    def __init__(self, store: Any) -> None:
        self.store = store

    def name(self) -> str:
        return object_name(self.store)

    def all_ids(self) -> Sequence[str]:
        raise NotImplementedError

    def own_id(self, memory_id: str) -> Any:
        return memory_id

    def getter(self, asynchronous: bool) -> Callable[..., Any]:
        """What gives the documents for a list of ids."""
        get: Callable[..., Any] = self.store.aget_by_ids if asynchronous else self.store.get_by_ids
        return get


class _InMemory(Kind):
    lists = True

    def all_ids(self) -> Sequence[str]:
        return list(self.store.store)


class _Faiss(Kind):
    lists = True

    def all_ids(self) -> Sequence[str]:
        return list(self.store.index_to_docstore_id.values())


class _Chroma(Kind):
    lists = has_columns = True

    def name(self) -> str:
        # By name, not id: `reset_collection` gives the same object a new collection.
        client = self.store._client
        settings = client.get_settings()
        if settings.chroma_server_host:
            place = (
                f"{address_name(settings.chroma_server_host)}:{settings.chroma_server_http_port}"
            )
        elif settings.is_persistent:
            place = str(Path(settings.persist_directory).resolve())
        else:
            place = str(self.store._collection.id)
        return f"chroma:{place}:{client.tenant}:{client.database}:{self.store._collection.name}"

    def all_ids(self) -> Sequence[str]:
        return list(self.store.get(include=[])["ids"])

    def getter(self, asynchronous: bool) -> Callable[..., Any]:
        if asynchronous:
            return lambda ids: asyncio.to_thread(self._documents, ids)
        return self._documents

    def _documents(self, ids: list[str]) -> list[Document]:
        """As its searches give them. Its `get_by_ids` fails on a document with no metadata."""
        found = self.store.get(ids)
        rows = zip(found["ids"], found["documents"], found["metadatas"], strict=True)
        return [
            Document(text, id=own_id, metadata=metadata or {})
            for own_id, text, metadata in rows
            if text is not None
        ]


class _Qdrant(Kind):
    lists = True

    def name(self) -> str:
        options = self.store.client.init_options
        host = options.get("url") or options.get("host") or options.get("location") or "localhost"
        if options.get("path"):
            place = str(Path(options["path"]).resolve())
        elif host == ":memory:":
            place = object_name(self.store.client)
        else:
            place = f"{address_name(host)}:{options.get('port')}"
        return f"qdrant:{place}:{self.store.collection_name}"

    def all_ids(self) -> Sequence[str]:
        ids: list[str] = []
        offset = None
        while True:
            points, offset = self.store.client.scroll(
                self.store.collection_name, limit=5000, offset=offset, with_payload=False
            )
            ids += [str(point.id) for point in points]
            if offset is None:
                return ids

    def own_id(self, memory_id: str) -> Any:
        """A point's id is a UUID or a 64-bit number."""
        return int(memory_id) if memory_id.isdecimal() and len(memory_id) <= 20 else memory_id


_KINDS = {
    "langchain_core.InMemoryVectorStore": _InMemory,
    "langchain_community.FAISS": _Faiss,
    "langchain_chroma.Chroma": _Chroma,
    "langchain_qdrant.QdrantVectorStore": _Qdrant,
}


def kind_of(store: object) -> Kind:
    names = (f"{it.__module__.partition('.')[0]}.{it.__name__}" for it in store.__class__.__mro__)
    return next((_KINDS[name] for name in names if name in _KINDS), Kind)(store)
