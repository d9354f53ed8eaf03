"""LangChain's documents: live, paired with a score, or saved as JSON in any of its three ways."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from memsieve.adapters.base import Adapter, Description, id_from_text

_NOT_SHOWN = frozenset({"id", "page_content", "metadata", "type"})


def _fields(document: object) -> Mapping[str, Any] | None:
    """A document's fields under `Document`'s own names, or `None` if it is not a document."""
    if not isinstance(document, dict):
        return vars(document) if hasattr(document, "page_content") else None
    if "page_content" in document:
        return document
    if "lc" in document:  # From `dumpd`.
        return _fields(document.get("kwargs"))
    if "vector" in document and "text" in document:  # From `InMemoryVectorStore.dump`.
        rest = {key: value for key, value in document.items() if key not in ("vector", "text")}
        return {**rest, "page_content": document["text"]}
    return None


def _is_numeric(node: object) -> bool:
    if isinstance(node, list):
        return all(isinstance(it, float | int) for it in node)
    return isinstance(node, Real) or hasattr(node, "tolist")


def _is_pair(row: object) -> bool:
    """A document with its score, or with its vector."""
    return (
        isinstance(row, list | tuple)
        and len(row) == 2
        and _is_numeric(row[1])
        and _fields(row[0]) is not None
    )


def _is_row(row: object) -> bool:
    return _fields(row) is not None or _is_pair(row)


def _is_list(node: object) -> bool:
    return isinstance(node, list | tuple) and not _is_pair(node)


class LangChainAdapter(Adapter):
    backend = "langchain"

    def recognises(self, result: Any) -> bool:
        if isinstance(result, dict) and not _is_row(result):
            return any(
                isinstance(it, dict) and "vector" in it and _is_row(it) for it in result.values()
            )
        return any(map(_is_row, self.split(result))) if _is_list(result) else _is_row(result)

    def split(self, result: Any) -> Sequence[Any]:
        if _is_list(result):
            if all(map(_is_list, result)):  # From `batch`, a list for each query.
                return [row for rows in result for row in rows]
            return super().split(result)
        if _is_row(result):
            return [result]
        if self.recognises(result):
            return list(result.values())
        raise self.unknown_shape(result)

    def describe(self, row: Any) -> Description:
        document, score = row if _is_pair(row) else (row, None)
        fields = _fields(document)
        if fields is None:
            raise self.unknown_shape(document)
        text, metadata = fields["page_content"], fields.get("metadata") or {}
        # Qdrant keeps a document's id in its metadata.
        own_id = fields.get("id") or metadata.get("_id")
        return {
            "external_memory_id": id_from_text(text) if own_id is None else str(own_id),
            "source_backend": self.backend,
            "text": text,
            "metadata": metadata,
            "score": float(score) if isinstance(score, Real) else None,
            "fields": {key: fields[key] for key in fields.keys() - _NOT_SHOWN},
        }

    def rewrite(self, row: Any, text: str) -> Any | None:
        if isinstance(row, tuple):
            return (self.rewrite(row[0], text), row[1])
        return row.model_copy(update={"page_content": text}) if hasattr(row, "model_copy") else None


LANGCHAIN = LangChainAdapter()
