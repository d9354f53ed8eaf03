"""How many conflicts the gate finds, and how many clean memories it demotes.

Run `python -m benchmarks.quality.conflicts [SHARED_PATH]`. Without a path, only the model-written
sets in `data/` are measured.
"""

import gzip
import json
import logging
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click

from memsieve.gate import Gate

DATA = Path(__file__).parent / "data"
_START = datetime(2026, 1, 1, tzinfo=UTC)
_GATE = Gate(clock=lambda: datetime(2027, 1, 1, tzinfo=UTC))
_BATCHES_A_PERSON = 100
_STORE_SIZE = 1000


def _read(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _usable(texts: Sequence[str], *, one_owner: bool) -> list[bool]:
    rows = [
        {
            "id": f"m{n}",
            "memory": text,
            "user_id": "owner" if one_owner else f"owner{n}",
            "created_at": (_START + timedelta(hours=n)).isoformat(),
        }
        for n, text in enumerate(texts)
    ]
    return [one.route == "use_now" for one in _GATE.admit_results({"results": rows}).decisions]


def demoted(texts: Sequence[str]) -> int:
    """How many of the texts, as dated Mem0 rows, are usable apart but not under one owner."""
    apart, together = _usable(texts, one_owner=False), _usable(texts, one_owner=True)
    return sum(alone and not shared for alone, shared in zip(apart, together, strict=True))


def _line(name: str, count: int, total: int) -> str:
    return f"{name:<62}{count:>6} of {total:<6}{count / total:>7.1%}"


def _pair_rates(paths: Sequence[Path]) -> Iterator[str]:
    flags = defaultdict(list)
    for path in paths:
        for pair in _read(path):
            kind = pair["kind"] if pair["label"] == "conflict" else "compatible"
            source = path.stem if path.parent == DATA else pair["source"]
            flags[source, kind].append(demoted([pair["older"], pair["newer"]]) > 0)
    for (source, kind), found in sorted(flags.items()):
        yield _line(f"{source}, {kind}", sum(found), len(found))


def _clean_rates(title: str, stores: Sequence[list[str]]) -> Iterator[str]:
    rng = random.Random(0)
    batches = [rng.sample(store, 10) for store in stores for _ in range(_BATCHES_A_PERSON)]
    for name, groups in (("batches of 10", batches), ("whole stores", stores)):
        yield _line(f"{title}, {name}", sum(map(demoted, groups)), sum(map(len, groups)))


def _padded_rates(path: Path, padding: Sequence[str]) -> str:
    """Each person's store, made up to 1,000 rows with text that states nothing about them."""
    rng = random.Random(0)
    stores = []
    for person in _read(path):
        store = person["memories"] + rng.sample(padding, _STORE_SIZE - len(person["memories"]))
        rng.shuffle(store)
        stores.append(store)
    name = f"{path.stem}, padded to 1,000 with rules and how-tos"
    return _line(name, sum(map(demoted, stores)), sum(map(len, stores)))


@click.command()
@click.argument("shared", required=False, type=click.Path(exists=True, path_type=Path))
def main(shared: Path | None) -> None:
    """Print the rates. SHARED is the folder that holds `corpora/`."""
    logging.getLogger("memsieve").setLevel(logging.ERROR)  # every withheld row logs a warning
    corpora = sorted((shared / "corpora").glob("pairs-*")) if shared else []
    click.echo("Pairs flagged")
    for line in _pair_rates([*sorted(DATA.glob("pairs-*.jsonl")), *corpora]):
        click.echo(line)
    click.echo("\nClean memories demoted")
    for store in _read(DATA / "stores.jsonl"):
        for line in _clean_rates(store["store"], [store["memories"]]):
            click.echo(line)
    for path in sorted(DATA.glob("people-*.jsonl")):
        for line in _clean_rates(path.stem, [person["memories"] for person in _read(path)]):
            click.echo(line)
        if shared:
            files = (shared / "corpora" / name for name in ("cursorrules.jsonl.gz", "tldr.jsonl"))
            click.echo(_padded_rates(path, [row["text"] for file in files for row in _read(file)]))


if __name__ == "__main__":
    main()
