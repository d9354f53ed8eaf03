"""LangChain's warning about scores outside 0 to 1 prints every document found, withheld or not.

`catch_warnings` is not safe among threads. So one filter stays in place, and its category matches
only in the thread or task of a governed search.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_searching = ContextVar("memsieve_searching", default=False)


class _WhileSearching(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return category is cls or _searching.get()


class _InGovernedSearch(Warning, metaclass=_WhileSearching):
    pass


@contextmanager
def hushed() -> Iterator[None]:
    if not warnings.filters or warnings.filters[0][2] is not _InGovernedSearch:
        warnings.filterwarnings("ignore", "Relevance scores must be between", _InGovernedSearch)
    token = _searching.set(True)
    try:
        yield
    finally:
        _searching.reset(token)
