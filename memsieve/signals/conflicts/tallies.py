"""Running totals and other figures that the owner restates in passing, in quite other words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memsieve.signals.conflicts.clauses import IT, Clause
from memsieve.signals.conflicts.values import CALENDAR, MEASURED, Value
from memsieve.signals.conflicts.vocabulary import HAVE, LIGHT_VERBS, MEASURES, PEOPLE, term_set

_MAX_TALLIES = 6
_EMPTY = (
    LIGHT_VERBS
    | IT
    | term_set("last past next good great try look think need help spend different more")
)
_REACHING = term_set("reach hit")
_OCCASIONS = term_set("yesterday today ago tonight last")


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


def recounts(
    older: Sequence[Tally],
    newer: Sequence[Tally],
    old_text: frozenset[str],
    new_text: frozenset[str],
) -> bool:
    """Whether the newer text gives another figure for something that the older one counted."""
    context = (old_text & new_text) - _EMPTY - MEASURES.keys()
    lost = [old for old in older if not any(old.value.agrees(new.value) for new in newer)]
    gained = [new for new in newer if not any(new.value.agrees(old.value) for old in older)]
    return any(_same_figure(old, new, context) for old in lost for new in gained)


def _same_figure(old: Tally, new: Tally, context: frozenset[str]) -> bool:
    one, other = old.clause, new.clause
    dated = old.value.kind in CALENDAR
    if not old.value.comparable(new.value) or _told_apart(one, other, dated):
        return False
    if old.modifiers and new.modifiers and old.modifiers.isdisjoint(new.modifiers):
        return False
    unit = old.value.kind[1:]
    shared = one.terms & other.terms & context
    mine = shared & (one.owned | other.owned)
    lasting = "past" not in (one.tense, other.tense)
    if dated:  # "my piano lesson is on Wednesdays"
        return lasting and bool(mine) and len(shared) > 1 - bool(one.owned & other.owned & shared)
    if one.hedged or other.hedged:
        return len(shared) > 2 or (bool(mine) and len(shared) > 1)
    running = other.changed or any(
        clause.tense == "perfect" or clause.verb in _REACHING for clause in (one, other)
    )
    if old.value.kind not in MEASURED and unit in other.terms:  # both count the same things
        held = lasting and {one.verb, other.verb} <= {HAVE, "be"} and not one.subject
        steady = lasting or one.verb in _REACHING or one.verb == other.verb
        return len(shared) > 2 or held or (running and (steady or len(context) > 1))
    if running and unit == "repeats" and one.verb == other.verb:
        return len(context) > 1
    if lasting and old.value.kind == new.value.kind:
        return len(shared) > 1 or (
            bool(shared) and (bool(mine) or unit != "duration" or len(context) > 2)
        )
    if running and one.tense != "past":
        return len(shared) > 1 or (len(context) > 2 and (bool(shared) or one.verb == other.verb))
    return len(shared) > 2


def _told_apart(one: Clause, other: Clause, dated: bool) -> bool:
    """Whether the newer tells of one occasion, or each has a name, date or place of its own."""
    if other.tense != "perfect" and not other.changed and not _OCCASIONS.isdisjoint(other.terms):
        return True
    ours, theirs = (set(_circumstances(clause, dated)) for clause in (one, other))
    return bool(ours - other.terms and theirs - one.terms)


def _circumstances(clause: Clause, dated: bool) -> Iterator[str]:
    for value in clause.values:
        if value.kind == "name" or value.after == "every" or (value.kind in CALENDAR and not dated):
            yield value.terms[-1]
    for before, article, word in zip(
        clause.words, clause.words[1:], clause.words[2:], strict=False
    ):
        if article.text == "this" or (before.text in ("in", "on", "at") and article.text == "my"):
            yield word.term
