"""Copies of governed stores and retrievers. A copy is the same store to the ledger."""

from copy import deepcopy
from typing import Any, NoReturn

from memsieve.wrappers.governor import Governor


def copied_governor(governor: Governor, memo: dict[int, Any]) -> Governor:
    """For a deep copy of the client. It shares the gate and the ledger, so verdicts still hold."""
    if id(governor) not in memo:
        client, kind = deepcopy(governor.client, memo), governor.backend.__class__
        backend = kind(client)  # type: ignore[call-arg]
        memo[id(governor)] = Governor(client, backend, governor.settings, governor.name)
    copied: Governor = memo[id(governor)]
    return copied


def refuse_pickle(self: object, protocol: object = None) -> NoReturn:
    raise TypeError(
        "a governed store or retriever cannot be pickled, as its ledger and settings belong to "
        "this process; pickle memsieve.unwrap(it), and govern what you load"
    )
