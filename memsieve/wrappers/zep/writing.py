"""Zep's writes: additions, updates and deletes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, get_type_hints

from memsieve.adapters.zep import changed, fields_of, text_key
from memsieve.adapters.zep_context import Entry
from memsieve.errors import InputError, UngovernedError, WriteHeldError
from memsieve.gate import Assessment
from memsieve.ledger import Delivery
from memsieve.wrappers import writes
from memsieve.wrappers.backend import Method, write
from memsieve.wrappers.call import Call
from memsieve.wrappers.zep import reading
from memsieve.wrappers.zep.backend import NO_ITEM, backend_of, place_in
from memsieve.wrappers.zep.rows import Placed, bare

_OF_THIS_REQUEST = ("request_options", "idempotency_key", "return_context")


def adding(method: str, listed_in: str | None = None) -> Method:
    """A write of one item, or of the list of them in the argument `listed_in`."""

    async def add(call: Call) -> Any:
        given = _given(call)
        if listed_in and not isinstance(given.get(listed_in), list):
            raise InputError(f"{listed_in} must be a list")
        items = given[listed_in] if listed_in else [given]
        batch = await _screened(call, items)
        spoken = [at for at, item in enumerate(items) if not _is_the_applications_own(item)]

        def later(at: int) -> Delivery:
            return writes.delivery(
                method, {**given, listed_in: [items[at]]} if listed_in else given
            )

        passing = await writes.hold(call, [batch[at] for at in spoken], lambda n: later(spoken[n]))
        held = {at for at, passes in zip(spoken, passing, strict=True) if not passes}
        from_tools = [at for at, it in enumerate(batch) if _is_from_a_tool(it) and at not in held]
        if from_tools and method == "memory.add" and call.governor.settings.enforce:
            await _hold_tool_messages(call, [(batch[at], later(at)) for at in from_tools])
            held.update(from_tools)
        changes = _ignoring_tools(call) if from_tools else {}
        if not held:
            return await _store(call, given, changes)
        if listed_in and len(held) < len(items):
            listed = enumerate(call.arguments[listed_in])
            changes[listed_in] = [item for at, item in listed if at not in held]
            return changed(await _store(call, given, changes), {"held": call.held})
        return await _nothing_stored(call, listed_in)

    return write(add)


def _is_the_applications_own(item: object) -> bool:
    return isinstance(item, dict) and item.get("role_type", item.get("role")) == "system"


def _is_from_a_tool(memory: Assessment) -> bool:
    return memory.role == "tool" and memory.labels.trust == "untrusted"


def _ignoring_tools(call: Call) -> dict[str, Any]:
    """A context string does not say where a fact came from, so none may be drawn from a tool."""
    if "ignore_roles" not in call.parameters.names:
        return {}
    return {"ignore_roles": sorted({*(_given(call).get("ignore_roles") or ()), "tool", "function"})}


async def _hold_tool_messages(call: Call, messages: Sequence[tuple[Assessment, Delivery]]) -> None:
    """zep-python draws facts from every message, and they cannot be told from the user's own."""
    if call.governor.store is None:
        raise WriteHeldError(
            "an untrusted tool message must be held, and with ledger=None nothing could keep it, "
            "so nothing was written; leave it out, or pass a trust= function that trusts it"
        )
    call.governor.gate.conclude([memory for memory, _ in messages])
    call.held += await call.ledger(call.governor.store.hold, messages)


async def create_batch(call: Call) -> Any:
    """Its messages come later, and only now can Zep be told which to draw no facts from."""
    rated = callable(call.governor.settings.trust)
    return await call.forward(**({} if rated else _ignoring_tools(call)))


async def _store(call: Call, given: Mapping[str, Any], changes: Mapping[str, Any]) -> Any:
    # If this is cut short, a conversation is listed again. A graph is too large for that.
    talk = {key: given[key] for key in ("thread_uuid", "session_id") if key in given}
    rows: Sequence[Placed] = ()
    async with writes.recording(call, owner=talk, ids=() if talk else [NO_ITEM]) as change:
        result = await call.forward(**changes)
        with suppress(Exception):  # The write is done, so this must not fail it.
            rows = await backend_of(call).written(call, _plain({**given, **changes}), result)
        change.stored += call.judge_alone(call.assess(rows))
    stored = zip(rows, change.stored, strict=True)
    echoes = [bare(row) for row, memory in stored if not writes.must_hold(memory)]
    return await _answer(call, result, echoes) or result.construct()


async def _answer(call: Call, result: Any, echoes: Sequence[Any] = ()) -> Any:
    """What a write answers is a read only if it shows memories besides those just written."""
    (sifted,) = await reading.sift(call, [result], echoes=echoes)
    if sifted.batch:
        await reading.report(call, [sifted])
    return sifted.shown


async def _nothing_stored(call: Call, listed_in: str | None) -> Any:
    fields: dict[str, Any] = {"held": call.held}
    model = get_type_hints(call.method)["return"]
    if listed_in in getattr(model, "model_fields", ()):
        fields[str(listed_in)] = []
    if call.arguments.get("return_context") is True:
        context = await call.backend(call.client.thread.get_context, call.get("thread_uuid"))
        fields["context"] = getattr(await reading.governed(call, context), "context", None)
    return model.construct(**fields)


def updating(method: str, kind: str) -> Method:
    """A change to one item. The answer is the item, whose text this call may not have written."""

    async def update(call: Call) -> Any:
        given, uuid = _given(call), call.get(f"{kind.lower()}_uuid")
        (memory,) = batch = await _screened(call, [{**given, "uuid": uuid}])
        backend_of(call).remember(uuid, kind, memory.owner)
        old = (await writes.current(call, [uuid])).get(uuid) if writes.must_hold(memory) else None
        if not all(await writes.hold(call, batch, lambda _: writes.delivery(method, given, old))):
            return get_type_hints(call.method)["return"].construct(uuid_=uuid, held=call.held)
        async with writes.recording(call, ids=[uuid]) as change:
            result = await call.forward()
            rows = await backend_of(call).rows(call, result, place_in(given))
            change.stored += call.judge_alone(call.assess(rows))
        return await reading.governed(call, result) or result.construct(uuid_=uuid)

    return write(update)


def deleting(kind: str) -> Method:
    """The delete of one item."""

    async def delete(call: Call) -> Any:
        uuid = call.get(f"{kind.lower()}_uuid")
        backend_of(call).remember(uuid, kind, place_in(call.arguments))
        old: Mapping[str, Assessment] = {}
        if call.principal:
            await _screened(call, [{}])
            old = await writes.current(call, [uuid])
        elif call.governor.store:
            with suppress(Exception):  # If Zep is failing, the delete itself will say so.
                old = await writes.current(call, [uuid])
        # The ledger may also have its text as an entry of a context string.
        copies = call.assess([Entry(memory.text, owner=memory.owner) for memory in old.values()])
        async with writes.recording(call, ids=[uuid]) as change:
            result = await call.forward()
            change.deleted = [uuid, *(copy.id for copy in copies)]
        return result

    return write(delete)


async def clear(call: Call) -> Any:
    """The delete of a thread, a session, a graph or a user."""
    backend, place = backend_of(call), place_in(call.arguments) or {"user_id": call.get("user_id")}
    if call.principal:
        (memory,) = await _screened(call, [{}])
        writes.check_scope(call, memory.owner)
    async with writes.recording(call, owner=place) as change:
        result = await call.forward()
        change.cleared = True
    backend.owners.clear()
    return result


async def administer(call: Call) -> Any:
    """A change to a user, thread, session or graph, which stores no memory but may show some."""
    if call.principal:
        await _screened(call, [{}])
    result = await call.forward()
    if "session_id" in call.arguments:
        backend_of(call).owners.pop(("session_id", call.get("session_id")), None)
    return await _answer(call, result)


async def _screened(call: Call, items: Sequence[Any]) -> list[Assessment]:
    """Judge items that are about to be written where the call says."""
    place = place_in(call.arguments)
    if user := call.arguments.get("user_id"):
        place["user_id"] = user
    rows = [Placed(_as_row(item), {}) for item in items]
    await backend_of(call).place(call, rows, place)
    return writes.screen_writes(call, rows)


def _as_row(item: object) -> dict[str, Any]:
    row = dict(item) if isinstance(item, Mapping) else {"content": item}
    if not text_key(row):
        row["content"] = row.pop("data", None) or row.get("name") or row.get("content") or ""
    return row


def _given(call: Call) -> dict[str, Any]:
    """The arguments that describe what is stored, as plain data."""
    if (call.arguments.get("request_options") or {}).get("additional_body_parameters"):
        raise UngovernedError("additional_body_parameters would be stored without being screened")
    given = {k: v for k, v in call.arguments.items() if k not in _OF_THIS_REQUEST and v is not ...}
    plain: dict[str, Any] = _plain(given)
    return plain


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [_plain(inner) for inner in value]
    return value if fields_of(value) is None else _plain(value.dict())
