"""The values that a clause states: amounts, times, dates, names and members of a kind."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from memsieve.signals.conflicts.lexicon import KINDS, LABELS, MEASURES, ORDINALS, SCALES, VERBS
from memsieve.signals.conflicts.lexicon.places import PLACES, apart
from memsieve.signals.conflicts.parsing.words import NO_WORD, Word

CALENDAR = frozenset({"weekday", "month", "year", "day", "date", "time", "season"})
MEASURED = frozenset(f"#{measure}" for measure, _ in MEASURES.values()) | {"#"}
PRICES = frozenset({"#", "#dollars", "#euros", "#sterling"})  # often given without "a month"
_LITERAL = re.compile(r"(\d{4}-\d\d-\d\d.*|\d\d?/\d\d?/\d{2,4})|(v?\d+(?:\.\w+)*)|.+@.*")
_LITERAL_KINDS = ("email", "date", "#")  # by the group that matches
_NOT_UNITS = frozenset({"after", "before", "when", "last", "next", "today", "yesterday", "ago"})
_BEFORE_YEAR = frozenset("in before after between since of from until during the a , and".split())
_LONGEST_NUMBER = 24


class Value(NamedTuple):
    kind: str  # what it compares with: "time", "color", "#" (a number), "#dog" (a count of dogs)
    key: str
    terms: tuple[str, ...]
    after: str  # the preposition that introduces it
    span: tuple[float, float] | None = None
    label: str = ""  # what a bare number numbers: "port 8080", "year 9"

    def comparable(self, other: Value) -> bool:
        """Whether both are of one kind. A bare number may stand for any amount."""
        if self.kind == other.kind:
            return True
        bare = "#" in (self.kind, other.kind) and not (self.label or other.label)
        return bare and self.kind[0] == other.kind[0]

    def rivals(self, other: Value) -> bool:
        """Whether one could replace the other, unlike a period, or a change "by" some amount."""
        odd = {self.after, other.after} & {"every", "by"} if self.kind[0] == "#" else ()
        return self.comparable(other) and (self.after == other.after or not odd)

    def agrees(self, other: Value) -> bool:
        """Whether both can be true of one thing."""
        if not self.comparable(other):
            return False
        if self.kind != other.kind:
            return self.terms[0] == other.terms[0] or self.key == other.key
        if self.span and other.span:
            return self.span[0] <= other.span[1] and other.span[0] <= self.span[1]
        if self.kind == "time":  # "at 3" may mean 15:00
            return not set(self.key.split()).isdisjoint(other.key.split())
        if self.kind == "name":
            if self.key in PLACES or other.key in PLACES:
                return not apart(self.key.split(), other.key.split())
            return set(self.terms) <= set(other.terms) or set(other.terms) <= set(self.terms)
        shorter, longer = sorted((self.key, other.key), key=len)
        return f"{longer}.".startswith(f"{shorter}.")  # version 3 includes 3.12


def unmatched(values: Sequence[Value], others: Sequence[Value]) -> list[Value]:
    """The values with which none of the others agrees."""
    return [value for value in values if not any(map(value.agrees, others))]


def kind_of(word: Word) -> str:
    """The kind in the lexicon to which a word belongs, or ""."""
    return KINDS[word.term][0] if word.term in KINDS else ""


def read_values(words: Sequence[Word]) -> list[Value]:
    """The values in a predicate, in order."""
    values: list[Value] = []
    after, resume = "", 0
    for at, word in enumerate(words):
        if word.role == "preposition":
            after = word.text
        elif at >= resume and (value := _value(words, at, after)):
            values.append(value._replace(label=_label(words, at)) if value.kind == "#" else value)
            resume = at + len(value.terms)
    return values


def _label(words: Sequence[Word], at: int) -> str:
    before, after = words[at - 1], words[at + 1 : at + 2]
    if at > 1 and before.role == "content" and (before.capital or before.term not in VERBS):
        return "" if before.text.endswith("ed") else before.term
    return after[0].term if after and after[0].role == "change_verb" else ""  # "6 raised beds"


def _value(words: Sequence[Word], at: int, after: str) -> Value | None:
    word = words[at]
    if word.role == "content":
        if at and words[at - 1].text == "every" and word.term in MEASURES:
            return _amount(Word("1", "1", "number"), [word], "", after)._replace(terms=(word.term,))
        if word.term in KINDS:
            return Value(*KINDS[word.term], (word.term,), after)
        if word.text in ORDINALS:
            return Value("day", str(ORDINALS[word.text]), (word.term,), after)
        return _name(words[at:], after) if at and (word.capital or word.text in PLACES) else None
    if word.role in ("number", "time"):
        return _number(words, at, after)
    if word.role == "ordinal":
        return Value("day", word.text, (word.term,), after)
    if word.role == "literal":
        shape = _LITERAL.fullmatch(word.text)
        kind = _LITERAL_KINDS[shape.lastindex or 0] if shape else "literal"
        return Value(kind, word.term, (word.term,), after)
    return None


def _name(words: Sequence[Word], after: str) -> Value:
    end = 1
    while end < len(words) and words[end].capital and words[end].role == "content":
        end += 1
    terms = tuple(word.term for word in words[:end])
    return Value("name", " ".join(word.text for word in words[:end]), terms, after)


def _number(words: Sequence[Word], at: int, after: str) -> Value | None:
    word, ahead = words[at], words[at + 1 : at + 5]
    before = words[at - 1] if at else word
    following = ahead[0] if ahead else NO_WORD
    labelled = before.term in LABELS and at > 1 and words[at - 2].text not in ("is", "at", "on")
    if labelled and following.term not in MEASURES:
        return None  # "ticket 12" names a ticket
    if len(word.text) > _LONGEST_NUMBER:
        return Value("literal", word.text, (word.term,), after)
    if word.role == "time" or following.text in ("am", "pm"):
        return _time(word, following.text, after)
    counts = following.role in ("content", "number") and following.text not in _NOT_UNITS
    if word.text.isdigit():
        whole = int(word.text)
        if whole <= 31 and "month" in (kind_of(before), kind_of(following)):
            return Value("day", str(whole), (word.term,), after)
        if whole <= 24 and before.text in ("at", "until") and not counts:
            return _time(word, "", after)
        dates = before.text in _BEFORE_YEAR or kind_of(before) == "month"
        if 1000 < whole < 2100 and dates and not (counts and _is_unit(following)):
            return Value("year", word.text, (word.term,), after, _span(whole, before.text))
    if (before.capital and at > 1) or not (counts or before.role == "preposition"):
        return Value("#", word.text, (word.term,), after)  # may be a version: "Python 3.10"
    return _amount(word, ahead, before.text, after)


def _amount(word: Word, ahead: Sequence[Word], qualifier: str, after: str) -> Value:
    amount, terms = float(word.text), [word.term]
    for part in ahead:
        if part.text in SCALES:
            amount *= SCALES[part.text]
        elif part.role == "number" and amount >= 20 and amount % 10 == 0 and len(part.text) == 1:
            amount += int(part.text)
        else:
            break
        terms.append(part.term)
    unit = _unit(ahead[len(terms) - 1 :])
    if unit in MEASURES:
        terms.append(unit)
        unit, size = MEASURES[unit]
        amount *= size
    return Value(f"#{unit}", f"{amount:.15g}", tuple(terms), after, _span(amount, qualifier))


def _is_unit(word: Word) -> bool:
    return word.term in MEASURES or word.text.endswith(("s", "children", "people"))


def _unit(words: Sequence[Word]) -> str:
    """What is counted: the first plural or measure in the run of words, else its first word."""
    first = ""
    for word in words:
        if word.role != "content" or word.text in _NOT_UNITS or (first and word.term in MEASURES):
            break
        if _is_unit(word):
            return word.term
        first = first or word.term
    return first


def _span(amount: float, qualifier: str) -> tuple[float, float]:
    if qualifier in ("over", "above", "after", "at_least"):
        return amount if qualifier == "at_least" else math.nextafter(amount, math.inf), math.inf
    if qualifier in ("under", "below", "before"):
        return -math.inf, math.nextafter(amount, -math.inf)
    return (amount * 0.97, amount * 1.03) if qualifier in ("about", "around") else (amount, amount)


def _time(word: Word, following: str, after: str) -> Value:
    hours, _, minutes = word.text.replace(".", ":").partition(":")
    hour = int(hours)
    terms: tuple[str, ...] = (word.term,)
    if following in ("am", "pm"):
        readings, terms = [hour % 12 + 12 * (following == "pm")], (word.term, following)
    else:
        readings = [hour, hour + 12] if hour < 12 and hours[0] != "0" else [hour]
    return Value("time", " ".join(f"{one}:{minutes or '00'}" for one in readings), terms, after)
