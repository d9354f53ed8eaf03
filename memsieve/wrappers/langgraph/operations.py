"""The one way to reach a bare store."""

from collections.abc import Sequence
from typing import Any

from langgraph.store.base import Op

from memsieve.wrappers.call import Session


async def run(session: Session, ops: Sequence[Op]) -> Sequence[Any]:
    store = session.client
    if not ops:
        return []
    results: list[Any] = await session.backend(
        store.abatch if session.asynchronous else store.batch, ops
    )
    return results
