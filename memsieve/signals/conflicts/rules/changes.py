"""When two clauses give one thing different values."""

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.parsing.clauses import IT, Clause
from memsieve.signals.conflicts.parsing.values import CALENDAR
from memsieve.signals.conflicts.rules.denials import same_subject
from memsieve.signals.conflicts.rules.replacements import values_differ

_VAGUE = known.term_set("thing part one like")


def changes(older: Clause, newer: Clause) -> bool:
    """Whether the newer clause gives another value to something that has only one."""
    related = (older.facts and newer.facts) or older.terms & newer.terms or older.verb == "be"
    if not related or newer.added or older.hedged != newer.hedged:
        return False
    if not same_subject(older, newer):
        return _same_thing(older, newer) and values_differ(older, newer)
    if older.denied:  # two bans add up, unless they set one limit twice
        return bool(older.subject) and values_differ(older, newer)
    if any(old.differs(new) for old in older.facts for new in newer.facts):
        return True
    return any(rule(older, newer) for rule in (_described_anew, values_differ, _moved, _opposed))


def _same_thing(older: Clause, newer: Clause) -> bool:
    """Whoever "moved the standup to 10" speaks of the subject of "the standup is at 9"."""
    if older.denied or older.subject & known.PEOPLE or older.subject == IT:
        return False
    if newer.changed and not (newer.subject and newer.personal and not newer.passive):
        return older.subject <= newer.terms or bool(newer.subject and newer.subject <= older.terms)
    named, other = (older, newer) if older.subject else (newer, older)
    specific = len(named.subject) > 1 or other.verb == known.HAVE
    return not other.subject and named.subject <= other.terms and specific and named.verb == "be"


def _described_anew(older: Clause, newer: Clause) -> bool:
    """A favourite or a setting: any other description replaces it."""
    old, new = older.terms - older.subject, newer.terms - newer.subject
    if (
        not old
        or not new
        or not old.isdisjoint(new)
        or older.verb != "be"
        or older.words[0].text == "are"
    ):
        return False
    if not newer.changed and (newer.verb != "be" or older.tense != newer.tense):
        return False
    if known.LIKE in older.subject:
        return bool(older.subject - _VAGUE)
    remark = any(term in known.OPPOSITES for term in old | new)  # "the address is wrong"
    return bool(older.subject & known.SETTINGS) and max(len(old), len(new)) <= 4 and not remark


def _moved(older: Clause, newer: Clause) -> bool:
    """News that replaces what only one thing can fill: "was migrated to Fly.io", "now prefers"."""
    if not newer.changed or older.is_event:
        return False
    old, new = (
        [it for it in clause.values if it.kind[0] != "#" and it.kind not in CALENDAR]
        for clause in (older, newer)
    )
    if len(old) == 1 and new and new[0].after == "to" and older.verb in known.HOSTING_VERBS:
        placed = old[0].after in ("on", "in", "at") and newer.terms.isdisjoint(old[0].terms)
        return placed and bool(older.subject - known.PEOPLE)
    shared = older.terms & newer.terms
    swapped = 0 < len(older.terms - shared) < 3 and 0 < len(newer.terms - shared) < 4
    single = older.verb in known.SINGLE_VERBS | known.KEEPING - {known.USE} or older.prefers
    single = single and older.verb == newer.verb and all(it.kind == "name" for it in older.values)
    return swapped and single and bool(shared - {older.verb} - older.names - known.PEOPLE)


def _opposed(older: Clause, newer: Clause) -> bool:
    """The same statement with a word turned into its opposite."""
    old, new = older.terms - newer.terms, newer.terms - older.terms
    sides = set(map(known.polarity, old - older.subject))
    if not any(
        (axis, 1 - side) in sides for axis, side in map(known.polarity, new - newer.subject)
    ):
        return False
    if not newer.changed and (older.is_event or (older.tense == "past") != (newer.tense == "past")):
        return False
    if older.verb == known.LIKE:  # one may like both
        if not (older.prefers and (newer.prefers or newer.changed)):
            return False
    elif older.personal and older.verb in known.MANY_VERBS - old and not newer.changed:
        return False
    shared, others = len(older.terms) - len(old), min(len(old), len(new)) - 1
    if others:
        return bool(older.subject or older.pronoun) and shared > 3 * others
    described = bool(older.names) and older.verb == newer.verb
    return described or len(old) == len(new) or max(len(old), len(new)) <= shared + 1
