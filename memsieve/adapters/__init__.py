"""Each backend's results as candidates, and back. Nothing here imports a backend."""

from memsieve.adapters.base import Adapter, FunctionAdapter
from memsieve.adapters.chroma import CHROMA
from memsieve.adapters.langchain import LANGCHAIN
from memsieve.adapters.langgraph import LANGGRAPH
from memsieve.adapters.markdown import MARKDOWN
from memsieve.adapters.mem0 import MEM0
from memsieve.adapters.zep import ZEP
from memsieve.errors import InputError

__all__ = ["ADAPTERS", "Adapter", "FunctionAdapter", "adapter_for"]

ADAPTERS: list[Adapter] = [
    MEM0,
    CHROMA,
    LANGCHAIN,
    LANGGRAPH,
    MARKDOWN,
    ZEP,
]


def adapter_for(result: object) -> Adapter:
    """The adapter that recognises a raw result. An unknown shape is an error, never a pass."""
    if result is None or (isinstance(result, list | tuple) and not result):
        return MEM0
    for adapter in ADAPTERS:
        if adapter.recognises(result):
            return adapter
    backends = ", ".join(dict.fromkeys(adapter.backend for adapter in ADAPTERS))
    raise InputError(
        f"this {type(result).__name__} is not a result of a known backend ({backends}); "
        "for another store, pass to_candidate=, a function from a row to a candidate"
    )
