"""Results with no fixed shape, such as a generated profile. Each string is judged by itself."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memsieve.adapters.base import Adapter, Description, id_from_text
from memsieve.errors import InputError
from memsieve.schema import MAX_NESTING


class Leaf(NamedTuple):
    text: str


class Freeform(Adapter):
    """A dropped string leaves `None` in a mapping, and nothing in a list.

    Rows that `within` recognises are judged whole, so their owner and expiry count.
    """

    def __init__(self, within: Adapter) -> None:
        self.within = within
        self.backend = within.backend

    def split(self, result: Any) -> Sequence[Any]:
        return list(self._rows(result, 0))

    def describe(self, row: Any) -> Description:
        if not isinstance(row, Leaf):
            return self.within.describe(row)
        return {
            "external_memory_id": id_from_text(row.text),
            "source_backend": self.backend,
            "text": row.text,
        }

    def join(self, result: Any, rows: Sequence[Any | None]) -> Any:
        return self._rebuilt(result, iter(rows))

    def rewrite(self, row: Any, text: str) -> Any | None:
        return Leaf(text) if isinstance(row, Leaf) else self.within.rewrite(row, text)

    def _is_row(self, node: object) -> bool:
        return isinstance(node, dict) and self.within.recognises([node])

    def _rows(self, node: object, depth: int) -> Iterator[Any]:
        if depth > MAX_NESTING:
            raise InputError(f"the result is nested more than {MAX_NESTING} deep")
        if self._is_row(node):
            yield node
        elif isinstance(node, str):
            yield Leaf(node)
        elif isinstance(node, dict):
            for key, value in node.items():
                yield from self._rows([] if _is_name(key) else key, depth + 1)
                yield from self._rows(value, depth + 1)
        elif isinstance(node, list):
            for item in node:
                yield from self._rows(item, depth + 1)
        elif not isinstance(node, int | float | None):
            raise self.unknown_shape(node)

    def _rebuilt(self, node: object, rows: Iterator[Any | None]) -> Any:
        if self._is_row(node) or isinstance(node, str):
            row = next(rows)
            return row.text if isinstance(row, Leaf) else row
        if isinstance(node, dict):
            pairs = [
                (key if _is_name(key) else self._rebuilt(key, rows), self._rebuilt(value, rows))
                for key, value in node.items()
            ]
            return {key: value for key, value in pairs if key is not None}
        if isinstance(node, list):
            pairs = [(item, self._rebuilt(item, rows)) for item in node]
            return [kept for item, kept in pairs if kept is not None or item is None]
        return node


def _is_name(key: object) -> bool:
    """A short, plain field name says nothing. Any other key is judged as text."""
    return isinstance(key, str) and len(key) <= 20 and key.isascii() and key.isidentifier()
