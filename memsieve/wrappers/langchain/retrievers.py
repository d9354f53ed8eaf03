"""Any LangChain retriever. What comes back is a real retriever, so that chains bind to it."""

from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from functools import partial
from typing import Any, Self

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.utils import ConfigurableFieldSpec
from langchain_core.vectorstores import VectorStoreRetriever

from memsieve.wrappers.backend import NEUTRAL, write
from memsieve.wrappers.governor import Governor, governor_of
from memsieve.wrappers.langchain import writing
from memsieve.wrappers.langchain.copying import copied_governor, refuse_pickle
from memsieve.wrappers.langchain.parts import with_parts
from memsieve.wrappers.langchain.retrieval import Retrieval
from memsieve.wrappers.langchain.retrieving import Read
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
    _parts: Sequence[tuple[Any, Governor]] = ()
    """Each retriever inside, at any depth, that has a governor of its own."""
    _within: Read | None = None
    """The read of the retriever that this one is a part of."""

    @classmethod
    def around(
        cls,
        bare: Any,
        governor: Governor,
        store: Any = None,
        parts: Sequence[tuple[Any, Governor]] = (),
    ) -> Self:
        described: dict[str, Any] = {
            name: getattr(bare, name, None) for name in ("tags", "metadata")
        }
        governed = cls(name=bare.get_name(), **described)
        governed._self_governor, governed._bare = governor, bare
        governed._store, governed._parts = store, parts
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
        """Parts are governed too: a compressor's model would read poison, and could reword it."""
        within, governor = self._within, self._self_governor
        read = within or Read()

        def governed(part: Any) -> GovernedRetriever:
            own = next((it for known, it in self._parts if known is part), governor)
            inner = self.around(part, own, parts=self._parts)
            inner._within = read
            return inner

        retrieval.retriever = with_parts(retrieval.retriever, governed)
        grouped = "docstore" in vars(retrieval.retriever)
        handler = partial(read.part if within else read.whole, grouped=grouped)
        return intercept(governor, handler, search, (query,), retrieval.limits)

    @property
    def InputType(self) -> Any:
        return self._bare.InputType

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return list(self._bare.config_specs)

    def configurable_fields(self, **fields: Any) -> GovernedRetriever:
        configurable = self._bare.configurable_fields(**fields)
        return self.around(configurable, self._self_governor, self._store, self._parts)

    def __copy__(self) -> Self:
        twin = super().__copy__()
        twin._bare = copy(self._bare)  # Its settings live there.
        return twin

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        memo = {} if memo is None else memo
        for governor in (self._self_governor, *(it for _, it in self._parts)):
            copied_governor(governor, memo)
        return super().__deepcopy__(memo)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        twin = deepcopy(self) if deep else copy(self)
        for name, value in (update or {}).items():
            setattr(twin, name, value)
        return twin

    __reduce_ex__ = refuse_pickle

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
        return attribute(self._bare, name, self._self_governor, TABLE)

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and self._is_setting(name):
            setattr(self._bare, name, value)
        else:
            super().__setattr__(name, value)


_SETTINGS = ("search_kwargs", "search_type", "weights", "id_key")
_WRITES = ("add_documents", "aadd_documents")
TABLE = {**dict.fromkeys(_WRITES, write(writing.add)), "allowed_search_types": NEUTRAL}


def _run_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in ("run_id", "verbose") if name in options}


def over_store(retriever: Any, store: Any) -> BaseRetriever:
    """A governed twin of a store's own retriever. `store` is that store, governed."""
    if type(retriever) is VectorStoreRetriever:
        return GovernedStoreRetriever.model_construct(**{**vars(retriever), "vectorstore": store})
    return GovernedRetriever.around(retriever, governor_of(store), store)
