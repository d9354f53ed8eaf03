"""Any other store, from a function that describes its rows and a list of its methods."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

from memsieve.adapters import Adapter, FunctionAdapter
from memsieve.adapters.base import Description, id_from_text
from memsieve.errors import InputError
from memsieve.gate.ownership import Allowed
from memsieve.gate.strings import strings_in
from memsieve.ledger import Held
from memsieve.wrappers import reads, writes
from memsieve.wrappers.backend import NEUTRAL, Backend, Owner, read, write
from memsieve.wrappers.call import Call, Session, run_now
from memsieve.wrappers.filters import named_in
from memsieve.wrappers.naming import unique_name

Kind = Literal["read", "read_one", "write", "neutral"]

_LIMITS = ("top_k", "k", "limit", "n_results")


async def _read(call: Call) -> Any:
    """Rows are judged together, so a generator or a cursor is read to its end."""
    method, lazy = call.method, False

    async def listing(*args: Any, **kwargs: Any) -> Any:
        nonlocal lazy
        result = await call.backend(method, *args, **kwargs)
        lazy = isinstance(result, Iterator)
        return list(result) if lazy else result

    call.method = listing if call.asynchronous else lambda *a, **k: run_now(listing(*a, **k))
    limit = next((name for name in _LIMITS if name in call.parameters.names), None)
    rows = await (reads.top_k(call, limit, call.get(limit)) if limit else reads.plain(call))
    return iter(rows) if lazy else rows


async def _read_one(call: Call) -> Any:
    row = await call.forward()
    shown = await reads.governed_result(call, [] if row is None else [row])
    return shown[0] if shown else None


class _Written(Adapter):
    backend = FunctionAdapter.backend

    def describe(self, row: tuple[str, Owner]) -> Description:
        text, owner = row
        name = {"external_memory_id": id_from_text(text), "source_backend": self.backend}
        return {**name, "text": text, "owner": owner}


async def _write(call: Call) -> Any:
    """Nothing is known of its arguments, so the call is screened and held as a whole."""
    owner = {key: min(ids) for key, ids in _named(call).items()}
    text = "\n".join(strings_in([call.args, call.kwargs]))
    batch = writes.screen_writes(call, [(text, owner)], _Written())
    later = {"args": call.args, "kwargs": call.kwargs}
    (passing,) = await writes.hold(
        call, batch, lambda _: writes.delivery(call.method.__name__, later)
    )
    return await call.forward() if passing else None


def _named(call: Call) -> Allowed:
    owner_key = call.governor.gate.owner_key
    return {**named_in(call.arguments, owner_key), **named_in(call.get("filters"), owner_key)}


_KINDS = {
    "read": read(_read),
    "read_one": read(_read_one),
    "write": write(_write),
    "neutral": NEUTRAL,
}


class CustomBackend(Backend):
    def __init__(
        self,
        client: object,
        to_candidate: Callable[[Any], Description],
        methods: Mapping[str, Kind] | None,
    ) -> None:
        methods = methods or {"search": "read"}
        if not set(methods.values()) <= set(_KINDS):
            raise InputError(f"methods= maps each name to one of {', '.join(_KINDS)}")
        for name, kind in methods.items():
            if kind != "neutral" and not callable(getattr(client, name, None)):
                raise InputError(
                    f"{type(client).__name__} has no method {name!r}; name its own in methods="
                )
        self.adapter = FunctionAdapter(to_candidate)
        self.table = {name: _KINDS[kind] for name, kind in methods.items()}
        self.search_method = next((name for name in methods if methods[name] == "read"), "search")

    def identify(self, client: Any) -> str:
        # Nothing says where its data lives, and two stores must never be taken for one.
        return unique_name(client)

    def is_async(self, client: Any) -> bool:
        return inspect.iscoroutinefunction(getattr(client, self.search_method, None))

    def named_owner(self, call: Call) -> Allowed:
        return _named(call)

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        method, later = held.delivery.method, held.delivery.arguments
        await session.backend(getattr(session.client, method), *later["args"], **later["kwargs"])
        return []
