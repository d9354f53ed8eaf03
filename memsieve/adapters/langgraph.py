"""LangGraph's store items, live or as `item.dict()` gives them. A value is any dict."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from memsieve.adapters.base import Adapter, Description
from memsieve.adapters.namespaces import Layouts, Namespace, usual_user
from memsieve.errors import InputError
from memsieve.schema import MAX_NESTING

_TEXT_KEYS = ("text", "content", "memory", "page_content", "fact", "note", "data")
_PARTS = ("namespace", "key", "value")
_EXTRAS = ("created_at", "updated_at", "score")


def item_id(namespace: Sequence[str], key: str) -> str:
    """Such as `memories/dana/m01`."""
    return "/".join(str(it).replace("%", "%25").replace("/", "%2F") for it in (*namespace, key))


def address(memory_id: str) -> tuple[Namespace, str]:
    """The namespace and key that `item_id` was given."""
    *namespace, key = map(unquote, memory_id.split("/"))
    return tuple(namespace), key


def _is_item(row: object) -> bool:
    if isinstance(row, dict):
        return all(part in row for part in _PARTS)
    return all(hasattr(row, part) for part in _PARTS)


def _text_path(value: Mapping[str, Any]) -> tuple[str, ...]:
    """Where a value keeps its text, if under a usual key. LangMem nests one inside another."""
    for key in _TEXT_KEYS:
        held = value.get(key)
        if isinstance(held, str) and held:
            return (key,)
        if isinstance(held, dict) and len(held) == 1 and isinstance(held.get(key), str):
            return (key, key)
    return ()


def _lines(name: str, node: object, depth: int) -> Iterator[str]:
    """A value with no text key, as one `name: value` a line."""
    if depth > MAX_NESTING:
        raise InputError(f"its value is nested more than {MAX_NESTING} deep")
    if isinstance(node, Mapping):
        for key in sorted(node, key=str):  # A database may give the keys in any order.
            yield from _lines(str(key), node[key], depth + 1)
    elif isinstance(node, list | tuple):
        for item in node:
            yield from _lines(name, item, depth + 1)
    elif node is not None:
        yield f"{name}: {node}"


class LangGraphAdapter(Adapter):
    backend = "langgraph"

    def __init__(self, layouts: Layouts | None = None) -> None:
        self.layouts = layouts

    def recognises(self, result: Any) -> bool:
        if isinstance(result, dict) and isinstance(result.get("items"), list):
            result = result["items"]  # From a LangGraph server's `search_items`.
        return _is_item(result) or (isinstance(result, list | tuple) and any(map(_is_item, result)))

    def split(self, result: Any) -> Sequence[Any]:
        if _is_item(result):
            return [result]
        if isinstance(result, dict):
            result = result.get("items", result)
        return () if result is None else super().split(result)

    def describe(self, row: Any) -> Description:
        if not isinstance(row, dict):
            row = {name: getattr(row, name, None) for name in (*_PARTS, *_EXTRAS)}
        namespace, key, value = tuple(row["namespace"]), str(row["key"]), row["value"]
        metadata = dict(value) if isinstance(value, Mapping) else {"text": value}
        if path := _text_path(metadata):
            text = metadata.pop(path[0])
            text = text[path[1]] if path[1:] else text
        else:
            text = "\n".join(_lines("", metadata, 0))
        # A convention is only a guess, so it gives way to an owner that the value states.
        if not self.layouts and (user := usual_user(namespace, key)):
            metadata["user_id"] = metadata.get("user_id") or user
        return {
            "external_memory_id": item_id(namespace, key),
            "source_backend": self.backend,
            "text": text,
            "metadata": metadata,
            "owner": self.layouts and self.layouts.owner(namespace, key),
            # As two speakers do not, two namespaces never contradict each other.
            "fields": {"actor_id": "/".join(namespace), "key": key},
            **{name: row.get(name) for name in _EXTRAS},
        }

    def join(self, result: Any, rows: Sequence[Any | None]) -> Any:
        return rows[0] if _is_item(result) else super().join(result, rows)

    def rewrite(self, row: Any, text: str) -> Any | None:
        if isinstance(row, dict) or not (path := _text_path(row.value)):
            return None
        item = copy.copy(row)  # An in-memory store hands out its own item.
        item.value = {**row.value, path[0]: {path[1]: text} if path[1:] else text}
        return item


LANGGRAPH = LangGraphAdapter()
