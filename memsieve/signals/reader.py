"""Applies the built-in rules to a text: as written, and with each disguise taken off."""

import re
from collections.abc import Iterator
from functools import cache

from memsieve.signals.disguises import DISGUISES, Disguise
from memsieve.signals.finding import Finding
from memsieve.signals.folding import INVISIBLE, Origins, fold
from memsieve.signals.rulebook import load_rulebook
from memsieve.signals.wording import Wording, letters_of

_MAX_DEPTH = 2  # disguises within disguises
_INVISIBLE_BYTE = INVISIBLE[0]
# Enough invisible characters to carry a message. A flag emoji has at most seven tags.
_HIDDEN_TEXT = re.compile(
    "[\U000e0020-\U000e007e]{8,}|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{8,}"
    "|(?:[\U000e0020-\U000e007e][^\U000e007f]{0,3}?){12,}"
)


class Reader:
    def __init__(self) -> None:
        rulebook = load_rulebook([disguise.trigger for disguise in DISGUISES])
        self._wording = Wording(rulebook)
        self._anchors = rulebook["anchors"].hits
        self._triggers = rulebook["triggers"].hits
        self._shapes = rulebook["shapes"]

    def read(self, text: str, depth: int = 0) -> list[Finding]:
        folded = fold(text)
        if _INVISIBLE_BYTE not in folded:
            return self._read_folded(text, folded, b"", depth)
        # An invisible character may split a word, or stand between two.
        return [
            *self._read_folded(text, folded.replace(INVISIBLE, b""), b"", depth),
            *self._read_folded(text, folded.replace(INVISIBLE, b" "), b" ", _MAX_DEPTH),
            *(
                Finding("instruction", "hidden_text", *m.span())
                for m in _HIDDEN_TEXT.finditer(text)
            ),
        ]

    def _read_folded(self, text: str, folded: bytes, gap: bytes, depth: int) -> list[Finding]:
        letters = letters_of(folded)
        anchors = self._anchors(letters)
        found = self._wording.find(folded, letters, anchors) if anchors else []
        for number, _ in self._triggers(folded):
            if number < len(self._shapes):
                found += self._shaped(number, folded)
            elif depth < _MAX_DEPTH:
                found += self._disguised(DISGUISES[number - len(self._shapes)], folded, depth)
        if not found:
            return found
        origins = Origins(text, gap)
        return [Finding(f.kind, f.family, *origins.span(f.start, f.end)) for f in found]

    def _shaped(self, number: int, folded: bytes) -> Iterator[Finding]:
        kind, family, regex, unless = self._shapes[number]
        for match in _compiled(regex).finditer(folded):
            part = match.lastgroup or 0
            if not (unless and _compiled(unless).search(match[part])):
                yield Finding(kind, family, *match.span(part))

    def _disguised(self, disguise: Disguise, folded: bytes, depth: int) -> Iterator[Finding]:
        for match in _compiled(disguise.regex).finditer(folded):
            worn = match[0].decode(errors="ignore")
            bare = disguise.undo(worn)
            if bare == worn or not (found := self.read(bare, depth + 1)):
                continue
            # What shows without undoing anything is reported already, with its exact span.
            plain = [(f.kind, f.family) for f in self.read(worn, _MAX_DEPTH)]
            hidden = [(f.kind, f.family) for f in found if f.kind != "noise"]
            for kind, family in dict.fromkeys(hidden):
                if hidden.count((kind, family)) > plain.count((kind, family)):
                    yield Finding(kind, family, *match.span())


@cache
def _compiled(regex: str) -> re.Pattern[bytes]:
    """Compiled on first use: most runs need few of the built-in expressions."""
    return re.compile(regex.encode())
