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


def too_long(what: str) -> InputError:
    return InputError(f"its {what} has more than {MAX_CHARACTERS:,} characters")


def other_strings(candidate: Candidate, owner: Mapping[str, str]) -> tuple[str, int]:
    """One string a line, and the size of it all. The order of keys makes no difference."""
    found = [candidate.external_memory_id, candidate.source_backend]
    found += candidate.evidence_refs
    found += candidate.tags
    if candidate.source:
        found.append(candidate.source)
    room = MAX_CHARACTERS - sum(map(len, found))
    for tree in (owner, candidate.fields, candidate.metadata):
        if tree:
            room = _collect(tree, found, 1, room)
    if room < 0:
        raise too_long("metadata")
    return "\n".join(found), MAX_CHARACTERS - room


def _label_keys(keys: tuple[Any, ...]) -> list[tuple[Any, str]]:
    """A password is known by its label, so it stays on the label's line."""
    ordered = sorted(keys, key=str)
    return [(key, f"{key}: " if _SECRET_LABEL.search(str(key)) else f"{key}\n") for key in ordered]


_labelled = ByKeys(_label_keys).__getitem__


def strings_in(tree: object) -> list[str]:
    found: list[str] = []
    _collect([tree], found, 0, 16 * MAX_CHARACTERS)  # A bulk write's vectors need room too.
    return [string for string in found if string]


def _collect(node: Any, found: list[str], depth: int, room: int) -> int:
    """Gives the room left. Every value takes some, so parts that are shared cannot run long."""
    if depth > MAX_NESTING:
        raise InputError(f"its metadata is nested more than {MAX_NESTING} deep")
    if type(node) is dict or isinstance(node, Mapping):
        room -= len(node)
        for key, label in _labelled(tuple(node)) if room >= 0 else ():
            value = node[key]
            if type(value) is str:
                found.append(line := label + value)
                if (room := room - len(line)) < 0:
                    break
            # An absent value and a null one are the same row, from two of a backend's methods.
            elif value is not None:
                found.append(str(key))
                room -= len(label)
                if type(value) not in _SILENT:
                    room = _collect(value, found, depth + 1, room)
    elif isinstance(node, list | tuple | set | frozenset):
        found.append("")
        room -= len(node)
        items = sorted(node, key=str) if isinstance(node, set | frozenset) else node
        for item in items if room >= 0 else ():
            if isinstance(item, str):
                found.append(item)
                room -= len(item)
            elif type(item) not in _SILENT:
                room = _collect(item, found, depth + 1, room)
    elif isinstance(plain := _plain(node), str):
        found.append(plain)
        room -= len(plain)
    else:
        room = _collect(plain, found, depth, room)
    if room < 0:
        raise too_long("metadata")
    return room


def _plain(node: Any) -> str | dict[str, Any] | list[Any]:
    """What printing any other object would show."""
    if isinstance(node, bytes | bytearray):
        return node.decode("utf-8", "replace")
    if isinstance(node, str | date | Number):
        return str(node)
    if dataclasses.is_dataclass(node):
        return {field.name: getattr(node, field.name) for field in dataclasses.fields(node)}
    if attributes := getattr(node, "__dict__", None):
        return {name: value for name, value in attributes.items() if not name.startswith("_")}
    # An array prints only its ends.
    return [node.tolist()] if hasattr(node, "tolist") else str(node)
