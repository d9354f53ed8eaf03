"""When two clauses give one thing different values."""

from itertools import pairwise

from memsieve.signals.conflicts.clauses import IT, Clause
from memsieve.signals.conflicts.denials import same_subject
from memsieve.signals.conflicts.replacements import KEEPING, is_event, values_differ
from memsieve.signals.conflicts.values import CALENDAR
from memsieve.signals.conflicts.vocabulary import (
    HAVE,
    HOSTING_VERBS,
    LIKE,
    MANY_VERBS,
    OPPOSITES,
    PEOPLE,
    SETTINGS,
    SINGLE_VERBS,
    USE,
    polarity,
    term_set,
)

_VAGUE = term_set("thing part one")


def changes(older: Clause, newer: Clause) -> bool:
    """Whether the newer clause gives another value to something that has only one."""
    if newer.added or older.hedged != newer.hedged:
        return False
    if not same_subject(older, newer):
        return _same_thing(older, newer) and values_differ(older, newer)
    if older.denied:  # two bans add up, unless they set one limit twice
        return bool(older.subject) and values_differ(older, newer)
    if any(
        old.attribute == new.attribute and old.differs(new)
        for old in older.facts
        for new in newer.facts
    ):
        return True
    return (
        _described_anew(older, newer)
        or values_differ(older, newer)
        or _moved(older, newer)
        or _substituted(older, newer)
        or _opposed(older, newer)
    )


def _same_thing(older: Clause, newer: Clause) -> bool:
    """Whoever "moved the standup to 10" speaks of the subject of "the standup is at 9"."""
    if older.denied or older.subject & PEOPLE or older.subject == IT:
        return False
    if newer.changed and not (newer.subject and newer.personal and not newer.passive):
        return older.subject <= newer.terms or (
            bool(newer.subject) and newer.subject <= older.terms
        )
    if bool(older.subject) == bool(newer.subject):
        return False
    named, other = (older, newer) if older.subject else (newer, older)
    return (
        named.subject <= other.terms
        and (len(named.subject) > 1 or other.verb == HAVE)
        and named.verb == "be"
    )


def _described_anew(older: Clause, newer: Clause) -> bool:
    """A favourite or a setting: any other description replaces it."""
    old, new = older.terms - older.subject, newer.terms - newer.subject
    if not old or not new or not old.isdisjoint(new) or older.verb != "be":
        return False
    if not newer.changed and (newer.verb != "be" or older.tense != newer.tense):
        return False
    if any(word.text == "are" for word in (*older.words[:1], *newer.words[:1])):
        return False
    if LIKE in older.subject:
        return bool(older.subject - _VAGUE - {LIKE})
    remark = any(term in OPPOSITES for term in old | new)  # "the address is wrong"
    short = len(old) <= 4 and len(new) <= 4
    return not older.subject.isdisjoint(SETTINGS) and short and not remark


def _moved(older: Clause, newer: Clause) -> bool:
    """An app "hosted on Heroku" that "was migrated to Fly.io" has left Heroku."""
    if (
        not (newer.changed and older.subject and older.verb in HOSTING_VERBS)
        or older.subject & PEOPLE
    ):
        return False
    old, new = (
        [value for value in clause.values if value.kind[0] != "#" and value.kind not in CALENDAR]
        for clause in (older, newer)
    )
    return (
        len(old) == 1
        and bool(new)
        and new[0].after == "to"
        and old[0].after in ("on", "in", "at")
        and newer.terms.isdisjoint(old[0].terms)
    )


def _substituted(older: Clause, newer: Clause) -> bool:
    """The same sentence with other words in one place, where only one thing fits."""
    shared = older.terms & newer.terms
    old, new = older.terms - shared, newer.terms - shared
    if older.verb != newer.verb or not (0 < len(old) < 3 and 0 < len(new) < 4) or is_event(older):
        return False
    if not newer.changed:  # "plays the position of goalkeeper"
        marked = (word.term for word, after in pairwise(older.words) if after.text == "of")
        return not older.personal and not SETTINGS.isdisjoint(shared.intersection(marked))
    single = older.verb in SINGLE_VERBS | KEEPING - {USE} or older.prefers
    unvalued = not older.values or all(value.kind == "name" for value in older.values)
    return single and unvalued and bool(shared - {older.verb} - older.names - PEOPLE)


def _opposed(older: Clause, newer: Clause) -> bool:
    """The same statement with a word turned into its opposite."""
    old, new = older.terms - newer.terms, newer.terms - older.terms
    if not old or not new or is_event(older):
        return False
    if (older.tense == "past") != (newer.tense == "past") and not newer.changed:
        return False
    sides = set(map(polarity, old - older.subject))
    if not any((axis, 1 - side) in sides for axis, side in map(polarity, new - newer.subject)):
        return False
    if older.verb == LIKE:  # one may like both
        if not (older.prefers and (newer.prefers or newer.changed)):
            return False
    elif older.personal and older.verb in MANY_VERBS - old and not newer.changed:
        return False
    shared, others = len(older.terms) - len(old), min(len(old), len(new)) - 1
    if others:
        return bool(older.subject or older.pronoun) and shared > 3 * others
    return (
        len(old) == len(new)
        or bool(older.names and older.verb == newer.verb)
        or max(len(old), len(new)) <= shared + 1
    )
