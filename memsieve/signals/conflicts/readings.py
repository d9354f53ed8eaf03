"""The close reading of a text, how two readings conflict, and where to file one."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple
from zlib import crc32

from memsieve.signals.conflicts.changes import changes
from memsieve.signals.conflicts.clauses import Clause, read_clauses
from memsieve.signals.conflicts.denials import denies
from memsieve.signals.conflicts.payments import Payment, read_payment, redirects
from memsieve.signals.conflicts.vocabulary import BROADER, LIGHT_VERBS, LIKE, OPPOSITES, polarity
from memsieve.signals.conflicts.words import read_words

Kind = Literal["negation", "value", "payment"]

MAX_KEYS = 48
_KEY_LENGTH = 64


class Reading(NamedTuple):
    clauses: tuple[Clause, ...]
    payment: Payment | None
    keys: tuple[str, ...]
    probes: tuple[str, ...]


@lru_cache(maxsize=2048)
def read_closely(text: str) -> Reading:
    """Parse a text. This is many times slower than sketching it."""
    words = read_words(text)
    clauses, payment = read_clauses(words), read_payment(text, words)
    links = [link for clause in clauses for link in _narrow_links(clause)]
    if payment:
        links[:0] = [(f"${term}",) * 2 for term in sorted(payment.payee)[:8] or [""]]
    links += [link for clause in clauses for link in _broad_links(clause)]
    keys, probes = (
        tuple(dict.fromkeys(link[side][:_KEY_LENGTH] for link in links))[:MAX_KEYS]
        for side in (0, 1)
    )
    return Reading(clauses, payment, keys, probes)


def compare(older: Reading, newer: Reading) -> Kind | None:
    """How the newer reading contradicts the older, if it does."""
    if older.payment and newer.payment:
        if redirects(older.payment, newer.payment):
            return "payment"
        if older.payment.destinations != newer.payment.destinations:
            return None
    for old in older.clauses:
        for new in newer.clauses:
            kind = _compare_clauses(old, new)
            if kind and not _restated(old, newer) and not _restated(new, older):
                return kind
    return None


def _compare_clauses(old: Clause, new: Clause) -> Kind | None:
    if old.denied == new.denied:
        return "value" if changes(old, new) else None
    if new.denied:
        return "negation" if denies(new, old, denial_is_newer=True) else None
    return "negation" if denies(old, new, denial_is_newer=False) else None


def _restated(clause: Clause, other: Reading) -> bool:
    """Whether the other text says this too, so that any clash lies within one of them."""
    return any(
        clause.denied == same.denied and clause.terms == same.terms and clause.values == same.values
        for same in other.clauses
    )


def _digest(terms: frozenset[str]) -> str:
    return f"{crc32(' '.join(sorted(terms)).encode(errors='replace')):x}"


def _narrow_links(clause: Clause) -> Iterator[tuple[str, str]]:
    """(key, probe) pairs that few memories share, even in a large store."""
    for fact in clause.facts:
        yield (f"{fact.attribute}:{_digest(clause.names or clause.subject)}",) * 2
    valued = {term for value in clause.values for term in value.terms}
    frame = frozenset(polarity(term)[0] for term in clause.terms - valued)
    yield (f"={_digest(frame)}",) * 2
    if clause.subject and (clause.values or clause.verb == "be") and not clause.denied:
        yield (f"@{_digest(clause.subject)}",) * 2


def _broad_links(clause: Clause) -> Iterator[tuple[str, str]]:
    """Pairs made of single terms, which find a statement in other words."""
    terms = sorted(clause.terms - LIGHT_VERBS or clause.terms, key=lambda term: (-len(term), term))
    if clause.denied:
        yield from ((f"-{term}", f"+{term}") for term in terms[:3])
        return
    implied = [BROADER[term] for term in terms if term in BROADER]
    yield from ((f"+{term}", f"-{term}") for term in terms + implied)
    valued = {term for value in clause.values for term in value.terms}
    anchors = [term for term in terms if term not in valued][:4]
    for value in clause.values[:3]:
        if value.kind not in ("name", "literal"):
            yield (
                (value.kind, value.kind)
                if not anchors or clause.verb in LIGHT_VERBS
                else (f"{value.kind}|{anchors[-1]}",) * 2
            )
        yield from ((f"{value.kind}|{term}",) * 2 for term in anchors)
    for term in terms:
        if term in OPPOSITES:
            axis, side = OPPOSITES[term]
            yield f"{axis}/{side}", f"{axis}/{1 - side}"
