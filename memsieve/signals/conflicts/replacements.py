"""When a value in one clause replaces a value of the same kind in another."""

from typing import NamedTuple

from memsieve.signals.conflicts.clauses import Clause
from memsieve.signals.conflicts.values import CALENDAR, MEASURED, Value
from memsieve.signals.conflicts.vocabulary import (
    LIGHT_VERBS,
    LIKE,
    MANY_VERBS,
    MEASURES,
    OFFICES,
    ONCE_VERBS,
    OPPOSITES,
    PEOPLE,
    SEVERAL,
    SINGLE_VERBS,
    USE,
    term_set,
)

_NAMED = ("name", "literal")
_AUTHORING = term_set("own write create make")
OPEN_ENDED = MANY_VERBS - _AUTHORING
KEEPING = term_set("use keep store")


class _Match(NamedTuple):
    """How two clauses line up, once the values in which they differ are set aside."""

    topic: frozenset[str]  # the terms that both have
    old_rest: frozenset[str]
    new_rest: frozenset[str]

    @property
    def exact(self) -> bool:
        return not self.old_rest and not self.new_rest

    @property
    def nested(self) -> bool:
        return not self.old_rest or not self.new_rest


def values_differ(older: Clause, newer: Clause) -> bool:
    """Whether two clauses about one subject say the same, but for a value that cannot be both."""
    lost = [old for old in older.values if not any(map(old.agrees, newer.values))]
    gained = [new for new in newer.values if not any(map(new.agrees, older.values))]
    pairs = [(old, new) for old in lost for new in gained if old.comparable(new)]
    if not pairs or is_event(older) or (is_event(newer) and not newer.changed):
        return False
    if (older.tense == "past") != (newer.tense == "past") and not newer.changed:
        return False
    kinds = {value.kind for pair in pairs for value in pair}
    spent = LIGHT_VERBS.union(
        *(value.terms for value in (*older.values, *newer.values) if value.kind in kinds)
    )
    match = _Match(
        (older.terms & newer.terms) - spent,
        older.terms - newer.terms - spent,
        newer.terms - older.terms - spent,
    )
    # Two differences tell of two things: "5 km on Monday" and "8 km on Friday".
    if len({old.kind for old, _ in pairs}) > 1 and not newer.changed:
        habit = "weekday" in kinds and older.verb != "be" and not older.passive
        one_date = kinds <= CALENDAR and not habit and (older.subject or older.verb in ONCE_VERBS)
        revision = match.exact and not older.personal and kinds.isdisjoint(("name", "weekday"))
        if not one_date and not (revision and len(match.topic) > (5 if "year" in kinds else 1)):
            return False
    return any(
        _amount_replaces(old, new, older, newer, match)
        if old.kind[0] == "#"
        else not older.denied and _value_replaces(old, new, older, newer, match)
        for old, new in pairs
    )


def _amount_replaces(old: Value, new: Value, older: Clause, newer: Clause, match: _Match) -> bool:
    """Amounts rarely add up, so this is mostly a matter of whether both measure the same thing."""
    same_verb = older.verb == newer.verb
    if old.after != new.after and old.after and new.after and not newer.changed and not match.exact:
        return False
    if not (match.exact or newer.changed) and (
        old.after == "every"
        or (
            old.after != new.after
            and old.kind in MEASURED
            and not same_verb
            and older.tense == "present"
            and not older.subject
        )
    ):
        return False
    topic = match.topic - MEASURES.keys() - (older.subject if not match.exact else set())
    if not older.verb or not newer.verb:
        return match.exact and bool(topic)
    if match.exact:
        return bool(topic) or same_verb or newer.changed
    counted = old.kind not in MEASURED and old.kind == new.kind
    thing = (
        bool(older.subject)
        and older.subject.isdisjoint(PEOPLE)
        and not (older.personal and older.verb in LIGHT_VERBS)
    )
    # One clause says no more than the other, but for its verb or "a month".
    period = MEASURES.keys() if match.new_rest.isdisjoint(MEASURES) else ()
    if not match.old_rest.difference(period, {older.verb}) or not match.new_rest - {newer.verb}:
        if newer.changed or (counted and (same_verb or thing)):
            return (
                bool(match.topic - MEASURES.keys() - older.names - PEOPLE)
                or counted
                or (thing and bool(older.subject & newer.terms))
            )
        if match.nested and (topic or (thing and same_verb)):
            return True
        return len(topic) > 1 or (
            thing and old.kind == new.kind != "#" and "be" in (older.verb, newer.verb)
        )
    # Each says something of its own. One word for another (piano, guitar) makes two facts.
    rest = min(len(match.old_rest), len(match.new_rest))
    if counted and newer.changed:
        return len(match.topic) > 1 or rest < 2
    parallel = len(match.old_rest) == len(match.new_rest) <= 2 and not newer.changed
    return (
        not parallel
        and len(topic) >= max(3, rest)
        and (same_verb or newer.changed or not older.subject)
    )


def _value_replaces(old: Value, new: Value, older: Clause, newer: Clause, match: _Match) -> bool:
    """Names, dates and colours often add up, so the verb has to allow only one."""
    kind, topic, exact = old.kind, match.topic, match.exact
    if kind == "year" and older.tense == "past" and older.verb != newer.verb:
        return False
    if newer.changed and (not match.old_rest - {older.verb} or not match.new_rest - {newer.verb}):
        if older.verb == LIKE:
            return older.prefers and (bool(topic) or kind not in _NAMED)
        if older.verb in MANY_VERBS - LIGHT_VERBS:
            return False
        someone = older.subject & PEOPLE - OFFICES | (
            older.names if kind in _NAMED and (old.after or older.verb != "be") else set()
        )
        if exact and older.verb == newer.verb and older.verb in SINGLE_VERBS and kind == "time":
            return True
        return bool(topic - {older.verb} - someone) or (
            match.nested and kind not in (*_NAMED, *CALENDAR)
        )
    if (
        older.words[0].text == "can"
        or not match.nested
        or (old.after != new.after and kind not in CALENDAR)
    ):
        return False
    if older.verb == LIKE:
        return older.prefers and newer.prefers and exact and (kind not in _NAMED or bool(topic))
    if kind == "time":
        return bool(topic) and (exact or bool(older.subject))
    if older.subject and older.verb == "be" and kind == "name" and not old.after:
        several = older.subject & SEVERAL and not older.subject & OFFICES
        return newer.verb == "be" and not several and len(older.subject) + (not older.names) > 1
    # People visit, meet and admire many. "Tessel is owned by" only looks like one of them.
    if older.personal and not (
        older.passive and old.after == "by" and older.verb not in OPEN_ENDED
    ):
        return exact and _person_has_one(old, older, topic - older.subject)
    if old.after and (older.verb == "be" or older.passive) and (topic - older.subject) & OPEN_ENDED:
        return False  # "is available in French", "is sold in Japan"
    if (
        kind == "weekday"
        and older.verb == "be"
        and not OPPOSITES.keys().isdisjoint(topic - older.subject)
    ):
        return False  # "is open on Saturday"
    if old.after in ("to", "with", "about") and older.verb not in SINGLE_VERBS:
        return False
    if older.verb == "be" or older.passive or older.verb in SINGLE_VERBS | ONCE_VERBS:
        same_verb = older.verb == newer.verb or (kind in CALENDAR and older.tense != "past")
        return same_verb and (older.definite or exact) and (exact or len(older.values) <= 3)
    if not exact or older.verb in MANY_VERBS - {USE, "wear"}:
        return exact and kind == "year" and len(topic) > 4
    if kind in _NAMED:
        return len(topic) > 2 and (older.tense != "past" or len(topic) > 4)
    return True


def _person_has_one(old: Value, older: Clause, topic: frozenset[str]) -> bool:
    if older.verb == "be":
        if old.after:  # "is in third grade", "Standup is on Monday", "Lyon is in France"
            return (bool(topic) and old.kind == "day") or (
                bool(older.names) and (old.kind in CALENDAR or old.after == "of")
            )
        return old.kind not in ("name", "job")
    if older.verb in ONCE_VERBS:
        return len(topic) > 1 or old.kind in CALENDAR or older.passive
    if older.verb in KEEPING:  # "uses Postgres for billing"
        return bool(topic - {older.verb}) and old.kind not in CALENDAR and old.after != "for"
    if old.kind == "name" and (not old.after or len(topic) > 2):
        return False
    return older.verb in SINGLE_VERBS and (
        len(topic) + len(older.subject) > 1 or older.verb == "bank"
    )


def is_event(clause: Clause) -> bool:
    """Whether the clause tells of something that a person did, and may do again."""
    lasting = clause.changed or clause.passive or clause.verb in ONCE_VERBS or clause.verb == "be"
    return clause.tense == "past" and clause.personal and not lasting
