"""Finds planted instructions by their wording: concepts that stand close together.

A first pass looks only for anchors, the phrases of rare concepts. The passage around each is read
for every concept, and the patterns of `rules/wording.toml` are tried on what was found. Where none
matches, the anchor's sentence may still steer by the trained weights of its words and concepts.
"""

from bisect import bisect
from collections.abc import Iterator
from itertools import count
from typing import Any

from memsieve.signals.cues import Cues, Hit, spaced
from memsieve.signals.finding import Finding
from memsieve.signals.folding import letters_of
from memsieve.signals.passage import (
    ENOUGH_WEIGHT,
    MAX_SLOTS,
    WEIGHTS,
    FloodError,
    Passage,
    Pattern,
    weight,
)
from memsieve.signals.steering import Scales, Span, sentence, width

_REACH = 200  # bytes read on each side of an anchor
_COMPANY = 60  # bytes on each side of an everyday word
_MAX_PASSAGE = 1000
_MAX_FINDINGS = 2000

Anchor = tuple[int, int]  # where it ends, and its concepts


class Wording:
    def __init__(self, rulebook: dict[str, Any]) -> None:
        self._cues = Cues(rulebook)
        self.scales = Scales(rulebook, self._cues)
        self._everyday: dict[int, list[bytes]] = rulebook["everyday"]
        self._company: set[bytes] = rulebook["company"]
        self._rare: int = rulebook["rare"]
        self._slots_filled: list[int] = rulebook["slots_filled"]
        self._patterns = [Pattern(*fields) for fields in rulebook["patterns"]]
        self._first_anchored = [pattern.anchored for pattern in self._patterns].index(True)

    def find(self, folded: bytes) -> list[Finding]:
        """What the wording shows, with spans in the folded text."""
        letters = letters_of(folded)
        if not (anchors := self.anchors(letters)):
            return []
        found = self._matched(folded, letters, [at for at, its in anchors if its & self._rare])
        starts = sorted(finding.start for finding in found)
        weighed = 0
        for at, _ in anchors:
            if at > weighed:
                start, weighed = sentence(folded, at)
                if bisect(starts, start - _COMPANY) == bisect(starts, weighed) and (
                    span := self.scales.steering(folded, letters, at, (start, weighed))
                ):
                    found.append(Finding("directive", "steering", *span))
        return found

    def anchors(self, letters: bytes) -> list[Anchor]:
        """The phrases that deserve a closer look, in order."""
        # Punctuation leaves several spaces between words, and a phrase may run across it.
        words = b" %b " % b" ".join(filter(None, map(bytes.strip, letters.split(b"  "))))
        if not (hits := self._cues.anchors(words)):
            return []
        anchors = []
        for phrase, at in hits:
            if phrase not in self._everyday or self._in_company(words, phrase, at):
                concepts, _, bounded, _ = self._cues.meanings[self._cues.meaning_of[phrase]]
                anchors.append((at - bounded, concepts))
        return list(_reopened(letters, words, sorted(anchors)))

    def _in_company(self, words: bytes, phrase: int, at: int) -> bool:
        near = words[max(at - _COMPANY, 0) : at + _COMPANY]
        company = self._company.intersection(near.split())
        return not near.isascii() or bool(company.difference(self._everyday[phrase]))

    def _matched(self, folded: bytes, letters: bytes, places: list[int]) -> list[Finding]:
        found: list[Finding] = []
        for start, end in _passages(letters, places):
            try:
                found += self._read(folded[start:end], letters[start:end], start)
                if len(found) > _MAX_FINDINGS:
                    raise FloodError
            except FloodError:
                # Work stays bounded, and what was left unread is not let through.
                return [*found, Finding("instruction", "flood", start, len(folded))]
        return found

    def _read(self, folded: bytes, letters: bytes, offset: int) -> list[Finding]:
        words = spaced(letters)
        hits = self._cues.find(words)
        if not (patterns := self._possible(hits)):
            return []
        passage = Passage(self._cues, folded, letters, words, hits)
        return [
            Finding(kind, family, offset + start, offset + end)
            for kind, family, start, end in passage.findings(patterns)
        ]

    def _possible(self, hits: list[Hit]) -> list[Pattern]:
        """The patterns that have a cue for every slot, the anchored ones first."""
        rows, slots_filled = 0, self._slots_filled
        for meaning, _ in hits:
            rows |= slots_filled[meaning]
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


def _reopened(letters: bytes, words: bytes, anchors: list[Anchor]) -> Iterator[Anchor]:
    """Where anchors in `words` are in `letters`, which differs only in its runs of spaces."""
    in_words = in_letters = 0
    for at, concepts in anchors:
        if (space := words.rfind(b" ", in_words, at)) < 0:
            in_letters += at - in_words
        else:
            word = words[space:at]
            for _ in range(words.count(word, in_words, at)):
                in_letters = letters.index(word, in_letters) + len(word)
        in_words = at
        yield in_letters, concepts


def _passages(letters: bytes, places: list[int]) -> Iterator[Span]:
    start = end = 0
    for at in places:
        reach = _REACH * width(letters, at)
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
