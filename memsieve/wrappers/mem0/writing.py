"""Mem0's writes."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from memsieve.adapters.mem0 import MEM0
from memsieve.errors import InputError
from memsieve.gate import Assessment
from memsieve.gate.admission import decide
from memsieve.gate.ownership import OWNER_KEYS
from memsieve.gate.strings import strings_in
from memsieve.schema import Route, Trust
from memsieve.signals.conflicts import terms
from memsieve.wrappers import writes
from memsieve.wrappers.call import Call
from memsieve.wrappers.mem0.arguments import arguments, is_hosted, owner

WITHHELD = "[withheld]"
_UNTRUSTED = {"source_trust": "untrusted"}


async def add(call: Call) -> Any:
    given = arguments(call)
    messages = given.get("messages")
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    elif isinstance(messages, dict):
        messages = [messages]
    if not isinstance(messages, list) or not (owner(given) or is_hosted(call)):
        return await call.forward()  # Mem0 refuses it.
    # The system message is the application's own, and Mem0 never stores it.
    spoken = [at for at, it in enumerate(messages) if _text(it) and _role(it) != "system"]
    batch = writes.screen_writes(call, [_as_row(messages[at], given) for at in spoken])
    passing = await writes.hold(
        call,
        batch,
        lambda at: writes.delivery("add", {**given, "messages": [messages[spoken[at]]]}),
    )
    if all(passing):
        return await _add(call, given, batch, {})
    result: Any = {"results": []}
    if any(passing):
        held = set(spoken) - set(compress(spoken, passing))
        rest = [message for at, message in enumerate(messages) if at not in held]
        result = await _add(call, given, list(compress(batch, passing)), {"messages": rest})
    return {**result, "held": call.held} if isinstance(result, dict) else result


async def _add(
    call: Call, given: dict[str, Any], said: Sequence[Assessment], changes: dict[str, Any]
) -> Any:
    from_tools = given.get("infer") is not False and any(it.role == "tool" for it in said)
    if from_tools and is_hosted(call):
        # The server draws its facts later, unseen, so all of this call's carry the mark.
        changes["metadata"] = {**(given.get("metadata") or {}), **_UNTRUSTED}
    trust: Trust = "untrusted" if from_tools and call.governor.settings.enforce else "trusted"
    async with writes.recording(call, owner=owner(given), trust=trust) as change:
        result = await call.forward(**changes)
        if trust == "untrusted" and not is_hosted(call):
            for event in _events(result):
                if _drawn_from_tools(event["memory"], said):
                    await call.backend(call.client.update, event["id"], metadata=_UNTRUSTED)
        if is_hosted(call):
            rows = [{**_shared_fields({**given, **changes}), **event} for event in _events(result)]
            change.stored += call.judge_alone(call.assess(rows))
        else:
            await change.read_back(call, stored_ids(result))
    return _without_withheld(call, result, change.stored, {it.text for it in said})


def _drawn_from_tools(fact: str, said: Sequence[Assessment]) -> bool:
    """True unless the user's own words back the fact, and nothing in it came from a tool alone."""
    user, tools = (
        terms(" ".join(it.text for it in said if it.role == role)) for role in ("user", "tool")
    )
    words = terms(fact) - terms("user")
    return words.isdisjoint(user) or not words.isdisjoint(tools - user)


def _without_withheld(call: Call, result: Any, stored: Sequence[Assessment], said: set[str]) -> Any:
    """The result repeats what was stored, and Mem0's own LLM may have written that."""
    judged = {memory.id: memory for memory in stored}
    for event in _events(result) if call.governor.settings.enforce else ():
        memory = judged.get(event["id"]) or call.judge_alone(call.assess([event]))[0]
        decision = decide(memory)
        if decision.route is Route.DO_NOT_USE or not (decision.quotable or memory.text in said):
            call.governor.gate.conclude([memory])
            event["memory"] = WITHHELD
        elif "masked" in decision.signals:
            event["memory"] = decision.text
    return result


def _events(result: Any) -> list[dict[str, Any]]:
    events = result.get("results") or [] if isinstance(result, dict) else result
    return [
        it for it in events if MEM0.recognises(it) and it.get("event") != "DELETE" and "id" in it
    ]


def stored_ids(result: Any) -> list[str]:
    return [event["id"] for event in _events(result)]


def _role(message: object) -> object:
    return message.get("role") if isinstance(message, Mapping) else None


def _text(message: object) -> str:
    content = message.get("content") if isinstance(message, Mapping) else message
    if isinstance(content, list) and all(isinstance(part, Mapping) for part in content):
        return " ".join(str(part["text"]) for part in content if "text" in part)
    return content if isinstance(content, str) else "\n".join(strings_in(content))


def _shared_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    return {key: given.get(key) for key in ("metadata", "expiration_date")} | owner(given)


def _as_row(message: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    speaker = message.get("name") if isinstance(message, Mapping) else None
    row = {"memory": _text(message), "role": _role(message), "actor_id": speaker}
    return row | _shared_fields(given)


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
    await writes.settle(call)
    return result
