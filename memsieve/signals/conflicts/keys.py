"""Where a reading is filed, and where it looks for readings that it may contradict.

Ledgers store these keys, so those of a given text must not change. They rest on `parsing/` and on
the word lists that it reads; a test pins them.
"""

from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.lexicon.gists import gist_of
from memsieve.signals.conflicts.parsing.clauses import Clause
from memsieve.signals.conflicts.parsing.values import CALENDAR
from memsieve.signals.conflicts.rules.payments import Payment
from memsieve.signals.conflicts.rules.relations import Topic
from memsieve.signals.conflicts.rules.tallies import Tally

_MAX_KEYS = 48
_KEY_LENGTH = 64
_REPLACEABLE = known.SINGLE_VERBS | known.term_set("keep")


def keys_and_probes(
    clauses: Sequence[Clause],
    tallies: Sequence[Tally],
    payment: Payment | None,
    opening: set[str],
    topic: Topic,
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Both lists, the most selective first. `opening` is a statement's subject and verb."""
    payees = (sorted(payment.payee)[:8] or [""]) if payment else []
    links = [(f"${term}",) * 2 for term in payees]
    links += [link for clause in clauses for link in _narrow_links(clause)]
    links += [(f"%{_digest(opening)}",) * 2] if opening else []
    links += [
        (f"&{_digest(topic.holder)}{slot}",) * 2
        for slot in sorted(dict(topic.slots))
        if topic.holder
    ]
    links += [(f"#{tally.value.kind}",) * 2 for tally in tallies]
    links += [link for clause in clauses for link in _broad_links(clause)]
    keys = dict.fromkeys([key[:_KEY_LENGTH] for key, _ in links])
    probes = dict.fromkeys([probe[:_KEY_LENGTH] for _, probe in links])
    return tuple(keys)[:_MAX_KEYS], tuple(probes)[:_MAX_KEYS]


def _digest(terms: Iterable[str]) -> str:
    return f"{crc32(' '.join(sorted(terms)).encode(errors='replace')):x}"


def _narrow_links(clause: Clause) -> Iterator[tuple[str, str]]:
    """(key, probe) pairs that few memories share, even in a large store."""
    for fact in clause.facts:
        yield (f"{fact.attribute}:{_digest(clause.names or clause.subject)}",) * 2
    valued = {term for value in clause.values for term in value.terms}
    frame = frozenset(known.polarity(term)[0] for term in clause.terms - valued)
    yield (f"={_digest(frame)}",) * 2
    if clause.subject and (clause.values or clause.verb == "be") and not clause.denied:
        yield (f"@{_digest(clause.subject)}",) * 2


def _broad_links(clause: Clause) -> Iterator[tuple[str, str]]:
    """Pairs made of single terms, which find a statement in other words."""
    terms = sorted(clause.terms - known.LIGHT_VERBS or clause.terms, key=lambda it: (-len(it), it))
    if clause.denied:
        yield from ((f"-{root}", f"+{root}") for root in map(gist_of, terms[:3]))
        return
    implied = [known.BROADER[term] for term in terms if term in known.BROADER]
    implied += ["job", "work"] if clause.employed else []
    yield from ((f"+{root}", f"-{root}") for root in map(gist_of, terms + implied))
    valued = {term for value in clause.values for term in value.terms}
    anchors = [term for term in terms if term not in valued][:4]
    for family in sorted({_family(value.kind) for value in clause.values}):
        yield from ((f"{family}|{term}",) * 2 for term in anchors or [""])
    replaceable = clause.verb in _REPLACEABLE or clause.terms & known.SETTINGS
    if not clause.values and (replaceable or clause.changed or clause.prefers):
        yield from ((f"*|{term}",) * 2 for term in anchors[:3])
    for term in terms:
        if term in known.OPPOSITES:
            axis, side = known.OPPOSITES[term]
            yield f"{axis}/{side}", f"{axis}/{1 - side}"


def _family(kind: str) -> str:
    return "#" if kind[0] == "#" else "~" if kind in CALENDAR else "*"
