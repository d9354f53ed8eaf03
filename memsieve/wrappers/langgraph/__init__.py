"""LangGraph: any `BaseStore`. Each of its methods goes through `batch` or `abatch`."""

from collections.abc import AsyncIterator, Iterable, Sequence
from copy import deepcopy
from typing import Any

from langgraph.store.base import BaseStore, GetOp, Op, PutOp, Result, SearchOp
from langgraph.store.memory import InMemoryStore

from memsieve.adapters.langgraph import LANGGRAPH, LangGraphAdapter, address
from memsieve.adapters.namespaces import Layouts
from memsieve.ledger import Held
from memsieve.wrappers.backend import BYPASS, NEUTRAL, Backend, Owner, each, read
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.governor import Governor
from memsieve.wrappers.langgraph import reading, writing
from memsieve.wrappers.langgraph.operations import run
from memsieve.wrappers.langgraph.places import store_name
from memsieve.wrappers.proxy import attribute, intercept


async def _batch(call: Call) -> list[Result]:
    """As in LangGraph's own stores, a batch's reads do not see its writes."""
    ops: list[Op] = call.args[0]
    found = await reading.read(call, ops)
    if isinstance(call.client, InMemoryStore):
        # It hands out its own values, so changing one would be a write around the gate.
        found = deepcopy(found)
    if puts := [op for op in ops if isinstance(op, PutOp)]:
        await writing.put(call, puts)
    return [found.get(at) for at in range(len(ops))]


class GovernedStore(BaseStore):
    def __init__(self, governor: Governor) -> None:
        self._self_governor = governor
        self.supports_ttl = governor.client.supports_ttl
        self.ttl_config = governor.client.ttl_config

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        results: list[Result] = self._intercept("batch", ops)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        results: list[Result] = await self._intercept("abatch", ops)
        return results

    def _intercept(self, name: str, ops: Iterable[Op]) -> Any:
        governor = self._self_governor
        return intercept(governor, _batch, getattr(governor.client, name), (list(ops),), {})

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_self_")):
            raise AttributeError(name)
        governor = self._self_governor
        return attribute(governor.client, name, governor, governor.backend.table)

    def __repr__(self) -> str:
        return f"<governed {type(self._self_governor.client).__name__}>"


class StoreBackend(Backend):
    adapter = LANGGRAPH
    table = {  # noqa: RUF012
        **each("batch abatch", read(_batch)),
        **each("supports_ttl ttl_config index_config embeddings setup", NEUTRAL),
        **each("sweep_ttl start_ttl_sweeper stop_ttl_sweeper", NEUTRAL),
        **each("conn pipe from_conn_string", BYPASS),
    }
    retains = "The graph's checkpoints keep whatever was once read into its state."

    def identify(self, client: Any) -> str:
        return f"langgraph:{store_name(client)}"

    def wrap(self, governor: Governor) -> Any:
        if governor.settings.namespaces is not None:
            self.adapter = LangGraphAdapter(Layouts(governor.settings.namespaces))
        return GovernedStore(governor)

    def search(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        namespace = args[0] if args else options.pop("namespace", ())
        return governed.search(namespace, query=query, **options)

    async def asearch(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        namespace = args[0] if args else options.pop("namespace", ())
        try:
            return await governed.asearch(namespace, query=query, **options)
        except NotImplementedError:  # Some stores have only the sync methods.
            return await super().asearch(governed, query, namespace, **options)

    async def fetch(self, session: Session, ids: Sequence[str]) -> Sequence[Any]:
        items = await run(session, [GetOp(*address(it), refresh_ttl=False) for it in ids])
        return [item for item in items if item is not None]

    async def scan(self, session: Session, owner: Owner) -> AsyncIterator[Sequence[Any]]:
        """Stores order by time, and ties shift between pages. So this asks until it gets less."""
        asked = 1000
        while True:
            (items,) = await run(session, [SearchOp((), limit=asked, refresh_ttl=False)])
            if len(items) < asked:
                break
            asked *= 10
        yield items

    async def remove(self, session: Session, owner: Owner, ids: Sequence[str]) -> None:
        await run(session, [PutOp(*address(memory_id), None) for memory_id in ids])

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        return await writing.deliver(session, held)


def backend_for(client: object) -> Backend | None:
    return StoreBackend() if isinstance(client, BaseStore) else None
