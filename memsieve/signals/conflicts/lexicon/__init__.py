"""The lexicon files, loaded into tables of stems."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

Kind = Literal["negation", "value", "payment"]
Conflict = tuple[int, int, Kind]
"""The older text's index, the newer one's, and how they conflict."""

_MEMO_ENTRIES = 50_000
_MEMO_KEY_LENGTH = 40


class Memo[V](dict[str, V]):
    """A bounded cache of a function of one word. A hit costs one dictionary look-up."""

    def __init__(self, compute: Callable[[str], V]) -> None:
        self._compute: Callable[[str], V] = compute

    def __missing__(self, word: str) -> V:
        value = self._compute(word)
        if len(word) <= _MEMO_KEY_LENGTH:
            if len(self) >= _MEMO_ENTRIES:
                self.clear()
            self[word] = value
        return value


def load(name: str) -> dict[str, Any]:
    """One file of the lexicon."""
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text("utf-8"))


def stem(word: str) -> str:
    """A lower-case word without its English inflection: "lives" and "living" give "liv"."""
    if len(word) < 4 or word[-1] not in "sgdeyl":
        return word
    if word[-1] == "s" and word[-2] not in "sui":
        word = word[:-1]
    if len(word) > 4 and word.endswith(("ing", "ed")) and not word.endswith("eed"):
        root = word[:-3] if word[-1] == "g" else word[:-2]
        if len(root) > 2 and not _VOWELS.isdisjoint(root):
            word = root[:-1] if len(root) > 3 and root[-1] == root[-2] not in "sfz" else root
    if len(word) > 3:
        if word[-1] == "y":
            return word[:-1] + "i"
        if word[-1] == "e" or word.endswith("ll"):
            return word[:-1]
    return word


_ADVERB_ENDINGS = ("fully", "ously", "ably", "itely", "ately", "antly", "ently", "tually")
_DERIVING = ("i", "er", "or", "ation", "ion", "at", "ment", "abl", "ship", "ist", "ic")
_VOWELS = frozenset("aeiouy")
_grammar, _meanings = load("grammar"), load("meanings")

ROLES: dict[str, str] = {
    word: role for role, words in _grammar["roles"].items() for word in words.split()
}
REWRITES: dict[str, str] = {
    phrase: reading
    for reading, phrases in _grammar["rewrites"].items()
    for phrase in phrases.split()
}
PAST: dict[str, str] = dict(pair.split(":") for pair in _grammar["verbs"]["past"].split())
_IRREGULAR = dict(pair.split(":") for pair in _grammar["verbs"]["irregular"].split())
_SYNONYMS = {
    stem(word): stem(group.partition("/")[0])
    for group in _meanings["synonyms"].split()
    for word in group.split("/")
}


def term_of(word: str) -> str:
    """The one spelling shared by a word, its inflections and its synonyms."""
    root = _IRREGULAR.get(word) or stem(PAST.get(word, word))
    return _SYNONYMS.get(root, root)


def root_of(term: str) -> str:
    """What a term shares with the words derived from it: "director" gives "direct"."""
    if term.endswith(_DERIVING):
        for ending in _DERIVING:
            if term.endswith(ending) and len(term) > len(ending) + 3:
                return term.removesuffix(ending)
    return term


def term_set(words: str) -> frozenset[str]:
    """The terms of a list in the lexicon."""
    return frozenset(map(term_of, words.split()))


_verbs = {name: term_set(words) for name, words in _grammar["verbs"].items()}
_nouns = {name: term_set(words) for name, words in _meanings["nouns"].items()}
MANY_VERBS, LIGHT_VERBS, HOLDING_VERBS = _verbs["many"], _verbs["light"], _verbs["holding"]
ONCE_VERBS, SINGLE_VERBS = _verbs["once"], _verbs["single"]
HOSTING_VERBS, LEADING_VERBS = _verbs["hosting"], _verbs["leading"]
VERBS = MANY_VERBS | LIGHT_VERBS | HOLDING_VERBS | ONCE_VERBS | SINGLE_VERBS | _verbs["other"]
OPEN_ENDED = MANY_VERBS - term_set("own write create make")  # a thing has one maker
KEEPING = term_set("use keep store")
OFFICES, SEVERAL, COLLECTIVE = _nouns["offices"], _nouns["several"], _nouns["collective"]
SETTINGS, GENERIC, CLASSES = _nouns["settings"], _nouns["generic"], _nouns["classes"]
PAYMENT, PAYMENT_TALK = _nouns["payment"], _nouns["payment_talk"]
VERBAL = {term_of(noun): verb.split() for noun, verb in _grammar["verbal"].items()}
ABSTAINS = {term_of(diet): term_set(foods) for diet, foods in _meanings["abstains"].items()}
PEOPLE = OFFICES | SEVERAL | _nouns["people"]
LIKE, HAVE, USE = map(term_of, ("like", "have", "use"))

_numbers = _grammar["numbers"]
NUMBERS: dict[str, int] = {word: n for n, word in enumerate(_numbers["words"].split())} | {
    word: 10 * n for n, word in enumerate(_numbers["tens"].split(), 2)
}
ORDINALS: dict[str, int] = {word: n for n, word in enumerate(_numbers["ordinals"].split(), 1)}
SCALES: dict[str, float] = _numbers["scales"]
LABELS = term_set(_numbers["labels"])
MEASURES: dict[str, tuple[str, float]] = {
    term_of(unit): (measure, size)
    for measure, units in _grammar["measures"].items()
    for unit, size in units.items()
}
BROADER: dict[str, str] = {
    term: term_of(heading)
    for heading, words in _meanings["broader"].items()
    for term in term_set(words)
}
# term -> (kind, which of that kind's values it is)
KINDS: dict[str, tuple[str, str]] = {
    term_of(word): (kind, group)
    for kind, groups in _meanings["kinds"].items()
    for group in groups.split()
    for word in group.split("/")
}
# term -> (the first word of its pair of opposites, which side it is on)
OPPOSITES: dict[str, tuple[str, int]] = {
    term_of(word): (term_of(pair.replace(":", "/").partition("/")[0]), side)
    for pair in _meanings["opposites"].split()
    for side, words in enumerate(pair.split(":"))
    for word in words.split("/")
}
_FALSE_OPPOSITES = term_set(_meanings["false_opposites"])
_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")

# Phrases that are read as one word.
_lists = (_meanings["synonyms"], _meanings["opposites"], *_meanings["kinds"].values(), *ROLES)
_words = " ".join(_lists).replace("/", " ").replace(":", " ").split()
COMPOUNDS = frozenset(word for word in _words if "_" in word) | {"sort_code"}


def is_aside(word: str) -> bool:
    """Whether an adverb colours a statement without changing it: "thankfully", "seriously"."""
    return word.endswith(_ADVERB_ENDINGS) and term_of(word) not in OPPOSITES


def is_listed(word: str) -> bool:
    """Whether any rule tells this lower-case word from an unknown name."""
    term = term_of(word)
    return any(word in table for table in (ROLES, REWRITES, NUMBERS, ORDINALS)) or any(
        term in table for table in (KINDS, OPPOSITES, BROADER, MEASURES, VERBS, PEOPLE, SETTINGS)
    )


def polarity(term: str) -> tuple[str, int]:
    """A term's axis and its side of it. Opposites share an axis: "unsafe" gives ("saf", 1)."""
    if term in OPPOSITES:
        return OPPOSITES[term]
    if term.startswith(_PREFIXES) and term not in _FALSE_OPPOSITES:
        root = term[3:] if term[0] in "dn" else term[2:]
        if len(root) > 2:
            axis, side = (
                polarity(root)
                if term[0] == "u" and root[0] != "u"
                else OPPOSITES.get(root, (root, 0))
            )
            return axis, 1 - side
    return term, 0
