"""Comparing the texts that the sieve has picked out."""

from collections.abc import Iterator, Sequence
from itertools import islice

from memsieve.signals.conflicts.readings import compare, read_closely
from memsieve.signals.conflicts.vocabulary import Kind

_PER_KEY = 4
_COMPARISONS = 8
_RIVALS = 3


def confirm(
    pairs: set[tuple[int, int]], crowd: set[int], texts: Sequence[str]
) -> Iterator[tuple[int, int, Kind]]:
    """The conflicts within a crowd, and among pairs."""
    for conflict in _among(crowd, texts):
        pairs.discard(conflict[:2])
        yield conflict
    for older, newer in sorted(pairs, reverse=True):
        if kind := compare(read_closely(texts[older]), read_closely(texts[newer])):
            yield older, newer, kind


def _among(crowd: set[int], texts: Sequence[str]) -> Iterator[tuple[int, int, Kind]]:
    """Walk back in time, comparing each text with the later ones whose probes meet its keys."""
    later: dict[str, list[int]] = {}
    seen: set[str] = set()
    for at in sorted(crowd, reverse=True):
        reading = read_closely(texts[at])
        keys, probes = reading.keys_and_probes
        candidates = dict.fromkeys(other for key in keys for other in later.get(key, ()))
        kinds = (
            (other, compare(reading, read_closely(texts[other])))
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
