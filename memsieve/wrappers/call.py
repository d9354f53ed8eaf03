"""One call on a wrapped client. Sync and async differ here, and nowhere else."""

import asyncio
import functools
import inspect
from annotationlib import Format
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from memsieve.adapters import Adapter
from memsieve.gate import Admission, Assessment
from memsieve.gate.ownership import Allowed
from memsieve.wrappers.governor import Governor

listener: ContextVar[list[Admission] | None] = ContextVar("memsieve_listener", default=None)
"""Where `recall` collects the admission of the search that it makes."""


def run_now[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine of a sync session. Nothing in one ever waits, so one step finishes it."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    coroutine.close()
    raise RuntimeError("a sync call tried to wait")


class Session:
    """Work on one store for one request."""

    def __init__(self, governor: Governor, *, asynchronous: bool) -> None:
        self.governor = governor
        self.client = governor.client
        self.asynchronous = asynchronous
        # Taken now: a coroutine or a pager may run after its `as_principal` block has ended.
        self.principal = governor.principal()

    async def backend(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call one of the bare client's methods."""
        result = function(*args, **kwargs)
        return await result if self.asynchronous and inspect.isawaitable(result) else result

    async def ledger[**P, T](
        self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Do ledger work, off the event loop."""
        if self.asynchronous:
            return await asyncio.to_thread(function, *args, **kwargs)
        return function(*args, **kwargs)

    def assess(self, rows: Sequence[Any], adapter: Adapter | None = None) -> list[Assessment]:
        governor = self.governor
        adapter = adapter or governor.backend.adapter
        return governor.gate.reader.rows(rows, adapter, governor.settings.trust)

    def judge_alone(self, batch: list[Assessment]) -> list[Assessment]:
        """Judge each memory by itself: no principal, no ledger, no conflicts."""
        self.governor.gate.judge(batch, conflicts=False)
        return batch

    async def judge(
        self, batch: list[Assessment], allowed: Allowed | None = None
    ) -> list[Assessment]:
        """Judge in full, as for a read."""
        governor = self.governor
        if governor.store is None:
            governor.gate.judge(batch, allowed or self.principal)
        else:
            await self.ledger(governor.gate.judge, batch, allowed or self.principal, governor.store)
        return batch

    async def report(
        self, batch: Sequence[Assessment], query_text: str = "", *, record: bool = True
    ) -> Admission:
        """Close a read: chain and log what was withheld, and tell whoever is listening."""
        governor = self.governor
        if record and governor.store is not None:
            await self.ledger(governor.store.record, batch)
        admission = governor.gate.conclude(batch, query_text)
        if (heard := listener.get()) is not None:
            heard.append(admission)
        await self.announce(admission)
        return admission

    async def announce(self, admission: Admission) -> None:
        if on_admission := self.governor.settings.on_admission:
            await self.backend(on_admission, admission)


class Call(Session):
    """An intercepted method call. Its arguments go by name, however they were passed."""

    def __init__(
        self,
        governor: Governor,
        method: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any],
    ) -> None:
        self.parameters = _parameters(method)
        super().__init__(governor, asynchronous=self.parameters.asynchronous)
        self.method = method
        self.args = args
        self.kwargs = kwargs
        self.arguments = {**dict(zip(self.parameters.positional, args, strict=False)), **kwargs}
        self.held: list[str] = []
        """The ledger's ids for what this call had quarantined."""
        self.outcome: list[Any] = []
        """In a trial, the result of the real call, which was made first and is never repeated."""

    def get(self, name: str, default: Any = None) -> Any:
        """An argument, or the method's own default for it. `None` counts as not given."""
        value = self.arguments.get(name)
        if value is None:
            value = self.parameters.defaults.get(name)
        return default if value is None else value

    @property
    def allowed(self) -> Allowed | None:
        """Whose memories may come back: the principal's, else those that the call names."""
        return self.principal or self.governor.backend.named_owner(self)

    @property
    def query_text(self) -> str:
        query = self.arguments.get("query")
        return query if isinstance(query, str) else ""

    async def forward(self, **changes: Any) -> Any:
        """Make the bare call, with some of its arguments changed."""
        if self.outcome:
            return self.outcome[0]
        args = list(self.args)
        for position, name in enumerate(self.parameters.positional[: len(args)]):
            args[position] = changes.pop(name, args[position])
        return await self.backend(self.method, *args, **{**self.kwargs, **changes})


class Parameters:
    def __init__(self, function: Callable[..., Any], *, bound: bool) -> None:
        # A client's annotations may name what only a type checker imports.
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        found = list(signature.parameters.values())[bound:]
        self.positional = [it.name for it in found if it.kind <= it.POSITIONAL_OR_KEYWORD]
        self.defaults = {it.name: it.default for it in found if it.default is not it.empty}
        self.names = {it.name for it in found}
        self.asynchronous = inspect.iscoroutinefunction(function)


_of_function = functools.lru_cache(maxsize=1024)(Parameters)


def _parameters(method: Callable[..., Any]) -> Parameters:
    if inspect.ismethod(method):
        return _of_function(method.__func__, bound=True)
    return Parameters(method, bound=False)
