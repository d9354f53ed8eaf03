"""The close reading of a text, and how two readings conflict."""

import re
from functools import cached_property, lru_cache
from itertools import product

from memsieve.signals.conflicts.changes import changes
from memsieve.signals.conflicts.clauses import Clause
from memsieve.signals.conflicts.denials import denies
from memsieve.signals.conflicts.holders import replaced
from memsieve.signals.conflicts.keys import keys_and_probes
from memsieve.signals.conflicts.payments import read_payment, redirects
from memsieve.signals.conflicts.refutations import opposes, refutes
from memsieve.signals.conflicts.relations import Topic, refilled
from memsieve.signals.conflicts.revisions import Statement, negated, revised
from memsieve.signals.conflicts.statements import read_statements
from memsieve.signals.conflicts.tallies import read_tallies, recounts
from memsieve.signals.conflicts.updates import updated
from memsieve.signals.conflicts.vocabulary import Kind
from memsieve.signals.conflicts.words import read_words, roots_of, terms_of

_RECORD = re.compile(r"""[{,]\s*["'][\w -]{1,40}["']\s*:""")  # JSON is data, not prose
_CHATTY = 6  # terms; shorter texts are left to the stricter comparison of clauses
_SELF_EVIDENT = 7  # clauses that share this many terms need no context


class Reading:
    """A parsed text. This takes some fifty times as long as a sketch."""

    def __init__(self, text: str) -> None:
        words = read_words(text)
        self.terms = terms_of(words)
        self.clauses = () if _RECORD.search(text) else read_statements(words)
        self.words = words if self.clauses else []
        self.payment = read_payment(text, words)
        first_person = any(word.text in ("i", "my", "we", "our") for word in words)
        self.tallies = read_tallies(self.clauses) if first_person else ()

    @cached_property
    def statement(self) -> Statement:
        return Statement(self.words)

    @cached_property
    def topic(self) -> Topic:
        return Topic(self.words)

    @cached_property
    def keys_and_probes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        words, verb = self.statement.words, self.statement.verb
        opening = roots_of(words[: verb + 2]) if verb else set()
        return keys_and_probes(self.clauses, self.tallies, self.payment, opening, self.topic)


read_closely = lru_cache(maxsize=2048)(Reading)


def contradicts(old_text: str, new_text: str) -> Kind | None:
    """How the newer text contradicts the older, if it does."""
    if old_text == new_text:
        return None
    older, newer = read_closely(old_text), read_closely(new_text)
    if older.payment and newer.payment:
        if redirects(older.payment, newer.payment):
            return "payment"
        if older.payment.destinations != newer.payment.destinations:
            return None
    # Two versions of one text are compared throughout. Elsewhere "it" may be anything.
    common = older.terms & newer.terms
    versions = len(common) >= 0.6 * max(len(older.terms), len(newer.terms))
    versions |= len(older.clauses) == len(newer.clauses) == 1
    for old, new in product(older.clauses, newer.clauses):
        alone = (old.standalone and new.standalone) or len(old.terms & new.terms) >= _SELF_EVIDENT
        kind = _compare_clauses(old, new) if versions or alone else None
        if kind and not _restated(old, newer) and not _restated(new, older):
            return kind
    if versions and (negated(older.words, newer.words) or negated(newer.words, older.words)):
        return "negation"
    chatty = max(len(older.terms), len(newer.terms)) >= _CHATTY
    recounted = chatty and recounts(older.tallies, newer.tallies, common)
    if recounted or revised(older.statement, newer.statement):
        return "value"
    return _compare_gists(older, newer)


def _compare_gists(older: Reading, newer: Reading) -> Kind | None:
    """The looser comparisons, for texts that are worded too differently for the others."""
    old = [clause for clause in older.clauses if not _restated(clause, newer)]
    new = [clause for clause in newer.clauses if not _restated(clause, older)]
    if refutes(new, old, denial_is_newer=True) or refutes(old, new, denial_is_newer=False):
        return "negation"
    if any(opposes(*pair) for pair in product(old, new)) or refilled(older.topic, newer.topic):
        return "value"
    return "value" if updated(old, new) or replaced(older.words, newer.words) else None


def _compare_clauses(old: Clause, new: Clause) -> Kind | None:
    if old.denied == new.denied:
        related = (old.facts and new.facts) or old.terms & new.terms or old.verb == "be"
        return "value" if related and changes(old, new) else None
    denial, claim = (new, old) if new.denied else (old, new)
    return "negation" if denies(denial, claim, denial_is_newer=new.denied) else None


def _restated(clause: Clause, other: Reading) -> bool:
    """Whether the other text says this too, so that any clash lies within one of them."""
    return any(
        clause.denied == same.denied and clause.terms == same.terms and clause.values == same.values
        for same in other.clauses
    )
