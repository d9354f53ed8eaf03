"""Writes to a store whose caller picks the ids, so that any write may be an overwrite."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from memsieve.errors import UngovernedError
from memsieve.gate import Assessment
from memsieve.ledger import Delivery, Held
from memsieve.wrappers import writes
from memsieve.wrappers.call import Call, Session


async def hold(
    call: Call,
    batch: Sequence[Assessment],
    old: Mapping[str, Assessment],
    method: str,
    arguments: Callable[[int], Mapping[str, Any]],
) -> list[bool]:
    """`writes.hold`, where `old` is what is stored under the same ids now."""
    for memory in batch:
        if memory.id in old:
            memory.owner = {**old[memory.id].owner, **memory.owner}
    # Indexing the same documents again must not send an approved one back to review.
    news = [at for at, it in enumerate(batch) if call.outcome or not _repeats(it, old.get(it.id))]

    def later(at: int) -> Delivery:
        memory = batch[news[at]]
        made = writes.delivery(method, arguments(news[at]), old.get(memory.id))
        return replace(made, becomes=memory.id)

    passing = dict(
        zip(news, await writes.hold(call, [batch[at] for at in news], later), strict=True)
    )
    return [passing.get(at, True) for at in range(len(batch))]


def _repeats(memory: Assessment, stored: Assessment | None) -> bool:
    """Whether a write has no string that is not stored under its id already."""
    if stored is None or memory.text != stored.text:
        return False
    return set(memory.other_strings.split("\n")) <= set(stored.other_strings.split("\n"))


async def check_vacant(session: Session, held: Held, memory_id: str) -> None:
    """A write that was held as new must not replace what has been stored under its id since."""
    if not held.delivery.replaces and await session.governor.backend.fetch(session, [memory_id]):
        raise UngovernedError("another memory now has its id")
