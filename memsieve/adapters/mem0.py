"""Mem0's results, open source and hosted, 1.x and 2.x: items, history entries, graph relations."""

from collections.abc import Sequence
from typing import Any

from memsieve.adapters.base import Adapter, Description, id_from_text
from memsieve.adapters.freeform import Freeform, Leaf
from memsieve.errors import InputError

_PAGING = ("count", "next", "previous")
_OTHER_NAMES = ("text", "data", "content")  # What exports and integrations call `memory`.
_TEXT_KEYS = ("memory", "new_memory", "old_memory", *_OTHER_NAMES)


def _is_row(row: object) -> bool:
    return isinstance(row, dict) and (
        isinstance(row.get("memory"), str) or "new_memory" in row or "relationship" in row
    )


def _text_key(row: object) -> str | None:
    if isinstance(row, dict):
        for key in _TEXT_KEYS:
            if isinstance(row.get(key), str):
                return key
    return None


def _is_envelope(result: object) -> bool:
    return isinstance(result, dict) and isinstance(result.get("results"), list)


def _rest(envelope: dict[str, Any]) -> dict[str, Any]:
    """What an envelope holds besides its rows and paging: relations, or a server's new field."""
    return {key: value for key, value in envelope.items() if key not in ("results", *_PAGING)}


class Mem0Adapter(Adapter):
    backend = "mem0"

    def __init__(self) -> None:
        self.freeform = Freeform(self)

    def recognises(self, result: Any) -> bool:
        if _is_envelope(result):
            return not result["results"] or any(
                (_text_key(row) and "id" in row) or _is_row(row) for row in result["results"]
            )
        return any(map(_is_row, result)) if isinstance(result, list) else _is_row(result)

    def split(self, result: Any) -> Sequence[Any]:
        if _is_row(result):
            return [result]
        if _is_envelope(result):
            return [*result["results"], *self.freeform.split(_rest(result))]
        return () if result is None else super().split(result)

    def describe(self, row: Any) -> Description:
        if isinstance(row, Leaf):
            return self.freeform.describe(row)
        if not isinstance(row, dict):
            raise InputError("it is not a mapping")
        fields = dict(row)
        if key := _text_key(fields):
            text = fields.pop(key)
        elif "relationship" in fields:
            parts = ("source", "relationship", "destination", "target")
            text = " ".join(fields.pop(part) for part in parts if part in fields).replace("_", " ")
        else:
            raise InputError('it has no text under "memory"')
        return {
            "external_memory_id": str(fields.pop("id", None) or id_from_text(text)),
            "source_backend": self.backend,
            "text": text,
            "metadata": fields.pop("metadata", None),
            "score": fields.pop("score", None),
            "fields": fields,
        }

    def join(self, result: Any, rows: Sequence[Any | None]) -> Any:
        if _is_row(result):
            return rows[0]
        if not _is_envelope(result):
            return super().join(result, rows)
        count = len(result["results"])
        return {
            **{key: result[key] for key in _PAGING if key in result},
            "results": super().join(result, rows[:count]),
            **self.freeform.join(_rest(result), rows[count:]),
        }

    def rewrite(self, row: Any, text: str) -> Any | None:
        if isinstance(row, Leaf):
            return Leaf(text)
        key = _text_key(row)
        return key and {**row, key: text}


MEM0 = Mem0Adapter()
