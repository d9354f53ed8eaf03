"""When a value in one clause replaces a value of the same kind in another."""

from typing import NamedTuple

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.parsing.clauses import Clause
from memsieve.signals.conflicts.parsing.values import CALENDAR, MEASURED, PRICES, Value, unmatched

_NAMED = ("name", "literal")
_SEVERAL = known.OPEN_ENDED | known.PEOPLE - known.OFFICES
_ANYWHERE = known.term_set("home work school office")
_VERSION = known.term_set("version number")
_NUMBERED_ONCE = known.SINGLE_VERBS | known.HOSTING_VERBS | known.term_set("be wear live")
_NEED_A_TOPIC = CALENDAR.union(_NAMED) - {"time"}


class _Match(NamedTuple):
    """How two clauses line up, once the values in which they differ are set aside."""

    topic: frozenset[str]  # the terms that both have
    exact: bool  # neither has a term of its own
    nested: bool  # one has none
    loosely_nested: bool  # one has none but its verb
    rest: tuple[int, int]  # how many terms each has of its own


def values_differ(older: Clause, newer: Clause) -> bool:
    """Whether two clauses about one subject say the same, but for a value that cannot be both."""
    lost, gained = unmatched(older.values, newer.values), unmatched(newer.values, older.values)
    pairs = [(old, new) for old in lost for new in gained if old.rivals(new)]
    other_time = newer.is_event or (older.tense == "past") != (newer.tense == "past")
    if not pairs or older.is_event or (other_time and not newer.changed):
        return False
    kinds = {value.kind for pair in pairs for value in pair}
    values = (*older.values, *newer.values)
    spent = known.LIGHT_VERBS.union(*(it.terms for it in values if it.kind in kinds))
    ours, theirs = older.terms - newer.terms - spent, newer.terms - older.terms - spent
    period = known.MEASURES.keys() if theirs.isdisjoint(known.MEASURES) else ()  # "a month"
    loosely = not ours.difference(period, {older.verb}) or not theirs - {newer.verb}
    topic = (older.terms & newer.terms) - spent
    rest = len(ours), len(theirs)
    match = _Match(topic, not any(rest), not all(rest), loosely, rest)
    # Two differences tell of two things: "5 km on Monday" and "8 km on Friday".
    if len({old.kind for old, _ in pairs}) > 1 and not newer.changed:
        habit = "weekday" in kinds and older.verb != "be" and not older.passive
        one_date = kinds <= CALENDAR and not habit and (older.subject or older.tense == "past")
        revision = match.exact and not older.personal and kinds.isdisjoint(("name", "weekday"))
        if not one_date and not (revision and len(topic) > (5 if "year" in kinds else 1)):
            return False
    return any(
        _amount_replaces(old, new, older, newer, match)
        if old.kind[0] == "#"
        else not older.denied and _value_replaces(old, new, older, newer, match)
        for old, new in pairs
    )


def _amount_replaces(old: Value, new: Value, older: Clause, newer: Clause, match: _Match) -> bool:
    """Amounts rarely add up, so this is mostly a matter of whether both measure the same thing."""
    if (old.label or new.label) and not _renumbered(old, new, older, newer, match):
        return False
    same_verb, about = (
        older.verb == newer.verb,
        frozenset(it for it in match.topic - known.MEASURES.keys() if not it.isdigit()),
    )
    rates = [any(it.after == "every" for it in clause.values) for clause in (older, newer)]
    if rates[0] != rates[1] and not same_verb and old.kind not in PRICES:
        return False  # "reads 50 books a year", "owns 900 books"
    if match.exact:
        return bool(about) or same_verb or newer.changed
    if old.after != new.after and old.after and new.after and not newer.changed:
        return False
    topic = about - older.subject
    if not match.loosely_nested:  # one word for another (piano, guitar) makes two facts
        parallel = match.rest[0] == match.rest[1] <= 2 and not newer.changed
        alike = same_verb or newer.changed or not older.subject
        return alike and not parallel and len(topic) >= max(3, min(match.rest))
    counted = old.kind not in MEASURED and old.kind == new.kind
    someone = older.subject & known.PEOPLE or (older.personal and older.verb in known.LIGHT_VERBS)
    thing = bool(older.subject) and not someone
    if newer.changed or (counted and (same_verb or thing)):
        return counted or bool(about if thing else about - older.names - known.PEOPLE)
    described = old.kind == new.kind != "#" and "be" in (older.verb, newer.verb)
    return len(topic) > 1 - match.nested or (thing and (described or (match.nested and same_verb)))


def _renumbered(old: Value, new: Value, older: Clause, newer: Clause, match: _Match) -> bool:
    """One listens on one port, but may teach year 7 and year 9, or own books 21 and 27."""
    if new.label and new.label not in older.terms | _VERSION:
        return False
    single = older.verb in _NUMBERED_ONCE or not (older.personal or older.verb in _SEVERAL)
    return newer.changed or (single and (match.exact or "be" in (older.verb, newer.verb)))


def _value_replaces(old: Value, new: Value, older: Clause, newer: Clause, match: _Match) -> bool:
    """Names, dates and colours often add up, so the verb has to allow only one."""
    kind, topic, exact, verb = old.kind, match.topic, match.exact, older.verb
    own = topic - older.subject
    if verb == known.LIKE:
        competing = older.prefers and (newer.changed or (newer.prefers and exact))
        return competing and match.loosely_nested and (kind not in _NAMED or bool(topic))
    deed = kind == "year" if newer.changed else kind == "name" and not old.after and verb != "be"
    if deed and older.tense == "past":
        return False  # another event: "directed Jaws", "moved in 1924"
    if newer.changed and match.loosely_nested and verb not in known.MANY_VERBS - known.LIGHT_VERBS:
        someone = older.subject & known.PEOPLE - known.OFFICES
        someone |= older.names if kind in _NAMED and (old.after or verb != "be") else set()
        return bool(topic - {verb} - someone) or (match.nested and kind not in _NEED_A_TOPIC)
    other_role = old.after != new.after and kind not in CALENDAR
    if other_role or older.words[0].text == "can" or not match.nested:
        return False
    if older.subject and verb == "be" and kind == "name" and not old.after:
        one = older.subject.isdisjoint(known.SEVERAL) or bool(older.subject & known.OFFICES)
        return newer.verb == "be" and one and len(older.subject) + (not older.names) > 1
    # People visit, meet and admire many. "Tessel is owned by" only looks like one of them.
    made = older.passive and old.after == "by" and verb not in known.OPEN_ENDED
    if older.personal and not made:
        return exact and _person_has_one(old, older, own)
    state = verb == "be" or older.passive
    several = known.OPPOSITES.keys() if kind == "weekday" else _SEVERAL
    if state and old.after and not own.isdisjoint(several):
        return False  # "is sold in Japan", "is open on Saturday"
    if state or verb in known.SINGLE_VERBS | known.ONCE_VERBS:
        same_verb = verb == newer.verb or (kind in CALENDAR and older.tense != "past")
        return same_verb and (exact or (older.definite and len(older.values) <= 3))
    if verb in known.MANY_VERBS - {known.USE, "wear"}:
        return exact and kind == "year" and len(topic) > 4
    if (
        kind in _NAMED
        and not older.names
        and sum(it.role == "preposition" for it in older.words) > 1
    ):
        return False  # a detail: "bought it for the office in Porto"
    return exact and (kind not in _NAMED or len(topic) > (4 if older.tense == "past" else 2))


def _person_has_one(old: Value, older: Clause, topic: frozenset[str]) -> bool:
    dated = old.kind in CALENDAR
    if old.kind == "time":
        return bool(topic or older.subject)
    if older.verb == "be" and old.after:  # "is in third grade", "Standup is on Monday"
        return bool((topic and old.kind == "day") or (older.names and (dated or old.after == "of")))
    if older.verb == "be":
        return old.kind not in ("name", "job")
    if older.verb in known.ONCE_VERBS:
        return len(topic) > 1 or dated or older.passive
    if older.verb in known.KEEPING:  # "uses Postgres for billing"
        purpose = topic - {older.verb} - (_ANYWHERE if old.kind == "name" else set())
        return bool(purpose) and not dated and old.after != "for"
    single = older.verb in known.SINGLE_VERBS and (old.kind != "name" or bool(old.after))
    return single and (len(topic) + len(older.subject) > 1 or older.verb == "bank")
