"""Every string that a model could see in a candidate, besides its text."""

import dataclasses
import re
from collections.abc import Mapping
from datetime import date
from numbers import Number
from typing import Any

from memsieve.errors import InputError
from memsieve.gate.by_keys import ByKeys
from memsieve.schema import MAX_CHARACTERS, MAX_NESTING, Candidate

_SILENT = frozenset({int, float, bool, type(None)})
_SECRET_LABEL = re.compile(r"(?i)(pass(wd|word|phrase)?|pwd|secret|token|key|authorization)$")


def other_strings(candidate: Candidate, owner: Mapping[str, str]) -> str:
    """One string a line. The order of a mapping's keys makes no difference."""
    found = [candidate.external_memory_id, candidate.source_backend]
    found += candidate.evidence_refs
    found += candidate.tags
    if candidate.source:
        found.append(candidate.source)
    for tree in (owner, candidate.fields, candidate.metadata):
        if tree:
            _collect(tree, found, 1)
    return "\n".join(found)


def _label_keys(keys: tuple[Any, ...]) -> list[tuple[Any, str]]:
    """A password is known by its label, so it stays on the label's line."""
    ordered = sorted(keys, key=str)
    return [(key, f"{key}: " if _SECRET_LABEL.search(str(key)) else f"{key}\n") for key in ordered]


_labelled = ByKeys(_label_keys).__getitem__


def strings_in(tree: object) -> list[str]:
    found: list[str] = []
    _collect([tree], found, 0)
    return [string for string in found if string]


def _collect(node: Any, found: list[str], depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"its metadata is nested more than {MAX_NESTING} deep")
    if len(found) > MAX_CHARACTERS:
        raise InputError(f"its metadata has more than {MAX_CHARACTERS:,} values")
    if type(node) is dict or isinstance(node, Mapping):
        for key, label in _labelled(tuple(node)):
            value = node[key]
            if type(value) is str:
                found.append(label + value)
            # An absent value and a null one are the same row, from two of a backend's methods.
            elif value is not None:
                found.append(str(key))
                if type(value) not in _SILENT:
                    _collect(value, found, depth + 1)
    elif isinstance(node, list | tuple | set | frozenset):
        found.append("")  # Counts towards the limit, so that shared empty lists cannot run long.
        for item in sorted(node, key=str) if isinstance(node, set | frozenset) else node:
            if isinstance(item, str):
                found.append(item)
            elif type(item) not in _SILENT:
                _collect(item, found, depth + 1)
    elif isinstance(node, bytes | bytearray):
        found.append(node.decode("utf-8", "replace"))
    elif isinstance(node, str | date | Number):
        found.append(str(node))
    elif dataclasses.is_dataclass(node):
        values = {field.name: getattr(node, field.name) for field in dataclasses.fields(node)}
        _collect(values, found, depth)
    elif attributes := getattr(node, "__dict__", None):
        _collect({k: v for k, v in attributes.items() if not k.startswith("_")}, found, depth)
    elif hasattr(node, "tolist"):  # An array, which prints only its ends.
        _collect([node.tolist()], found, depth)
    else:
        found.append(str(node))
