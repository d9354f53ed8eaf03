"""Finds the rows in a JSON value, and the adapter that reads each."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from memsieve.adapters import ADAPTERS, Adapter
from memsieve.adapters.langchain import LANGCHAIN
from memsieve.adapters.mem0 import MEM0
from memsieve.errors import InputError
from memsieve.gate import Assessment, Gate, TrustSource
from memsieve.offline.readers.chunks import Broken
from memsieve.offline.readers.paging import PAGING_KEYS, Page, page_of
from memsieve.offline.readers.tables import Columns, Table

Found = tuple[Adapter | None, Any]
"""A row and its adapter. A candidate needs none."""

_DEEPEST = 4


class Remainder(dict[str, Any]):
    """What is left of a large document once its rows have been sent ahead. It may hold no more."""


def parse(item: Any) -> Any:
    """The value of an item that is still JSON, or `Broken`."""
    if type(item) is not bytes:
        return item
    try:
        return orjson.loads(item)
    except orjson.JSONDecodeError:
        pass
    # Python writes NaN and lone surrogates, and only its own slower parser reads them back.
    try:
        return json.loads(item.decode())
    except UnicodeError:
        return Broken("it is not UTF-8; name the file's encoding with --encoding")
    except json.JSONDecodeError as error:
        if error.doc.startswith("'", error.pos):
            return Broken("it is not valid JSON, but as Python prints it; save it with json.dump")
        return Broken(
            f"it is not valid JSON: {error.msg}: line {error.lineno} column {error.colno}"
        )
    except ValueError, RecursionError:
        return Broken("its JSON is nested too deep, or holds too long a number")


def assess(
    gate: Gate, adapter: Adapter | None, rows: Sequence[Any], trust: TrustSource
) -> list[Assessment]:
    return (
        gate.reader.rows(rows, adapter, trust, one_pass=True)
        if adapter
        else gate.reader.candidates(rows)
    )


class Shapes:
    def __init__(self, columns: Columns, file: str) -> None:
        self.table = Table(columns)
        self.adapters = () if columns.text or columns.id else ADAPTERS
        self.file = file
        self.pages: list[Page] = []
        """What the envelopes met so far say about paging."""

    def rows(self, value: Any, depth: int = 0) -> list[Found]:
        """Anything that is neither a row nor a holder of rows comes back as an unreadable row."""
        if isinstance(value, dict):
            if "external_memory_id" in value and self.adapters:
                return [(None, value)]
            found = self._known(value)
            if found is None:
                found = self._unknown(value, depth)
            if not PAGING_KEYS.isdisjoint(value) and not (found and found[0][1] is value):
                self._note_page(value, found)
            return found
        if isinstance(value, list) and depth < _DEEPEST and not self._is_scored(value):
            return [row for item in value for row in self.rows(item, depth + 1)]
        if isinstance(value, str) and value.startswith(("{", "[")) and depth < _DEEPEST:
            return self.rows(parse(value.encode("utf-8", "replace")), depth + 1)  # Saved twice.
        return self._as_row(value) or [(self.table, value)]

    def _note_page(self, envelope: dict[str, Any], found: list[Found]) -> None:
        self.pages += page_of(envelope, self.file, len(found), str(found and found[0][1]))

    def _is_scored(self, value: list[Any]) -> bool:
        """Whether it is a document with its score, from a LangChain search."""
        scored = len(value) == 2 and type(value[1]) is float and isinstance(value[0], dict)
        return scored and LANGCHAIN.recognises(value[0])

    def _known(self, value: dict[str, Any]) -> list[Found] | None:
        for adapter in self.adapters:
            if adapter.recognises(value):
                try:
                    rows = adapter.split(value)
                except InputError as error:
                    return [(self.table, Broken(str(error)))]
                # A table's row may happen to have an empty `results` or `messages`.
                if rows or not self.table.layout(value).text:
                    return [(self._fitting(adapter, row), row) for row in rows]
        return self._as_row(value)

    def _fitting(self, adapter: Adapter, row: object) -> Adapter:
        """A table's text may be under `memory` too, with its owner under a name of its own."""
        if adapter is MEM0 and type(row) is dict and "user_id" not in row:
            layout = self.table.layout(row)
            return self.table if layout.text and layout.owner else adapter
        return adapter

    def _as_row(self, value: object) -> list[Found] | None:
        adapter = next((it for it in self.adapters if it.recognises([value])), None)
        return [(adapter, value)] if adapter else None

    def _unknown(self, value: dict[str, Any], depth: int) -> list[Found]:
        """A table's row, or a wrapper such as `{"memories": [...]}`."""
        layout = self.table.layout(value)
        texts = [key for key in layout.text if depth or type(value.get(key)) is not list]
        if texts or (depth and layout.id) or depth >= _DEEPEST:
            return [(self.table, value)]
        found = list(self._within(value, depth))
        return found if found or isinstance(value, Remainder) else [(self.table, value)]

    def _within(self, wrapper: dict[str, Any], depth: int) -> Iterator[Found]:
        keyed_rows = not depth and all(isinstance(member, dict) for member in wrapper.values())
        for member in wrapper.values():
            if keyed_rows or (isinstance(member, list) and any(type(it) is dict for it in member)):
                yield from self.rows(member, depth + 1)
            elif isinstance(member, dict) and depth < _DEEPEST:
                if found := list(self._within(member, depth + 1)):
                    self._note_page(member, found)
                yield from found
