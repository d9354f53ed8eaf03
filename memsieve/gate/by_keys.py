"""A store's rows mostly share their keys, so whatever follows from those is worked out once."""

from collections.abc import Callable
from typing import Any

_MOST_ENTRIES = 1024
_MOST_CHARACTERS = 2000


class ByKeys[T](dict[tuple[Any, ...], T]):
    def __init__(self, work_out: Callable[[tuple[Any, ...]], T]) -> None:
        self.work_out = work_out

    def __missing__(self, keys: tuple[Any, ...]) -> T:
        result = self.work_out(keys)
        if len(self) >= _MOST_ENTRIES:
            self.clear()
        if len(str(keys)) <= _MOST_CHARACTERS:
            self[keys] = result
        return result
