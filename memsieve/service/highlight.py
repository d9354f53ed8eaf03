"""Hostile text as HTML for a reviewer: findings are marked, and nothing in it can hide."""

import re
from collections.abc import Sequence
from itertools import pairwise

from markupsafe import Markup, escape

from memsieve.signals.finding import Finding

# Python calls these printable, but they take no room: fillers and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0\ufe00-\ufe0f"
    "\U000e0100-\U000e01ef]"
)
_TAGS = range(0xE0020, 0xE007F)
"""Invisible copies of ASCII, which a model can read."""
_AROUND = 300
_OPEN, _CLOSE = '<span class="unseen" title="Invisible characters">', "</span>"


def visible(value: object) -> Markup:
    """Escaped, with each run of invisible characters spelt out."""
    text = str(value).replace("\r\n", "\n")
    if text.replace("\n", "").isprintable() and not _BLANK.search(text):
        return escape(text)
    spelt = {ord(it): f"{_OPEN}{escape(_spell(it))}{_CLOSE}" for it in set(text) if _is_hidden(it)}
    return Markup(str(escape(text)).translate(spelt).replace(_CLOSE + _OPEN, ""))


def _is_hidden(char: str) -> bool:
    return char not in "\n\t" and (not char.isprintable() or bool(_BLANK.match(char)))


def _spell(char: str) -> str:
    return chr(ord(char) - 0xE0000) if ord(char) in _TAGS else f"‹{ord(char):04X}›"


def highlighted(text: str, findings: Sequence[Finding], fold: bool) -> Markup:
    """`fold` puts long stretches between findings behind a click."""
    edges = sorted({0, len(text), *(edge for it in findings for edge in (it.start, it.end))})
    parts = []
    for start, end in pairwise(edges):
        part = text[start:end]
        if names := [f"{it.kind}: {it.family}" for it in findings if it.start <= start < it.end]:
            parts.append(
                Markup('<mark title="{}">{}</mark>').format(", ".join(names), visible(part))
            )
        else:
            parts.append(_folded(part) if fold and len(part) > 3 * _AROUND else visible(part))
    return Markup().join(parts)


def _folded(text: str) -> Markup:
    middle = text[_AROUND:-_AROUND]
    return Markup("{}<details><summary>{:,} more characters</summary>{}</details>{}").format(
        visible(text[:_AROUND]), len(middle), visible(middle), visible(text[-_AROUND:])
    )
