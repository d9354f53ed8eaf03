"""The retrievers inside a retriever, such as an ensemble's or the one that a compressor reads."""

import functools
import operator
from collections.abc import Callable
from typing import Any, get_args, get_origin

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable

from memsieve.wrappers.governor import find_governor


def parts_of(retriever: Any) -> list[Any]:
    parts: list[Any] = []

    def collect(part: Any) -> Any:
        parts.append(part)
        return part

    with_parts(retriever, collect)
    return parts


def with_parts(retriever: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which each part that is not governed yet is changed. Without any, the retriever."""

    def changed(value: Any) -> Any:
        if type(value) in (list, tuple):
            items = list(map(changed, value))
            return (
                value if all(map(operator.is_, items, value, strict=True)) else type(value)(items)
            )
        return change(value) if _is_bare_retriever(value) else value

    fields = {name: getattr(retriever, name) for name in _open_fields(retriever.__class__)}
    update = {name: new for name, old in fields.items() if (new := changed(old)) is not old}
    return retriever.model_copy(update=update) if update else retriever


def _is_bare_retriever(value: object) -> bool:
    if not isinstance(value, Runnable) or value.OutputType != list[Document]:
        return False
    return not (find_governor(value) or find_governor(getattr(value, "vectorstore", None)))


@functools.lru_cache(maxsize=256)
def _open_fields(kind: type) -> list[str]:
    """A field that is declared to take any retriever takes a governed one just as well."""
    fields = getattr(kind, "model_fields", {})
    return [name for name, field in fields.items() if _takes_any(field.annotation)]


def _takes_any(annotation: object) -> bool:
    declared = get_origin(annotation) or annotation
    return declared in (BaseRetriever, Runnable) or any(map(_takes_any, get_args(annotation)))
