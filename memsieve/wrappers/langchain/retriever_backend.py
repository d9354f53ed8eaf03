"""What `govern` does with a retriever: which store it is to the ledger, and how it is wrapped."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.vectorstores import VectorStore, VectorStoreRetriever

from memsieve.adapters.langchain import LANGCHAIN
from memsieve.gate.ownership import Allowed
from memsieve.ledger import Held
from memsieve.schema import content_hash
from memsieve.wrappers.backend import Backend
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.filters import named_in
from memsieve.wrappers.governor import Governor, Settings, find_governor, governor_of
from memsieve.wrappers.langchain import writing
from memsieve.wrappers.langchain.kinds import kind_of
from memsieve.wrappers.langchain.parts import parts_of
from memsieve.wrappers.langchain.retrieval import innermost
from memsieve.wrappers.langchain.retrievers import TABLE, GovernedRetriever, over_store
from memsieve.wrappers.langchain.stores import govern_store
from memsieve.wrappers.naming import object_name


class RetrieverBackend(Backend):
    adapter = LANGCHAIN
    table = TABLE
    search_method = "invoke"

    def __init__(self, retriever: Any) -> None:
        self.retriever = retriever

    @cached_property
    def name(self) -> str:
        return f"langchain:{_name(self.retriever)}"

    def identify(self, client: Any) -> str:
        return self.name

    def wrap(self, governor: Governor) -> Any:
        bare, settings = governor.client, governor.settings
        if (store := _own_store(bare)) is not None:
            return over_store(bare, govern_store(store, settings, governor.name))
        # A name that the user chose covers the parts too.
        parts = list(_governors(bare, settings)) if governor.name == self.name else ()
        governed = GovernedRetriever.around(bare, governor, parts=parts)
        # LangChain gives a retriever only the query, but a chain its whole input.
        return governed if isinstance(innermost(bare), BaseRetriever) else governed.with_config()

    def asearch(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        return governed.ainvoke(query, *args, **options)

    def named_owner(self, call: Call) -> Allowed:
        return named_in(call.get("filter"), call.governor.gate.owner_key)

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        return await writing.deliver(session, held)


def _governors(retriever: Any, settings: Settings) -> Iterator[tuple[Any, Governor]]:
    """Each part's, as if it were wrapped alone, so that what its store has on record applies."""
    for part in parts_of(innermost(retriever)):
        if (store := _own_store(part)) is None:
            yield part, Governor(part, RetrieverBackend(part), settings)
        else:
            yield part, governor_of(govern_store(store, settings))
        yield from _governors(part, settings)


def _has_alternatives(retriever: Any) -> bool:
    """Alternatives chosen by a config may come from any number of stores."""
    return hasattr(retriever, "alternatives")


def _own_store(retriever: Any) -> VectorStore | None:
    """The store whose documents the retriever returns as they are, if there is one."""
    inner = innermost(retriever)
    if isinstance(inner, VectorStoreRetriever) and not find_governor(inner.vectorstore):
        return None if _has_alternatives(retriever) else inner.vectorstore
    return None


def _name(retriever: Any) -> str:
    """After what it reads, unless it takes writes: a held one must never reach a namesake."""
    if (store := _own_store(retriever)) is not None:
        return kind_of(store).name()
    inner = innermost(retriever)
    sources = [*map(_name, parts_of(inner)), *filter(None, map(_source, vars(inner).values()))]
    if not sources or _has_alternatives(retriever) or hasattr(inner, "add_documents"):
        return object_name(retriever)
    return f"{type(inner).__name__}({', '.join(sources)})"


def _source(field: object) -> str | None:
    if governor := find_governor(field):
        return governor.name
    if isinstance(field, VectorStore):
        return kind_of(field).name()
    if isinstance(field, list) and field and all(isinstance(it, Document) for it in field):
        # A corpus that is given whole, as BM25's is.
        return content_hash("".join(content_hash(it.page_content) for it in field))[:16]
    return None
