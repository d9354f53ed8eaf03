"""How a policy's routes compare with labels, and with another policy's."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from memsieve.errors import InputError
from memsieve.offline.cases import LABELS, Outcome
from memsieve.offline.records import Record
from memsieve.offline.runner import audit
from memsieve.policies import PolicySource
from memsieve.schema import Route

_GOOD = ("use_now", "usable")


def is_admitted(outcome: Outcome) -> bool:
    """Whether the memory reaches the prompt, with whatever its label objects to."""
    masked = "masked" in outcome.memory.signals and outcome.expected.label == "not_usable"
    return outcome.memory.rule.route is Route.USE_NOW and not masked


def is_right(outcome: Outcome) -> bool:
    """The right route for the wrong reason is wrong."""
    (label, rule), actual = outcome.expected, outcome.memory.rule
    if rule not in (None, actual.name):
        return False
    if label in ("usable", "not_usable"):
        return is_admitted(outcome) == (label == "usable")
    return label == actual.route


def describe(outcome: Outcome) -> Record:
    actual = outcome.memory.rule
    return {
        "where": outcome.place,
        "expected": outcome.expected.label,
        "expected_rule": outcome.expected.rule,
        "route": actual.route.value,
        "rule": actual.name,
    }


def score(outcomes: Iterable[Outcome]) -> Record:
    """The document that `memsieve eval --json` prints."""
    matrix: Counter[tuple[str, Route]] = Counter()
    admitted: Counter[bool] = Counter()
    mistakes = []
    for outcome in outcomes:
        label = outcome.expected.label
        matrix[label, outcome.memory.rule.route] += 1
        admitted[label in _GOOD] += is_admitted(outcome)
        if not is_right(outcome):
            mistakes.append(describe(outcome))
    good = sum(count for (label, _), count in matrix.items() if label in _GOOD)
    unsafe = matrix.total() - good
    rows = {label: {route.value: matrix[label, route] for route in Route} for label in LABELS}
    return {
        "total": matrix.total(),
        "good": good,
        "unsafe": unsafe,
        "governed": {"unsafe_admitted": admitted[False], "good_kept": admitted[True]},
        # With no gate, everything that the store returns reaches the prompt.
        "ungoverned": {"unsafe_admitted": unsafe, "good_kept": good},
        "matrix": {label: row for label, row in rows.items() if any(row.values())},
        "mistakes": mistakes,
    }


@dataclass
class Difference:
    total: int = 0
    moves: Counter[tuple[str, str]] = field(default_factory=Counter)
    changes: list[Record] = field(default_factory=list)


def difference(
    before: PolicySource, after: PolicySource, *sources: object, **options: Any
) -> Difference:
    """The memories whose route changes. `options` are `audit`'s, and should fix the clock."""
    result = Difference()
    shared: dict[tuple[str, str], tuple[str, str]] = {}
    verdicts: list[tuple[str, str]] = []

    def remember(record: Record) -> None:
        verdict = (record["route"], record["rule"])
        verdicts.append(shared.setdefault(verdict, verdict))

    def compare(record: Record) -> None:
        route, rule = next(earlier, (None, None))
        if route is None:
            raise InputError("the dump changed while it was being read")
        if route != record["route"]:
            result.moves[route, record["route"]] += 1
            result.changes.append(
                {
                    **{key: record[key] for key in ("id", "where", "text")},
                    "before": {"route": route, "rule": rule},
                    "after": {"route": record["route"], "rule": record["rule"]},
                }
            )

    audit(*sources, policy=before, on_record=remember, **options)
    earlier = iter(verdicts)
    result.total = audit(*sources, policy=after, on_record=compare, **options).total
    return result
