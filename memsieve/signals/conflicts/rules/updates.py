"""A fact that comes back in other words, with another figure or date."""

from collections.abc import Sequence
from itertools import product

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.lexicon.gists import EMPTY, QUANTITIES, TIMES, gists_of
from memsieve.signals.conflicts.parsing.clauses import IT, Clause
from memsieve.signals.conflicts.parsing.values import CALENDAR, MEASURED, Value, unmatched

_UNSAID = EMPTY | TIMES | gists_of(known.LIGHT_VERBS | known.MEASURES.keys() | IT | {"there"})


def updated(older: Sequence[Clause], newer: Sequence[Clause]) -> bool:
    """Whether the newer clauses give another figure for what one of the older ones measures."""
    old_values, new_values = ([v for it in text for v in it.values] for text in (older, newer))
    lost, gained = unmatched(old_values, new_values), unmatched(new_values, old_values)
    if not (lost and gained):
        return False
    context = gists_of(term for clause in newer for term in clause.terms)
    return any(
        _same_matter(old, new, value, context)
        or (len(lost) == 1 and _same_total(old, value, context))
        for (old, values), (new, rivals) in product(_holding(older, lost), _holding(newer, gained))
        for value in values
        if any(value.kind == rival.kind and value.rivals(rival) for rival in rivals)
    )


def _holding(clauses: Sequence[Clause], values: list[Value]) -> list[tuple[Clause, list[Value]]]:
    """The clauses that state a figure, each with those of the values that it has."""
    return [(it, [v for v in it.values if v in values]) for it in clauses if _has_figure(it)]


def _has_figure(clause: Clause) -> bool:
    plain = not (clause.denied or clause.hedged or clause.added or clause.pronoun)
    return bool(clause.values) and plain and clause.definite


def _matter(clause: Clause, dated: bool) -> frozenset[str]:
    """What a clause says besides its figures."""
    figures = [it for it in clause.values if it.kind[0] == "#" or (dated and it.kind in CALENDAR)]
    return gists_of(clause.terms.difference(*(it.terms for it in figures))) - _UNSAID


def _same_total(old: Clause, value: Value, context: frozenset[str]) -> bool:
    """A count out in the world, of which the newer text repeats everything else."""
    counted = value.kind[0] == "#" and value.kind not in MEASURED
    matter = _matter(old, dated=False) - gists_of(old.names - {old.surname})
    return counted and not old.personal and len(matter) > 2 and matter <= context


def _same_matter(old: Clause, new: Clause, value: Value, context: frozenset[str]) -> bool:
    dated = value.kind in CALENDAR
    if value.label or not (value.kind[0] == "#" or (dated and new.changed and old.subject)):
        return False
    agent = new.changed and old.subject.isdisjoint(known.PEOPLE)  # "my landlord raised the rent"
    if (old.subject ^ new.subject) & known.PEOPLE and not agent:
        return False
    ours, theirs = _matter(old, dated), _matter(new, dated)
    shared = ours & theirs
    if not shared or old.names - new.terms or new.names - old.terms:
        return False
    subject, other_subject = gists_of(old.subject) - _UNSAID, gists_of(new.subject) - _UNSAID - ours
    if old.tense == "past" or (new.tense == "past" and not new.changed):
        return False
    if new.changed:
        same_thing = bool(subject & shared) and not (subject - context and other_subject)
        return len(ours - context) <= same_thing
    if other_subject or not ours <= theirs or len(theirs - ours) > 1:
        return False
    return bool(shared & QUANTITIES or (old.subject and value.kind not in MEASURED))
