"""A sketch is a text's words, each reduced to a symbol, made without any parsing.

Words that could stand in for each other in a conflict (two numbers, two colours, a word and its
opposite) share a symbol, and words that say nothing have none.
"""

import string

from memsieve.signals.conflicts.keywords import fold
from memsieve.signals.conflicts.places import PLACES
from memsieve.signals.conflicts.vocabulary import (
    ADVERB_ENDINGS,
    BROADER,
    HAVE,
    KINDS,
    LIGHT_VERBS,
    NUMBERS,
    OPPOSITES,
    ORDINALS,
    REWRITES,
    ROLES,
    Memo,
    load,
    polarity,
    term_of,
)

Sketch = tuple[str, ...]
BREAK, DENIAL, ENDING, CHANGE, MOVE, NUMBER, BE, FAVORITE, PLACE = "|!~>^#=*@"

_file = load("sieve")
TOPICS: dict[str, dict[str, str]] = _file["topics"]
ENDING_ROLES = ("ending", "ending_verb", "death", "exclusion")
_BY_ROLE = {
    **dict.fromkeys(ENDING_ROLES, ENDING),
    **dict.fromkeys(("change", "change_verb"), CHANGE),
    **dict.fromkeys(("boundary", "coordinator", "relative"), BREAK),
    "negation": DENIAL,
    "be": BE,
    "have": HAVE,
}
_FIXED: dict[str, str] = {
    **dict.fromkeys(PLACES, PLACE),
    **dict.fromkeys((*NUMBERS, *ORDINALS), NUMBER),
    **{word: symbol for symbol, words in _file["symbols"].items() for word in words.split()},
}
_IMPLIED = {term: KINDS[wider][0] if wider in KINDS else wider for term, wider in BROADER.items()}
_ALWAYS_KEPT = {word for topic in TOPICS.values() for word in topic["cues"].split()}
_PLAIN = bytes.maketrans(
    (string.ascii_uppercase + string.digits + ".;!?" + "\n\"#$%&'()*+-/:<=>@[\\]^_`{|}~").encode(),
    (string.ascii_lowercase + "0" * 10 + "," * 4 + " " * 28).encode(),
)


def sketch(text: str) -> Sketch:
    """The text's symbols, in order. Every step runs in C once its words have been seen."""
    plain = text.encode("utf-8", "replace").translate(_PLAIN).rstrip(b", ").removeprefix(b"i ")
    return tuple(filter(None, map(_symbol_of, plain.replace(b", ", b" , ").split())))


def _symbol(word: str) -> str:
    """A lower-case word's symbol, or "" if it has none."""
    if word in _FIXED:
        return _FIXED[word]
    if word in REWRITES and word not in _ALWAYS_KEPT:
        symbols = [_symbol(part) for part in REWRITES[word].split()]
        return DENIAL if DENIAL in symbols else symbols[-1]
    if word in ROLES and word not in _ALWAYS_KEPT:
        return _BY_ROLE.get(ROLES[word], "")
    term = term_of(word)
    if word.endswith(ADVERB_ENDINGS) and term not in OPPOSITES:
        return ""
    if term in KINDS:
        return KINDS[term][0]
    return _IMPLIED.get(term) or polarity(term)[0]


def _read_symbol(raw: bytes) -> str:
    word = raw.decode().strip(",") or ","
    if "0" in word or "," in word[1:]:  # versions, addresses and file names count as numbers
        return NUMBER
    if not word.isascii():
        word = fold(word).strip("“”‘’«»—–…€£")
        word = "t" if word.endswith("’t") else word.partition("’")[0]
    return _symbol(word)


_symbol_of = Memo(_read_symbol).__getitem__

KIND_SYMBOLS = frozenset(kind for kind, _ in KINDS.values())
TOPIC_OF = {
    cue if cue in KIND_SYMBOLS else _symbol(cue): name
    for name, topic in TOPICS.items()
    for cue in topic["cues"].split()
}
SEEKING = frozenset({DENIAL, ENDING, CHANGE, MOVE})
# Symbols that stand for several values.
VALUES = KIND_SYMBOLS | {NUMBER, PLACE, *(axis for axis, _ in OPPOSITES.values())}
# Symbols that do not tell what a text is about.
WEAK = SEEKING | LIGHT_VERBS | {BREAK, BE, NUMBER}
