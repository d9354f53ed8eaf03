"""What the ledger costs: a write, a write to a large space, a look-up, the queue and `verify`."""

import logging
import random
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.harness import Figure, fresh_text, race
from memsieve.adapters.mem0 import MEM0
from memsieve.gate import Assessment
from memsieve.ledger import Ledger

SMALL, LARGE, DOCUMENTS = 1_000, 100_000, 50_000
LENGTH, ROUNDS, SPACE = 100, 400, "bench"


def measure() -> Iterator[Figure]:
    logging.getLogger("memsieve").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        yield from _wrapped(Path(scratch))
        yield from _own(Path(scratch))


def _fresh(rng: random.Random, count: int) -> list[str]:
    return [fresh_text(rng, LENGTH) for _ in range(count)]


def _fill(path: Path, texts: list[str]) -> None:
    """By the real write path, without waiting for the disk."""
    with Ledger(path) as ledger:
        ledger._book.database._writer.query("PRAGMA synchronous = OFF")  # type: ignore[attr-defined]
        for text in texts:
            ledger.remember(text, space=SPACE)


def _bare(connection: sqlite3.Connection) -> Callable[[str], None]:
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "CREATE TABLE memories (id INTEGER PRIMARY KEY, text TEXT);"
        "CREATE TABLE log (id INTEGER PRIMARY KEY, action TEXT)"
    )

    def write(text: str) -> None:
        with connection:
            connection.execute("INSERT INTO memories (text) VALUES (?)", (text,))
            connection.execute("INSERT INTO log (action) VALUES ('written')")

    return write


def _own(scratch: Path) -> Iterator[Figure]:
    rng = random.Random(1)
    _fill(scratch / "small.db", _fresh(rng, SMALL))
    _fill(scratch / "large.db", _fresh(rng, LARGE))
    with (
        Ledger(scratch / "small.db") as small,
        Ledger(scratch / "large.db") as large,
        closing(sqlite3.connect(scratch / "bare.db")) as connection,
    ):
        write = _bare(connection)
        # Each has its own text, so that none finds another's parse in a cache.
        bare, few, many = race(
            [_fresh(rng, 3) for _ in range(ROUNDS)],
            lambda texts: write(texts[0]),
            lambda texts: small.remember(texts[1], space=SPACE),
            lambda texts: large.remember(texts[2], space=SPACE),
        )
        yield Figure(
            "`remember`, against a bare SQLite transaction of two inserts",
            few / bare,
            at_most=4,
            detail=f"{few * 1e6:,.0f} and {bare * 1e6:,.0f} µs, both WAL at `synchronous=FULL`",
        )
        yield Figure(
            f"`remember` at {LARGE:,} memories in one space, against {SMALL:,}",
            many / few,
            at_most=2,
            detail=f"{many * 1e6:,.0f} and {few * 1e6:,.0f} µs",
        )
        queries = [" ".join(text.split()[2:6]) for text in _fresh(rng, 30)]
        few, many = race(
            queries,
            lambda query: small.recall(query, space=SPACE),
            lambda query: large.recall(query, space=SPACE),
        )
        detail = f"{few * 1e3:.1f} ms at {SMALL:,}; every word is a common one"
        yield Figure(f"`recall` at {LARGE:,} memories", many * 1e3, "ms", detail=detail)
        few, many = race(range(30), lambda _: small.review.queue(), lambda _: large.review.queue())
        detail = f"{few * 1e3:.1f} ms at {SMALL:,}"
        yield Figure(f"The review queue at {LARGE:,} memories", many * 1e3, "ms", detail=detail)
        start = time.perf_counter()
        verification = large.verify()
        rate = verification.checkpoint.entries / (time.perf_counter() - start)
        assert verification.ok
        detail = f"{verification.checkpoint.entries:,} entries and {verification.rows:,} rows"
        yield Figure("`verify`", rate, "entries/s", at_least=50_000, detail=detail)


def _wrapped(scratch: Path) -> Iterator[Figure]:
    rng = random.Random(2)
    with Ledger(scratch / "wrapped.db") as ledger:
        store, gate = ledger.store("bench"), ledger.gate

        def judged(count: int, **fields: str) -> list[Assessment]:
            rows = [
                {"id": f"{rng.getrandbits(128):032x}", "memory": text, **fields}
                for text in _fresh(rng, count)
            ]
            batch = gate.reader.rows(rows, MEM0, "known")
            gate.judge(batch, conflicts=False)
            return batch

        documents = judged(DOCUMENTS)
        start = time.perf_counter()
        store.commit(None, documents)
        each = (time.perf_counter() - start) / DOCUMENTS
        yield Figure(f"Recording {DOCUMENTS:,} document chunks", each * 1e6, "µs each", at_most=40)

        def look_up(batch: list[Assessment]) -> None:
            store.annotate(batch, now)
            store.record(batch)

        now = gate.now()
        (taken,) = race([rng.sample(documents[:300], 10) for _ in range(2_000)], look_up)
        (cold,) = race([rng.sample(documents, 10) for _ in range(2_000)], look_up)
        detail = f"rows read lately; {cold * 1e6:.0f} µs for any of the {DOCUMENTS:,} on record"
        yield Figure(
            "The ledger's part in a read of 10 clean rows", taken * 1e6, "µs", detail=detail
        )
