"""Running totals and other figures that the owner restates in passing, in quite other words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memsieve.signals.conflicts.clauses import IT, Clause
from memsieve.signals.conflicts.values import CALENDAR, MEASURED, Value
from memsieve.signals.conflicts.vocabulary import LIGHT_VERBS, MEASURES, PEOPLE, term_set

_MAX_TALLIES = 6
_CHATTY = 8  # terms; shorter texts are left to the stricter comparison of clauses
_EMPTY = LIGHT_VERBS | IT | term_set("last past next good great try look think need help spend")
_REACHING = term_set("reach hit")
_OCCASIONS = term_set("yesterday today ago tonight")


class Tally(NamedTuple):
    value: Value
    modifiers: frozenset[str]  # "tomato" in "12 tomato plants"
    clause: Clause


def read_tallies(clauses: Sequence[Clause]) -> tuple[Tally, ...]:
    """The amounts in a first-person text."""
    return tuple(
        Tally(value, frozenset(_modifiers(value, clause)), clause)
        for clause in clauses
        if not clause.denied and clause.subject.isdisjoint(PEOPLE) and not clause.pronoun
        for value in clause.values
        if value.kind[0] == "#" or (value.kind == "literal" and value.key[0].isdigit())
    )[:_MAX_TALLIES]


def _modifiers(value: Value, clause: Clause) -> Iterator[str]:
    terms = [word.term for word in clause.words]
    if value.terms[0] in terms and value.kind[1:] in terms:
        yield from terms[terms.index(value.terms[0]) + 1 : terms.index(value.kind[1:])]


def recounts(
    older: Sequence[Tally],
    newer: Sequence[Tally],
    old_text: frozenset[str],
    new_text: frozenset[str],
) -> bool:
    """Whether the newer text gives another figure for something that the older one counted."""
    if max(len(old_text), len(new_text)) < _CHATTY:
        return False
    context = (old_text & new_text) - _EMPTY - MEASURES.keys()
    lost = [old for old in older if not any(old.value.agrees(new.value) for new in newer)]
    gained = [new for new in newer if not any(new.value.agrees(old.value) for old in older)]
    return any(_same_figure(old, new, context) for old in lost for new in gained)


def _same_figure(old: Tally, new: Tally, context: frozenset[str]) -> bool:
    one, other = old.clause, new.clause
    if not old.value.comparable(new.value) or _told_apart(one, other):
        return False
    if (
        old.modifiers - {"different"}
        and new.modifiers - {"different"}
        and old.modifiers.isdisjoint(new.modifiers)
    ):
        return False
    counted = old.value.kind not in MEASURED and old.value.kind[1:] in other.terms
    shared = len(one.terms & other.terms & context)
    running = other.changed or other.verb in _REACHING or "perfect" in (one.tense, other.tense)
    if one.hedged or other.hedged:
        return shared > 2
    if counted:
        return shared >= 3 or (running and len(context) > 1)
    if running and old.value.kind == "#repeats":
        return len(context) > 1
    if running and one.tense != "past" and (shared > 1 or len(context) > 2):
        return shared > 0 or one.verb == other.verb
    return shared > 3 or (one.tense == other.tense == "present" and shared > 0 and len(context) > 3)


def _told_apart(one: Clause, other: Clause) -> bool:
    """Whether each clause has a name, a date or a period that the other lacks."""
    if one.tense == other.tense == "past" and (one.terms | other.terms) & _OCCASIONS:
        return True
    ours, theirs = (
        {value.key for value in clause.values if value.kind in CALENDAR or value.kind == "name"}
        | {word.term for word in clause.words if word.term in MEASURES}
        - {
            term
            for value in clause.values
            if value.kind[0] == "#" and value.after != "every"
            for term in value.terms
        }
        for clause in (one, other)
    )
    return bool(ours - theirs and theirs - ours)
