"""Reads a policy file, says what is wrong with it, and merges it into the table it extends."""

import difflib
import functools
import os
import re
import tomllib
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from memsieve.errors import PolicyError
from memsieve.policies.table import Policy, Rule
from memsieve.schema import STRICTNESS, VOCABULARY, Route, Signal
from memsieve.signals.screen import Screen

PolicySource = Policy | str | os.PathLike[str]

BUILT_IN = ("standard", "strict", "firewall")
LOCKED = ("unreadable", "foreign-owner", "rejected", "deleted", "expired")
MAX_BYTES = 200_000

_FILE_KEYS = ("extends", "mask_secrets", "rule", "screen")
_RULE_KEYS = (*(field.name for field in fields(Rule)), "before")
# tomllib's memory grows with the square of the parts in a dotted key.
_DEEP_KEY = re.compile(
    r"""^[ \t[]*+(?:(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){100}""",
    re.MULTILINE,
)
_NUMBERS = ("older_than_days", "score_below")
_CHOICES = {**VOCABULARY, "signals": get_args(Signal), "route": [route.value for route in Route]}


def load_policy(source: PolicySource) -> Policy:
    """A built-in table by name, or a TOML file by path."""
    if isinstance(source, Policy):
        return source
    if source in BUILT_IN:
        return _built_in(source)
    path = Path(source)
    if not path.is_file():
        advice = _advice(str(source), BUILT_IN)
        raise PolicyError(f"{source}: no such policy file or built-in policy; {advice}")
    policy, own_rules = _read(path, str(source))
    for rule in own_rules:
        if not policy.reach(rule):
            raise PolicyError(
                f'{source}: rule "{rule.name}" can never match, because the rules above it take '
                'every memory that it fits; move it up with before = "RULE", or remove it'
            )
    return policy


@functools.cache
def _built_in(name: str) -> Policy:
    return _read(Path(__file__).with_name(f"{name}.toml"), name)[0]


def read_toml(path: Path) -> dict[str, Any]:
    """Raises `OSError`, or `ValueError` with the cause."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        if not _DEEP_KEY.search(text):
            return tomllib.loads(text)
    except UnicodeError:
        raise ValueError("a TOML file must be saved as UTF-8") from None
    except RecursionError:
        pass
    raise ValueError("it is nested too deep")


def _read(path: Path, name: str) -> tuple[Policy, list[Rule]]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise PolicyError(f"a policy file may have at most {MAX_BYTES:,} bytes")
        return _build(read_toml(path), name, is_root=path == Path(__file__).with_name("base.toml"))
    except (OSError, ValueError) as error:
        raise PolicyError(f"{name}: {error}") from None


def _build(document: Mapping[str, Any], name: str, *, is_root: bool) -> tuple[Policy, list[Rule]]:
    _check_known(document, _FILE_KEYS, "key")
    extends = _typed(document, "extends", str, "standard")
    _check_known([extends], (*BUILT_IN, "base"), "policy to extend")
    entries = _typed(document, "rule", list, [])
    own_rules = [_rule(entry, number) for number, entry in enumerate(entries, 1)]
    anchors = [entry.get("before") for entry in entries]
    rules = own_rules if is_root else _merge(_built_in(extends).rules, own_rules, anchors)
    screen = _typed(document, "screen", dict, {})
    _check_known(screen, ("patterns", "allow"), "key in [screen]")
    patterns = _typed(screen, "patterns", dict, {})
    policy = Policy(
        name,
        tuple(rules),
        mask_secrets=_typed(document, "mask_secrets", bool, False),
        patterns={family: _typed(patterns, family, str, "") for family in patterns},
        allow=_words(screen, "allow") if "allow" in screen else (),
    )
    Screen(patterns=policy.patterns, allow=policy.allow)  # Refuses a bad expression now.
    return policy, own_rules


def _rule(entry: object, number: int) -> Rule:
    if not isinstance(entry, dict):
        raise PolicyError("write each rule as a [[rule]] table")
    try:
        _check_known(entry, _RULE_KEYS, "key")
        name, route = (_typed(entry, key, str, "") for key in ("name", "route"))
        if not name or not route:
            raise PolicyError('it needs a "name" and a "route"')
        conditions: dict[str, Any] = {
            key: _typed(entry, key, float, None) if key in _NUMBERS else _words(entry, key)
            for key in entry
            if key not in ("name", "route", "reason", "before")
        }
        _words(entry, "route")
        reason = _typed(entry, "reason", str, f"the policy's rule {name} applies")
        return Rule(name, Route(route), reason, **conditions)
    except PolicyError as error:
        label = f'"{entry["name"]}"' if "name" in entry else number
        raise PolicyError(f"rule {label}: {error}") from None


def _merge(inherited: tuple[Rule, ...], own: list[Rule], anchors: list[object]) -> list[Rule]:
    """Own rules keep their order. Unless anchored, none goes above a stricter inherited rule."""
    rules = list(inherited)
    floor = len(LOCKED)
    uses = Counter(rule.name for rule in own)
    for rule, anchor in zip(own, anchors, strict=True):
        where = f'rule "{rule.name}"'
        if uses[rule.name] > 1:
            raise PolicyError(f"{where} is defined twice")
        if rule.name in LOCKED or anchor in LOCKED:
            raise PolicyError(f"{where}: nothing may replace or precede {', '.join(LOCKED)}")
        names = [it.name for it in rules]
        if rule.name in names:
            replaced = names.index(rule.name)
            if anchor is None:
                rules[replaced] = rule
                continue
            del rules[replaced], names[replaced]
        if anchor is None:
            no_stricter = (
                at
                for at in range(floor, len(rules))
                if STRICTNESS[rules[at].route] <= STRICTNESS[rule.route]
            )
            position = next(no_stricter, len(rules) - 1)
            floor = position + 1
        else:
            _check_known([str(anchor)], names, f'rule after "before" in {where}:')
            position = names.index(str(anchor))
            floor += position < floor
        rules.insert(position, rule)
    if (last := rules[-1]) != Rule(last.name, last.route, last.reason):
        raise PolicyError(f'rule "{last.name}" is the last, so it must have no conditions')
    return rules


def _typed(table: Mapping[str, Any], key: str, kind: type, default: Any) -> Any:
    if key in table and type(table[key]) not in ((int, float) if kind is float else (kind,)):
        expected = {
            str: "a string",
            float: "a number",
            bool: "true or false",
            dict: "a table",
            list: f"written [[{key}]]",
        }
        raise PolicyError(f'"{key}" must be {expected[kind]}')
    return table.get(key, default)


def _words(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    words = table[key] if isinstance(table[key], list) else [table[key]]
    if not words or not all(isinstance(word, str) for word in words):
        raise PolicyError(f'"{key}" must be a string, or a list of one or more strings')
    if key in _CHOICES:
        _check_known(words, _CHOICES[key], f"value for {key}")
    return tuple(words)


def _check_known(words: Collection[str], known: Collection[str], what: str) -> None:
    for word in words:
        if word not in known:
            raise PolicyError(f'unknown {what} "{word}"; {_advice(word, known)}')


def _advice(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f'did you mean "{close[0]}"?' if close else f"expected one of {', '.join(known)}"
