"""A sketch is a text with each word reduced to one character, made without any parsing.

Words that could stand in for each other in a conflict (two numbers, two colours, a word and its
opposite) share a symbol, and words that say nothing have none. Since a sketch is a string, a whole
batch is searched at once, by string methods and regular expressions.
"""

import re
import string
from collections.abc import Iterable, Sequence
from typing import Any
from zlib import crc32

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.keywords import fold
from memsieve.signals.conflicts.lexicon.gists import find_gist
from memsieve.signals.conflicts.lexicon.places import PLACES

BREAK, DENIAL, ENDING, CHANGE, MOVE, NUMBER, BE, FAVORITE, PLACE, IT, HAVE, LIKE = "|!~>^#=*@thl"
OWNER, OWNED, ORDINAL = "imo"

_file = known.load("sieve")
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
_PLAIN = bytes.maketrans(
    (string.ascii_uppercase + string.digits + ".;!?" + "\"#$%&'()*+-/:<=>@[\\]^_`{|}~").encode(),
    (string.ascii_lowercase + "0" * 10 + "," * 4 + " " * 27).encode(),
)
_BETWEEN_TEXTS = b"\xff"  # never part of UTF-8
_TEXTS_AT_ONCE = 64
_MOST_WORDS = 50_000
_LONGEST_WORD = 40
_OPEN_SYMBOLS = range(0x10000, 0x110000)

# Each term that the lexicon lists has a symbol of its own. Other terms now and then share one.
_listed = {known.term_of("have"): HAVE, known.term_of("like"): LIKE}
_STANDS_FOR = {term: known.term_of(kind) for term, (kind, _) in known.KINDS.items()}
_STANDS_FOR |= {term: _STANDS_FOR.get(wider, wider) for term, wider in known.BROADER.items()}


def _term_symbol(term: str, *, listed: bool = False) -> str:
    term = find_gist(_STANDS_FOR.get(term) or known.polarity(term)[0])
    if listed:
        return _listed.setdefault(term, chr(0x100 + len(_listed)))
    return _listed.get(term) or chr(_OPEN_SYMBOLS[crc32(term.encode()) % len(_OPEN_SYMBOLS)])


def symbols_of(terms: Iterable[str]) -> frozenset[str]:
    """The symbols of a list in the lexicon. Call this on import, before any text is sketched."""
    return frozenset(_term_symbol(term, listed=True) for term in sorted(terms))


def _listed_symbol(name: str) -> str:
    return name if len(name) < 3 else _term_symbol(known.term_of(name), listed=True)


KIND_SYMBOLS = symbols_of(known.KINDS)
# Symbols that stand for several values.
VALUES = KIND_SYMBOLS | symbols_of(known.OPPOSITES) | {NUMBER, ORDINAL, PLACE}
# Symbols that do not tell what a text is about.
WEAK = symbols_of(known.LIGHT_VERBS) | {BREAK, DENIAL, ENDING, CHANGE, MOVE, BE, NUMBER, ORDINAL}
_CUES = {cue: name for name, topic in TOPICS.items() for cue in topic["cues"].split()}
_FIXED: dict[str, str] = {
    **{word: _BY_ROLE.get(role, "") for word, role in known.ROLES.items()},
    **{cue: _listed_symbol(cue) for cue in _CUES},
    **dict.fromkeys(PLACES, PLACE),
    **dict.fromkeys(known.NUMBERS, NUMBER),
    **dict.fromkeys(known.ORDINALS, ORDINAL),
    **{it: _listed_symbol(name) for name, row in _file["symbols"].items() for it in row.split()},
}
TOPIC_OF = {_FIXED[cue]: name for cue, name in _CUES.items()}
_symbols: dict[bytes, str] = {}


def any_of(symbols: Iterable[str]) -> str:
    """A regular expression's class of these symbols, without its brackets."""
    return re.escape("".join(sorted(symbols)))


def sketch(texts: Sequence[str]) -> str:
    """The texts' sketches, a line each. Every step runs in C once the words have been seen."""
    if len(texts) > _TEXTS_AT_ONCE:
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        return "\n".join([sketch(texts[at : at + _TEXTS_AT_ONCE]) for at in starts])
    plain = b" \xff ".join([b"", *[text.encode("utf-8", "replace") for text in texts], b""])
    words = plain.translate(_PLAIN).replace(b"n t ", b"n not ").split()
    symbols: list[Any] = list(map(_symbols.get, words))
    try:
        lines = "".join(symbols)
    except TypeError:  # some words are new
        symbols.append(None)
        at = -1
        while (at := symbols.index(None, at + 1)) < len(words):
            symbols[at] = _learn(words[at])
        lines = "".join(symbols[:-1])
    return lines.replace("|\n", "\n")[1:-1]


def _learn(raw: bytes) -> str:
    word = raw.strip(b",")
    if raw == _BETWEEN_TEXTS:
        symbol = "\n"
    elif not raw.isascii() and (parts := raw.decode().split()) != [raw.decode()]:
        symbol = "".join(_learn(part.encode()) for part in parts)  # at a no-break space
    elif word != raw:
        bare = _symbols.get(word)
        symbol = (_learn(word) if bare is None else bare) + BREAK * raw.endswith(b",")
    elif word.isalpha():
        symbol = _symbol(word.decode())
    elif b"0" in word or b"," in word:  # versions, addresses and file names count as numbers
        symbol = NUMBER
    else:
        text = fold(word.decode()).strip("“”‘’«»—–…€£")
        symbol = DENIAL if text.endswith("’t") else text and _symbol(text.partition("’")[0])
    if len(raw) <= _LONGEST_WORD:
        if len(_symbols) >= _MOST_WORDS:
            _symbols.clear()
        _symbols[raw] = symbol
    return symbol


def _symbol(word: str) -> str:
    if word in _FIXED:
        return _FIXED[word]
    if word in known.REWRITES:
        return "".join(map(_symbol, known.REWRITES[word].split()))
    return "" if known.is_aside(word) else _term_symbol(known.term_of(word))
