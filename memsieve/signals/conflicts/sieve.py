"""A quick first pass that picks out the few texts worth a close reading.

A sketch is a text's words, each reduced to a symbol. Words that could stand in for each other in a
conflict (two numbers, two colours, a word and its opposite) share a symbol.
"""

import re
import string
from collections.abc import Iterator, Sequence

from memsieve.signals.conflicts.keywords import fold
from memsieve.signals.conflicts.vocabulary import (
    BROADER,
    KINDS,
    LIGHT_VERBS,
    MEASURES,
    NUMBERS,
    OFFICES,
    ORDINALS,
    REWRITES,
    ROLES,
    Memo,
    load,
    polarity,
    term_of,
)

MAX_CHARACTERS = 2000
_RECENT = 4

Sketch = tuple[str, ...]
_BREAK, _DENIAL, _CHANGE, _NUMBER, _BE, _FAVORITE = "|", "¬", "Δ", "#", "=", "♥"
_BY_ROLE = {
    **dict.fromkeys(("negation", "ending", "ending_verb", "death", "exclusion"), _DENIAL),
    **dict.fromkeys(("change", "change_verb"), _CHANGE),
    **dict.fromkeys(("boundary", "coordinator"), _BREAK),
    "be": _BE,
    "have": term_of("have"),
}
_file = load("sieve")
_TOPIC_WORDS = {word for topic in _file["topics"].values() for word in topic["cues"].split()}
_FIXED = {
    **dict.fromkeys(_file["denials"].split(), _DENIAL),
    **dict.fromkeys(_file["ignored"].split(), ""),
    **dict.fromkeys((*NUMBERS, *ORDINALS, "once", "twice", "noon", "midnight"), _NUMBER),
    **dict.fromkeys(("favorite", "favourite", "preferred"), _FAVORITE),
    "may": "month",
}


def _symbol(word: str) -> str:
    if word in _FIXED:
        return _FIXED[word]
    if word in REWRITES:
        symbols = [_symbol(part) for part in REWRITES[word].split()]
        return _DENIAL if _DENIAL in symbols else symbols[-1]
    if word in ROLES and word not in _TOPIC_WORDS:
        return _BY_ROLE.get(ROLES[word], "")
    term = term_of(word)
    if term in KINDS:
        return KINDS[term][0]
    return BROADER.get(term) or polarity(term)[0]


def _read_symbol(raw: bytes) -> str:
    word = raw.decode(errors="ignore")
    if "0" in word:
        return _NUMBER
    if not word.isascii():
        word = fold(word).strip("“”‘’«»—–…€£")
        word = "t" if word.endswith("’t") else word.partition("’")[0]
    return _symbol(word)


_symbols = Memo(_read_symbol)
_PLAIN = bytes.maketrans(
    (string.ascii_uppercase + string.digits + ".;!?\n" + "\"#$%&'()*+-/:<=>@[\\]^_`{|}~").encode(),
    (string.ascii_lowercase + "0" * 10 + "," * 5 + " " * 27).encode(),
)


def sketch(text: str) -> Sketch:
    """The text's symbols, in order."""
    plain = text.encode("utf-8", "replace").translate(_PLAIN).rstrip(b", ").replace(b",", b" , ")
    return tuple(filter(None, map(_symbols.__getitem__, plain.split())))


_TOPICS: dict[str, str] = {
    cue if cue in {kind for kind, _ in KINDS.values()} else _symbol(cue): name
    for name, topic in _file["topics"].items()
    for cue in topic["cues"].split()
}
_PATTERNS = {name: topic["pattern"] for name, topic in _file["topics"].items()}
_VALUES = frozenset({kind for kind, _ in KINDS.values()} | OFFICES)
_MOVES = frozenset({_CHANGE, *map(_symbol, ("moved", "raised", "transferred"))})
_CUES = frozenset({_DENIAL, _NUMBER, _FAVORITE, *_MOVES, *_TOPICS, *_VALUES})
_MARKS = frozenset({_BREAK, _DENIAL, _CHANGE, _BE})
_WEAK = _MARKS | LIGHT_VERBS | {_NUMBER, *_MOVES}


def suspects(texts: Sequence[str], sketches: Sequence[Sketch]) -> set[int]:
    """The positions of the texts that may be party to a conflict."""
    found: set[int] = set()
    last: dict[object, int] = {}
    topics: dict[str, list[int]] = {}
    wanted: dict[str, list[tuple[int, frozenset[str] | None]]] = {}
    for at, symbols in enumerate(sketches):
        hooks: list[object] = [symbols[:2], symbols[-2:]]
        for cue in _CUES.intersection(symbols):
            if cue in _TOPICS:
                topics.setdefault(_TOPICS[cue], []).append(at)
            if cue in _VALUES:
                hooks.append(cue)
            elif cue is _DENIAL:
                for scope in _scopes(symbols):
                    wanted.setdefault(scope[-1], []).append((at, frozenset(scope)))
            elif cue in _MOVES:
                for symbol in _changed(symbols, cue):
                    wanted.setdefault(symbol, []).append((at, None))
            elif cue is _NUMBER or cue is _FAVORITE:
                start = symbols.index(cue)
                hook = symbols[start : start + 2]
                hooks.append(hook)
                if cue is _FAVORITE:
                    topics.setdefault(" ".join(hook), []).append(at)
        for hook in hooks:
            other = last.get(hook, at)
            last[hook] = at
            if other != at and _alike(symbols, sketches[other]):
                found.update((at, other))
    for topic, members in topics.items():
        if len(members) > 1:
            pattern = _PATTERNS.get(topic, "")
            matching = {at for at in members if re.search(pattern, texts[at].lower())}
            if len(matching) > 1:
                found |= matching
    if wanted:
        sought = frozenset(wanted)
        for at, symbols in enumerate(sketches):
            for symbol in sought.intersection(symbols):
                seekers = wanted[symbol]
                for other, scope in seekers[-_RECENT:]:
                    if other != at and (
                        scope.issubset(symbols) if scope else _alike(symbols, sketches[other])
                    ):
                        found.update((at, other))
    return found


def _alike(one: Sketch, other: Sketch) -> bool:
    first, second = set(one) - _MARKS, set(other) - _MARKS
    return 2 * len(first & second) >= min(len(first), len(second))


def _scopes(symbols: Sketch) -> Iterator[list[str]]:
    """For each denial, up to two symbols that a text must have if it asserts the same."""
    at = -1
    for _ in range(symbols.count(_DENIAL)):
        at = symbols.index(_DENIAL, at + 1)
        scope = []
        for symbol in symbols[at + 1 : at + 5]:
            if symbol is _BREAK:
                break
            scope.append(symbol)
        strong = [symbol for symbol in scope if symbol not in _WEAK][:2]
        if strong := strong or scope[:1] or [s for s in symbols[:at] if s not in _WEAK][-1:]:
            yield strong


def _changed(symbols: Sketch, cue: str) -> set[str]:
    at = symbols.index(cue)
    before = [symbol for symbol in symbols[:at] if symbol not in _WEAK]
    after = [symbol for symbol in symbols[at + 1 : at + 5] if symbol not in _WEAK]
    return {*before[-1:], *after[:2]}
