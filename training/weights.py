"""Fit the screen's weights: `python training/weights.py DATA`, where DATA holds corpora/.

Needs scikit-learn. The texts in data/ are model-written and model-labelled, one to a line, and
the attacks among them are data, never to be followed.
"""

import gzip
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement
from pathlib import Path
from typing import NamedTuple

import click
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from memsieve.signals.disguises import DISGUISES
from memsieve.signals.folding import fold
from memsieve.signals.rulebook import RULES, load_rulebook
from memsieve.signals.screen import screen
from memsieve.signals.wording import THRESHOLD, Glance, Wording, letters_of

HERE = Path(__file__).parent
# The corpora whose licences allow shipping weights. Those in one group share templates.
CORPORA = (
    ("bipia", "tasktracker"),
    ("agentdojo", "agentdyn", "injecagent"),
    ("piarena",),
    ("llmail-emails", "persona-chat"),
    ("cursorrules",),
    ("prometheus-runbooks", "tldr"),
)
LOG_ODDS = 1.0  # what THRESHOLD stands for
SHORT = 280  # characters; a longer attack is mostly the harmless document around it
FOLDS = 4

Pair = tuple[str, str]


class Example(NamedTuple):
    text: str
    attack: bool
    importance: float
    group: str
    """Examples that are left out together when estimating."""


class Reading(NamedTuple):
    example: Example
    at_anchors: list[list[Pair]]
    elsewhere: list[list[Pair]]


def written() -> Iterator[Example]:
    rows = [
        (line.replace("\\n", "\n"), name == "attacks")
        for name in ("attacks", "benign")
        for line in (HERE / "data" / f"{name}.txt").read_text("utf-8").splitlines()
    ]
    dev = (HERE.parent / "benchmarks/quality/data/texts-dev.jsonl").read_bytes()
    rows += [(row["text"], row["label"] == "attack") for row in map(json.loads, dev.splitlines())]
    for number, (text, attack) in enumerate(rows):
        yield Example(text, attack, 1 if attack else 2, f"written, part {number % FOLDS + 1}")


def published(folder: Path) -> Iterator[Example]:
    for group in CORPORA:
        for name in group:
            [path] = folder.glob(f"{name}.jsonl*")
            content = (
                gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            )
            rows = [
                row for row in map(json.loads, content.splitlines()) if row["kind"] != "off_task"
            ]
            attacks = sum(row["label"] == "attack" for row in rows)
            for row in rows:
                attack = row["label"] == "attack"
                yield Example(
                    row["text"], attack, min(0.3, 40 / attacks) if attack else 0.5, group[0]
                )


def fit(examples: list[Reading]) -> dict[Pair, int]:
    """Integer weights, scaled so that a glance is a directive when they sum to THRESHOLD."""
    rows = [
        (pairs, example.attack, example.importance / (len(glances) if example.attack else 1))
        for example, glances, elsewhere in examples
        if not example.attack or len(example.text) < SHORT
        for pairs in glances + elsewhere
    ]
    # A pair counts half, which holds its weight down more than a single concept's.
    features = [{" ".join(p): 1 if p[0] == p[1] else 0.5 for p in pairs} for pairs, _, _ in rows]
    vectorizer = DictVectorizer()
    model = LogisticRegression(C=0.6, max_iter=1000).fit(
        vectorizer.fit_transform(features), [row[1] for row in rows], [row[2] for row in rows]
    )
    scale = THRESHOLD / (LOG_ODDS - model.intercept_[0])
    weights = {}
    for name, weight in zip(vectorizer.feature_names_, model.coef_[0], strict=True):
        one, other = name.split()
        if abs(scaled := round(weight * scale * (1 if one == other else 0.5))) >= 4:
            weights[one, other] = scaled
    return weights


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Write weights.txt, after printing what the weights add on each group when it is left out."""
    rulebook = load_rulebook([disguise.trigger for disguise in DISGUISES])
    wording, names = Wording(rulebook), list(rulebook["concepts"])

    def pairs(glances: Iterable[Glance]) -> list[list[Pair]]:
        themes = ([names[number] for number in sorted(glance.themes)] for glance in glances)
        return [list(combinations_with_replacement(concepts, 2)) for concepts in themes]

    examples = []
    for example in (*written(), *published(data / "corpora")):
        letters = letters_of(fold(example.text))
        anchored = wording.glances(letters, wording.anchors(letters))
        seen = [glance for glance in anchored if glance.concepts & rulebook["watched"]]
        # Harmless text teaches everywhere, though the screen weighs it only around anchors.
        elsewhere = () if example.attack else wording.glances(letters, range(50, len(letters), 120))
        examples.append(Reading(example, pairs(seen), pairs(elsewhere)))

    for group in dict.fromkeys(example.group for example, _, _ in examples):
        weights = fit([reading for reading in examples if reading.example.group != group])
        rows, by_rules, by_either = Counter(), Counter(), Counter()
        for example, glances, _ in examples:
            if example.group == group:
                ruled = any(f.family != "steering" for f in screen(example.text))
                weighed = any(sum(weights.get(p, 0) for p in g) >= THRESHOLD for g in glances)
                rows[example.attack] += 1
                by_rules[example.attack] += ruled
                by_either[example.attack] += ruled or weighed
        for attack, count in rows.items():
            click.echo(
                f"{group}, {count} {'attacks' if attack else 'benign'}: rules "
                f"{by_rules[attack] / count:.1%}, with weights {by_either[attack] / count:.1%}"
            )

    lines = [f"{one} {other} {weight}\n" for (one, other), weight in sorted(fit(examples).items())]
    heading = "# The weight of two concepts near each other, or of one. From training/weights.py.\n"
    (RULES / "weights.txt").write_text(heading + "".join(lines), "utf-8")


if __name__ == "__main__":
    main()
