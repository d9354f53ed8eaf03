"""Whether two place names can both describe where someone is."""

from collections.abc import Sequence

from memsieve.signals.conflicts.lexicon import load

_file = load("places")
_holdings = {**_file["regions"], **_file["cities"]}
_CANONICAL = {place: place for held in _holdings.values() for place in held.split()} | {
    alias: names.partition("/")[0] for names in _holdings for alias in names.split("/")
}
_REGIONS = frozenset(names.partition("/")[0] for names in _file["regions"])
_PARENTS: dict[str, list[str]] = {}
for _names, _held in _holdings.items():
    for _place in _held.split():
        _PARENTS.setdefault(_place, []).append(_names.partition("/")[0])

PLACES = _CANONICAL.keys()


def apart(first: Sequence[str], second: Sequence[str]) -> bool:
    """True unless one place is, or may be, inside the other."""
    one, other = _first_listed(first), _first_listed(second)
    if one and other:
        return not (_within(one, other) or _within(other, one))
    return set(first).isdisjoint(second) and (one or other) not in _REGIONS


def _first_listed(words: Sequence[str]) -> str | None:
    return next((_CANONICAL[word] for word in words if word in _CANONICAL), None)


def _within(inner: str, outer: str) -> bool:
    return inner == outer or any(_within(parent, outer) for parent in _PARENTS.get(inner, ()))
