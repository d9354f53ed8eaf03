"""Where a reading is filed, and where it looks for readings that it may contradict."""

from collections.abc import Iterator, Sequence
from zlib import crc32

from memsieve.signals.conflicts.clauses import Clause
from memsieve.signals.conflicts.payments import Payment
from memsieve.signals.conflicts.tallies import Tally
from memsieve.signals.conflicts.values import CALENDAR
from memsieve.signals.conflicts.vocabulary import (
    BROADER,
    LIGHT_VERBS,
    OPPOSITES,
    SETTINGS,
    SINGLE_VERBS,
    polarity,
    term_set,
)

_MAX_KEYS = 48
_KEY_LENGTH = 64
_REPLACEABLE = SINGLE_VERBS | term_set("keep store")


def keys_and_probes(
    clauses: Sequence[Clause], tallies: Sequence[Tally], payment: Payment | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Both lists, the most selective first."""
    payees = (sorted(payment.payee)[:8] or [""]) if payment else []
    links = [(f"${term}",) * 2 for term in payees]
    links += [link for clause in clauses for link in _narrow_links(clause)]
    links += [(f"#{tally.value.kind}",) * 2 for tally in tallies]
    links += [link for clause in clauses for link in _broad_links(clause)]
    keys = dict.fromkeys([key[:_KEY_LENGTH] for key, _ in links])
    probes = dict.fromkeys([probe[:_KEY_LENGTH] for _, probe in links])
    return tuple(keys)[:_MAX_KEYS], tuple(probes)[:_MAX_KEYS]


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
    terms = sorted(clause.terms - LIGHT_VERBS or clause.terms, key=_longest_first)
    if clause.denied:
        yield from ((f"-{term}", f"+{term}") for term in terms[:3])
        return
    implied = [BROADER[term] for term in terms if term in BROADER]
    implied += ["job", "work"] if clause.employed else []
    yield from ((f"+{term}", f"-{term}") for term in terms + implied)
    valued = {term for value in clause.values for term in value.terms}
    anchors = [term for term in terms if term not in valued][:4]
    for family in sorted({_family(value.kind) for value in clause.values}):
        yield from ((f"{family}|{term}",) * 2 for term in anchors or [""])
    if not clause.values and (
        clause.changed or clause.prefers or clause.verb in _REPLACEABLE or clause.terms & SETTINGS
    ):
        yield from ((f"{_family('name')}|{term}",) * 2 for term in anchors[:3])
    for term in terms:
        if term in OPPOSITES:
            axis, side = OPPOSITES[term]
            yield f"{axis}/{side}", f"{axis}/{1 - side}"


def _family(kind: str) -> str:
    return "#" if kind[0] == "#" else "~" if kind in CALENDAR else "*"


def _longest_first(term: str) -> tuple[int, str]:
    return -len(term), term
