"""Mem0's arguments, which may come as keywords or inside an `options` object."""

from collections.abc import Mapping
from typing import Any

from memsieve.gate.ownership import OWNER_KEYS, Allowed
from memsieve.wrappers.call import Call
from memsieve.wrappers.filters import named_in


def is_hosted(call: Call) -> bool:
    return hasattr(call.client, "batch_update")


def arguments(call: Call) -> dict[str, Any]:
    """All of them by name. Keywords win, as they do in the SDK."""
    given = dict(call.arguments)
    options = given.pop("options", None)
    return {**options.model_dump(exclude_unset=True), **given} if options else given


def named_owner(call: Call) -> Allowed:
    given = arguments(call)
    return {**named_in(given.get("filters")), **named_in(given)}


def owner(given: Mapping[str, Any]) -> dict[str, str]:
    """The ids that a write is filed under."""
    ids = {**(given.get("filters") or {}), **{k: v for k, v in given.items() if v is not None}}
    return {key: str(ids[key]).strip() for key in OWNER_KEYS if ids.get(key)}
