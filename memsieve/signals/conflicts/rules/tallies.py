"""Running totals and other figures that the owner restates in passing, in quite other words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from memsieve.signals.conflicts.lexicon import HAVE, LIGHT_VERBS, MEASURES, PEOPLE, term_set
from memsieve.signals.conflicts.parsing.clauses import Clause
from memsieve.signals.conflicts.parsing.values import CALENDAR, MEASURED, PRICES, Value
from memsieve.signals.conflicts.parsing.words import Word

_MAX_TALLIES = 6
_EMPTY = term_set("it last past next good great try look think need help spend different more")
_EMPTY |= LIGHT_VERBS
_REACHING = term_set("reach hit cross pass")
_OCCASIONS = term_set("yesterday today ago tonight last tomorrow")
_RECURRING = term_set("meeting call session appointment")


class Tally(NamedTuple):
    value: Value
    modifiers: frozenset[str]  # "tomato" in "12 tomato plants"
    clause: Clause


def read_tallies(clauses: Sequence[Clause]) -> tuple[Tally, ...]:
    """The amounts and dates in a first-person text."""
    return tuple(
        Tally(value, frozenset(_modifiers(value, clause)) - _EMPTY, clause)
        for clause in clauses
        if not clause.denied and not clause.pronoun and clause.definite
        if clause.subject.isdisjoint(PEOPLE) or any(word.text == "me" for word in clause.words)
        for value in clause.values
        if value.kind[0] == "#" or value.kind in CALENDAR or value.key[0].isdigit()
    )[:_MAX_TALLIES]


def _modifiers(value: Value, clause: Clause) -> Iterator[str]:
    terms = [word.term for word in clause.words]
    if value.terms[0] in terms and value.kind[1:] in terms:
        yield from terms[terms.index(value.terms[0]) + 1 : terms.index(value.kind[1:])]


def recounts(older: Sequence[Tally], newer: Sequence[Tally], common: frozenset[str]) -> bool:
    """Whether the newer text gives another figure for something that the older one counted."""
    context = common - _EMPTY - MEASURES.keys()
    lost = [old for old in older if not any(old.value.agrees(new.value) for new in newer)]
    gained = [new for new in newer if not any(new.value.agrees(old.value) for old in older)]
    return any(_same_figure(old, new, context) for old in lost for new in gained)


def _same_figure(old: Tally, new: Tally, context: frozenset[str]) -> bool:
    one, other = old.clause, new.clause
    if old.value.label != new.value.label or _period(old) != _period(new):
        return False
    if not old.value.rivals(new.value) or _told_apart(one, other, old.value.kind):
        return False
    if old.modifiers and new.modifiers and old.modifiers.isdisjoint(new.modifiers):
        return False
    unit = old.value.kind[1:]
    shared = one.terms & other.terms & context
    mine = shared & (one.owned | other.owned)
    lasting = "past" not in (one.tense, other.tense)
    if old.value.kind in CALENDAR:  # "my piano lesson is on Wednesdays"
        habit = old.value.kind == "time" and one.verb == other.verb and shared
        same = (one.owned & other.owned) - _RECURRING or (mine - _RECURRING and len(shared) > 1)
        return lasting and bool(habit or same)
    spans = sorted(it.value.span[0] for it in (old, new) if it.value.span)
    if unit == "duration" and len(spans) == 2 and spans[1] > 20 * spans[0]:
        return False  # six months of practice, and thirty minutes of it
    if one.hedged or other.hedged:
        return len(shared) > 2 - bool(mine)
    totals = "perfect" in (one.tense, other.tense) or _REACHING & {one.verb, other.verb}
    running = other.changed or bool(totals)
    if (old.value.kind not in MEASURED and unit in other.terms) or unit == "repeats":
        held = lasting and all(it.verb in (HAVE, "be") or unit in it.owned for it in (one, other))
        steady = one.verb == other.verb or one.verb in _REACHING or len(context) > 1
        if unit != "repeats" or shared:  # both count the same things
            return held or (running and steady) or len(shared) > 2 - lasting
    related = mine or unit != "duration" or len(context) > 2
    if (lasting and old.value.kind == new.value.kind) or (running and one.tense != "past"):
        return len(shared) > 1 - bool(related and old.value.kind == new.value.kind)
    return len(shared) > 2


def _period(tally: Tally) -> bool:
    """Whether a count or a duration is a rate: "500 words a day" is no total of words."""
    rate = any(value.after == "every" for value in tally.clause.values)
    return rate and tally.value.kind not in CALENDAR | PRICES


def _purpose(clause: Clause) -> Iterator[Word]:
    """The dinner in "12 guests for the dinner", and the list in "90 guests on the list"."""
    words = clause.words
    for first, article, noun in zip(words, words[1:], words[2:], strict=False):
        if first.text in ("for", "on") and article.text == "the":
            yield noun


def _told_apart(one: Clause, other: Clause, kind: str) -> bool:
    """Whether the newer tells of one occasion, or each has its own name, date or thing."""
    if other.tense != "perfect" and not other.changed and not _OCCASIONS.isdisjoint(other.terms):
        return True
    apart = {"name", *(CALENDAR - {kind} if kind == "time" or kind not in CALENDAR else ())}
    ours, theirs = (
        clause.owned
        | {it.term for it in _purpose(clause)}
        | {it.terms[-1] for it in clause.values if it.after == "every" or it.kind in apart}
        | {word.term for before, word in pairwise(clause.words) if before.text == "this"}
        for clause in (one, other)
    )
    return bool(ours - other.terms and theirs - one.terms)
