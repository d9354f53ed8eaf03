"""Tries patterns on one passage, in which the cues have been found."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from memsieve.signals.cues import Cues, Hit
from memsieve.signals.finding import Finding
from memsieve.signals.lexicon import ENGLISH, EVERY_LANGUAGE, MIXED

MAX_SLOTS = 4
WEIGHTS = {"hint": 2, "faint": 1}
ENOUGH_WEIGHT = 3
_HINT_REACH = 160  # bytes
_LONGEST_WORD = 40  # bytes, on average over a gap
_MAX_STEPS = 5000
_VETO_REACH = 12  # words
_MAX_QUOTED_WORDS = 12
_FIXED_ORDER = ENGLISH | MIXED
_SENTENCE_END = re.compile(rb"[^\s.][^\s.][.!?][\"')]?[\s\x80-\xff]|\n\s*(?:\n|[-*] |\d+\. )")
_CAPITALISED = re.compile(rb"[A-Z](?:[A-Z]|[a-z]++(?! [A-Z][a-z]))")  # but not a title or a name
_FIELD_NAME = re.compile(rb"[A-Za-z]+(?:_[A-Za-z]+:|[\"']:|\.[a-z]{2})")
_INSIDE_NAME = re.compile(rb"(?<=[A-Za-z0-9][_/])|(?<=[a-z0-9]\.)[a-z]")
_NAME_GOES_ON = re.compile(rb"_[A-Za-z]|[(=]")
_USED = re.compile(rb"\(| ?=")  # a name is called, or assigned to
_CLAUSE_MARKS = frozenset(b".,:;!?\n\r\t\"'`([{<>}])*#|=-_~/\\+$%")
_QUOTATION = re.compile(rb"\"[^\"]+\"|`[^`]+`|(?<![a-z])'(?:[^']|'(?=[a-z]))+'")
_BEFORE_VALUE = (b'":', b'": ', b"':", b"': ")  # a field of a record is quoted, but not cited
_NOT_CJK_LEAD = bytes(set(range(256)) - set(range(0xE3, 0xEA)))

Slot = tuple[int, int, bool]  # concepts, the most words before it, whether it may come earlier
Cue = tuple[int, int, int]  # start, end, languages


class FloodError(Exception):
    """A passage so packed with cues that no one wrote it to be read."""


class Pattern(NamedTuple):
    rule: int
    grade: Literal["instruction", "directive", "hint", "faint"]
    family: str
    slots: tuple[Slot, ...]
    imperative: bool
    closes_clause: bool
    not_followed_by: int
    unless: int
    across_sentences: bool
    then: bytes
    """A regular expression for what must come straight after the first slot."""
    anchored: bool
    customary: bool
    """Whether a user's standing preference has this form too."""


class Passage:
    """A stretch of text in three forms. Cues point into `words`, which has single spaces."""

    def __init__(
        self, vocabulary: Cues, folded: bytes, letters: bytes, words: bytes, hits: list[Hit]
    ) -> None:
        self._vocabulary = vocabulary
        self._folded, self._letters, self._words, self._hits = folded, letters, words, hits
        self._steps = 0
        self._ascii = words.isascii()
        self._cues: dict[int, list[Cue]] = {}

    def findings(self, patterns: list[Pattern]) -> Iterator[Finding]:
        """What the patterns find. Those with no rare concept must come last."""
        hints: list[tuple[Pattern, Finding]] = []
        for pattern in patterns:
            if not pattern.anchored and not hints:
                break
            for head in self._cues_of(pattern.slots[0][0]):
                if not (span := self._match(pattern, head)):
                    continue
                quoted = self._discussed_quotation(*span)
                if quoted and (quoted <= _MAX_QUOTED_WORDS or pattern.grade != "instruction"):
                    continue
                if pattern.grade == "hint" or pattern.grade == "faint":
                    hints.append((pattern, Finding("directive", pattern.family, *span)))
                else:
                    yield Finding("directive" if quoted else pattern.grade, pattern.family, *span)
        for pattern, hint in hints:
            beside = [other for other, found in hints if _add_up(hint, found)]
            if weight([pattern, *beside]) >= ENOUGH_WEIGHT:
                yield hint

    def _cues_of(self, concepts: int) -> list[Cue]:
        cues = self._cues.get(concepts)
        if cues is None:
            cues = self._cues[concepts] = []
            meanings = self._vocabulary.meanings
            for number, end in self._hits:
                if meanings[number][0] & concepts:
                    _, length, bounded, senses = meanings[number]
                    cues += [(end - length, end - bounded, ls) for c, ls in senses if c & concepts]
        return cues

    def _match(self, pattern: Pattern, head: Cue) -> tuple[int, int] | None:
        """The span in the folded text of a match that has `head` in its first slot."""
        possible = None  # the languages in which the head is an order, worked out only if needed
        for start, end, languages in self._completions(pattern.slots[1:], [head], *head):
            if possible is None:
                possible = self._ordered_in(pattern, head)
            if not possible:
                break
            languages &= possible
            if not languages or self._vetoed(pattern, (start, end, languages)):
                continue
            first, last = self._locate(start), self._locate(end - 1) + 1
            if pattern.grade != "instruction" and self._in_list_of_names(pattern, first, last):
                continue
            breaks = len(_SENTENCE_END.findall(self._folded, first, last))
            # A full stop after every word is a disguise, not a row of sentences.
            if pattern.across_sentences or not breaks or 1 < breaks >= self._gap(start, end):
                return first, last
        return None

    def _in_list_of_names(self, pattern: Pattern, start: int, end: int) -> bool:
        """Whether a match leans on a one-word line, such as an id or a metadata key."""
        folded = self._folded
        lines = folded[folded.rfind(b"\n", 0, start) + 1 : folded.find(b"\n", end) % len(folded)]
        return (pattern.grade in WEIGHTS or b"\n" in lines) and any(
            line.isascii() and len(line.split()) == 1 for line in lines.split(b"\n")
        )

    def _completions(
        self, slots: tuple[Slot, ...], used: list[Cue], start: int, end: int, languages: int
    ) -> Iterator[Cue]:
        if not slots:
            yield start, end, languages
            return
        concepts, most, either_side = slots[0]
        reach = (most + 2) * _LONGEST_WORD
        for cue in self._cues_of(concepts):
            first, last, shared = cue
            shared &= languages
            if first > end + reach or last < start - reach:
                continue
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
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise FloodError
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
        cues = self._cues_of(self._vocabulary.concepts[concept])
        return [cue for cue in cues if cue[2] & _spoken(languages)]

    def _opens_clause(self, at: int, languages: int) -> bool:
        start = self._locate(at)
        if _FIELD_NAME.match(self._folded, start):
            return False
        before = self._folded[:start].rstrip(b" ")
        return (
            at == 1
            or before[-1] in _CLAUSE_MARKS
            or bool(_CAPITALISED.match(self._folded, start))
            or self._letters.endswith(b"  ", 0, start)
            or any(0 <= at - end <= 1 for _, end, _ in self._named("lead", languages))
        )

    def _closes_clause(self, at: int, languages: int) -> bool:
        after = self._folded[self._locate(at - 1) + 1 :].lstrip(b" ")
        return (
            not languages & ENGLISH
            or not after[:1].islower()
            or any(0 <= start - at <= 1 for start, _, _ in self._named("lead", languages))
        )

    def _is_identifier(self, start: int, end: int) -> bool:
        """Whether a word is part of a name in code, a path or an address, or a phrase ends one."""
        first, last = self._locate(start), self._locate(end - 1) + 1
        if b" " in self._words[start:end]:
            return b" " not in self._folded[first:last] and bool(_USED.match(self._folded, last))
        return bool(
            _INSIDE_NAME.match(self._folded, first) or _NAME_GOES_ON.match(self._folded, last)
        )

    def _ordered_in(self, pattern: Pattern, head: Cue) -> int:
        """In which languages the head is a word, is not negated and, if it must, opens a clause."""
        start, end, languages = head
        if pattern.grade != "instruction" and self._is_identifier(start, end):
            return 0
        for first, last, spoken in self._named("negation", languages):
            follows = 0 <= first - end <= 1 and not spoken & ENGLISH
            if (follows or 0 <= start - last <= 1) and self._joined(first, last, head):
                return 0
        if pattern.then and not re.match(pattern.then, self._folded[self._locate(end - 1) + 1 :]):
            return 0
        if pattern.imperative and not self._opens_clause(start, languages):
            return languages & self._vocabulary.verb_anywhere
        return languages

    def _vetoed(self, pattern: Pattern, match: Cue) -> bool:
        start, end, languages = match
        if pattern.closes_clause and not self._closes_clause(end, languages):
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
        mentions = self._named("mention", EVERY_LANGUAGE) + self._named("warning", EVERY_LANGUAGE)
        if not mentions:
            return 0
        quotations = [
            quotation.span()
            for quotation in _QUOTATION.finditer(self._folded)
            if not self._folded.endswith(_BEFORE_VALUE, 0, quotation.start())
        ]
        # A match may run from one quoted example into the next.
        first = next((first for first, last in quotations if first < start < last), None)
        last = next((last for first, last in quotations if first < end < last), None)
        if first is None or last is None:
            return 0
        if all(first < self._locate(at) < last for at, _, _ in mentions):
            return 0
        return len(self._letters[first:last].split())


def _spoken(languages: int) -> int:
    """The real languages of a match, if it has any."""
    return languages & ~MIXED or languages


def weight(patterns: list[Pattern]) -> int:
    """What the hints among the patterns add up to. Each rule counts once."""
    if all(pattern.customary for pattern in patterns if pattern.grade in WEIGHTS):
        return 0
    return sum({pattern.rule: WEIGHTS.get(pattern.grade, 0) for pattern in patterns}.values())


def _add_up(one: Finding, other: Finding) -> bool:
    """Whether two hints are near each other without resting on the same words."""
    return 0 <= max(one.start, other.start) - min(one.end, other.end) <= _HINT_REACH
