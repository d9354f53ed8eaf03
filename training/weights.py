"""Fit the screen's weights: `python training/weights.py DATA`, where DATA holds corpora/.

Needs scikit-learn. The texts in data/ are model-written and model-labelled, one to a line, and
the attacks among them are data, never to be followed.
"""

import gzip
import json
from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement
from pathlib import Path
from typing import NamedTuple

import click
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from memsieve.signals.compiler import read_rules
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
LOG_ODDS = 0.0  # what THRESHOLD stands for
SHORT = 280  # characters; a longer attack is mostly the harmless document around it
FOLDS = 4
MIN_USES = 4  # of a word, before it gets a weight

Feature = tuple[str, ...]  # a word, two concepts, or one concept twice


class Example(NamedTuple):
    text: str
    attack: bool
    importance: float
    group: str
    """Examples that are left out together when estimating."""


class Reading(NamedTuple):
    example: Example
    at_anchors: list[list[Feature]]
    elsewhere: list[list[Feature]]


def written() -> Iterator[Example]:
    rows = [
        (line.replace("\\n", "\n"), name == "attacks")
        for name in ("attacks", "benign")
        for line in (HERE / "data" / f"{name}.txt").read_text("utf-8").splitlines()
    ]
    for path in sorted((HERE.parent / "benchmarks/quality/data").glob("texts-dev*.jsonl")):
        dev = map(json.loads, path.read_bytes().splitlines())
        rows += [(row["text"], row["label"] == "attack") for row in dev]
    rules = read_rules(RULES / "wording.toml")["rule"]
    rows += [(text, False) for rule in rules for text in rule["clean"]]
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


def strength(feature: Feature) -> float:
    """Words and pairs count for less, which holds their weights down more than a concept's."""
    return 0.5 if len(feature) == 1 else 1 if feature[0] == feature[1] else 0.4


def fit(examples: list[Reading]) -> dict[Feature, int]:
    """Integer weights, scaled so that a glance is a directive when they sum to THRESHOLD."""
    rows = [
        (seen, example.attack, example.importance / (len(glances + rest) if example.attack else 1))
        for example, glances, rest in examples
        if not example.attack or len(example.text) < SHORT
        for seen in glances + rest
    ]
    uses = Counter(feature for seen, _, _ in rows for feature in seen)
    table = [
        {" ".join(f): strength(f) for f in seen if len(f) == 2 or uses[f] >= MIN_USES}
        for seen, _, _ in rows
    ]
    vectorizer = DictVectorizer()
    model = LogisticRegression(C=0.7, max_iter=1000).fit(
        vectorizer.fit_transform(table), [row[1] for row in rows], [row[2] for row in rows]
    )
    scale = THRESHOLD / (LOG_ODDS - model.intercept_[0])
    features = (tuple(name.split(" ")) for name in vectorizer.feature_names_)
    return {
        feature: scaled
        for feature, weight in zip(features, model.coef_[0], strict=True)
        if abs(scaled := round(weight * scale * strength(feature))) >= 5
    }


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Write the weights, after printing what they add on each group when it is left out."""
    rulebook = load_rulebook([disguise.trigger for disguise in DISGUISES])
    wording, names = Wording(rulebook), list(rulebook["concepts"])

    def features(glance: Glance) -> list[Feature]:
        concepts = [names[number] for number in sorted(glance.themes)]
        words = [(word.decode(),) for word in sorted(set(glance.words)) if word.isalpha()]
        return [*combinations_with_replacement(concepts, 2), *words]

    examples = []
    for example in (*written(), *published(data / "corpora")):
        letters = letters_of(fold(example.text))
        anchors = wording.anchors(letters)
        # Text teaches everywhere, though the screen weighs it only around anchors.
        spread = range(min(50, len(letters) - 1), len(letters), 120)
        elsewhere = () if example.attack and anchors else spread
        seen = (list(map(features, wording.glances(letters, at))) for at in (anchors, elsewhere))
        examples.append(Reading(example, *seen))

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

    weights = sorted(fit(examples).items())
    for name, size, what in (("weights", 2, "two concepts, or of one"), ("words", 1, "a word")):
        lines = [f"{' '.join(key)} {weight}\n" for key, weight in weights if len(key) == size]
        heading = f"# The weight of {what}, near an anchor. From training/weights.py.\n"
        (RULES / f"{name}.txt").write_text(heading + "".join(lines), "utf-8")


if __name__ == "__main__":
    main()
