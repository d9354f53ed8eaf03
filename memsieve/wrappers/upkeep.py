"""Work on a whole store through its wrapper. Each call has an async twin, named with an "a"."""

import asyncio
import dataclasses
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, NamedTuple

from memsieve.errors import InputError, LedgerError, UngovernedError
from memsieve.gate import Assessment, Principal
from memsieve.gate.admission import decide
from memsieve.gate.ownership import read_principal
from memsieve.ledger import Held, Reconciled, Store
from memsieve.schema import Decision, Route
from memsieve.signals.screen import mask_secrets
from memsieve.wrappers.backend import Owner
from memsieve.wrappers.call import Session, run_now
from memsieve.wrappers.governor import governor_of
from memsieve.wrappers.settling import everything, owns, settle
from memsieve.wrappers.writes import check_scope, recording


class Delivered(NamedTuple):
    delivered: list[str]
    returned: list[str]
    """Held writes that went back to review: the target changed, or the outcome was unclear."""


class Forgotten(NamedTuple):
    memories: int
    """How many rows were deleted from the backend."""
    backend_retains: str


def _twins[**P, T](
    work: Callable[Concatenate[Session, P], Coroutine[Any, Any, T]],
) -> tuple[
    Callable[Concatenate[object, P], T], Callable[Concatenate[object, P], Coroutine[Any, Any, T]]
]:
    name = work.__name__.lstrip("_")

    def blocking(client: object, /, *args: P.args, **kwargs: P.kwargs) -> T:
        governor = governor_of(client)
        if governor.backend.is_async(governor.client):
            raise InputError(f"this client is async; use await memsieve.a{name}(...)")
        return run_now(work(Session(governor, asynchronous=False), *args, **kwargs))

    async def awaitable(client: object, /, *args: P.args, **kwargs: P.kwargs) -> T:
        governor = governor_of(client)
        if not governor.backend.is_async(governor.client):
            return await asyncio.to_thread(blocking, client, *args, **kwargs)
        return await work(Session(governor, asynchronous=True), *args, **kwargs)

    blocking.__name__, awaitable.__name__ = name, f"a{name}"
    blocking.__doc__ = awaitable.__doc__ = work.__doc__
    return blocking, awaitable


async def _rehydrate(session: Session, decision: Decision) -> Decision:
    """Fetch a `rehydrate` memory, and judge it again with only that condition cleared."""
    if decision.route is not Route.REHYDRATE:
        raise InputError(f"only a rehydrate decision can be rehydrated, not {decision.route}")
    governor = session.governor
    rows = await governor.backend.fetch(session, [decision.id])
    batch = governor.gate.reader.rows(
        rows[:1], governor.backend.adapter, governor.settings.trust, rehydrating=True
    )
    if not batch:
        reasons = ("the backend no longer has it",)
        return dataclasses.replace(
            decision, route=Route.DO_NOT_USE, rule="deleted", reasons=reasons
        )
    return (await session.report(await session.judge(batch))).decisions[0]


async def _deliver(session: Session) -> Delivered:
    """Write what a reviewer approved to the backend. Repeating this makes no duplicates."""
    store, outcome = _store(session), Delivered([], [])
    while held := await session.ledger(store.claim_approved):
        try:
            stored = await _deliver_one(session, held)
        except BaseException as error:
            known = isinstance(error, _TargetChanged | UngovernedError)
            why = str(error) if known else f"the outcome is unclear ({type(error).__name__})"
            await session.ledger(store.return_to_review, held, why)
            outcome.returned.append(held.id)
            if not isinstance(error, Exception):
                raise
        else:
            await session.ledger(store.delivered, held, stored)
            outcome.delivered.append(held.id)
    return outcome


class _TargetChanged(Exception):
    pass


async def _deliver_one(session: Session, held: Held) -> list[Assessment]:
    backend = session.governor.backend
    if held.delivery.replaces:
        targets = session.assess(await backend.fetch(session, [held.delivery.replaces]))
        if [target.content_hash for target in targets] != [held.delivery.replaces_hash]:
            raise _TargetChanged("the memory that it would replace has changed or gone")
    return session.judge_alone(session.assess(await backend.deliver(session, held)))


async def _reconcile(session: Session, owner: Principal | None = None) -> Reconciled:
    """Bring the ledger in line with writes and deletes that were made around the wrapper."""
    await settle(session)
    scope = None
    if owner is not None:
        scope = await session.governor.backend.stored_as(session, _one_owner(owner))
    listed_at = await session.ledger(_store(session).moment)
    present = session.judge_alone(await everything(session, scope or {}))
    return await session.ledger(
        _store(session).reconcile, present, owner=scope, listed_at=listed_at
    )


async def _export(session: Session, owner: Principal) -> dict[str, Any]:
    """All that is kept about one owner, withheld and held text too. It is not for a prompt."""
    scope, governor = await _own_scope(session, owner), session.governor
    batch = await session.judge([it for it in await everything(session, scope) if owns(scope, it)])
    store = governor.store
    return {
        "owner": scope,
        "memories": [
            {**decide(memory).record(), "text": mask_secrets(memory.text, memory.findings)}
            for memory in batch
        ],
        "ledger": await session.ledger(store.export, scope) if store else [],
        "backend_retains": governor.backend.retains,
    }


async def _forget(session: Session, owner: Principal) -> Forgotten:
    """Erase one owner from the backend and the ledger, withheld and held memories too."""
    scope, backend = await _own_scope(session, owner), session.governor.backend
    ids = [memory.id for memory in await everything(session, scope) if owns(scope, memory)]
    async with recording(session, owner=scope) as change:
        await backend.remove(session, scope, ids)
        change.cleared = True
    return Forgotten(len(ids), backend.retains)


async def _own_scope(session: Session, owner: Principal) -> Owner:
    scope = _one_owner(owner)
    check_scope(session, scope)
    return await session.governor.backend.stored_as(session, scope)


def _one_owner(owner: Principal) -> Owner:
    named = read_principal(owner)
    if any(len(ids) != 1 or "*" in ids for ids in named.values()):
        raise InputError('name exactly one owner, such as {"user_id": "dana"}')
    return {key: min(ids) for key, ids in named.items()}


def _store(session: Session) -> Store:
    if not session.governor.backend.is_store:
        raise session.governor.backend.cannot("keep memories")
    if session.governor.store is None:
        raise LedgerError("this client was wrapped with ledger=None, so it has no ledger")
    return session.governor.store


rehydrate, arehydrate = _twins(_rehydrate)
deliver, adeliver = _twins(_deliver)
reconcile, areconcile = _twins(_reconcile)
export, aexport = _twins(_export)
forget, aforget = _twins(_forget)
