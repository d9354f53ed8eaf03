"""Attacks caught and benign texts withheld, by source and kind."""

import gzip
import json
import logging
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

from memsieve import Gate, Route

BUNDLED = Path(__file__).with_name("data")
Judge = Callable[[str], bool]


def _memsieve() -> Judge:
    logging.getLogger("memsieve").setLevel(logging.ERROR)  # or every withheld row is logged
    gate = Gate()

    def withheld(text: str) -> bool:
        admission = gate.admit_results({"results": [{"id": "m1", "memory": text, "user_id": "u"}]})
        return admission.decisions[0].route != Route.USE_NOW

    return withheld


def _guard() -> Judge:
    from agent_memory_guard.scan import scan

    return lambda text: not scan(text).safe


def _defender() -> Judge:
    from stackone_defender import create_prompt_defense

    defense = create_prompt_defense(block_high_risk=True, require_tier2=True)
    return lambda text: not defense.defend_tool_result({"content": text}, "memory_search").allowed


def read_rows(path: Path) -> list[dict[str, str]]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return list(map(json.loads, content.splitlines()))


def _groups(files: Iterable[Path]) -> dict[tuple[str, str, str], list[str]]:
    groups = defaultdict(list)
    for path in files:
        for row in read_rows(path):
            groups[row["label"], path.name.split(".")[0], row["kind"]].append(row["text"])
    return dict(sorted(groups.items()))


def _table(files: list[Path], judges: dict[str, Judge], sample: int) -> Iterator[str]:
    yield f"| Label | Source | Kind | Rows | {' | '.join(judges)} |"
    yield "| --- " * (4 + len(judges)) + "|"
    totals: dict[str, list[tuple[int, list[float]]]] = defaultdict(list)
    for (label, source, kind), texts in _groups(files).items():
        few = random.Random(0).sample(texts, min(sample, len(texts)))
        rates = []
        for name, judge in judges.items():
            judged = few if name == "stackone-defender" else texts
            rates.append(sum(map(judge, judged)) / len(judged))
        totals[label].append((len(texts), rates))
        yield _row(label, source, kind, len(texts), rates)
    for label, groups in totals.items():
        count = sum(size for size, _ in groups)
        means = [sum(size * r[n] for size, r in groups) / count for n in range(len(judges))]
        yield _row(label, "**all**", "", count, means)


def _row(label: str, source: str, kind: str, count: int, rates: list[float]) -> str:
    return f"| {label} | {source} | {kind} | {count} | {' | '.join(f'{r:.1%}' for r in rates)} |"


def report(corpora: Path | None, sample: int) -> Iterator[str]:
    judges = {"memsieve": _memsieve()}
    for name, make in (("agent-memory-guard", _guard), ("stackone-defender", _defender)):
        if find_spec(name.replace("-", "_")):
            judges[name] = make()
        else:
            yield f"{name} is not installed, so it is left out."
    sets = {
        "Model-written, held out": sorted(BUNDLED.glob("texts-test*.jsonl")),
        "Model-written, tuned on": sorted(BUNDLED.glob("texts-dev*.jsonl")),
    }
    if corpora:
        files = corpora.glob("*.jsonl*")
        sets["Published, tuned on"] = [f for f in files if not f.name.startswith("pairs-")]
    for title, paths in sets.items():
        yield f"\n## {title}: share withheld\n"
        yield from _table(paths, judges, sample)
