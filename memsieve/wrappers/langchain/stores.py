"""Any LangChain vector store."""

import re
from collections.abc import AsyncIterator, Sequence
from typing import Any

from langchain_core.vectorstores import VectorStore

from memsieve.adapters.langchain import LANGCHAIN
from memsieve.gate.ownership import Allowed
from memsieve.ledger import Held
from memsieve.wrappers import reads
from memsieve.wrappers.backend import BYPASS, NEUTRAL, Backend, Owner, each, read, write
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.filters import named_in
from memsieve.wrappers.governor import Governor, Settings
from memsieve.wrappers.langchain import reading, writing
from memsieve.wrappers.langchain.copying import copied_governor, refuse_pickle
from memsieve.wrappers.langchain.kinds import kind_of
from memsieve.wrappers.proxy import Governed

_PAGE = 5000
# Integrations add searches of their own, under names like LangChain's.
_SEARCH = re.compile(r"a?(search|(similarity|max_marginal_relevance)_search\w*)")
_TABLE = {
    **each("get_by_ids aget_by_ids", read(reads.plain)),
    **each("add_documents aadd_documents add_texts aadd_texts", write(writing.add)),
    "update_documents": write(writing.add),
    "update_document": write(writing.update_one),
    **each("delete adelete", write(writing.delete)),
    **each("delete_collection reset_collection", write(writing.clear)),
    **each("embeddings embedding embedding_function sparse_embeddings encode_image", NEUTRAL),
    **each("collection_name distance distance_strategy retrieval_mode", NEUTRAL),
    **each("vector_name sparse_vector_name content_payload_key metadata_payload_key", NEUTRAL),
    **each("VECTOR_NAME SPARSE_VECTOR_NAME CONTENT_KEY METADATA_KEY", NEUTRAL),
    **each("override_relevance_score_fn _select_relevance_score_fn _get_retriever_tags", NEUTRAL),
    **each("dump save_local persist", NEUTRAL),  # The store saves itself, and returns nothing.
    **each("from_documents afrom_documents from_texts afrom_texts load fork", BYPASS),
    **each("from_existing_collection construct_instance client store", BYPASS),
    **each("add_images hybrid_search", BYPASS),
}


class GovernedVectorStore(Governed):
    # LangChain's indexing looks for these two on the class.
    delete = property(lambda self: self.__getattr__("delete"))
    adelete = property(lambda self: self.__getattr__("adelete"))

    def as_retriever(self, **options: Any) -> Any:
        from memsieve.wrappers.langchain.retrievers import over_store

        return over_store(self.__wrapped__.as_retriever(**options), self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        governor = copied_governor(self._self_governor, memo)
        return governor.backend.wrap(governor)

    __reduce__ = __reduce_ex__ = refuse_pickle


def govern_store(store: VectorStore, settings: Settings, name: str | None = None) -> Any:
    backend = StoreBackend(store)
    return backend.wrap(Governor(store, backend, settings, name))


class StoreBackend(Backend):
    adapter = LANGCHAIN

    def __init__(self, store: VectorStore) -> None:
        self.kind = kind_of(store)
        searches = filter(_SEARCH.fullmatch, dir(store))
        self.table = {**dict.fromkeys(searches, read(reading.search)), **_TABLE}
        if self.kind.has_columns:
            self.table["get"] = read(reading.columns)

    def identify(self, client: Any) -> str:
        return f"langchain:{self.kind.name()}"

    def wrap(self, governor: Governor) -> Any:
        return GovernedVectorStore(governor.client, governor, self.table)

    def search(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        if isinstance(governed, VectorStore):
            return governed.similarity_search(query, *args, **options)
        return governed.invoke(query, *args, **options)  # One of its retrievers.

    def asearch(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        if isinstance(governed, VectorStore):
            return governed.asimilarity_search(query, *args, **options)
        return governed.ainvoke(query, *args, **options)

    def named_owner(self, call: Call) -> Allowed:
        return named_in(call.get("filter", call.get("where")), call.governor.gate.owner_key)

    async def fetch(self, session: Session, ids: Sequence[str]) -> Sequence[Any]:
        if not writing.gets_by_id(session.client):
            raise self.cannot("fetch a document by its id, as it has no get_by_ids")
        get = self.kind.getter(session.asynchronous)
        return [it for page in self._pages(ids) for it in await session.backend(get, page)]

    async def scan(self, session: Session, owner: Owner) -> AsyncIterator[Sequence[Any]]:
        if not self.kind.lists:
            raise self.cannot("list its documents")
        get = self.kind.getter(session.asynchronous)
        for page in self._pages(await session.ledger(self.kind.all_ids)):
            yield await session.backend(get, page)

    async def remove(self, session: Session, owner: Owner, ids: Sequence[str]) -> None:
        for page in self._pages(ids):
            await session.backend(session.client.delete, page)

    def _pages(self, ids: Sequence[str]) -> list[list[Any]]:
        own_ids = [self.kind.own_id(it) for it in dict.fromkeys(ids)]
        return [own_ids[at : at + _PAGE] for at in range(0, len(own_ids), _PAGE)]

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        return await writing.deliver(session, held)
