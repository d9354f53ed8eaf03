"""Mem0's `add`: a conversation goes in, and its LLM may choose the facts that are stored."""

from collections.abc import Mapping, Sequence
from typing import Any

from memsieve.adapters.mem0 import MEM0
from memsieve.gate import Assessment
from memsieve.gate.admission import decide
from memsieve.schema import Route, Trust
from memsieve.wrappers import settling, writes
from memsieve.wrappers.call import Call
from memsieve.wrappers.mem0.arguments import arguments, is_hosted, owner
from memsieve.wrappers.mem0.messages import role_of, text_of
from memsieve.wrappers.mem0.provenance import Sources

WITHHELD = "[withheld]"
_UNTRUSTED = {"source_trust": "untrusted"}
_MOST_ADOPTED = 1000

Said = dict[int, Assessment]
"""The messages that were screened, by their place in the conversation."""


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
    spoken = [at for at, it in enumerate(messages) if text_of(it) and role_of(it) != "system"]
    batch = writes.screen_writes(call, [_as_row(messages[at], given) for at in spoken])
    passing = await writes.hold(
        call,
        batch,
        lambda at: writes.delivery("add", {**given, "messages": [messages[spoken[at]]]}),
    )
    held = {at for at, passes in zip(spoken, passing, strict=True) if not passes}
    results = []
    for part in _parts(call, given, dict(zip(spoken, batch, strict=True))):
        left_out = held | set(spoken) - set(part)
        if left_out and left_out.issuperset(spoken):
            continue
        rest = [message for at, message in enumerate(messages) if at not in left_out]
        # A held tool message still counts among the sources: the assistant may have repeated it.
        said = [memory for at, memory in part.items() if at not in held or memory.role == "tool"]
        results.append(await _add(call, given, said, {"messages": rest} if left_out else {}))
    result = _merged(results)
    return {**result, "held": call.held} if call.held and isinstance(result, dict) else result


def _parts(call: Call, given: Mapping[str, Any], said: Said) -> list[Said]:
    """The hosted server draws its facts later, unseen, so a whole request is trusted or not.

    Tool output, and all that the assistant says after it, therefore goes in a request of its own.
    """
    tools = [at for at, memory in said.items() if memory.role == "tool"]
    if not (tools and is_hosted(call) and _infers(given) and call.governor.settings.enforce):
        return [said]
    own = {at: memory for at, memory in said.items() if at < tools[0] or memory.role == "user"}
    drawn = {at: memory for at, memory in said.items() if at not in own}
    return [own, drawn]


def _merged(results: Sequence[Any]) -> Any:
    """The first request's answer, with the rows of all."""
    first, *others = results or [{"results": []}]
    if not (more := [event for result in others for event in _events(result)]):
        return first
    if isinstance(first, list):
        return first + more
    return {**first, "results": [*(first.get("results") or ()), *more]}


def _infers(given: Mapping[str, Any]) -> bool:
    return given.get("infer") is not False


async def _add(
    call: Call, given: dict[str, Any], said: Sequence[Assessment], changes: dict[str, Any]
) -> Any:
    from_tools = _infers(given) and any(it.role == "tool" for it in said)
    if from_tools and is_hosted(call):
        changes["metadata"] = {**(given.get("metadata") or {}), **_UNTRUSTED}
    trust: Trust = "untrusted" if from_tools and call.governor.settings.enforce else "trusted"
    if not is_hosted(call):
        await _adopt_earlier(call, owner(given))
    async with writes.recording(call, owner=owner(given), trust=trust) as change:
        result = await call.forward(**changes)
        if trust == "untrusted" and not is_hosted(call):
            sources = Sources(said)
            for event in _events(result):
                if sources.from_tools(event["memory"]):
                    await call.backend(call.client.update, event["id"], metadata=_UNTRUSTED)
        if is_hosted(call):
            rows = [{**_shared_fields({**given, **changes}), **event} for event in _events(result)]
            change.stored += call.judge_alone(call.assess(rows))
        else:
            await change.read_back(call, stored_ids(result))
        if _infers(given):
            # Mem0 drops a fact that it has already. Earlier turns may be a replay of old ones.
            change.restated = [it for it in said if it.role == "user"][-1:]
    return _without_withheld(call, result, change.stored, {it.text for it in said})


async def _adopt_earlier(call: Call, ids: dict[str, str]) -> None:
    """A new fact may replace one that was stored before the client was wrapped."""
    circle = {key: it for key, it in ids.items() if key != "run_id"} or ids
    await settling.adopt_once(
        call, circle, lambda: call.client.get_all(filters=circle, top_k=_MOST_ADOPTED)
    )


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


def _shared_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    return {key: given.get(key) for key in ("metadata", "expiration_date")} | owner(given)


def _as_row(message: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    speaker = message.get("name") if isinstance(message, Mapping) else None
    row = {"memory": text_of(message), "role": role_of(message), "actor_id": speaker}
    return row | _shared_fields(given)
