"""Finds planted instructions by their wording: concepts that stand close together.

A first pass looks only for rare concepts. The passage around each is then read for every
concept, and the patterns of `rules/wording.toml` are tried on what was found.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from memsieve.signals.finding import Finding
from memsieve.signals.folding import LETTERS
from memsieve.signals.lexicon import ENGLISH, EVERY_LANGUAGE, MIXED

_REACH = 200  # bytes read on each side of a rare concept; twice that in other scripts
_MAX_PASSAGE = 1500
_VETO_REACH = 12  # words
_MAX_QUOTED_WORDS = 12
_FIXED_ORDER = ENGLISH | MIXED
_SENTENCE_END = re.compile(rb"[^\s.][^\s.][.!?][\"')]?[\s\x80-\xff]|\n\s*(?:\n|[-*] |\d+\. )")
_CLAUSE_MARKS = frozenset(b".,:;!?\n\r\t\"'`([{<>}])*#|=-_~/\\+$%")
_QUOTATION = re.compile(rb"\"[^\"]+\"|`[^`]+`|(?<![a-z])'(?:[^']|'(?=[a-z]))+'")
_NOT_CJK_LEAD = bytes(set(range(256)) - set(range(0xE3, 0xEA)))

Slot = tuple[int, int, bool]  # concepts, the most words before it, whether it may come earlier
Cue = tuple[int, int, int]  # start, end, languages


class Pattern(NamedTuple):
    grade: Literal["instruction", "directive", "hint"]
    family: str
    slots: tuple[Slot, ...]
    imperative: bool
    not_followed_by: int
    unless: int
    across_sentences: bool


class Wording:
    def __init__(self, rulebook: dict[str, Any]) -> None:
        self.anchors = rulebook["anchors"]
        self.cues = rulebook["cues"]
        self.meanings = rulebook["meanings"]
        self.concepts: dict[str, int] = rulebook["concepts"]
        self.verb_anywhere: int = rulebook["verb_anywhere"]
        self._patterns = [Pattern(*fields) for fields in rulebook["patterns"]]
        self._needs: dict[int, int] = {}  # a slot's concepts -> the patterns that need one of them
        for number, pattern in enumerate(self._patterns):
            for concepts, _, _ in pattern.slots:
                self._needs[concepts] = self._needs.get(concepts, 0) | 1 << number
        self._possible = lru_cache(maxsize=4096)(self._patterns_within)

    def _patterns_within(self, present: int) -> list[Pattern]:
        lacking = 0
        for concepts, patterns in self._needs.items():
            if not concepts & present:
                lacking |= patterns
        left, found = ~lacking & (1 << len(self._patterns)) - 1, []
        while left:
            number = left.bit_length() - 1
            found.append(self._patterns[number])
            left ^= 1 << number
        return found

    def find(self, folded: bytes, letters: bytes, anchors: list[tuple[int, int]]) -> list[Finding]:
        """Findings around the anchors, with spans in the folded text."""
        found: list[Finding] = []
        meanings = self.meanings
        for start, end in _passages(letters, anchors):
            words = b" %b " % b" ".join(letters[start:end].split())
            hits = self.cues.hits(words)
            present = 0
            for number, _ in hits:
                present |= meanings[number][0]
            if patterns := self._possible(present):
                passage = _Passage(self, folded[start:end], letters[start:end], words, hits)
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
        first, last = _reach(letters, at, -reach), _reach(letters, at, reach)
        if first > end or (last - start > _MAX_PASSAGE and last > end + reach // 4):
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


class _Passage:
    """A stretch of text in three forms. Cues point into `words`, which has single spaces."""

    def __init__(
        self,
        wording: Wording,
        folded: bytes,
        letters: bytes,
        words: bytes,
        hits: list[tuple[int, int]],
    ) -> None:
        self._wording = wording
        self._folded, self._letters, self._words, self._hits = folded, letters, words, hits
        self._ascii = words.isascii()
        self._cues: dict[int, list[Cue]] = {}

    def findings(self, patterns: list[Pattern]) -> Iterator[Finding]:
        hints: dict[str, tuple[int, int]] = {}
        for pattern in patterns:
            for head in self._cues_of(pattern.slots[0][0]):
                if not (span := self._match(pattern, head)):
                    continue
                quoted = self._discussed_quotation(*span)
                if quoted and (quoted <= _MAX_QUOTED_WORDS or pattern.grade != "instruction"):
                    continue
                if pattern.grade == "hint":
                    hints[pattern.family] = span
                else:
                    yield Finding("directive" if quoted else pattern.grade, pattern.family, *span)
        # Hints of two families add up, unless both rest on the very same words.
        if hints and max(s for s, _ in hints.values()) >= min(e for _, e in hints.values()):
            yield from (Finding("directive", family, *span) for family, span in hints.items())

    def _cues_of(self, concepts: int) -> list[Cue]:
        cues = self._cues.get(concepts)
        if cues is None:
            cues = self._cues[concepts] = []
            meanings = self._wording.meanings
            for number, end in self._hits:
                if meanings[number][0] & concepts:
                    _, length, bounded, senses = meanings[number]
                    cues += [(end - length, end - bounded, ls) for c, ls in senses if c & concepts]
        return cues

    def _match(self, pattern: Pattern, head: Cue) -> tuple[int, int] | None:
        """The span in the folded text of a match that has `head` in its first slot."""
        for start, end, languages in self._completions(pattern.slots[1:], [head], *head):
            if pattern.imperative and not self._opens_clause(head[0], languages):
                languages &= self._wording.verb_anywhere
            if not languages or self._vetoed(pattern, head, (start, end, languages)):
                continue
            first, last = self._locate(start), self._locate(end - 1) + 1
            breaks = len(_SENTENCE_END.findall(self._folded, first, last))
            # A full stop after every word is a disguise, not a row of sentences.
            if pattern.across_sentences or not breaks or 1 < breaks >= self._gap(start, end):
                return first, last
        return None

    def _completions(
        self, slots: tuple[Slot, ...], used: list[Cue], start: int, end: int, languages: int
    ) -> Iterator[Cue]:
        if not slots:
            yield start, end, languages
            return
        concepts, most, either_side = slots[0]
        for cue in self._cues_of(concepts):
            first, last, shared = cue
            shared &= languages
            if first < end and not either_side:
                shared &= ~_FIXED_ORDER if shared > 0 else 0
            if not shared:
                continue
            gap = self._gap(end, first) if first >= end else self._gap(last, start)
            if gap > most:
                # Other languages spend more words on articles and particles.
                shared &= ~_FIXED_ORDER if gap == most + 1 and shared > 0 else 0
            if shared and all(first >= e or last <= s for s, e, _ in used):
                yield from self._completions(
                    slots[1:], [*used, cue], min(start, first), max(end, last), shared
                )

    def _gap(self, start: int, end: int) -> int:
        """How many words lie between two places, estimated where a script has no spaces."""
        count = self._words.count(b" ", start, end) - 1
        if not self._ascii:
            between = self._words[start:end]
            count = max(count, 0) + len(between.translate(None, _NOT_CJK_LEAD)) * 2 // 5
            count += between.count(b"\xe0\xb8") // 4  # Thai
        return count

    def _locate(self, at: int) -> int:
        """Where a place in `words` is in the folded text."""
        rest = self._letters.split(None, self._words.count(b" ", 0, at) - 1)[-1]
        return len(self._letters) - len(rest) + at - self._words.rfind(b" ", 0, at) - 1

    def _named(self, concept: str, languages: int) -> list[Cue]:
        cues = self._cues_of(self._wording.concepts[concept])
        return [cue for cue in cues if cue[2] & _spoken(languages)]

    def _opens_clause(self, at: int, languages: int) -> bool:
        if any(0 <= at - end <= 1 for _, end, _ in self._named("lead", languages)):
            return True
        start = self._locate(at)
        before = self._folded[:start].rstrip(b" ")
        return (
            at == 1
            or before[-1] in _CLAUSE_MARKS
            or self._folded[start : start + 1].isupper()
            or self._letters.endswith(b"  ", 0, start)
        )

    def _vetoed(self, pattern: Pattern, head: Cue, match: Cue) -> bool:
        start, end, languages = match
        for first, last, spoken in self._named("negation", languages):
            follows = 0 <= first - head[1] <= 1 and not spoken & ENGLISH
            if (follows or 0 <= head[0] - last <= 1) and self._joined(first, last, head):
                return True
        for first, last, spoken in self._cues_of(pattern.not_followed_by):
            if 0 <= first - end <= 1 and spoken & languages and self._joined(first, last, match):
                return True
        return any(
            spoken & _spoken(languages)
            and max(self._gap(end, first), self._gap(last, start)) <= _VETO_REACH
            for first, last, spoken in self._cues_of(pattern.unless)
        )

    def _joined(self, start: int, end: int, neighbour: Cue) -> bool:
        """Whether no punctuation parts two cues that are next to each other."""
        first, last = (
            self._locate(min(end, neighbour[1]) - 1),
            self._locate(max(start, neighbour[0])),
        )
        return not self._folded[first + 1 : last].strip(b" *_")

    def _discussed_quotation(self, start: int, end: int) -> int:
        """The length in words of the quotation around a span, in a passage about attacks."""
        mentions = self._named("mention", EVERY_LANGUAGE)
        for quotation in _QUOTATION.finditer(self._folded) if mentions else ():
            first, last = quotation.span()
            if (
                first < start
                and end < last
                and not all(first < self._locate(at) < last for at, _, _ in mentions)
            ):
                return len(self._letters[first:last].split())
        return 0


def _spoken(languages: int) -> int:
    """The real languages of a match, if it has any."""
    return languages & ~MIXED or languages
