"""Mem0's updates and deletes."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from memsieve.errors import InputError
from memsieve.gate.admission import decide
from memsieve.gate.ownership import OWNER_KEYS
from memsieve.wrappers import settling, writes
from memsieve.wrappers.call import Call
from memsieve.wrappers.mem0.arguments import arguments, is_hosted, owner


async def update(call: Call) -> Any:
    given = arguments(call)
    if "memory_id" not in given:
        return await call.forward()  # Mem0 refuses it.
    if not (await _screen_updates(call, [given]))[0]:
        return {"message": "The update was held for review.", "held": call.held}
    async with writes.recording(call, ids=[given["memory_id"]]) as change:
        result = await call.forward()
        await _read_back(call, change, [given])
    # The hosted API answers with the memory, whose text may be one that this call did not write.
    blocked = any(not decide(memory).quotable for memory in change.stored) or change.unclear
    if blocked and isinstance(result, dict) and call.governor.settings.enforce:
        return {key: result[key] for key in ("id", "message") if key in result}
    return result


async def batch_update(call: Call) -> Any:
    updates = list(call.get("memories", []))
    passing = await _screen_updates(call, updates)
    rest = list(compress(updates, passing))
    result = {"message": "Every update was held for review."}
    if rest or not updates:
        ids = [it["memory_id"] for it in rest]
        async with writes.recording(call, ids=ids) as change:
            result = await call.forward(memories=rest)
            await _read_back(call, change, rest)
    return {**result, "held": call.held} if call.held else result


def _new_text(update: Mapping[str, Any]) -> Any:
    return update.get("text") or update.get("data") or update.get("memory") or ""


async def _read_back(
    call: Call, change: writes.Change, updates: Sequence[Mapping[str, Any]]
) -> None:
    await change.read_back(call, [it["memory_id"] for it in updates])
    reworded = {it["memory_id"] for it in updates if _new_text(it)}
    for memory in change.stored:
        if memory.id not in reworded:
            memory.written_at = memory.created_at  # Mem0 has just moved its `updated_at`.


async def _screen_updates(call: Call, updates: Sequence[Mapping[str, Any]]) -> list[bool]:
    rows = [
        {
            "id": it.get("memory_id"),
            "memory": _new_text(it),
            "metadata": it.get("metadata"),
        }
        for it in updates
    ]
    batch = writes.screen_writes(call, rows)
    # Only a held update or a principal needs the old row, which on the hosted API is a request.
    needed = [it.id for it in batch if call.principal or writes.must_hold(it)]
    old = await writes.current(call, needed)
    if len(old) < len(needed) and not is_hosted(call):
        raise InputError("the memory to update was not found")
    for memory in batch:
        if memory.id in old:
            memory.owner = old[memory.id].owner
    return await writes.hold(
        call, batch, lambda at: writes.delivery("update", updates[at], old.get(batch[at].id))
    )


async def delete(call: Call) -> Any:
    ids = [str(call.get("memory_id"))]
    if await writes.withdraw(call, ids):
        return {"message": "The held write was deleted."}
    return await writes.delete(call, ids)


async def batch_delete(call: Call) -> Any:
    return await writes.delete(call, [str(it.get("memory_id")) for it in call.get("memories", [])])


async def delete_all(call: Call) -> Any:
    given = {key: value for key, value in arguments(call).items() if value}
    filters = {**given.pop("filters", {}), **given}
    plain = {
        k: v for k, v in filters.items() if k in OWNER_KEYS and isinstance(v, str) and v != "*"
    }
    # With any other filter, only the backend knows which rows went.
    return await _clear(call, owner(plain), exact=plain == filters)


async def delete_users(call: Call) -> Any:
    """The SDK deletes the first entity that it is given, or all of them if it is given none."""
    order = ("user_id", "agent_id", "app_id", "run_id")
    first = [(key, call.get(key)) for key in order if call.get(key)][:1]
    return await _clear(call, dict(first), exact=True)


async def _clear(call: Call, scope: dict[str, str], *, exact: bool) -> Any:
    writes.check_scope(call, scope)
    async with writes.recording(call, owner=scope) as change:
        result = await call.forward()
        change.cleared, change.unclear = exact, not exact
    await settling.settle(call)
    return result
