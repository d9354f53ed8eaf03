"""A folder of 10,000 notes: the first search, later ones, and writes."""

import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import memsieve
from benchmarks.harness import Figure, fresh_text, race

FILES = 10_000


def measure() -> Iterator[Figure]:
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "notes")
        for number in range(FILES):
            write_note(root, number, rng)
        notes = memsieve.govern(root, ledger=Path(scratch, "ledger.db"))
        start = time.perf_counter()
        notes.search("travel insurance")
        detail = f"{FILES:,} files, {len(memsieve.unwrap(notes).get_all()):,} sections"
        yield Figure("markdown: first search", time.perf_counter() - start, "s", detail=detail)

        (again,) = race(["travel insurance in Porto"] * 50, notes.search)
        yield Figure("markdown: repeat search", again * 1000, "ms", at_most=50, detail=detail)
        (other,) = race([fresh_text(rng, 40) for _ in range(50)], notes.search)
        yield Figure("markdown: new query of about six words", other * 1000, "ms", detail=detail)

        def edit_then_search(number: int) -> None:
            write_note(root, number, rng)
            notes.search("travel insurance in Porto")

        (edited,) = race(range(30), edit_then_search)
        yield Figure("markdown: search after an edit", edited * 1000, "ms", detail=detail)

        (root / "MEMORY.md").write_text("".join(f"- {fresh_text(rng, 90)}\n" for _ in range(1000)))
        (added,) = race([fresh_text(rng, 90) for _ in range(20)], notes.add)
        yield Figure("markdown: add to a file of 1,000 items", added * 1000, "ms")


def write_note(root: Path, number: int, rng: random.Random) -> None:
    folder = root / f"area{number % 100}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"note{number}.md").write_text(
        f"---\ntags: [area{number % 100}]\n---\n# Note {number}\n{fresh_text(rng, 300)}\n\n"
        f"## Points\n- {fresh_text(rng, 90)}\n- {fresh_text(rng, 90)}\n"
    )
