"""What the ledger accepts. Bad input is refused, never coerced."""

from collections.abc import Collection

from memsieve.errors import InputError
from memsieve.schema import VOCABULARY

MAX_TEXT = 20_000
MAX_NAME = 200
MAX_SOURCE = 2_000
MAX_TAGS = 50
MAX_NUMBER = 2**35
"""As seconds, over a thousand years."""


class UnknownIdError(InputError, LookupError):
    """An id that the ledger does not have."""


def check_name(what: str, value: object, longest: int = MAX_NAME) -> None:
    if not isinstance(value, str):
        raise InputError(f"{what} must be a string, not {type(value).__name__}")
    if len(value) > longest:
        raise InputError(f"{what} has {len(value):,} characters; the limit is {longest:,}")
    if not value.strip():
        raise InputError(f"{what} is empty")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} is not valid Unicode: it has a lone surrogate") from None


def check_number(what: str, value: object, least: int) -> None:
    if type(value) is not int or not least <= value <= MAX_NUMBER:
        raise InputError(f"{what} must be a whole number from {least} to {MAX_NUMBER:,}")


def check_level(trust: object) -> None:
    if trust not in VOCABULARY["trust"]:
        raise InputError(f"trust must be one of {', '.join(VOCABULARY['trust'])}")


def distinct_tags(tags: Collection[str]) -> tuple[str, ...]:
    if not isinstance(tags, list | tuple | set | frozenset):
        raise InputError(f"tags must be a list of strings, not {type(tags).__name__}")
    for tag in tags:
        check_name("a tag", tag)
    distinct = tuple(dict.fromkeys(tags) if isinstance(tags, list | tuple) else sorted(tags))
    if len(distinct) > MAX_TAGS:
        raise InputError(f"there are {len(distinct):,} distinct tags; the limit is {MAX_TAGS}")
    return distinct
