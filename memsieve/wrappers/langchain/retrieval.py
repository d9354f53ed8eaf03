"""One search of a bare retriever, out of sight of callbacks and tracers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from langchain_core.runnables import RunnableBinding, RunnableConfig, ensure_config
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.runnables.configurable import DynamicRunnable
from langchain_core.tracers.context import _configure_hooks, tracing_v2_callback_var
from langsmith import tracing_context

from memsieve.wrappers.langchain.reading import USUAL_FETCH_K, USUAL_K

_LIMITS = ("k", "top_k", "top_k_results", "similarity_top_k", "num_results")


class Retrieval:
    def __init__(
        self, retriever: Any, config: RunnableConfig | None, options: dict[str, Any]
    ) -> None:
        """Takes off `with_config` and `configurable_fields`, to reach the retriever inside."""
        config = ensure_config(config)
        while isinstance(retriever, DynamicRunnable | RunnableBinding):
            if isinstance(retriever, DynamicRunnable):
                retriever, config = retriever.prepare(config)
            else:
                options = {**retriever.kwargs, **options}
                retriever, config = retriever.bound, retriever._merge_configs(config)
        self.retriever: Any = retriever
        self.config = config
        self.options = options
        self.search_kwargs = getattr(retriever, "search_kwargs", None)

    @property
    def limits(self) -> dict[str, Any]:
        """The retriever's `k`, and the `filter` that goes with it."""
        given = {**(self.search_kwargs or {}), **self.options}
        own = [given.get(name, getattr(self.retriever, name, None)) for name in _LIMITS]
        usual = None if self.search_kwargs is None else USUAL_K
        return {
            "k": next((it for it in own if type(it) is int), usual),
            "filter": given.get("filter"),
        }

    def search(self, query: Any, k: int | None, filter: object) -> Any:
        retriever, options = self._asking_for(k)
        with self._unobserved() as config:
            return retriever.invoke(query, config, **options)

    async def asearch(self, query: Any, k: int | None, filter: object) -> Any:
        retriever, options = self._asking_for(k)
        with self._unobserved() as config:
            return await retriever.ainvoke(query, config, **options)

    def _asking_for(self, k: int | None) -> tuple[Any, dict[str, Any]]:
        """A copy with another limit. Other threads may be using the retriever itself."""
        usual = self.limits["k"]
        if k is None or k == usual:
            return self.retriever, self.options
        options = {name: k if name in _LIMITS else it for name, it in self.options.items()}
        fields = getattr(type(self.retriever), "model_fields", {})
        changes: dict[str, Any] = {name: k for name in _LIMITS if name in fields}
        if self.search_kwargs is not None:
            changes["search_kwargs"] = {**self.search_kwargs, "k": k}
            if getattr(self.retriever, "search_type", None) == "mmr":
                pool = self.search_kwargs.get("fetch_k", USUAL_FETCH_K)
                changes["search_kwargs"]["fetch_k"] = pool + k - usual
        return self.retriever.model_copy(update=changes) if changes else self.retriever, options

    @contextmanager
    def _unobserved(self) -> Iterator[RunnableConfig]:
        """A run inherits its observers from context variables as well as from its config."""
        config: RunnableConfig = {**self.config, "callbacks": []}
        config.pop("run_id", None)
        with ExitStack() as undo:
            undo.callback(var_child_runnable_config.reset, var_child_runnable_config.set(config))
            observers: list[Any] = [tracing_v2_callback_var, *(it[0] for it in _configure_hooks)]
            for observer in observers:
                if observer.get() is not None:
                    undo.callback(observer.reset, observer.set(None))
            undo.enter_context(tracing_context(enabled=False, parent=False))
            yield config


def innermost(retriever: Any) -> Any:
    return Retrieval(retriever, None, {}).retriever
