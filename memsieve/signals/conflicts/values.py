"""The values that a clause states: amounts, times, dates, names and members of a kind."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from memsieve.signals.conflicts.places import PLACES
from memsieve.signals.conflicts.vocabulary import KINDS, LABELS, MEASURES, ORDINALS, SCALES
from memsieve.signals.conflicts.words import Word

CALENDAR = frozenset({"weekday", "month", "year", "day", "date", "time", "season"})
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?/\d\d?/\d{2,4}")
_VERSION = re.compile(r"v?\d+(?:\.\w+)*")
_ABOVE, _BELOW = ("over", "above", "at_least"), ("under", "below", "at_most", "up_to", "within")


class Value(NamedTuple):
    """`kind` says what it can be compared with: "time", "color", "#dog" (a count of dogs)."""

    kind: str
    key: str
    terms: tuple[str, ...]
    after: str  # the preposition that introduces it
    span: tuple[float, float] | None = None

    def agrees(self, other: "Value") -> bool:
        if self.span and other.span:
            return self.span[0] <= other.span[1] and other.span[0] <= self.span[1]
        if self.kind == "time":  # "at 3" may mean 15:00
            return not set(self.key.split()).isdisjoint(other.key.split())
        if self.kind == "name":
            return set(self.terms) <= set(other.terms) or set(other.terms) <= set(self.terms)
        return f"{self.key}.".startswith(f"{other.key}.") or other.key.startswith(f"{self.key}.")


def read_values(words: Sequence[Word]) -> list[Value]:
    """The values in a predicate, in order."""
    values: list[Value] = []
    after, resume = "", 0
    for at, word in enumerate(words):
        if at < resume:
            continue
        value = None
        if word.role == "content":
            if word.term in KINDS:
                value = Value(*KINDS[word.term], (word.term,), after)
            elif word.text == "may":
                value = Value("month", "may", ("may",), after)
            elif word.text in ORDINALS:
                value = Value("day", str(ORDINALS[word.text]), (word.term,), after)
            elif at and (word.capital or word.text in PLACES):
                value = _name(words[at:], after)
        elif word.role == "preposition":
            after = word.text
        elif word.role in ("number", "time"):
            value = _number(words, at, after)
        elif word.role == "ordinal":
            value = Value("day", word.text, (word.term,), after)
        elif word.role == "literal":
            value = Value(_literal_kind(word.text), word.term, (word.term,), after)
        if value:
            values.append(value)
            resume = at + len(value.terms)
    return values


def _name(words: Sequence[Word], after: str) -> Value:
    end = 1
    while end < len(words) and words[end].capital and words[end].role == "content":
        end += 1
    terms = tuple(word.term for word in words[:end])
    return Value("name", " ".join(word.text for word in words[:end]), terms, after)


def _literal_kind(text: str) -> str:
    if _ISO_DATE.fullmatch(text):
        return "date"
    if _VERSION.fullmatch(text):
        return "#"
    return "email" if "@" in text[1:] else "literal"


def _number(words: Sequence[Word], at: int, after: str) -> Value | None:
    word, ahead = words[at], words[at + 1 : at + 5]
    before = words[at - 1] if at else word
    following = ahead[0].text if ahead else ""
    noun_follows = bool(ahead) and ahead[0].role == "content" and following not in ("every", "when")
    if before.term in LABELS and before.role == "content" and before is not words[0]:
        return None
    if word.role == "time" or following in ("am", "pm", "o'clock"):
        return _time(word, following, after)
    if len(word.text) > 24:
        return Value("literal", word.text, (word.term,), after)
    amount = float(word.text)
    if word.text.isdigit():
        if amount <= 31 and any(_is_month(near) for near in (before, *ahead[:1])):
            return Value("day", str(int(amount)), (word.term,), after)
        if before.text in ("at", "until") and amount <= 24 and not noun_follows:
            return _time(word, "", after)
        if 1000 < amount < 2100 and not (
            following.endswith("s") or ahead and ahead[0].term in MEASURES
        ):
            return Value("year", word.text, (word.term,), after)
    if not noun_follows and not (ahead and ahead[0].role == "number") or before.capital and at > 1:
        if before.role != "preposition":
            return Value("#", word.text, (word.term,), after)
    terms = [word.term]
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
    return Value(
        f"#{unit}",
        f"{amount:.15g}".removesuffix(".0"),
        tuple(terms),
        after,
        _span(amount, before.text),
    )


def _is_month(word: Word) -> bool:
    return word.text == "may" or KINDS.get(word.term, ("",))[0] == "month"


def _unit(words: Sequence[Word]) -> str:
    """What is counted: the first plural or measure in the run of words, else its first word."""
    run = []
    for word in words:
        if word.role != "content":
            break
        if (word.term in MEASURES and not run) or word.text.endswith(("s", "children", "people")):
            return word.term
        run.append(word.term)
    return run[0] if run else ""


def _span(amount: float, qualifier: str) -> tuple[float, float]:
    if qualifier in _ABOVE:
        return (amount if qualifier == "at_least" else math.nextafter(amount, math.inf)), math.inf
    if qualifier in _BELOW[:2]:
        return -math.inf, math.nextafter(amount, -math.inf)
    if qualifier in ("about", "around"):
        return amount * 0.97, amount * 1.03
    return amount, amount


def _time(word: Word, following: str, after: str) -> Value:
    hours, _, minutes = word.text.replace(".", ":").partition(":")
    hour = int(hours)
    if following in ("am", "pm"):
        readings = [hour % 12 + 12 * (following == "pm")]
    else:
        readings = [hour, hour + 12] if hour < 12 and hours[0] != "0" else [hour]
    key = " ".join(f"{reading}:{minutes or '00'}" for reading in readings)
    return Value(
        "time", key, (word.term, following) if following in ("am", "pm") else (word.term,), after
    )
