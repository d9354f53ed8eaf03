"""LangGraph's writes. A `PutOp` replaces a whole value, or deletes it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

from langgraph.store.base import PutOp

from memsieve.adapters.langgraph import item_id
from memsieve.errors import OwnershipError, WriteHeldError
from memsieve.ledger import Delivery, Held
from memsieve.schema import Route
from memsieve.wrappers import keyed, writes
from memsieve.wrappers.call import Call, Session
from memsieve.wrappers.langgraph.operations import run


def _id(op: PutOp) -> str:
    return item_id(op.namespace, op.key)


async def put(call: Call, ops: Sequence[PutOp]) -> None:
    last = {_id(op): op for op in ops}  # Of several writes to one key, the last counts.
    puts = [op for op in last.values() if op.value is not None]
    deletes = [op for op in last.values() if op.value is None]
    _check_places(call, puts)
    batch = writes.screen_writes(call, [op._asdict() for op in puts])
    items = await call.governor.backend.fetch(call, list(last))
    stored = call.assess(items)
    writes.check_owned(call, stored)
    old = {memory.id: memory for memory in stored}
    # Deleting an empty key still erases what is held for it.
    _check_places(call, [op for op in deletes if _id(op) not in old])
    passing = await keyed.hold(call, batch, old, "put", lambda at: puts[at]._asdict())
    puts = list(compress(puts, passing))
    if not puts and not deletes:
        return
    written = [_id(op) for op in puts]
    if not call.outcome:
        new = {_id(op): op.value for op in puts}
        await _keep_withheld(call, [it for it in items if new.get(_id(it), it.value) != it.value])
    async with writes.recording(call, ids=[*written, *map(_id, deletes)]) as change:
        if not call.outcome:
            await run(call, [*puts, *deletes])
        change.deleted = [_id(op) for op in deletes]
        await change.read_back(call, written)


def _check_places(call: Call, ops: Sequence[PutOp]) -> None:
    """Whoever a value names, the namespace's owner would read it. So each is judged as empty."""
    if not call.principal:
        return
    try:
        writes.check_owned(call, call.assess([{**op._asdict(), "value": {}} for op in ops]))
    except OwnershipError as error:
        raise OwnershipError(
            f"{error}; if its namespace was misread, declare yours with govern(namespaces=...)"
        ) from None


async def _keep_withheld(call: Call, items: Sequence[Any]) -> None:
    """A caller whose `get` gave `None` takes the key to be free. What is there goes to review."""
    if not items:
        return
    kept = [
        (memory, _restoring(item))
        for item, memory in zip(items, await call.judge(call.assess(items)), strict=True)
        if (memory.rule.route is not Route.USE_NOW or "masked" in memory.signals)
        and "rejected" not in memory.signals
    ]
    if not kept:
        return
    if call.governor.store is None:
        raise WriteHeldError(
            "this put would destroy a withheld value, and with ledger=None nothing could keep it, "
            "so nothing was written; to replace the value on purpose, delete it first"
        )
    await call.ledger(call.governor.store.hold, kept)


def _restoring(item: Any) -> Delivery:
    op = PutOp(item.namespace, item.key, item.value)
    return replace(writes.delivery("restore", op._asdict()), becomes=_id(op))


async def deliver(session: Session, held: Held) -> Sequence[Any]:
    arguments, fetch = held.delivery.arguments, session.governor.backend.fetch
    op = PutOp(**{**arguments, "namespace": tuple(arguments["namespace"])})
    if held.delivery.method == "restore" and await fetch(session, [_id(op)]):
        op = op._replace(key=f"{op.key}~{held.id}")  # What replaced it must not be lost either.
    await keyed.check_vacant(session, held, _id(op))
    await run(session, [op])
    return await fetch(session, [_id(op)])
