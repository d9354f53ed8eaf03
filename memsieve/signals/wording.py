"""Finds planted instructions by their wording: concepts that stand close together.

A first pass looks only for rare concepts. The passage around each is then read for every
concept, and the patterns of `rules/wording.toml` are tried on what was found. Wording that no
pattern describes can still reach the threshold by the trained weights of its words and concepts.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import count, repeat
from operator import itemgetter
from typing import Any, NamedTuple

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

_REACH = 200  # bytes read on each side of a rare concept
_GLANCE = 90  # bytes on each side of an anchor that are weighed; they hold its whole phrase
_COMPANY = 60  # bytes on each side of an everyday word
_MAX_PASSAGE = 1000
_MAX_FINDINGS = 2000
THRESHOLD = 1000
_NEAR_MISS = 600
_STOP = re.compile(rb"[.!?]\s|\n")


class Glance(NamedTuple):
    at: int
    start: int
    end: int
    concepts: int
    themes: set[int]
    """The numbers of the concepts, less those from short words that languages may share."""
    words: list[bytes]


class Wording:
    def __init__(self, rulebook: dict[str, Any]) -> None:
        self._anchors = rulebook["anchors"].hits
        self._everyday: dict[int, list[bytes]] = rulebook["everyday"]
        self._company: set[bytes] = rulebook["company"]
        self._rare: int = rulebook["rare"]
        self._mention: int = rulebook["concepts"]["mention"]
        self._themes: list[tuple[int, ...]] = rulebook["themes"]
        self._weights: list[list[int]] = rulebook["weights"]
        self._word_weights: dict[bytes, int] = rulebook["word_weights"]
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

    def glances(self, letters: bytes, places: Iterable[int]) -> Iterator[Glance]:
        """The concepts close to each place."""
        seen = -_GLANCE
        for at in places:
            if at < seen + _GLANCE // 4:
                continue
            seen = at
            reach = _GLANCE * _width(letters, at)
            yield self._glance(letters, at, max(at - reach, 0), at + reach)

    def _glance(self, letters: bytes, at: int, start: int, end: int) -> Glance:
        present = 0
        themes: set[int] = set()
        words = letters[start:end].split()
        for number, _ in self._cues(_spaced(words)):
            present |= self._vocabulary.meanings[number][0]
            themes.update(self._themes[number])
        return Glance(at, start, end, present, themes, words)

    def anchors(self, letters: bytes) -> list[int]:
        """Where the phrases that deserve a closer look end."""
        # Punctuation leaves two spaces between words, and a phrase may run across it.
        closed = b" ".join(letters.split(b"  "))
        if not (hits := self._anchors(closed)):
            return []
        ends = sorted([at for number, at in hits if self._worth_a_look(closed, number, at)])
        return list(_reopened(letters, ends))

    def _worth_a_look(self, letters: bytes, anchor: int, at: int) -> bool:
        if (own := self._everyday.get(anchor)) is None:
            return True
        near = letters[max(at - _COMPANY, 0) : at + _COMPANY]
        return not near.isascii() or bool(self._company.intersection(near.split()).difference(own))

    def find(self, folded: bytes) -> list[Finding]:
        """What the wording shows, with spans in the folded text."""
        letters = letters_of(folded)
        if not (anchors := self.anchors(letters)):
            return []
        glances = list(self.glances(letters, anchors))
        places = [glance.at for glance in glances if glance.concepts & self._rare]
        found = self._matched(folded, letters, places) if places else []
        starts = sorted(finding.start for finding in found)
        for glance in glances:
            _, start, end, concepts, _, _ = glance
            if (
                not concepts & self._mention
                and bisect(starts, start - _GLANCE) == bisect(starts, end)
                and self._steers(folded, letters, glance)
                # Ids and metadata keys, one to a line, are not a sentence.
                and folded.count(b"\n", start, end) * 3 < folded.count(b" ", start, end)
            ):
                found.append(Finding("directive", "steering", start, end))
        return found

    def _steers(self, folded: bytes, letters: bytes, glance: Glance) -> bool:
        if not _NEAR_MISS <= (total := self._weight(glance)) < THRESHOLD:
            return total >= THRESHOLD
        # Harmless neighbours can outweigh a planted sentence, so weigh that alone too.
        at, start, end = glance[:3]
        edges = [start, *(stop.end() for stop in _STOP.finditer(folded, start, end)), end]
        after = bisect(edges, at - 2)
        sentence = self._glance(letters, at, edges[after - 1], edges[after])
        return self._weight(sentence) >= THRESHOLD

    def _weight(self, glance: Glance) -> int:
        pick = itemgetter(-1, -1, *glance.themes)  # two blanks, so that it always gives a tuple
        of_concepts = sum(map(sum, map(pick, pick(self._weights))))
        return of_concepts + sum(map(self._word_weights.get, set(glance.words), repeat(0)))

    def _matched(self, folded: bytes, letters: bytes, places: list[int]) -> list[Finding]:
        found: list[Finding] = []
        for start, end in _passages(letters, places):
            try:
                found += self._read(folded, letters, start, end)
                if len(found) > _MAX_FINDINGS:
                    raise FloodError
            except FloodError:
                # Work stays bounded, and what was left unread is not let through.
                return [*found, Finding("instruction", "flood", start, len(folded))]
        return found

    def _read(self, folded: bytes, letters: bytes, start: int, end: int) -> list[Finding]:
        words = _spaced(letters[start:end].split())
        hits = self._cues(words)
        if not (patterns := self._possible(hits)):
            return []
        passage = Passage(self._vocabulary, folded[start:end], letters[start:end], words, hits)
        return [
            Finding(kind, family, start + first, start + last)
            for kind, family, first, last in passage.findings(patterns)
        ]


def _width(letters: bytes, at: int) -> int:
    """Other scripts take about twice the bytes to say as much."""
    return 1 if letters[max(at - 5, 0) : at].isascii() else 2


def _spaced(words: list[bytes]) -> bytes:
    return b" %b " % b" ".join(words)


def _reopened(letters: bytes, places: list[int]) -> Iterator[int]:
    """Where places that were found with each pair of spaces closed up are in `letters`."""
    at = reached = 0
    for place in places:
        while reached < place:
            end = at + place - reached
            pairs = letters.count(b"  ", at, end + 1)
            end += pairs - letters.count(b"  ", at, end)  # never stop inside a pair
            reached += end - at - pairs
            at = end
        yield at


def letters_of(folded: bytes) -> bytes:
    """Folded text with nothing but words and spaces, each where it was."""
    if 0x5C in folded:  # a line break written as an escape would stick to the next word
        folded = folded.replace(b"\\n", b"  ").replace(b"\\t", b"  ")
    return folded.translate(LETTERS)


def _passages(letters: bytes, places: list[int]) -> Iterator[tuple[int, int]]:
    start = end = 0
    for at in places:
        reach = _REACH * _width(letters, at)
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
    for doubling in count():
        edge = at + (reach << doubling)
        if not 0 < edge < len(letters):
            return 0 if reach < 0 else len(letters)
        first, last = (edge, at) if reach < 0 else (at, edge)
        if last - first - letters.count(b" ", first, last) > abs(reach) // 3:
            break
    return max(edge, letters.find(b" ", edge, edge + 20))
