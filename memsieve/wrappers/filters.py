"""The owner that a backend's filter names, in Mem0's syntax or Chroma's."""

from collections.abc import Iterable, Mapping

from memsieve.gate.ownership import OWNER_KEYS, Allowed


def named_in(filters: object, owner_key: str = "user_id") -> Allowed:
    """For each owner key, the only ids that the filter can match. A wildcard names none."""
    if not isinstance(filters, Mapping):
        return {}
    parts: list[Allowed] = []
    for key, value in filters.items():
        operator = str(key).lower().lstrip("$")
        if operator in ("and", "or") and isinstance(value, list) and value:
            branches = [named_in(branch, owner_key) for branch in value]
            parts += branches if operator == "and" else [_any_of(branches)]
        elif (key == owner_key or key in OWNER_KEYS) and (ids := _ids(value)):
            parts.append({"user_id" if key == owner_key else key: ids})
    return {key: ids for part in parts for key, ids in part.items()}


def _any_of(branches: list[Allowed]) -> Allowed:
    shared = set(branches[0]).intersection(*branches)
    return {key: frozenset[str]().union(*(branch[key] for branch in branches)) for key in shared}


def _ids(value: object) -> frozenset[str]:
    if isinstance(value, Mapping):
        value = next((value[op] for op in ("eq", "$eq", "in", "$in") if op in value), None)
    listed: Iterable[object] = value if isinstance(value, list | tuple) else [value]
    # Mem0 trims an id before it looks for it, and Chroma does not.
    given = [str(one) for one in listed if isinstance(one, str | int)]
    ids = frozenset(given + [one.strip() for one in given])
    return frozenset() if "*" in ids else ids


def sole_owner(filters: object, owner_key: str = "user_id") -> dict[str, str]:
    """The owner, if the filter asks for all of one owner's rows and nothing else."""
    if not isinstance(filters, Mapping) or len(filters) != 1:
        return {}
    ((key, value),) = filters.items()
    if isinstance(value, Mapping) and len(value) == 1:
        value = value.get("$eq")
    if key not in (owner_key, *OWNER_KEYS) or not isinstance(value, str | int):
        return {}
    return {"user_id" if key == owner_key else key: str(value)}
