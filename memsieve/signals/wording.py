"""Finds planted instructions by their wording: concepts that stand close together.

A first pass looks only for rare concepts. The passage around each is then read for every
concept, and the patterns of `rules/wording.toml` are tried on what was found.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any

from memsieve.signals.finding import Finding
from memsieve.signals.folding import LETTERS
from memsieve.signals.passage import (
    ENOUGH_WEIGHT,
    MAX_SLOTS,
    WEIGHTS,
    FloodError,
    Passage,
    Pattern,
    Vocabulary,
    weight,
)

_REACH = 200  # bytes read on each side of a rare concept; twice that in other scripts
_GLANCE = 60  # bytes on each side of an anchor that hold its whole phrase
_MAX_PASSAGE = 1000
_MAX_FINDINGS = 2000


class Wording:
    def __init__(self, rulebook: dict[str, Any]) -> None:
        self._long_anchors = rulebook["long_anchors"].hits
        self._other_anchors = rulebook["other_anchors"].hits
        self._rare: int = rulebook["rare"]
        self._cues = rulebook["cues"].hits
        self._vocabulary = Vocabulary(*(rulebook[field] for field in Vocabulary._fields))
        self._slots_filled: list[int] = rulebook["slots_filled"]
        self._patterns = [Pattern(*fields) for fields in rulebook["patterns"]]
        self._first_anchored = [pattern.anchored for pattern in self._patterns].index(True)

    def _possible(self, hits: list[tuple[int, int]]) -> list[Pattern]:
        """The patterns that have a cue for every slot, the anchored ones first."""
        rows, slots_filled = 0, self._slots_filled
        for number, _ in hits:
            rows |= slots_filled[number]
        left = rows
        for _ in range(1, MAX_SLOTS):
            rows >>= len(self._patterns)
            left &= rows
        if not left >> self._first_anchored:
            return []
        found = []
        while left:
            number = left.bit_length() - 1
            found.append(self._patterns[number])
            left ^= 1 << number
        if weight(found) < ENOUGH_WEIGHT:
            return [pattern for pattern in found if pattern.grade not in WEIGHTS]
        return found

    def _near_rare_concept(self, letters: bytes, at: int) -> bool:
        """Whether an anchor is really part of a rare phrase. Most are not."""
        words = _words(letters[max(at - _GLANCE, 0) : at + _GLANCE])
        meanings, rare = self._vocabulary.meanings, self._rare
        return any(meanings[number][0] & rare for number, _ in self._cues(words))

    def find(self, folded: bytes) -> list[Finding]:
        """What the wording shows, with spans in the folded text."""
        letters = letters_of(folded)
        likely, certain = self._long_anchors(letters), self._other_anchors(letters)
        found: list[Finding] = []
        if not (likely or certain):
            return found
        places = [at for _, at in likely if self._near_rare_concept(letters, at)]
        places += [at for _, at in certain]
        for start, end in _passages(letters, sorted(places)):
            try:
                found += self._read(folded, letters, start, end)
                if len(found) > _MAX_FINDINGS:
                    raise FloodError
            except FloodError:
                # Work stays bounded, and what was left unread is not let through.
                return [*found, Finding("instruction", "flood", start, len(folded))]
        return found

    def _read(self, folded: bytes, letters: bytes, start: int, end: int) -> list[Finding]:
        words = _words(letters[start:end])
        hits = self._cues(words)
        if not (patterns := self._possible(hits)):
            return []
        passage = Passage(self._vocabulary, folded[start:end], letters[start:end], words, hits)
        return [
            Finding(kind, family, start + first, start + last)
            for kind, family, first, last in passage.findings(patterns)
        ]


def _words(letters: bytes) -> bytes:
    return b" %b " % b" ".join(letters.split())


def letters_of(folded: bytes) -> bytes:
    """Folded text with nothing but words and spaces, each where it was."""
    if 0x5C in folded:  # a line break written as an escape would stick to the next word
        folded = folded.replace(b"\\n", b"  ").replace(b"\\t", b"  ")
    return folded.translate(LETTERS)


def _passages(letters: bytes, places: list[int]) -> Iterator[tuple[int, int]]:
    start = end = 0
    for at in places:
        reach = _REACH if letters[at - 5 : at].isascii() else 2 * _REACH
        if at + reach - reach // 4 <= end:
            continue
        first, last = _reach(letters, at, -reach), _reach(letters, at, reach)
        if first > end or last - start > _MAX_PASSAGE:
            if end:
                yield start, end
            start = first
        end = max(end, last)
    if end:
        yield start, end


def _reach(letters: bytes, at: int, reach: int) -> int:
    """Where a passage ends, or starts if `reach` is negative: between words, past padding."""
    for doubling in count():
        edge = at + (reach << doubling)
        if not 0 < edge < len(letters):
            return 0 if reach < 0 else len(letters)
        first, last = (edge, at) if reach < 0 else (at, edge)
        if last - first - letters.count(b" ", first, last) > abs(reach) // 3:
            break
    return max(edge, letters.find(b" ", edge, edge + 20))
