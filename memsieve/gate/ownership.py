"""Whose request it is, and whether a memory is theirs."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import UUID

from memsieve.errors import InputError
from memsieve.gate.assessment import Assessment
from memsieve.gate.labels import fold

Id = str | int | UUID
Principal = Mapping[str, Id | Collection[Id]] | str
"""Such as `{"user_id": "dana"}`. A plain string is a user id."""
Allowed = Mapping[str, frozenset[str]]
"""A principal after checking: for each key, the ids that it stands for."""

OWNER_KEYS = ("user_id", "agent_id", "run_id", "app_id")
_SPELLINGS = {fold(key): key for key in OWNER_KEYS}

_current: ContextVar[Allowed | None] = ContextVar("memsieve_principal", default=None)
current_principal = _current.get


@contextmanager
def as_principal(principal: Principal | None = None, /, **ids: Id) -> Iterator[None]:
    """Judge every call in this block, in this thread or task, as made for `principal`."""
    token = _current.set(read_principal(ids) if principal is None else read_principal(principal))
    try:
        yield
    finally:
        try:
            _current.reset(token)
        except ValueError:
            raise InputError(
                "as_principal began in one context and ended in another, so it did not cover the "
                "calls between; in FastAPI, make the dependency that enters it `async def`"
            ) from None


def read_principal(principal: Principal) -> Allowed:
    """A missing id is refused: it would otherwise turn the owner check off."""
    if isinstance(principal, str):
        principal = {"user_id": principal}
    if not isinstance(principal, Mapping) or not principal:
        raise InputError('a principal is a mapping of ids, such as {"user_id": "dana"}')
    allowed = {}
    for key, value in principal.items():
        ids = value if isinstance(value, list | tuple | set | frozenset) else [value]
        if not ids or not all(isinstance(one, Id) and one != "" for one in ids):
            raise InputError(f"the principal's {key} is missing, or is not an id")
        allowed[key if key in OWNER_KEYS else _SPELLINGS.get(fold(key), key)] = frozenset(
            map(str, ids)
        )
    return allowed


def is_foreign(memory: Assessment, allowed: Allowed) -> bool:
    """Whether the memory names someone else under any of the principal's keys."""
    for key, ids in allowed.items():
        named = memory.owner.get(key)
        if named is None and key not in OWNER_KEYS:
            # A key of the caller's own, such as `tenant`, or another word for the user.
            user = memory.owner.get("user_id") if key in ("user", "owner") else None
            named = (memory.candidate.metadata or {}).get(key, user)
        if named is not None and str(named) not in ids:
            return True
    return False
