"""Rows of no known backend: a spreadsheet's, or any JSON objects with a text in them."""

import ast
import functools
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from memsieve.adapters.base import Adapter, Description, id_from_text
from memsieve.errors import InputError
from memsieve.gate.labels import fold
from memsieve.offline.readers.chunks import Broken

TEXT_NAMES = ("memory", "text", "content", "page_content", "fact", "document", "new_memory")
ID_NAMES = ("id", "external_memory_id", "uuid", "memory_id", "key")
OWNER_NAMES = (
    *("user_id", "owner", "owner_id", "user", "username"),
    *("customer_id", "customer", "account_id", "tenant_id"),
)
# Where vector stores nest a row's text: Qdrant and pgvector, Weaviate, Elasticsearch, Pinecone.
_HOLDERS = ("payload", "properties", "_source", "data", "metadata")
_VECTORS = ("embedding", "embeddings", "vector")
_MEM0_TEXT = ("memory", "newmemory", "oldmemory")


class Columns(NamedTuple):
    """The names that the user gave. A dotted name reaches into nested objects."""

    text: str | None = None
    id: str | None = None
    owner: str | None = None

    def missing_from(self, rows: Sequence[Any]) -> set[str]:
        """The names that no row has, at any usual depth."""
        return {
            name
            for name in self
            if name and not any(_has(row, name, 3 + name.count(".")) for row in rows)
        }


def _has(node: object, name: str, depth: int) -> bool:
    if not isinstance(node, Mapping) or depth < 0:
        return False
    spellings = {fold(name), fold(name.rpartition(".")[2])}
    return any(fold(key) in spellings or _has(node[key], name, depth - 1) for key in node)


class Layout(NamedTuple):
    """A row's own keys for each part of a memory, the likeliest first."""

    text: list[str]
    id: list[str]
    owner: list[str]
    metadata: list[str]
    vectors: list[str]


@functools.lru_cache(maxsize=256)
def layout_of(keys: tuple[str, ...], columns: Columns) -> Layout:
    spelt = {fold(key): key for key in keys}

    def present(given: str | None, usual: Iterable[str]) -> list[str]:
        return [spelt[name] for name in map(fold, [given] if given else usual) if name in spelt]

    return Layout(
        present(columns.text, (*TEXT_NAMES, "old_memory")),
        present(columns.id, ID_NAMES),
        present(columns.owner, OWNER_NAMES),
        present(None, ["metadata"]),
        present(None, _VECTORS),
    )


@dataclass
class Table(Adapter):
    columns: Columns
    backend = "table"

    def layout(self, row: Mapping[str, Any]) -> Layout:
        return layout_of(tuple(self._flat(row)), self.columns)

    def describe(self, row: Any) -> Description:
        if isinstance(row, Broken):
            raise InputError(row.cause)
        if not isinstance(row, dict):
            advice = "; save each row's fields, not its str()" if isinstance(row, str) else ""
            raise InputError(f"it is not an object with a text in it{advice}")
        fields = self._flat(row)
        layout = layout_of(tuple(fields), self.columns)
        if not layout.text:
            fields = _opened(fields)
            layout = layout_of(tuple(fields), self.columns)
        key = next((key for key in layout.text if fields[key] is not None), None)
        if key is None:
            if layout.text:
                raise InputError(f"it has no text: its {layout.text[0]} is empty")
            names = self.columns.text or ", ".join(TEXT_NAMES)
            raise InputError(f"it has no text under {names}; name its column with --text")
        if not isinstance(text := fields.pop(key), str):
            raise InputError(f"its {key} is not a string; expected one object for each memory")
        own_id, owner, metadata = (_take(fields, keys) for keys in layout[1:4])
        for vector in layout.vectors:
            fields.pop(vector, None)
        if owner is not None:
            fields["user_id"] = owner
        return {
            "external_memory_id": id_from_text(text) if own_id is None else str(own_id),
            "source_backend": "mem0" if _is_mem0(key) else self.backend,
            "text": text,
            "metadata": _mapping(metadata),
            "fields": fields,
        }

    def _flat(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """A copy of the row, with the objects on the way to a dotted name opened up."""
        flat = dict(row)
        for name in self.columns:
            if name and "." in name and name not in flat:
                *parents, key = name.split(".")
                for parent in parents:
                    if isinstance(flat.get(parent), dict):
                        flat = _spread(flat, parent, flat[parent])
                if key in flat and name not in flat:
                    flat[name] = flat.pop(key)
        return flat


def _opened(fields: dict[str, Any]) -> dict[str, Any]:
    """The row with the object that holds its text opened up."""
    for holder in _HOLDERS:
        inner = _mapping(fields.get(holder))
        if not isinstance(inner, dict):
            continue
        if inner.keys() >= {"data", "hash"} and "memory" not in inner:  # As Mem0 stores one.
            inner = {"memory" if key == "data" else key: value for key, value in inner.items()}
        if not set(TEXT_NAMES).isdisjoint(inner):
            return _spread(fields, holder, inner)
    return fields


def _spread(row: dict[str, Any], holder: str, inner: dict[str, Any]) -> dict[str, Any]:
    """A key that both have stays under a dotted name, so that it is still screened."""
    outer = {key: value for key, value in row.items() if key != holder}
    return {f"{holder}.{key}" if key in outer else key: inner[key] for key in inner} | outer


@functools.lru_cache(maxsize=256)
def _is_mem0(text_key: str) -> bool:
    return fold(text_key) in _MEM0_TEXT


def _take(fields: dict[str, Any], keys: list[str]) -> Any:
    for key in keys:
        if fields.get(key) not in (None, ""):
            return fields.pop(key)
    return None


def _mapping(metadata: object) -> Any:
    """A spreadsheet holds metadata as JSON or, from pandas, as Python prints it."""
    if metadata is None or isinstance(metadata, dict):
        return metadata
    if not isinstance(metadata, str) or not metadata.startswith("{"):
        return {"metadata": metadata}
    try:
        return (ast.literal_eval if metadata.startswith("{'") else json.loads)(metadata)
    except ValueError, SyntaxError:
        raise InputError("its metadata is not a JSON object") from None
