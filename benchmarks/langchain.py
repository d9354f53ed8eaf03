"""LangChain retrievers and a LangGraph store, wrapped over bare."""

import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from langchain_chroma import Chroma
from langchain_core.runnables import RunnableLambda
from langgraph.store.memory import InMemoryStore

import memsieve
from benchmarks.chroma import memories, search_figures, unshared_queries
from benchmarks.harness import Figure, fresh_text, race

import offline  # isort: skip  # benchmarks.chroma makes it importable.

SHELF = ("docs",)


def _retrieving(retriever: Any) -> Callable[[str], Any]:
    return lambda query: [document.id for document in retriever.invoke(query)]


def _searching(store: Any) -> Callable[[str], Any]:
    return lambda query: [item.key for item in store.search(SHELF, query=query)]


def _figures(rng: random.Random, folder: str) -> Iterator[Figure]:
    def govern(client: Any) -> Any:
        return memsieve.govern(client, ledger=Path(folder, "ledger.db"))

    vectors = Chroma("notes", offline.langchain_embeddings(), persist_directory=f"{folder}/chroma")
    vectors.add_texts(memories(rng))
    own = RunnableLambda(lambda query: vectors.similarity_search(query, 10))
    for name, bare in (("Chroma's", vectors.as_retriever(search_kwargs={"k": 10})), ("own", own)):
        yield from search_figures(
            f"LangChain top-10, {name} retriever",
            _retrieving(bare),
            lambda bare=bare: _retrieving(govern(bare)),
            unshared_queries(rng, _retrieving(bare)),
        )

    index = {"dims": offline.DIMENSIONS, "embed": offline.langchain_embeddings()}
    store = InMemoryStore(index=index)
    for key, text in enumerate(memories(rng)):
        store.put(SHELF, str(key), {"text": text})
    yield from search_figures(
        "LangGraph top-10 search",
        _searching(store),
        lambda: _searching(govern(store)),
        [fresh_text(rng, 60) for _ in range(10)],
    )
    governed = govern(store)
    (reading,) = race(map(str, range(500)), lambda key: governed.get(SHELF, key))
    yield Figure("LangGraph get, wrapped", reading * 1e3, "ms")
    texts = [fresh_text(rng, 120) for _ in range(200)]
    (writing,) = race(texts, lambda text: governed.put(SHELF, text[-40:], {"text": text}))
    yield Figure("LangGraph put, wrapped", writing * 1e3, "ms")


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _figures(random.Random(5), folder)
