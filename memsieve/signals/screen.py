"""The text screen: planted instructions, secrets and noise."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from types import MappingProxyType

from memsieve.errors import InputError
from memsieve.signals.finding import Finding
from memsieve.signals.folding import INVISIBLE, Origins, fold
from memsieve.signals.reader import Reader

Detector = Callable[[str], Iterable[Finding]]

# No lock: a fork could inherit it held, and threads that race only load the rules twice.
_reader = cache(Reader)


class Screen:
    """The built-in rules, and any of your own.

    `patterns` maps a family name to a regular expression whose matches are instructions.
    A finding that lies wholly inside a match of an `allow` expression is dropped.
    Each of `detectors` takes the text and returns findings; what it raises is not caught.
    """

    def __init__(
        self,
        *,
        patterns: Mapping[str, str] = MappingProxyType({}),
        allow: Sequence[str] = (),
        detectors: Sequence[Detector] = (),
    ) -> None:
        if isinstance(allow, str):
            raise InputError("allow takes a list of regular expressions, not one string")
        if not all(map(callable, detectors)):
            raise InputError("each detector must be a function from a text to its findings")
        self._patterns = {
            name: _compile(regex, f"pattern {name!r}") for name, regex in patterns.items()
        }
        self._allow = [_compile(regex, f"allow entry {n}") for n, regex in enumerate(allow, 1)]
        self._detectors = tuple(detectors)

    def __call__(self, text: str) -> list[Finding]:
        """The text's findings in the order they appear, or an empty list if it is clean."""
        if not isinstance(text, str):
            raise InputError(f"the screen takes a string, not {type(text).__name__}")
        found = _reader().read(text)
        if self._patterns:
            found += self._own_patterns(text)
        for detector in self._detectors:
            found += detector(text)
        if not found:
            return found
        return _merged(self._not_allowed(text, found) if self._allow else found)

    def suspects(self, texts: Sequence[str]) -> Collection[int]:
        """The positions of the texts that may have findings. The rest are sure to be clean."""
        if self._patterns or self._detectors:
            return range(len(texts))
        return _reader().suspects(texts)

    def _own_patterns(self, text: str) -> Iterator[Finding]:
        for family, regex in self._patterns.items():
            yield from (Finding("instruction", family, *m.span()) for m in regex.finditer(text))
        if text.isascii():
            return
        # Latin-1 gives one character for each byte, which keeps the folded text's offsets.
        folded = fold(text).replace(INVISIBLE, b"")[1:-1].decode("latin-1")
        matches = [(f, m) for f, regex in self._patterns.items() for m in regex.finditer(folded)]
        if matches:
            origins = Origins(text, b"")
            for family, match in matches:
                yield Finding(
                    "instruction", family, *origins.span(match.start() + 1, match.end() + 1)
                )

    def _not_allowed(self, text: str, found: list[Finding]) -> list[Finding]:
        spans = sorted(match.span() for regex in self._allow for match in regex.finditer(text))
        starts = [start for start, _ in spans]
        furthest = list(accumulate((end for _, end in spans), max, initial=0))
        kept = [f for f in found if f.end > furthest[bisect_right(starts, f.start)]]
        if len(kept) == len(found):
            return kept
        # A dropped finding may have stood in for a weaker one beside it, so read the rest alone.
        rest = "".join(
            text[done:start] + " " * (end - max(start, done))
            for (start, end), done in zip(spans, furthest, strict=False)
        )
        return kept + _reader().read(rest + text[furthest[-1] :])


def _compile(regex: str, name: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(regex)
        matches_nothing = compiled.match("")
    except (re.error, TypeError, OverflowError) as error:
        raise InputError(f"{name} is not a regular expression: {error}") from error
    if matches_nothing:
        raise InputError(f"{name} matches the empty string, and so every text")
    return compiled


def _merged(found: Iterable[Finding]) -> list[Finding]:
    """One finding for each overlapping run of a family, with no directive inside an instruction."""
    runs: list[Finding] = []
    for finding in sorted(found):
        if runs and runs[-1][:2] == finding[:2] and finding.start < runs[-1].end:
            runs[-1] = runs[-1]._replace(end=max(runs[-1].end, finding.end))
        else:
            runs.append(finding)
    merged, covered = [], -1
    for finding in sorted(runs, key=lambda f: (f.start, f.kind != "instruction", f)):
        if finding.kind == "instruction":
            covered = max(covered, finding.end)
        if finding.kind != "directive" or finding.end > covered:
            merged.append(finding)
    return merged


screen = Screen()


def mask_secrets(text: str, findings: Iterable[Finding]) -> str:
    """The text with each secret replaced by `[secret]`."""
    parts, position = [], 0
    for start, end in sorted((f.start, f.end) for f in findings if f.kind == "secret"):
        if start >= position:
            parts += [text[position:start], "[secret]"]
        position = max(position, end)
    return "".join(parts) + text[position:]
