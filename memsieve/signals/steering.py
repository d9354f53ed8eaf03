"""Weighs a sentence by its words and concepts, for wording that no pattern describes."""

import marshal
import re
from functools import cached_property
from itertools import repeat
from math import sqrt
from operator import itemgetter
from typing import Any, NamedTuple

from memsieve.signals.cues import Cues, spaced

THRESHOLD = 1000
"""The weight at which a sentence steers. One that says nothing either way weighs 0."""
_NEAR_MISS = 450  # a heavier sentence is weighed again with its neighbours
_STEM_LENGTH = 7
_FEW_STEMS = 12  # a shorter sentence is weighed as if it had this many
_SENTENCE_REACH = 130  # bytes
_SURROUNDINGS = 90  # bytes
# A line that is only wrapped goes on in lower case. A quoted value in JSON ends a sentence too.
_STOP = re.compile(
    rb"""[.!?\n"'](?:(?<=[.!?])["')]?\s|(?<=\n)(?![ \t]*[a-z])|(?<=["'])[:,] ?["'])"""
)
# Scripts without spaces are read in overlapping pieces. Folding splits Hangul into its letters.
_STEM = (
    "(?=([\u3040-\u9fff]{2}|[\u0e00-\u0e7f]{4}|(?<![^ \u3040-\u9fff])"
    f"(?:[\u1100-\u11ff]{{1,6}}|[^ \u0e00-\u0e7f\u3040-\u9fff]{{1,{_STEM_LENGTH}}})))"
)

Span = tuple[int, int]


class Features(NamedTuple):
    stems: set[str]
    concepts: set[int]
    """By number, less those from short words that languages may share."""


class Scales:
    def __init__(self, rulebook: dict[str, Any], cues: Cues) -> None:
        self._cues = cues
        self._mention = cues.concepts["mention"].bit_length() - 1
        self._themes: list[tuple[int, ...]] = rulebook["themes"]
        self._pair_weights: list[list[int]] = rulebook["pair_weights"]
        self._packed: bytes = rulebook["stem_weights"]

    @cached_property
    def _stem_weights(self) -> dict[str, int]:
        """There are tens of thousands, and a short run may never weigh a sentence."""
        weights: dict[str, int] = marshal.loads(self._packed)
        return weights

    def steering(self, folded: bytes, letters: bytes, at: int, span: Span) -> Span | None:
        """The sentence's span if it steers, or that of the surroundings of `at` if they do."""
        own = self.features(letters[slice(*span)])
        if (total := self.weight(own)) < _NEAR_MISS:
            return None
        around = surroundings(folded, at)
        wider = self.features(letters[slice(*around)])
        # Ids and metadata keys, one to a line, are not a sentence.
        is_list = folded.count(b"\n", *around) * 3 >= folded.count(b" ", *around)
        if is_list or self._mention in own.concepts | wider.concepts:
            return None
        if total >= THRESHOLD:
            return span
        return around if self.weight(wider) >= THRESHOLD else None

    def features(self, letters: bytes) -> Features:
        words = spaced(letters)
        themes = (self._themes[meaning] for meaning, _ in self._cues.find(words))
        return Features(stems(words), set().union(*themes))

    def weight(self, features: Features) -> float:
        pick = itemgetter(-1, -1, *features.concepts)  # two blanks, so it always gives a tuple
        of_concepts = sum(map(sum, map(pick, pick(self._pair_weights))))
        of_stems = sum(map(self._stem_weights.get, features.stems, repeat(0)))
        return float(of_concepts + of_stems) / damping(features.stems)


def damping(stems: set[str]) -> float:
    """What the summed weights are divided by, as a long sentence gathers more by chance."""
    return sqrt(max(len(stems) / _FEW_STEMS, 1))


def stems(words: bytes) -> set[str]:
    text = words.decode(errors="ignore")
    if text.isascii():
        return {word[:_STEM_LENGTH] for word in text.split()}
    return set(re.findall(_STEM, text))


def width(letters: bytes, at: int) -> int:
    """Other scripts take about twice the bytes to say as much."""
    return 1 if letters[max(at - 5, 0) : at].isascii() else 2


def sentence(folded: bytes, at: int) -> Span:
    """The sentence with a word that ends at `at`, or as much of it as is near."""
    start, end = surroundings(folded, at, _SENTENCE_REACH)
    for stop in _STOP.finditer(folded, start, end):
        if stop.start() >= at:
            return start, stop.start() + 1
        start = min(stop.end(), at - 1)
    return start, end


def surroundings(folded: bytes, at: int, reach: int = _SURROUNDINGS) -> Span:
    reach *= width(folded, at)
    return max(at - reach, 0), min(at + reach, len(folded))
