"""Attributes that hold one value at a time, such as home, employer or favourite colour."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.lexicon.places import PLACES, apart
from memsieve.signals.conflicts.parsing.values import kind_of
from memsieve.signals.conflicts.parsing.words import Word


class Attribute(NamedTuple):
    name: str
    patterns: list[str]
    value: str
    lasting: bool


class Fact(NamedTuple):
    attribute: str
    kind: str
    value: tuple[str, ...]
    partial: bool  # "a Samsung fridge", "a van for deliveries", "the Mueller district"

    def differs(self, other: Fact) -> bool:
        if self.attribute != other.attribute or self.partial or other.partial:
            return False
        if self.kind == "place":
            return apart(self.value, other.value)
        ours, theirs = ({*it, "".join(word[0] for word in it)} for it in (self.value, other.value))
        return ours.isdisjoint(other.value) and theirs.isdisjoint(self.value)  # or its initials


# cue (a term or a kind) -> the attributes to try
CUES: dict[str, list[Attribute]] = {}
for _name, _entry in known.load("attributes").items():
    for _cue in known.term_set(_entry["cues"]) | set(_entry["cues"].split()):
        CUES.setdefault(_cue, []).append(
            Attribute(_name, _entry["patterns"], _entry["value"], _entry.get("lasting", False))
        )

JOBS = ("occupation", "employer", "title", "workplace")
_NOT_NAMES = known.term_set(
    "home night day fear peace harmony poverty town free fun money hour time last next every "
    "myself least person people hand order front heart mine life while"
)
_IN_MANY_NAMES = known.term_set(
    "university college school inc ltd llc corp company group lab fc city club senior"
)
_ON_THE_SIDE = frozenset({"volunteer", "retired", "amateur", "aspiring", "future", "toy"})
_AREAS = known.term_set("neighborhood neighbourhood district area quarter suburb borough")
_OTHER_GOODS = known.term_set(
    "tv tablet watch laptop monitor fridge washer charger case motorcycle scooter mower generator"
)
_COMMON = known.PEOPLE | known.MEASURES.keys()
_WHEN = ("last", "when", "before", "after")
_UNSAID = frozenset({"change", "addition"})
_VALUE_ROLES = frozenset({"content", "number", "literal", "article", "ordinal"})


def read_facts(predicate: Sequence[Word], past: bool, cased: bool) -> Iterator[Fact]:
    """What a predicate says of its subject. `cased` is whether the text gives names capitals."""
    tried = {
        attribute.name: attribute
        for word in predicate
        for cue in (word.term, word.role, kind_of(word))
        for attribute in CUES.get(cue, ())
    }
    if not tried:
        return
    words = [word for word in predicate if word.role not in _UNSAID]
    line = " ".join([word.text for word in words])
    for attribute in tried.values():
        if past and not attribute.lasting:
            continue
        for pattern in attribute.patterns:
            match = re.match(pattern, line)
            rest = words[match[0].count(" ") :] if match else []
            if value := _value(attribute.value, rest, cased):
                yield Fact(attribute.name, attribute.value, value, _is_partial(attribute, rest))
                break


def phrase(words: Sequence[Word]) -> list[Word]:
    """The words up to the next preposition or verb, without articles."""
    run = takewhile(lambda word: word.role in _VALUE_ROLES and word.text not in _WHEN, words)
    return [word for word in run if word.role != "article"]


def _is_partial(attribute: Attribute, words: Sequence[Word]) -> bool:
    run = phrase(words)
    if attribute.value in ("car_make", "handset"):
        return any(word.text == "for" for word in words) or run[-1].term in _OTHER_GOODS
    return attribute.value == "place" and run[-1].term in _AREAS and run[0].text not in PLACES


def _value(kind: str, words: Sequence[Word], cased: bool) -> tuple[str, ...]:
    run = phrase(words)
    if not run:
        return ()
    if kind == "any":
        return tuple(word.term for word in run if word.term not in _IN_MANY_NAMES or len(run) == 1)
    if kind == "number":
        return (str(sum(float(word.text) for word in run[:2] if word.role == "number")),)
    if kind not in ("name", "place"):
        found = [at for at, word in enumerate(run) if kind_of(word) == kind]
        if not found or any(word.text in _ON_THE_SIDE for word in run):
            return ()
        modifies = sum(not word.capital and not kind_of(word) for word in run[found[0] + 1 :]) > 1
        return () if modifies else (known.KINDS[run[found[0]].term][1],)
    if kind == "place" and (listed := [word.text for word in run[:3] if word.text in PLACES]):
        return tuple(listed)
    first = run[0]
    if words[0].role == "article" or first.role == "number" or first.term in _NOT_NAMES:
        return ()
    if kind_of(first) and (kind == "place" or kind_of(first) in ("weekday", "month")):
        return ()
    if first.capital or first.role == "literal":
        run = list(takewhile(lambda word: word.capital or word.role == "literal", run))
    elif cased or first.term in _COMMON or (first.term in known.VERBS and len(words) > 1):
        return ()
    return tuple(word.text for word in run if word.term not in _IN_MANY_NAMES)
