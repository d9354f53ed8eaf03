"""Which memories of one owner contradict each other. See docs/conflicts.md."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from memsieve.signals.conflicts.keywords import terms
from memsieve.signals.conflicts.readings import Kind, compare, read_closely
from memsieve.signals.conflicts.sieve import suspects
from memsieve.signals.conflicts.sketches import Sketch, sketch

__all__ = ["Claim", "Kind", "contradiction", "find_conflicts", "read_claim", "terms"]

_MAX_CHARACTERS = 2000
_PER_KEY = 4
_COMPARISONS = 8
_RIVALS = 3


class Claim(NamedTuple):
    """What one memory says. It is parsed only when something needs that."""

    text: str
    sketch: Sketch

    @property
    def keys(self) -> tuple[str, ...]:
        """Where to file this memory."""
        return read_closely(self.text).keys_and_probes[0]

    @property
    def probes(self) -> tuple[str, ...]:
        """Where to look for memories that this one may contradict, the most selective first."""
        return read_closely(self.text).keys_and_probes[1]

    def __repr__(self) -> str:
        return "Claim(...)"  # the text may be withheld


def read_claim(text: str) -> Claim:
    """Read the opening of a memory, at most 2,000 characters."""
    text = text[:_MAX_CHARACTERS]
    return tuple.__new__(Claim, (text, sketch(text)))


def contradiction(older: Claim, newer: Claim) -> Kind | None:
    """How the newer claim contradicts the older, if it does."""
    return compare(read_closely(older.text), read_closely(newer.text))


def find_conflicts(claims: Sequence[Claim]) -> Iterator[tuple[int, int, Kind]]:
    """(older index, newer index, kind) for one owner's claims, given oldest first.

    The work is linear, so a claim with many rivals is paired with only a few of them.
    """
    if len(claims) < 2:
        return
    texts, sketches = zip(*claims, strict=True)
    pairs, crowd = suspects(texts, sketches)
    for conflict in _among(crowd, texts) if crowd else ():
        pairs.discard(conflict[:2])
        yield conflict
    for older, newer in sorted(pairs, reverse=True):
        if kind := contradiction(claims[older], claims[newer]):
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
