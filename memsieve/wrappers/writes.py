"""Governed writes: hold what must not reach the backend, and record what did."""

import json
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from memsieve.adapters import Adapter
from memsieve.errors import InputError, LedgerError, OwnershipError, WriteHeldError
from memsieve.gate import Admission, Assessment
from memsieve.gate.admission import decide
from memsieve.gate.ownership import is_foreign
from memsieve.ledger import Delivery, Intent, Store
from memsieve.schema import Route, Trust
from memsieve.wrappers.backend import Owner
from memsieve.wrappers.call import Call, Session

logger = logging.getLogger("memsieve")


def delivery(method: str, arguments: Mapping[str, Any], old: Assessment | None = None) -> Delivery:
    """What it takes to make a write later. `old` is the memory that it would overwrite."""
    try:
        plain = json.loads(json.dumps(arguments, default=to_jsonable_python))
    except TypeError, ValueError:
        raise WriteHeldError("a write must be held, but its arguments cannot be stored") from None
    if old is None:
        return Delivery(method, plain)
    return Delivery(method, plain, old.id, old.content_hash)


def screen_writes(
    call: Call, rows: Sequence[Any], adapter: Adapter | None = None
) -> list[Assessment]:
    """Judge rows that are about to be written, each in the shape that a read would give it."""
    batch = call.assess(rows, adapter)
    for position, memory in enumerate(batch):
        if "unreadable" in memory.signals:
            raise InputError(f"item {position} was refused, and nothing written: {memory.notes[0]}")
    check_owned(call, batch)
    return call.judge_alone(batch)


def must_hold(memory: Assessment) -> bool:
    return memory.rule.route is Route.DO_NOT_USE and not memory.signals.isdisjoint(
        ("instruction", "secret")
    )


async def hold(
    call: Call, batch: Sequence[Assessment], deliver: Callable[[int], Delivery]
) -> list[bool]:
    """Quarantine what must be. Says for each item whether it goes on to the backend."""
    settings, store = call.governor.settings, call.governor.store
    stopped = [position for position, memory in enumerate(batch) if must_hold(memory)]
    passing = [True] * len(batch)
    if stopped and settings.enforce and store:
        held = await call.ledger(store.hold, [(batch[at], deliver(at)) for at in stopped])
        call.held += held
        for position, held_id in zip(stopped, held, strict=True):
            batch[position].note(f"the write is held for review as {held_id}")
            passing[position] = False
    call.governor.gate.conclude([batch[position] for position in stopped])
    if settings.on_admission:
        await call.announce(Admission(list(map(decide, batch)), settings.gate.policy.name))
    if stopped and settings.enforce and not store:
        raise WriteHeldError(
            f"item {stopped[0]} must be held ({batch[stopped[0]].rule.reason}), and with "
            "ledger=None nothing could keep it, so nothing was written"
        )
    return passing


def check_owned(session: Session, batch: Sequence[Assessment]) -> None:
    """A principal may not write, overwrite or delete someone else's memory."""
    if session.principal and any(is_foreign(memory, session.principal) for memory in batch):
        raise OwnershipError("this write concerns a memory that is not the principal's")


def check_scope(session: Session, owner: Owner) -> None:
    """A principal may act on many memories at once only if all are sure to be theirs."""
    if any(owner.get(key) not in ids for key, ids in (session.principal or {}).items()):
        raise OwnershipError("this call reaches memories that are not the principal's")


async def current(session: Session, ids: Sequence[str]) -> dict[str, Assessment]:
    """The stored memories that a write is about to change, by id. They must be the principal's."""
    batch = session.assess(await session.governor.backend.fetch(session, ids))
    check_owned(session, batch)
    return {memory.id: memory for memory in batch}


@dataclass
class Change:
    """What a backend call did. The handler fills it in."""

    stored: list[Assessment] = field(default_factory=list)
    deleted: Sequence[str] = ()
    restated: Sequence[Assessment] = ()
    """What was said, if the backend does not store a fact that it has already."""
    cleared: bool = False
    """All of the owner's memories are gone, or the whole store's if there is no owner."""
    unclear: bool = False
    """The backend did not say what it did, so the next use looks."""

    async def read_back(self, session: Session, ids: Sequence[str]) -> None:
        """Note rows as the backend now has them. The write is done, so this must not fail it."""
        try:
            rows = await session.governor.backend.fetch(session, ids)
        except Exception:
            self.unclear = True
        else:
            self.stored += session.judge_alone(session.assess(rows))


@asynccontextmanager
async def recording(
    session: Session,
    *,
    owner: Owner | None = None,
    ids: Sequence[str] = (),
    trust: Trust = "trusted",
) -> AsyncIterator[Change]:
    """Make the backend call inside this block. If it is cut short, `settle` finds out what it did.

    `owner` or `ids` say where to look then, and `trust` is the most that what is found may have.
    """
    change, store = Change(), session.governor.store
    if store is None:
        yield change
        return
    intent = await session.ledger(store.begin, owner=owner or {}, ids=ids, trust=trust)
    try:
        yield change
    except BaseException:
        await _leave_unsettled(session, store, intent)
        raise
    try:
        closed = None if change.unclear else intent
        if change.cleared:
            await session.ledger(store.erase, owner or None, closed)
        for said in change.restated:
            if said.rule.route is Route.USE_NOW:
                await session.ledger(store.restate, said)
        await session.ledger(store.commit, closed, change.stored, change.deleted)
    except LedgerError as error:
        change.unclear = True
        if change.deleted or change.cleared:
            raise
        logger.warning("a write succeeded, but is not yet in the ledger: %s", error)
    finally:
        if change.unclear:
            await _leave_unsettled(session, store, intent)


async def delete(call: Call, ids: Sequence[str]) -> Any:
    """The handler's body for a call that deletes exactly these ids."""
    if call.principal:
        await current(call, ids)
    async with recording(call, ids=ids) as change:
        change.deleted = ids
        return await call.forward()


async def withdraw(call: Call, ids: Sequence[str]) -> set[str]:
    """Erase the held writes among some ids to delete, which the backend has never heard of."""
    store, principal = call.governor.store, call.principal or {}
    if store is None or any(len(allowed) > 1 for allowed in principal.values()):
        return set()
    owner = {key: min(allowed) for key, allowed in principal.items()}
    return await call.ledger(store.withdraw, ids, owner=owner)


async def _leave_unsettled(session: Session, store: Store, intent: Intent) -> None:
    session.governor.next_settling = 0
    with suppress(LedgerError):  # The intent stays open, and counts as abandoned in time.
        await session.ledger(store.abandon, intent)
