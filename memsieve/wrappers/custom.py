"""Any other store, from a function that describes its rows and a list of its methods."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from memsieve.adapters import FunctionAdapter
from memsieve.adapters.base import Description, id_from_text
from memsieve.errors import InputError
from memsieve.gate.ownership import Allowed
from memsieve.gate.strings import strings_in
from memsieve.ledger import Held
from memsieve.wrappers import reads, writes
from memsieve.wrappers.backend import NEUTRAL, Backend, read, write
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.filters import named_in
from memsieve.wrappers.naming import unique_name

Kind = Literal["read", "write", "neutral"]

_LIMITS = ("top_k", "k", "limit", "n_results")


async def _read(call: Call) -> Any:
    limit = next((name for name in _LIMITS if name in call.parameters.names), None)
    return await (reads.top_k(call, limit, call.get(limit)) if limit else reads.plain(call))


async def _write(call: Call) -> Any:
    """Nothing is known of its arguments, so the call is screened and held as a whole."""
    owner = {key: min(ids) for key, ids in _named(call).items()}
    text = "\n".join(strings_in([call.args, call.kwargs]))
    row = {"external_memory_id": id_from_text(text), "text": text, "owner": owner}
    batch = writes.screen_writes(call, [row], FunctionAdapter(dict))
    later = {"args": call.args, "kwargs": call.kwargs}
    (passing,) = await writes.hold(
        call, batch, lambda _: writes.delivery(call.method.__name__, later)
    )
    return await call.forward() if passing else None


def _named(call: Call) -> Allowed:
    owner_key = call.governor.gate.owner_key
    return {**named_in(call.arguments, owner_key), **named_in(call.get("filters"), owner_key)}


class CustomBackend(Backend):
    def __init__(
        self, to_candidate: Callable[[Any], Description], methods: Mapping[str, Kind] | None
    ) -> None:
        methods = methods or {"search": "read"}
        kinds = {"read": read(_read), "write": write(_write), "neutral": NEUTRAL}
        if not set(methods.values()) <= set(kinds):
            raise InputError('methods= maps each name to "read", "write" or "neutral"')
        self.adapter = FunctionAdapter(to_candidate)
        self.table = {name: kinds[kind] for name, kind in methods.items()}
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
