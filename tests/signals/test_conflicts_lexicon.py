"""The lexicon's own examples, and floors on the sets that the rules were tuned on."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from memsieve.signals.conflicts import contradiction, find_conflicts, read_claim, terms
from memsieve.signals.conflicts.lexicon import load

DATA = Path(__file__).parents[2] / "benchmarks" / "quality" / "data"
RULES = {
    **load("attributes"),
    **{
        name: load(name)["examples"]
        for name in ("contraries", "distinctions", "gists", "grammar", "meanings", "places")
    },
}


def found(*texts):
    return list(find_conflicts(texts))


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


@pytest.mark.parametrize("store", rows("stores.jsonl"), ids=lambda store: store["store"])
def test_few_memories_of_a_large_clean_store_are_outdated(store):
    memories = store["memories"]
    most = 0.015 if store["store"] == "engineer" else 0.007
    for order in (memories, memories[::-1]):
        assert len({older for older, _, _ in found(*order)}) <= most * len(memories)


def test_a_large_store_hides_few_conflicts():
    pairs = [(it["older"], it["newer"]) for it in rows("pairs-written.jsonl")]
    pairs = [pair for pair in pairs if found(*pair)][::4]
    older, newer = zip(*pairs, strict=True)
    store = [*older, *rows("stores.jsonl")[0]["memories"], *newer]
    outdated = {at for at, _, _ in found(*store) if at < len(pairs)}
    assert len(outdated) >= 0.9 * len(pairs) > 0


def test_index_keys_are_those_that_released_ledgers_hold():
    """A ledger's rows are found by these. If this fails, undo the change or migrate the index."""
    assert read_claim("No longer drinks coffee").keys == ("=ae1e9e82", "-coffe")
    assert terms("The timeout is 30 seconds") == {"30", "second", "timeout"}
    pairs = [it for n in ("dev", "dev2", "plain", "written") for it in rows(f"pairs-{n}.jsonl")]
    texts = [pair[side] for pair in pairs for side in ("older", "newer")]
    filed = json.dumps([[read_claim(text).keys, sorted(terms(text))] for text in texts])
    assert hashlib.sha256(filed.encode()).hexdigest()[:16] == "d969e8b6669d9b6d"


def test_what_is_found_is_the_same_in_every_process():
    pairs = rows("pairs-dev.jsonl") + rows("pairs-plain.jsonl")
    texts = json.dumps([pair[side] for pair in pairs for side in ("older", "newer")])
    code = (
        "import json, sys; from memsieve.signals.conflicts import find_conflicts;"
        "print(list(find_conflicts(json.load(sys.stdin))))"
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
