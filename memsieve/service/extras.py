"""Turns a missing optional dependency into advice."""

from collections.abc import Iterator
from contextlib import contextmanager

from memsieve.errors import MissingExtraError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError.naming(extra) from error
