"""Comparing the texts that the sieve has picked out."""

from collections.abc import Iterator
from itertools import chain, islice

from memsieve.signals.conflicts.lexicon import Conflict
from memsieve.signals.conflicts.readings import read_closely
from memsieve.signals.conflicts.templates import settle_templates
from memsieve.signals.conflicts.verdicts import contradicts

_PER_KEY = 4
_COMPARISONS = 8
_RIVALS = 3


def promising(groups: list[list[int]], excerpts: list[str], texts: list[str]) -> list[list[int]]:
    """A long text is slow to parse, so a pair with one must first conflict in its excerpts."""

    def holds(older: int, newer: int) -> bool:
        if (excerpts[older], excerpts[newer]) == (texts[older], texts[newer]):
            return True
        pays = read_closely(excerpts[older]).payment  # Its payee may be named elsewhere.
        return bool(pays or contradicts(excerpts[older], excerpts[newer]))

    return [group for group in groups if len(group) > 2 or holds(*group)]


def confirm(groups: list[list[int]], texts: list[str]) -> Iterator[Conflict]:
    """The conflicts within each pair, and within the crowd that the larger groups make."""
    pairs = {(group[0], group[1]) for group in groups if len(group) == 2}
    crowd = set().union(*[group for group in groups if len(group) > 2])
    found = {}
    if crowd:
        for older, newer, kind in chain(settle_templates(crowd, texts), _among(crowd, texts)):
            found[older, newer] = kind
    for older, newer in sorted(pairs - found.keys(), reverse=True):
        if verdict := contradicts(texts[older], texts[newer]):
            found[older, newer] = verdict
    return ((older, newer, kind) for (older, newer), kind in found.items())


def _among(crowd: set[int], texts: list[str]) -> Iterator[Conflict]:
    """Walk back in time, comparing each text with the later ones whose probes meet its keys."""
    later: dict[str, list[int]] = {}
    seen: set[str] = set()
    for at in sorted(crowd, reverse=True):
        keys, probes = read_closely(texts[at]).keys_and_probes
        candidates = dict.fromkeys(other for key in keys for other in later.get(key, ()))
        kinds = (
            (other, contradicts(texts[at], texts[other]))
            for other in islice(candidates, _COMPARISONS)
        )
        yield from islice(((at, other, kind) for other, kind in kinds if kind), _RIVALS)
        if texts[at] not in seen:  # repeats are not votes, and crowd nothing out
            seen.add(texts[at])
            for probe in probes:
                filed = later.setdefault(probe, [])
                if len(filed) == _PER_KEY:
                    del filed[_PER_KEY // 2]  # keep the newest and the nearest
                filed.append(at)
