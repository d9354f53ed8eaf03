"""Any LangChain retriever. What comes back is a real retriever, so that chains bind to it."""

from collections.abc import Sequence
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.utils import ConfigurableFieldSpec
from langchain_core.vectorstores import VectorStore, VectorStoreRetriever

from memsieve.adapters.langchain import LANGCHAIN
from memsieve.gate.ownership import Allowed
from memsieve.ledger import Held
from memsieve.wrappers.backend import NEUTRAL, Backend, each, write
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.filters import named_in
from memsieve.wrappers.governor import Governor, find_governor, governor_of
from memsieve.wrappers.langchain import writing
from memsieve.wrappers.langchain.retrieval import Retrieval, retrieve
from memsieve.wrappers.langchain.stores import StoreBackend
from memsieve.wrappers.naming import object_name
from memsieve.wrappers.proxy import attribute, intercept


class GovernedStoreRetriever(VectorStoreRetriever):
    """LangChain's own retriever over a governed store, which does all the work."""

    @property
    def _self_governor(self) -> Governor:
        return governor_of(self.vectorstore)

    @property
    def __wrapped__(self) -> VectorStoreRetriever:
        return VectorStoreRetriever(**{**vars(self), "vectorstore": self._self_governor.client})

    def get_name(self, suffix: str | None = None, *, name: str | None = None) -> str:
        return super().get_name(suffix, name=name or self.name or VectorStoreRetriever.__name__)


class GovernedRetriever(BaseRetriever):
    """Callbacks see this run, with its governed documents, and nothing of the runs inside it."""

    _self_governor: Governor
    _bare: Any
    _store: Any = None

    @classmethod
    def around(cls, bare: Any, governor: Governor, store: Any = None) -> "GovernedRetriever":
        described: dict[str, Any] = {
            name: getattr(bare, name, None) for name in ("tags", "metadata")
        }
        governed = cls(name=bare.get_name(), **described)
        governed._self_governor, governed._bare, governed._store = governor, bare, store
        return governed

    @property
    def __wrapped__(self) -> Any:
        return self._bare

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        retrieval = Retrieval(self._bare, config, kwargs)
        return super().invoke(input, retrieval.config, retrieval=retrieval, **_run_options(kwargs))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        retrieval = Retrieval(self._bare, config, kwargs)
        options = _run_options(kwargs)
        return await super().ainvoke(input, retrieval.config, retrieval=retrieval, **options)

    def _get_relevant_documents(self, query: str, **options: Any) -> list[Document]:
        retrieval = options.get("retrieval") or Retrieval(self._bare, None, {})
        documents: list[Document] = self._governed(retrieval.search, query, retrieval)
        return documents

    async def _aget_relevant_documents(self, query: str, **options: Any) -> list[Document]:
        retrieval = options.get("retrieval") or Retrieval(self._bare, None, {})
        documents: list[Document] = await self._governed(retrieval.asearch, query, retrieval)
        return documents

    def _governed(self, search: Any, query: str, retrieval: Retrieval) -> Any:
        return intercept(self._self_governor, retrieve, search, (query,), retrieval.limits)

    @property
    def InputType(self) -> Any:
        return self._bare.InputType

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return list(self._bare.config_specs)

    def configurable_fields(self, **fields: Any) -> "GovernedRetriever":
        configurable = self._bare.configurable_fields(**fields)
        return self.around(configurable, self._self_governor, self._store)

    def _is_setting(self, name: str) -> bool:
        """Such as `k`. Any other field might hold documents."""
        fields = getattr(type(self._bare), "model_fields", {})
        if name not in fields or name in BaseRetriever.model_fields:
            return False
        return name in _SETTINGS or isinstance(getattr(self._bare, name), int | float)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            return super().__getattr__(name)  # type: ignore[misc]
        if self._is_setting(name):
            return getattr(self._bare, name)
        if self._store is not None and name in ("vectorstore", *_WRITES):
            return self._store if name == "vectorstore" else getattr(self._store, name)
        return attribute(self._bare, name, self._self_governor, RetrieverBackend.table)

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and self._is_setting(name):
            setattr(self._bare, name, value)
        else:
            super().__setattr__(name, value)


_SETTINGS = ("search_kwargs", "search_type", "weights", "id_key")
_WRITES = ("add_documents", "aadd_documents")


def _run_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in ("run_id", "verbose") if name in options}


def over_store(retriever: Any, store: Any) -> BaseRetriever:
    """A governed twin of a store's own retriever. `store` is that store, governed."""
    if type(retriever) is VectorStoreRetriever:
        return GovernedStoreRetriever.model_construct(**{**vars(retriever), "vectorstore": store})
    return GovernedRetriever.around(retriever, governor_of(store), store)


def _own_store(retriever: Any) -> VectorStore | None:
    """The store whose documents the retriever returns as they are, if there is one."""
    inner = Retrieval(retriever, None, {}).retriever
    if isinstance(inner, VectorStoreRetriever) and not find_governor(inner.vectorstore):
        # Alternatives chosen by a config may come from any number of stores.
        return None if hasattr(retriever, "alternatives") else inner.vectorstore
    return None


class RetrieverBackend(Backend):
    adapter = LANGCHAIN
    table = {  # noqa: RUF012
        **dict.fromkeys(_WRITES, write(writing.add)),
        **each("allowed_search_types", NEUTRAL),
    }
    search_method = "invoke"

    def __init__(self, retriever: Any) -> None:
        self.store = _own_store(retriever)

    def identify(self, client: Any) -> str:
        if self.store is None:
            return f"langchain:{object_name(client)}"
        return StoreBackend(self.store).identify(self.store)

    def wrap(self, governor: Governor) -> Any:
        if self.store is None:
            governed = GovernedRetriever.around(governor.client, governor)
            # LangChain gives a retriever only the query, but a chain its whole input.
            is_chain = not isinstance(Retrieval(governor.client, None, {}).retriever, BaseRetriever)
            return governed.with_config() if is_chain else governed
        backend = StoreBackend(self.store)
        store = backend.wrap(Governor(self.store, backend, governor.settings, governor.name))
        return over_store(governor.client, store)

    def asearch(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        return governed.ainvoke(query, *args, **options)

    def named_owner(self, call: Call) -> Allowed:
        return named_in(call.get("filter"), call.governor.gate.owner_key)

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        return await writing.deliver(session, held)
