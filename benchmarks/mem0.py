"""A wrapped Mem0 beside the bare one, on real local Qdrant, with the default ledger."""

import logging
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import psutil

import memsieve
from benchmarks.gate import mem0_row
from benchmarks.harness import Figure, fresh_text, race
from examples.offline import mem0_memory

DANA = {"user_id": "dana"}
rng = random.Random(2)


def measure() -> Iterator[Figure]:
    logging.getLogger("memsieve").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        bare = mem0_memory()
        wrapped = memsieve.govern(bare, ledger=Path(folder, "ledger.db"))
        plain, governed = race(
            [fresh_text(rng, 100) for _ in range(1000)],
            lambda text: bare.add(text, user_id="dana", infer=False),
            lambda text: wrapped.add(text, user_id="dana", infer=False),
        )
        detail = (
            f"{governed * 1e3:.2f} against {plain * 1e3:.2f} ms, with no LLM or embedding model"
        )
        yield Figure("Mem0 `add`, wrapped over bare", governed / plain, detail=detail)

        queries = [fresh_text(rng, 40) for _ in range(150)]
        for rows in ("new", "seen"):
            plain, governed = race(
                queries,
                lambda query: bare.search(query, filters=DANA, top_k=10),
                lambda query: wrapped.search(query, filters=DANA, top_k=10),
            )
            name = f"Mem0 top 10 of 2,000, wrapped over bare, {rows} queries"
            detail = f"{governed * 1e3:.2f} against {plain * 1e3:.2f} ms"
            yield Figure(name, governed / plain, at_most=1.03, detail=detail)
        yield growth(bare, wrapped)


def growth(bare, wrapped):
    """The backend's part is canned, or this would take hours. Each search brings a new row."""
    known = [mem0_row(fresh_text(rng, 100)) for _ in range(2)]

    def search(query, *, top_k=20, filters=None):
        return {"results": [*known, mem0_row(f"Owns book number {query}.")]}

    def size_after(searches):
        for number in searches:
            wrapped.search(str(number), filters=DANA)
        return psutil.Process().memory_info().rss / 1e6

    with patch.object(bare, "search", search):
        early, late = size_after(range(100_000)), size_after(range(100_000, 1_000_000))
    name = "Growth in memory from 100,000 wrapped searches to 1,000,000"
    return Figure(name, late - early, "MB", at_most=10, detail=f"{early:.0f} MB, then {late:.0f}")
