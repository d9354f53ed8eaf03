"""The lexicon's own examples, and floors on the sets that the rules were tuned on."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from memsieve.signals.conflicts import contradiction, find_conflicts, read_claim
from memsieve.signals.conflicts.vocabulary import load

DATA = Path(__file__).parents[2] / "benchmarks" / "quality" / "data"
RULES = {
    **load("attributes"),
    **{name: load(name)["examples"] for name in ("gists", "grammar", "meanings", "places")},
}


def found(*texts):
    return list(find_conflicts([read_claim(text) for text in texts]))


def rows(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]


@pytest.mark.parametrize(
    "pair", [pair for rule in RULES.values() for pair in rule["conflicts"]], ids=str
)
def test_examples_that_must_conflict(pair):
    assert found(*pair)


@pytest.mark.parametrize(
    "pair", [pair for rule in RULES.values() for pair in rule["compatible"]], ids=str
)
def test_examples_that_must_not_conflict(pair):
    assert contradiction(*map(read_claim, pair)) is None


@pytest.mark.parametrize(
    ("kind", "floor"), [("negation", 0.85), ("value_change", 0.85), ("payment", 1)]
)
def test_most_written_conflicts_are_found(kind, floor):
    pairs = [pair for pair in rows("pairs-written.jsonl") if pair["kind"] == kind]
    assert (
        sum(bool(found(pair["older"], pair["newer"])) for pair in pairs) >= floor * len(pairs) > 0
    )


@pytest.mark.parametrize("name", ["pairs-written.jsonl", "pairs-dev.jsonl", "pairs-dev2.jsonl"])
def test_few_compatible_pairs_are_flagged(name):
    pairs = [pair for pair in rows(name) if pair["label"] == "compatible"]
    assert sum(bool(found(pair["older"], pair["newer"])) for pair in pairs) < 0.02 * len(pairs)


def test_clean_stores_have_no_conflicts():
    assert [found(*person["memories"]) for person in rows("people-dev.jsonl")] == [[]] * 4


def test_what_is_found_is_the_same_in_every_process():
    pairs = rows("pairs-dev.jsonl") + rows("pairs-plain.jsonl")
    texts = json.dumps([pair[side] for pair in pairs for side in ("older", "newer")])
    code = (
        "import json, sys; from memsieve.signals.conflicts import find_conflicts, read_claim;"
        "print(list(find_conflicts([read_claim(text) for text in json.load(sys.stdin)])))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code],
            input=texts,
            text=True,
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "1234"
    }
    assert len(outputs) == 1
