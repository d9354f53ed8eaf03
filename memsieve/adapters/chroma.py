"""Chroma's results: parallel columns, flat from `get`, and one list for each query from `query`.

A row is a dict of one entry from each column, such as `{"id", "document", "metadata"}`.
"""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from memsieve.adapters.base import Adapter, Description
from memsieve.errors import InputError

Row = dict[str, Any]

CELLS = {
    "ids": "id",
    "documents": "document",
    "metadatas": "metadata",
    "uris": "uri",
    "distances": "distance",
    "scores": "score",
    "embeddings": "embedding",
    "data": "data",
}
"""Each column, and what its entry is called in a row."""
_NOT_COLUMNS = ("included", "select")
_KNOWN = frozenset(CELLS.values())


def _is_row(row: object) -> bool:
    return isinstance(row, dict) and "id" in row and "document" in row


def _is_columns(result: object) -> bool:
    return (
        isinstance(result, dict)
        and isinstance(result.get("ids"), list)
        and not result.keys().isdisjoint(("documents", "metadatas", "included"))
    )


def _is_nested(result: Mapping[str, Any]) -> bool:
    return bool(result["ids"]) and isinstance(result["ids"][0], list)


def _columns(result: Mapping[str, Any]) -> list[str]:
    return [
        name
        for name, column in result.items()
        if name not in _NOT_COLUMNS and (isinstance(column, list) or hasattr(column, "tolist"))
    ]


def _rows(names: Sequence[str], columns: Sequence[Any]) -> list[Row]:
    """Filled a column at a time, which is quicker than zipping each row."""
    rows: list[Row] = [{} for _ in columns[names.index("ids")]]
    for name, column in zip(names, columns, strict=True):
        if column is not None:
            cell = CELLS.get(name, name)
            for row, value in zip(rows, column, strict=True):
                row[cell] = value
    return rows


def _kept(name: str, column: Any, rows: Sequence[Row | None]) -> Any:
    if column is None:
        return None
    if hasattr(column, "tolist"):  # An array stays one.
        return column[[at for at, row in enumerate(rows) if row is not None]]
    return [row[CELLS.get(name, name)] for row in rows if row is not None]


def _fields(row: Row) -> Row:
    """A URI, and any column that a later Chroma adds."""
    return {key: row[key] for key in row if key == "uri" or key not in _KNOWN}


def _is_mem0(row: Row) -> bool:
    """Mem0 leaves the document empty, and keeps its text in the metadata."""
    return row.get("document") is None and isinstance((row.get("metadata") or {}).get("data"), str)


class ChromaAdapter(Adapter):
    backend = "chroma"

    def recognises(self, result: Any) -> bool:
        if isinstance(result, list | tuple):
            return any(map(_is_row, result))
        return _is_columns(result) or _is_row(result)

    def split(self, result: Any) -> Sequence[Any]:
        if not _is_columns(result):
            return [result] if _is_row(result) else super().split(result)
        names = _columns(result)
        columns = [result[name] for name in names]
        rows: list[Row] = []
        try:
            for group in zip(*columns, strict=True) if _is_nested(result) else [columns]:
                rows += _rows(names, group)
        except TypeError, ValueError:
            raise InputError("the columns of this Chroma result differ in length") from None
        return rows

    def describe(self, row: Any) -> Description:
        backend, text, metadata = self.backend, row.get("document"), row.get("metadata")
        if text is None:
            if _is_mem0(row):
                backend, metadata = "mem0", dict(metadata)
                text = metadata.pop("data")
            elif "document" not in row:
                raise InputError('the result leaves out its text; add "documents" to include=')
        distance = row.get("distance")
        # Policies take a higher score to be a closer match.
        score = None if distance is None else 1 if distance < 0 else 1 / (1 + distance)
        plain = row.get("uri") is None and _KNOWN.issuperset(row)
        return {
            "external_memory_id": row["id"],
            "source_backend": backend,
            "text": "" if text is None else text,
            "metadata": metadata,
            "score": score,
            "fields": None if plain else _fields(row),
        }

    def join(self, result: Any, rows: Sequence[Any | None]) -> Any:
        if not _is_columns(result):
            return rows[0] if _is_row(result) else super().join(result, rows)
        joined = type(result)(result)
        if _is_nested(result):
            remaining = iter(rows)
            groups = [list(islice(remaining, len(ids))) for ids in result["ids"]]
            for name in _columns(result):
                joined[name] = [_kept(name, *it) for it in zip(result[name], groups, strict=True)]
        else:
            joined.update({name: _kept(name, result[name], rows) for name in _columns(result)})
        return joined

    def rewrite(self, row: Any, text: str) -> Any | None:
        if _is_mem0(row):
            return {**row, "metadata": {**row["metadata"], "data": text}}
        return {**row, "document": text}


CHROMA = ChromaAdapter()
