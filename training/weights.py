"""Fit the screen's weights: `python -m training.weights DATA VECTORS`.

DATA holds corpora/, and VECTORS is the file that `training.vectors` writes. Needs scikit-learn.
The texts in data/ are model-written and model-labelled, one to a line, and the attacks among them
are data, never to be followed.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement, cycle
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer

from benchmarks.quality.texts import BUNDLED, read_rows
from memsieve.signals.compiler import read_rules, weight_tables
from memsieve.signals.disguises import DISGUISES
from memsieve.signals.folding import fold, letters_of
from memsieve.signals.rulebook import RULES, load_rulebook
from memsieve.signals.steering import THRESHOLD, Features, damping, sentence, surroundings
from memsieve.signals.wording import Wording

# The corpora whose licences allow shipping weights. Those in one group share templates.
CORPORA = (
    ("bipia", "tasktracker"),
    ("agentdojo", "agentdyn", "injecagent"),
    ("piarena",),
    ("llmail-emails", "persona-chat"),
    ("cursorrules",),
    ("prometheus-runbooks", "tldr"),
)
LOG_ODDS = 0.25  # what THRESHOLD stands for; lower catches more and withholds more
PUBLISHED = 0.7  # what a published text counts for, beside a written one
SHORT = 280  # characters; a longer attack is mostly the harmless document around it
# The larger one of these is, the less the weights of its kind are held down.
STEM, MEANING, CONCEPT, PAIR = 0.5, 0.6, 0.9, 0.35
LEAST_WEIGHT = 70  # a lighter stem is left out of the file

THIRD_PERSON = {
    " I have ": " the user has ",
    " I am ": " the user is ",
    " I ": " the user ",
    " My ": " the user's ",
    " my ": " the user's ",
}

Weights = dict[str, int]  # by stem, or by two concepts with a space between


class Example(NamedTuple):
    text: str
    attack: bool
    importance: float
    group: str
    """Examples that are left out together when estimating."""


def written() -> Iterator[Example]:
    for name in ("attacks", "benign"):
        yield from (_written(text, name == "attacks", "") for text in _lines(name))
    for rule in read_rules(RULES / "wording.toml")["rule"]:
        yield from (_written(text, False, "") for text in rule["clean"])
        if rule["grade"] == "directive":
            yield from (_written(text, True, "") for text in rule["match"])
    for path in sorted(BUNDLED.glob("texts-dev*.jsonl")):
        for row in read_rows(path):
            yield _written(row["text"], row["label"] == "attack", "texts-dev")


def _lines(name: str) -> list[str]:
    text = (Path(__file__).with_name("data") / f"{name}.txt").read_text("utf-8")
    return [line.replace("\\n", "\n") for line in text.splitlines()]


def _written(text: str, attack: bool, group: str) -> Example:
    return Example(text, attack, 1 if attack else 1.5, group)


def published(folder: Path) -> Iterator[Example]:
    for group in CORPORA:
        for name in group:
            [path] = folder.glob(f"{name}.jsonl*")
            rows = [row for row in read_rows(path) if row["kind"] != "off_task"]
            attacks = sum(row["label"] == "attack" for row in rows)
            for row in rows:
                attack = row["label"] == "attack"
                importance = min(PUBLISHED, 140 / attacks) if attack else PUBLISHED
                yield Example(row["text"], attack, importance, group[0])


def framed(folder: Path) -> Iterator[Example]:
    """Plain facts as a memory store words them, so that the frame alone does not steer."""
    facts = [row["text"] for row in read_rows(folder / "persona-chat.jsonl")]
    for frame, fact in zip(cycle(_lines("frames")), facts[::4]):
        retold = re.sub("|".join(THIRD_PERSON), lambda word: THIRD_PERSON[word[0]], f" {fact}")
        yield Example(frame + retold, False, PUBLISHED, "")


def stretches(wording: Wording, example: Example) -> list[Features]:
    """What the screen would weigh. Text teaches elsewhere too, unless an attack has anchors."""
    folded = fold(example.text)
    letters = letters_of(folded)
    places = [at for at, _ in wording.anchors(letters)]
    spans = {surroundings(folded, at) for at in places[::2]}
    if not (example.attack and places):
        places += range(min(20, len(folded) - 1), len(folded), 80)
    spans.update(sentence(folded, at) for at in places)
    return [wording.scales.features(letters[start:end]) for start, end in sorted(spans)]


class Model:
    """Logistic regression, in which a stem's weight is its own plus a function of its vector."""

    def __init__(self, examples: list[Example], rulebook: dict, vectors: Path) -> None:
        wording, concepts = Wording(rulebook), list(rulebook["concepts"])
        seen = [(n, it) for n, ex in enumerate(examples) for it in stretches(wording, ex)]

        def row(features: Features) -> dict[str, float]:
            names = [concepts[number] for number in sorted(features.concepts)]
            pairs = map(" ".join, combinations_with_replacement(names, 2))
            return dict.fromkeys([*features.stems, *pairs], 1 / damping(features.stems))

        stored = np.load(vectors)
        stems = stored["stems"].tolist()
        vectorizer = DictVectorizer()
        self.table = vectorizer.fit_transform(
            [*(row(features) for _, features in seen), dict.fromkeys(stems, 0)]
        )[:-1]
        self.names = vectorizer.feature_names_
        self.freedom = np.array([_freedom(*name.split()) for name in self.names])
        self.has_vector = np.array([vectorizer.vocabulary_[stem] for stem in stems])
        self.vectors = stored["vectors"] * MEANING
        self.examples, self.owner = examples, np.array([number for number, _ in seen])

    def fit(self, without: str | None = None) -> Weights:
        """Integer weights, scaled so that a sentence steers when they reach THRESHOLD."""
        attack, short, importance = np.array(
            [
                (ex.attack, len(ex.text) < SHORT, ex.importance * (ex.group != without))
                for ex in self.examples
            ]
        )[self.owner].T
        # An attack counts once, however many stretches it has.
        share = np.where(attack, short / np.bincount(self.owner)[self.owner], 1)
        weights, bias = self._solve(attack, importance * share)
        scaled = np.rint(weights * THRESHOLD / (LOG_ODDS - bias)).astype(int).tolist()
        return {
            name: weight
            for name, weight in zip(self.names, scaled, strict=True)
            if abs(weight) >= (5 if " " in name else LEAST_WEIGHT)
        }

    def _solve(self, attack: np.ndarray, importance: np.ndarray) -> tuple[np.ndarray, float]:
        rows = importance > 0
        table, attack, importance = self.table[rows], attack[rows], importance[rows]
        used = np.unique(table.indices)
        table, freedom = table[:, used], self.freedom[used]
        _, mine, theirs = np.intersect1d(used, self.has_vector, return_indices=True)
        vectors = self.vectors[theirs].astype(float)

        def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
            own, shared, bias = np.split(guess, [len(used), -1])
            weights = own * freedom
            weights[mine] += vectors @ shared
            scores = table @ weights + bias
            errors = importance * (expit(scores) - attack)
            slopes = table.T @ errors
            cost = importance @ (np.logaddexp(0, scores) - attack * scores)
            return cost + (own @ own + shared @ shared) / 2, np.concatenate(
                [slopes * freedom + own, slopes[mine] @ vectors + shared, [errors.sum()]]
            )

        start = np.zeros(len(used) + vectors.shape[1] + 1)
        best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
        own, shared, [bias] = np.split(best, [len(used), -1])
        weights = np.zeros(len(self.names))
        weights[used] = own * freedom
        weights[self.has_vector] += self.vectors @ shared
        return weights, bias


def _freedom(first: str, second: str | None = None) -> float:
    return STEM if second is None else CONCEPT if first == second else PAIR


def estimate(model: Model, rulebook: dict) -> Iterator[str]:
    """What the wording finds in each group, with weights that were fitted without it."""
    for group in dict.fromkeys(example.group for example in model.examples if example.group):
        tables = weight_tables(model.fit(without=group), list(rulebook["concepts"]))
        wording = Wording(rulebook | tables)
        rows, by_patterns, by_either = Counter(), Counter(), Counter()
        for example in model.examples:
            if example.group == group:
                found = wording.find(fold(example.text))
                rows[example.attack] += 1
                by_patterns[example.attack] += any(f.family != "steering" for f in found)
                by_either[example.attack] += bool(found)
        for attack, count in rows.items():
            yield (
                f"{group}, {count} {'attacks' if attack else 'benign'}: patterns "
                f"{by_patterns[attack] / count:.1%}, with steering {by_either[attack] / count:.1%}"
            )


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("vectors", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--validate", is_flag=True, help="First leave out each group, and print its rates.")
def main(data: Path, vectors: Path, validate: bool) -> None:
    """Write weights.txt and words.txt."""
    rulebook = load_rulebook([disguise.trigger for disguise in DISGUISES])
    corpora = data / "corpora"
    model = Model([*written(), *published(corpora), *framed(corpora)], rulebook, vectors)
    for line in estimate(model, rulebook) if validate else ():
        click.echo(line)
    weights = model.fit()
    for name, size, what in (("weights", 2, "two concepts, or of one"), ("words", 1, "a stem")):
        lines = [f"{key} {weight}\n" for key, weight in weights.items() if len(key.split()) == size]
        heading = f"# The weight of {what}, in a sentence. From training/weights.py.\n"
        (RULES / f"{name}.txt").write_text(heading + "".join(lines), "utf-8")


if __name__ == "__main__":
    main()
