"""Searches keep finding the same rows, so what was read from each is kept for a while."""

from collections.abc import Hashable, Mapping
from datetime import date, datetime
from typing import Any

from msgspec import to_builtins

from memsieve.gate.assessment import Assessment

_MOST_BYTES = 16_000_000
_BYTES_A_ROW = 1_000
_BYTES_A_UNIT = 4
"""Of `other_size`: a character is kept twice, and a number takes more."""


class SeenRows:
    def __init__(self) -> None:
        self._rows: dict[Hashable, tuple[object, Assessment]] = {}
        self._bytes = 0

    def get(self, key: Hashable, row: Mapping[str, Any]) -> Assessment | None:
        """Comparing stops at the first difference, so a new row's size costs nothing here."""
        known = self._rows.get(key)
        return known[1].copy() if known and known[0] == row else None

    def put(self, key: Hashable, row: Mapping[str, Any], memory: Assessment) -> None:
        """The row is copied, since a backend may hand out its own and change it later."""
        try:
            copy = to_builtins(row, builtin_types=(date, datetime))
        except TypeError:
            return
        if copy != row:  # It holds an object, which could change and still compare equal.
            return
        self._bytes += _BYTES_A_ROW + len(memory.text) + memory.other_size * _BYTES_A_UNIT
        if self._bytes > _MOST_BYTES:
            self._rows, self._bytes = {}, 0
        else:
            self._rows[key] = (copy, memory.copy())
