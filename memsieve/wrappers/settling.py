"""Brings the ledger in line with writes that it did not see through."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from memsieve.gate import Assessment
from memsieve.ledger import Intent, Store
from memsieve.schema import Route
from memsieve.wrappers.backend import Owner
from memsieve.wrappers.call import Session

logger = logging.getLogger("memsieve")

_SETTLE_EVERY_SECONDS = 60
_CLOCK_SKEW = timedelta(minutes=5)
_MOST_OWNERS = 50_000


async def settle(session: Session) -> None:
    """Bring the ledger in line with any write that was cut short, here or in another process."""
    governor, store = session.governor, session.governor.store
    if store is None or time.monotonic() < governor.next_settling:
        return
    for intent in await session.ledger(store.abandoned):
        try:
            await _settle(session, store, intent)
        except Exception as error:
            if intent.trust != "trusted":
                raise  # Until it is settled, a read could trust what that write stored.
            logger.warning("could not settle an unfinished write (%s)", type(error).__name__)
    governor.next_settling = time.monotonic() + _SETTLE_EVERY_SECONDS


async def _settle(session: Session, store: Store, intent: Intent) -> None:
    listed_at = await session.ledger(store.moment)
    if intent.ids:
        batch = session.assess(await session.governor.backend.fetch(session, intent.ids))
    else:
        batch = await everything(session, intent.owner)
    known = await session.ledger(store.known, [memory.id for memory in batch])
    for memory in batch:
        older = memory.dated and memory.dated < intent.started_at - _CLOCK_SKEW
        if memory.id not in known and not older:
            memory.lower("trust", intent.trust)
    owner = None if intent.ids else intent.owner or None
    await session.ledger(
        store.reconcile,
        session.judge_alone(batch),
        owner=owner,
        ids=intent.ids or None,
        listed_at=listed_at,
    )
    await session.ledger(store.abort, intent)


async def adopt_once(session: Session, owner: Owner, listing: Callable[[], Any]) -> None:
    """Put an owner's usable memories on record, when this wrapper first writes for them."""
    governor, store = session.governor, session.governor.store
    if store is None or (name := hash(frozenset(owner.items()))) in governor.adopted:
        return
    try:
        listed_at = await session.ledger(store.moment)
        rows = governor.backend.adapter.split(await session.backend(listing))
        batch = session.judge_alone(session.assess(rows))
        known = await session.ledger(store.known, [memory.id for memory in batch])
        if news := [it for it in batch if it.id not in known and it.rule.route is Route.USE_NOW]:
            ids = [memory.id for memory in news]
            await session.ledger(store.reconcile, news, ids=ids, listed_at=listed_at)
    except Exception as error:  # The write itself may still succeed, and the next one tries again.
        logger.warning("could not list earlier memories (%s)", type(error).__name__)
        return
    if len(governor.adopted) >= _MOST_OWNERS:
        governor.adopted.clear()
    governor.adopted.add(name)


async def everything(session: Session, owner: Owner) -> list[Assessment]:
    """Every stored memory of an owner, or of the whole store. None is judged yet."""
    batch = []
    async for page in session.governor.backend.scan(session, owner):
        batch += session.assess(page)
    return [memory for memory in batch if "unreadable" in memory.signals or owns(owner, memory)]


def owns(owner: Owner, memory: Assessment) -> bool:
    return owner.items() <= memory.owner.items()
