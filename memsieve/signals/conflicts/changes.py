"""When two clauses give one thing different values."""

from collections.abc import Sequence

from memsieve.signals.conflicts.clauses import Clause
from memsieve.signals.conflicts.denials import same_subject
from memsieve.signals.conflicts.places import PLACES, apart
from memsieve.signals.conflicts.values import CALENDAR, Value
from memsieve.signals.conflicts.vocabulary import (
    HAVE,
    LIGHT_VERBS,
    LIKE,
    MANY_VERBS,
    MEASURES,
    OFFICES,
    ONCE_VERBS,
    SEVERAL,
    SINGLE_VERBS,
    polarity,
)

_MEASURED = frozenset(f"#{measure}" for measure, _ in MEASURES.values()) | {"#"}


def changes(older: Clause, newer: Clause) -> bool:
    """Whether the newer clause gives another value to something that has only one."""
    if newer.added or older.hedged != newer.hedged:
        return False
    if not same_subject(older, newer):
        return _same_thing(older, newer) and _values_differ(older, newer)
    if older.denied:
        return False
    for new in newer.facts:
        for old in older.facts:
            if old.attribute == new.attribute:
                if old.differs(new):
                    return True
    return _described_anew(older, newer) or _values_differ(older, newer) or _opposed(older, newer)


def _same_thing(older: Clause, newer: Clause) -> bool:
    """ "Moved the standup to 10" is about "the standup is at 9", though the owner is its subject."""
    if bool(older.subject) == bool(newer.subject) or older.denied:
        return False
    named, other = (older, newer) if older.subject else (newer, older)
    return named.subject <= other.terms and (newer.changed or len(named.subject) > 1)


def _described_anew(older: Clause, newer: Clause) -> bool:
    """A favourite, a name or the holder of an office: any other description replaces it."""
    if (
        older.verb != "be"
        or (newer.verb != "be" and not newer.changed)
        or older.tense != newer.tense
        and not newer.changed
    ):
        return False
    old, new = older.terms - older.subject, newer.terms - newer.subject
    if not old or not new or not old.isdisjoint(new):
        return False
    if LIKE in older.subject:
        return (
            len(older.subject) > 1
            and not older.subject & {"thing", "part"}
            and older.words[0].text != "are"
        )
    return "nam" in older.subject


def _values_differ(older: Clause, newer: Clause) -> bool:
    differing = _differing(older.values, newer.values)
    if not differing:
        return False
    kinds = {old.kind for old, _ in differing}
    spent = {term for pair in differing for value in pair for term in value.terms}
    spent |= {
        term
        for value in (*older.values, *newer.values)
        if value.kind in kinds or value.kind == "time"
        for term in value.terms
    }
    shared = (older.terms & newer.terms) - spent
    old_rest = older.terms - newer.terms - spent - LIGHT_VERBS
    new_rest = newer.terms - older.terms - spent - LIGHT_VERBS
    topic = shared - LIGHT_VERBS
    if _is_event(older) or (_is_event(newer) and not newer.changed):
        return False
    if (
        older.tense == "past"
        and newer.tense == "present"
        and not newer.changed
        and older.verb not in ONCE_VERBS
    ):
        return False
    if len(kinds) > 1 and not newer.changed and not (kinds <= CALENDAR and older.subject):
        return False
    aligned = not old_rest or not new_rest
    if newer.changed:
        aligned = aligned or not old_rest - {older.verb} or not new_rest - {newer.verb}
    if not aligned and len(topic) >= 3 and len(topic) >= 2 * min(len(old_rest), len(new_rest)):
        aligned = newer.changed or bool(older.subject) or len(old_rest) != len(new_rest)
    exact = not old_rest and not new_rest
    return any(_replaces(old, new, older, newer, topic, aligned, exact) for old, new in differing)


def _replaces(
    old: Value,
    new: Value,
    older: Clause,
    newer: Clause,
    topic: frozenset[str],
    aligned: bool,
    exact: bool,
) -> bool:
    kind = old.kind
    if kind[0] == "#":
        if not aligned:
            return kind not in _MEASURED and (newer.changed or len(topic) > 2)
        return bool(topic) or (exact and older.verb == newer.verb)
    if (
        not aligned
        or not older.subject.isdisjoint(SEVERAL)
        and kind == "name"
        and older.verb == "be"
        and not old.after
        and not older.subject & OFFICES
    ):
        return False
    if old.after != new.after and not newer.changed and kind not in CALENDAR:
        return False
    if (
        newer.changed
        and (topic - {older.verb} or kind not in ("name", "literal", *CALENDAR))
        and (older.verb != LIKE or _prefers(older))
    ):
        return older.verb not in MANY_VERBS - LIGHT_VERBS
    if older.verb == LIKE:
        return _prefers(older) and _prefers(newer) and exact and (kind != "name" or bool(topic))
    if kind == "time":
        return bool(topic) and (exact or bool(older.subject))
    if not older.subject:
        if older.verb == "be":
            return exact and not old.after and kind not in ("name", "job")
        if older.verb in ONCE_VERBS:
            return exact and (len(topic) > 1 or kind in CALENDAR)
        return (
            exact
            and bool(topic)
            and (
                older.verb in SINGLE_VERBS
                or (older.verb in ("use", "keep") and kind not in CALENDAR)
            )
        )
    if (
        older.verb == "be"
        or older.passive
        or older.verb in SINGLE_VERBS
        or older.verb in ONCE_VERBS
    ):
        return older.definite or exact
    if kind in ("name", "literal"):
        return (
            exact
            and older.verb not in MANY_VERBS - {"use"}
            and len(topic) > 1
            and older.tense != "past"
        )
    return exact and (
        older.verb not in MANY_VERBS - {"use", "wear", HAVE} or kind == "year" and len(topic) > 3
    )


def _prefers(clause: Clause) -> bool:
    return any(word.text.startswith("prefer") for word in clause.words[:3])


def _is_event(clause: Clause) -> bool:
    """Whether the clause tells of something that its owner did, and may do again."""
    return (
        clause.tense == "past"
        and not clause.subject
        and not clause.changed
        and clause.verb not in ONCE_VERBS
        and not clause.passive
        and not clause.pronoun
    )


def _differing(olds: Sequence[Value], news: Sequence[Value]) -> list[tuple[Value, Value]]:
    """Pairs of values of one kind, neither of which has its like on the other side."""
    lost = [old for old in olds if not any(_agree(old, new) for new in news)]
    gained = [new for new in news if not any(_agree(old, new) for old in olds)]
    return [(old, new) for old in lost for new in gained if old.kind == new.kind]


def _agree(old: Value, new: Value) -> bool:
    if old.kind != new.kind:
        return False
    if old.kind == "name" and (old.key in PLACES or new.key in PLACES):
        return old.agrees(new) or not apart([old.key], [new.key])
    return old.agrees(new)


def _opposed(older: Clause, newer: Clause) -> bool:
    """The same statement with a word turned into its opposite."""
    old, new = older.terms - newer.terms, newer.terms - older.terms
    if not old or not new or (older.tense != newer.tense and not newer.changed) or _is_event(older):
        return False
    sides = dict(map(polarity, old - older.subject))
    if not any(sides.get(axis, side) != side for axis, side in map(polarity, new - newer.subject)):
        return False
    shared = len(older.terms) - len(old)
    if older.verb == LIKE and not (_prefers(older) and (_prefers(newer) or newer.changed)):
        return False
    if not older.subject and older.verb in MANY_VERBS and older.verb != LIKE and not newer.changed:
        return False
    others = min(len(old), len(new)) - 1
    return (
        others == 0
        and (shared > 0 or older.verb == "be" and len(old) == len(new))
        or (bool(older.subject) and shared >= 3 * others + 1)
    )
