"""An everyday fact that comes back in other words, with another figure or date."""

from collections.abc import Sequence
from itertools import product

from memsieve.signals.conflicts import vocabulary as known
from memsieve.signals.conflicts.clauses import IT, Clause
from memsieve.signals.conflicts.gists import EMPTY, QUANTITIES, TIMES, gists_of
from memsieve.signals.conflicts.values import CALENDAR, MEASURED, Value, unmatched

_UNSAID = EMPTY | TIMES | gists_of(known.LIGHT_VERBS | known.MEASURES.keys() | IT | {"there"})


def updated(older: Sequence[Clause], newer: Sequence[Clause]) -> bool:
    """Whether the newer clauses give another figure for what one of the older ones measures."""
    old_values, new_values = ([v for it in text for v in it.values] for text in (older, newer))
    context = gists_of(term for clause in newer for term in clause.terms)
    return any(
        value.kind == rival.kind and _same_matter(old, new, value, context)
        for old, new in product(filter(_has_figure, older), filter(_has_figure, newer))
        for value in unmatched(old.values, new_values)
        for rival in unmatched(new.values, old_values)
        if (value.after == "every") == (rival.after == "every")
    )


def _has_figure(clause: Clause) -> bool:
    lasting = clause.tense != "past" or clause.changed
    plain = not (clause.denied or clause.hedged or clause.added or clause.pronoun)
    return bool(clause.values) and lasting and plain and clause.definite


def _matter(clause: Clause, dated: bool) -> frozenset[str]:
    """What a clause says besides its figures."""
    figures = [it for it in clause.values if it.kind[0] == "#" or (dated and it.kind in CALENDAR)]
    return gists_of(clause.terms.difference(*(it.terms for it in figures))) - _UNSAID


def _same_matter(old: Clause, new: Clause, value: Value, context: frozenset[str]) -> bool:
    dated = value.kind in CALENDAR
    if not (value.kind[0] == "#" or (dated and new.changed and old.subject)):
        return False
    agent = new.changed and old.subject.isdisjoint(known.PEOPLE)  # "my landlord raised the rent"
    if (old.subject ^ new.subject) & known.PEOPLE and not agent:
        return False
    ours, theirs = _matter(old, dated), _matter(new, dated)
    shared = ours & theirs
    if not shared or old.names - new.terms or new.names - old.terms:
        return False
    subject, other_subject = gists_of(old.subject) - _UNSAID, gists_of(new.subject) - _UNSAID - ours
    if new.changed:
        same_thing = bool(subject & shared) and not (subject - context and other_subject)
        return len(ours - context) <= same_thing
    if other_subject or not ours <= theirs or len(theirs - ours) > 1:
        return False
    return bool(shared & QUANTITIES or (old.subject and value.kind not in MEASURED))
