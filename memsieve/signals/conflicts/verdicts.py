"""Whether one text contradicts another: the rules, in the order in which they are tried."""

import re
from itertools import product

from memsieve.signals.conflicts.lexicon import Kind
from memsieve.signals.conflicts.parsing.clauses import Clause
from memsieve.signals.conflicts.readings import Reading, read_closely
from memsieve.signals.conflicts.rules.changes import changes
from memsieve.signals.conflicts.rules.denials import denies
from memsieve.signals.conflicts.rules.distinctions import (
    share_only_a_name,
    two_occasions,
    two_things,
)
from memsieve.signals.conflicts.rules.payments import redirects
from memsieve.signals.conflicts.rules.refutations import refutes
from memsieve.signals.conflicts.rules.relations import refilled
from memsieve.signals.conflicts.rules.reversals import inverted, negated
from memsieve.signals.conflicts.rules.revisions import revised
from memsieve.signals.conflicts.rules.tallies import recounts
from memsieve.signals.conflicts.rules.updates import updated

_NAME = re.compile(r"^\w+")
_LINK_TARGET = re.compile(r"\]\([^\s()]*\)")
_TABLE = re.compile(r"\| ?:?---")
_CHATTY = 6  # terms; shorter texts are left to the stricter comparison of clauses
_SELF_EVIDENT = 7  # clauses that share this many terms need no context


def contradicts(old_text: str, new_text: str) -> Kind | None:
    """How the newer text contradicts the older, if it does."""
    if old_text == new_text or _two_tables(old_text, new_text):
        return None
    old_text, new_text = map(_without_link_targets, (old_text, new_text))
    older, newer = read_closely(old_text), read_closely(new_text)
    kind = _compare(older, newer)
    if kind and kind != "payment" and share_only_a_name(older.clauses, newer.clauses):
        # A name that opens every memory says no more than "User" does.
        older, newer = (read_closely(_NAME.sub("User", it)) for it in (old_text, new_text))
        return _compare(older, newer) and kind
    return kind


def _without_link_targets(text: str) -> str:
    """They are full of figures and state nothing, unless they say where to pay."""
    bare = _LINK_TARGET.sub("]", text)
    return text if bare != text and read_closely(text).payment else bare


def _two_tables(one: str, other: str) -> bool:
    """Rows of one form say nothing of each other under different captions."""
    first, second = _TABLE.search(one), _TABLE.search(other)
    return bool(first and second and one[: first.start()] != other[: second.start()])


def _compare(older: Reading, newer: Reading) -> Kind | None:
    if older.payment and newer.payment:
        if redirects(older.payment, newer.payment):
            return "payment"
        if older.payment.destinations != newer.payment.destinations:
            return None
    if older.is_table or newer.is_table:
        return None
    # Two versions of one text are compared throughout. Elsewhere "it" may be anything.
    versions = len(older.terms & newer.terms) >= 0.6 * max(len(older.terms), len(newer.terms))
    versions |= len(older.clauses) == len(newer.clauses) == 1
    kind = _by_clauses(older, newer, versions) or _by_words(older, newer, versions)
    if not kind or two_things(older.words, newer.words):
        return None
    brief = versions or max(len(older.clauses), len(newer.clauses)) <= 2
    return None if kind == "value" and brief and two_occasions(older.words, newer.words) else kind


def _by_clauses(older: Reading, newer: Reading, versions: bool) -> Kind | None:
    olds, news = _own_clauses(older, newer), _own_clauses(newer, older)
    for old, new in product(olds, news):
        alone = (old.standalone and new.standalone) or len(old.terms & new.terms) >= _SELF_EVIDENT
        if not (versions or alone):
            continue
        if old.denied != new.denied:
            denial, claim = (new, old) if new.denied else (old, new)
            if denies(denial, claim, denial_is_newer=new.denied):
                return "negation"
        elif changes(old, new):
            return "value"
    if updated(olds, news):
        return "value"
    if refutes(news, olds, denial_is_newer=True) or refutes(olds, news, denial_is_newer=False):
        return "negation"
    return None


def _by_words(older: Reading, newer: Reading, versions: bool) -> Kind | None:
    """For texts whose clauses were misread, or are worded too differently to line up."""
    if versions and (negated(older.words, newer.words) or negated(newer.words, older.words)):
        return "negation"
    chatty = max(len(older.terms), len(newer.terms)) >= _CHATTY
    if chatty and recounts(older.tallies, newer.tallies, older.terms & newer.terms):
        return "value"
    old, new = older.statement, newer.statement
    if not (old.verb and new.verb):
        return None
    changed = revised(old, new) or inverted(old, new) or refilled(older.topic, newer.topic)
    return "value" if changed else None


def _own_clauses(one: Reading, other: Reading) -> list[Clause]:
    """Without what the other text says too, since a clash with that lies within one of them."""
    said = [(clause.denied, clause.terms, clause.values) for clause in other.clauses]
    return [it for it in one.clauses if (it.denied, it.terms, it.values) not in said]
