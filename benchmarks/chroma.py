"""Embedded Chroma, wrapped over bare: searches, a bulk load, and paging."""

import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import memsieve
from benchmarks.harness import Figure, fresh_text, race

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
from offline import chroma_collection, embed

MEMORIES, CHUNKS, BATCH = 2_000, 50_000, 5_000


def memories(rng: random.Random) -> list[str]:
    return [fresh_text(rng, 120) for _ in range(MEMORIES)]


def search_figures(
    name: str,
    bare: Callable[[str], object],
    wrap: Callable[[], Callable[[str], object]],
    queries: list[str],
    at_most: tuple[float | None, float | None] = (None, None),
) -> Iterator[Figure]:
    """`wrap` gives a search through a new wrapper. The second pass meets only rows seen before."""
    wrapped = wrap()
    wrapped("warm up")
    for rows, passes, target in (("new rows", 1, at_most[0]), ("rows seen before", 10, at_most[1])):
        before, after = race(queries * passes, bare, wrapped)
        detail = f"{before * 1e3:.2f} ms bare, {after * 1e3:.2f} ms wrapped"
        yield Figure(f"{name}, {rows}", after / before, at_most=target, detail=detail)


def unshared_queries(rng: random.Random, ids_found: Callable[[str], list[Any]]) -> list[str]:
    """Queries no two of which find the same row, so that each row is new when it is found."""
    queries, seen = [], set(ids_found("warm up"))
    for query in (fresh_text(rng, 60) for _ in range(1_000)):
        if seen.isdisjoint(found := ids_found(query)):
            seen.update(found)
            queries.append(query)
    return queries


def _searches(rng: random.Random, ledger: Path) -> Iterator[Figure]:
    bare = chroma_collection()
    bare.add([str(n) for n in range(MEMORIES)], documents=memories(rng))

    def searching(collection: Any) -> Callable[[str], Any]:
        return lambda query: collection.query(query_texts=query)["ids"][0]

    yield from search_figures(
        "Chroma top-10 search",
        searching(bare),
        lambda: searching(memsieve.govern(bare, ledger=ledger)),
        unshared_queries(rng, searching(bare)),
        at_most=(1.35, 1.15),
    )


def _load(rng: random.Random, ledger: Path) -> Iterator[Figure]:
    collections = [chroma_collection(), memsieve.govern(chroma_collection(), ledger=ledger)]
    seconds = [0.0, 0.0]
    for start in range(0, CHUNKS, BATCH):
        numbers = range(start, start + BATCH)
        batch = {
            "ids": [f"chunk-{n}" for n in numbers],
            "documents": (chunks := [fresh_text(rng, 500) for _ in numbers]),
            "embeddings": np.array(list(map(embed, chunks))),  # Not timed: it would flatter us.
            "metadatas": [{"source": f"manual-{n // 100}.pdf", "page": n % 100} for n in numbers],
        }
        for which, collection in enumerate(collections):
            began = time.perf_counter()
            collection.add(**batch)
            seconds[which] += time.perf_counter() - began
    detail = f"{seconds[0]:.1f} s bare, {seconds[1]:.1f} s wrapped"
    yield Figure("Chroma add of 50,000 chunks", seconds[1] / seconds[0], at_most=1.5, detail=detail)

    began = time.perf_counter()
    rows = sum(len(collections[1].get(limit=100, offset=n)["ids"]) for n in range(0, BATCH, 100))
    yield Figure("Chroma paging, wrapped", rows / (time.perf_counter() - began), "rows/s")


def measure() -> Iterator[Figure]:
    rng = random.Random(4)
    with tempfile.TemporaryDirectory() as folder:
        yield from _searches(rng, Path(folder, "searches.db"))
        yield from _load(rng, Path(folder, "load.db"))
