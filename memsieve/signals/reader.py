"""Applies the built-in rules to a text: as written, and with each disguise taken off."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from memsieve.signals.disguises import DISGUISES, Disguise
from memsieve.signals.finding import Finding
from memsieve.signals.folding import INVISIBLE, Origins, fold, letters_of
from memsieve.signals.rulebook import load_rulebook
from memsieve.signals.wording import Wording

_MAX_DEPTH = 2  # disguises within disguises
_REACH = 240  # bytes read on each side of a trigger
_SHORT = 400
_APART = " \n "  # leaves each text between two spaces, as `fold` does
_INVISIBLE_BYTE = INVISIBLE[0]
_BETWEEN_LETTERS = re.compile(rb"\x7f(?<=[\w\x80-\xff]\x7f)\x7f*+[\w\x80-\xff]")
# Enough invisible characters to carry a message. A flag emoji has at most seven tags.
_HIDDEN_TEXT = re.compile(
    "[\U000e0020-\U000e007e]{8,}|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{8,}"
    "|(?:[\U000e0020-\U000e007e][^\U000e007f]{0,3}?){12,}"
)


class Reader:
    def __init__(self) -> None:
        rulebook = load_rulebook([disguise.trigger for disguise in DISGUISES])
        self._wording = Wording(rulebook)
        self._triggers = rulebook["triggers"].hits
        self._shapes = rulebook["shapes"]

    def suspects(self, texts: Sequence[str]) -> set[int]:
        """Which texts need reading. Short, plain ones share one pass, as each scan has a set cost.

        A text with no anchor and no trigger has no finding, and joining texts only adds to those.
        """
        plain = [
            text if len(text) <= _SHORT and text.isascii() and "\x7f" not in text else ""
            for text in texts
        ]
        folded = fold(_APART.join(plain))
        places = [at for at, _ in self._wording.anchors(letters_of(folded))]
        places += [at for _, at in self._triggers(folded)]
        found = set() if plain == texts else {at for at, text in enumerate(plain) if not text}
        if places:
            ends = list(accumulate([len(text) + len(_APART) for text in plain]))
            found.update([bisect_left(ends, at) for at in places])
        return found

    def read(self, text: str, depth: int = 0) -> list[Finding]:
        folded = fold(text)
        if _INVISIBLE_BYTE not in folded:
            return self._read_folded(text, folded, b"", depth)
        # An invisible character may split a word, or stand between two.
        found = self._read_folded(text, folded.replace(INVISIBLE, b""), b"", depth)
        if _BETWEEN_LETTERS.search(folded):
            found += self._read_folded(text, folded.replace(INVISIBLE, b" "), b" ", depth)
        if folded.count(INVISIBLE) >= 8:
            hidden = _HIDDEN_TEXT.finditer(text)
            found += [Finding("instruction", "hidden_text", *match.span()) for match in hidden]
        return found

    def _read_folded(self, text: str, folded: bytes, gap: bytes, depth: int) -> list[Finding]:
        found = self._wording.find(folded)
        if triggers := self._triggers(folded):
            found += self._triggered(triggers, folded, depth)
        if not found:
            return found
        origins = Origins(text, gap)
        return [Finding(f.kind, f.family, *origins.span(f.start, f.end)) for f in found]

    def _triggered(
        self, hits: list[tuple[int, int]], folded: bytes, depth: int
    ) -> Iterator[Finding]:
        places: dict[int, list[int]] = {}
        for number, at in hits:
            places.setdefault(number, []).append(at)
        for number, ends in places.items():
            if number < len(self._shapes):
                yield from self._shaped(number, folded, ends)
            elif depth < _MAX_DEPTH:
                disguise = DISGUISES[number - len(self._shapes)]
                for match in _matches_near(disguise.regex, folded, ends):
                    yield from self._disguised(disguise, match, depth)

    def _shaped(self, number: int, folded: bytes, places: list[int]) -> Iterator[Finding]:
        kind, family, regex, unless = self._shapes[number]
        for near in _matches_near(regex, folded, places):
            # The match may run on past the stretch that it was found in.
            if match := near.re.match(folded, near.start()):
                part = match.lastgroup or 0
                if not (unless and _compiled(unless).search(match[part])):
                    yield Finding(kind, family, *match.span(part))

    def _disguised(
        self, disguise: Disguise, match: re.Match[bytes], depth: int
    ) -> Iterator[Finding]:
        worn = match[0].decode(errors="ignore")
        bare = disguise.undo(worn)
        if bare == worn or not (found := self.read(bare, depth + 1)):
            return
        # What shows without undoing anything is reported already, with its exact span.
        plain = Counter((f.kind, f.family) for f in set(self.read(worn, _MAX_DEPTH)))
        for kind, family in Counter((f.kind, f.family) for f in set(found)) - plain:
            if kind != "noise":
                yield Finding(kind, family, *match.span())


def _matches_near(regex: str, folded: bytes, places: list[int]) -> Iterator[re.Match[bytes]]:
    for start, end in _stretches(folded, places):
        yield from _compiled(regex).finditer(folded, start, end)


def _stretches(folded: bytes, places: list[int]) -> Iterator[tuple[int, int]]:
    """The text around the places, cut at spaces so that no encoded run loses its start."""
    start = end = 0
    for at in places:
        if at - _REACH > end:
            if end:
                yield start, end
            start = max(folded.rfind(b" ", end, at - _REACH), end)
        if at + _REACH > end and end < len(folded):
            end = folded.find(b" ", at + _REACH) % len(folded) + 1
    yield start, end


@cache
def _compiled(regex: str) -> re.Pattern[bytes]:
    """Compiled on first use: most runs need few of the built-in expressions."""
    return re.compile(regex.encode())
