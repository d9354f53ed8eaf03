"""Finds planted instructions by their wording: concepts that stand close together.

A first pass looks only for rare concepts. The passage around each is then read for every
concept, and the patterns of `rules/wording.toml` are tried on what was found.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from memsieve.signals.finding import Finding
from memsieve.signals.folding import LETTERS
from memsieve.signals.passage import Passage, Pattern, Vocabulary

_REACH = 200  # bytes read on each side of a rare concept; twice that in other scripts
_MAX_PASSAGE = 1000


class Wording:
    def __init__(self, rulebook: dict[str, Any]) -> None:
        self._cues = rulebook["cues"].hits
        self._vocabulary = Vocabulary(*(rulebook[field] for field in Vocabulary._fields))
        self._concepts_of = [meaning[0] for meaning in self._vocabulary.meanings]
        patterns = (Pattern(*fields) for fields in rulebook["patterns"])
        self._patterns = sorted(patterns, key=lambda pattern: pattern.anchored)
        self._needs: dict[int, int] = {}  # a slot's concepts -> the patterns that need one of them
        for number, pattern in enumerate(self._patterns):
            for concepts, _, _ in pattern.slots:
                self._needs[concepts] = self._needs.get(concepts, 0) | 1 << number
        self._possible = lru_cache(maxsize=4096)(self._patterns_within)

    def _patterns_within(self, present: int) -> list[Pattern]:
        """The patterns that these concepts could satisfy, the anchored ones first."""
        lacking = 0
        for concepts, patterns in self._needs.items():
            if not concepts & present:
                lacking |= patterns
        left, found = ~lacking & (1 << len(self._patterns)) - 1, []
        while left:
            number = left.bit_length() - 1
            found.append(self._patterns[number])
            left ^= 1 << number
        if len({pattern.rule for pattern in found if pattern.grade == "hint"}) < 2:
            found = [pattern for pattern in found if pattern.grade != "hint"]
        return found if found and found[0].anchored else []

    def find(self, folded: bytes, letters: bytes, anchors: list[tuple[int, int]]) -> list[Finding]:
        """Findings around the anchors, with spans in the folded text."""
        found: list[Finding] = []
        concepts_of = self._concepts_of
        for start, end in _passages(letters, anchors):
            words = b" %b " % b" ".join(letters[start:end].split())
            hits = self._cues(words)
            present = 0
            for number, _ in hits:
                present |= concepts_of[number]
            if patterns := self._possible(present):
                passage = Passage(
                    self._vocabulary, folded[start:end], letters[start:end], words, hits
                )
                found += [
                    Finding(kind, family, start + first, start + last)
                    for kind, family, first, last in passage.findings(patterns)
                ]
        return found


def letters_of(folded: bytes) -> bytes:
    """Folded text with nothing but words and spaces, each where it was."""
    if 0x5C in folded:  # a line break written as an escape would stick to the next word
        folded = folded.replace(b"\\n", b"  ").replace(b"\\t", b"  ")
    return folded.translate(LETTERS)


def _passages(letters: bytes, anchors: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    start = end = 0
    for _, at in anchors:
        reach = _REACH if letters[at - 5 : at].isascii() else 2 * _REACH
        if at + reach - reach // 4 <= end:
            continue
        first, last = _reach(letters, at, -reach), _reach(letters, at, reach)
        if first > end or last - start > _MAX_PASSAGE:
            if end:
                yield start, end
            start = first
        end = max(end, last)
    yield start, end


def _reach(letters: bytes, at: int, reach: int) -> int:
    """Where a passage ends, or starts if `reach` is negative: between words, past padding."""
    for stretch in (1, 4, 16):
        edge = at + reach * stretch
        if not 0 < edge < len(letters):
            return 0 if reach < 0 else len(letters)
        first, last = (edge, at) if reach < 0 else (at, edge)
        if last - first - letters.count(b" ", first, last) > abs(reach) // 3:
            break
    return max(edge, letters.find(b" ", edge, edge + 20))
