"""Labelled memories: what `memsieve eval` scores and `memsieve policy test` checks."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from memsieve.adapters import Adapter
from memsieve.errors import InputError
from memsieve.gate import Assessment, Gate, TrustSource
from memsieve.gate.labels import fold
from memsieve.gate.ownership import Allowed, read_principal
from memsieve.offline.readers.chunks import Broken
from memsieve.offline.readers.files import FileReader
from memsieve.offline.readers.shapes import Shapes, assess, parse
from memsieve.policies.loader import read_toml
from memsieve.schema import Route

LABELS = (*(route.value for route in Route), "usable", "not_usable")
_LABELS = {fold(label): label for label in LABELS}
_LABEL_KEYS = ("expectedroute", "expected", "route", "label")
_RULE_KEYS = ("expectedrule", "rule")


class Expected(NamedTuple):
    label: str
    rule: str | None = None


@dataclass
class Case:
    """Memories that are judged together, as one search would return them."""

    name: str
    allowed: Allowed | None
    rows: list[tuple[str, Any, Expected | None]]
    """Each row's place, the row without its label, and the label."""
    adapter: Adapter | None = None
    """Without one, each row's shape tells which backend it is from."""


class Outcome(NamedTuple):
    place: str
    expected: Expected
    memory: Assessment


class _Group(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    memories: list[dict[str, Any]]
    name: str | None = None
    principal: dict[str, Any] | str | None = None
    usable: list[str] = []
    not_usable: list[str] = []


def read_cases(path: str, reader: FileReader, *, together: bool) -> list[Case]:
    """Rows outside any case are one store if `together`, or else a case each."""
    cases, store = [], Case(path, None, [])
    for place, item, adapter in _items(path, reader):
        store.adapter = adapter
        try:
            if isinstance(item, Broken):
                raise InputError(item.cause)
            if not isinstance(item, dict):
                raise InputError("expected an object: a labelled memory, or a case")
            if "memories" in item:
                cases.append(_grouped(place, item))
            else:
                row, expected = _unlabelled(item)
                name, principal = row.pop("name", None) or place, row.pop("principal", None)
                if together and not principal:
                    store.rows.append((name, row, expected))
                else:
                    allowed = read_principal(principal) if principal else None
                    cases.append(Case(name, allowed, [(name, row, expected)], adapter))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    cases += [store] if store.rows else []
    if not any(expected for case in cases for _, _, expected in case.rows):
        raise InputError(
            f"{path}: nothing is labelled. Expected rows with an expected_route "
            f"({', '.join(LABELS)}), or cases with memories, usable and not_usable"
        )
    return cases


def run_cases(
    cases: Sequence[Case], gate: Gate, shapes: Shapes, trust: TrustSource
) -> Iterator[Outcome]:
    for case in cases:
        batch, labelled = [], []
        for place, row, expected in case.rows:
            found = [(case.adapter, row)] if case.adapter else shapes.rows(row, 1)
            memories = [it for adapter, one in found for it in assess(gate, adapter, [one], trust)]
            if expected and not memories:
                raise InputError(f"{place}: it has a label, but no memory")
            batch += memories
            if expected:
                labelled += [Outcome(place, expected, memory) for memory in memories]
        gate.judge(batch, case.allowed)
        for outcome in labelled:
            # A misspelt field would otherwise pass for a memory that was rightly withheld.
            if "unreadable" in outcome.memory.signals and outcome.expected.rule != "unreadable":
                raise InputError(f"{outcome.place}: {outcome.memory.notes[0]}")
        yield from labelled


def _items(path: str, reader: FileReader) -> Iterator[tuple[str, Any, Adapter | None]]:
    if path.lower().endswith(".toml"):
        try:
            document = read_toml(Path(path))
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: {error}") from None
        if not isinstance(cases := document.get("case"), list):
            raise InputError(f"{path}: write each case as a [[case]] table")
        yield from ((f"{path} case {number}", it, None) for number, it in enumerate(cases, 1))
        return
    for chunk in reader.read(path):
        for first, item in zip(chunk.numbers, map(parse, chunk.items), strict=True):
            listed = item.get("cases", item.get("results")) if isinstance(item, dict) else item
            items = listed if chunk.counts_rows and isinstance(listed, list) else [item]
            for number, it in enumerate(items, first):
                yield chunk.origin.place(number), it, chunk.adapter


def _grouped(place: str, item: dict[str, Any]) -> Case:
    _check_spelling(tuple(item), tuple(_Group.model_fields))
    try:
        group = _Group.model_validate(item)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}") from None
    if both := set(group.usable) & set(group.not_usable):
        raise InputError(f"{min(both)!r} is both usable and not usable")
    listed = dict.fromkeys(group.usable, Expected("usable"))
    listed |= dict.fromkeys(group.not_usable, Expected("not_usable"))
    name, rows, ids = group.name or place, [], set()
    for number, memory in enumerate(group.memories, 1):
        row, expected = _unlabelled(memory)
        own_id = str(row.get("id", row.get("external_memory_id", number)))
        ids.add(own_id)
        rows.append((f"{name}/{own_id}", row, expected or listed.get(own_id)))
    if unknown := listed.keys() - ids:
        raise InputError(f"{min(unknown)!r} is labelled, but is not one of its memories")
    return Case(name, read_principal(group.principal) if group.principal else None, rows)


def _unlabelled(item: dict[str, Any]) -> tuple[dict[str, Any], Expected | None]:
    """The row without its label, which the gate must not see."""
    row, keys = dict(item), {fold(key): key for key in item}
    label, rule = (
        next((row.pop(keys[name]) for name in names if name in keys), None)
        for names in (_LABEL_KEYS, _RULE_KEYS)
    )
    _check_spelling(tuple(row), ("expected_route", "expected_rule", "principal"))
    if label is None and rule is None:
        return row, None
    if fold(label) not in _LABELS:
        raise InputError(f"its expected route must be one of {', '.join(LABELS)}")
    return row, Expected(_LABELS[fold(label)], rule and str(rule))


@functools.lru_cache(maxsize=64)
def _check_spelling(keys: tuple[str, ...], known: tuple[str, ...]) -> None:
    """A misspelt label would otherwise be ignored, and its case would pass."""
    for key in keys:
        if key not in known and (close := get_close_matches(key.lower(), known, 1, 0.85)):
            raise InputError(f'unknown key "{key}"; did you mean "{close[0]}"?')
