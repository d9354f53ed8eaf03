"""Reads the lexicons: for each language, the phrases that express each concept."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memsieve.signals.folding import INVISIBLE, fold, letters_of

# A set of languages is a bit mask. MIXED holds every phrase distinctive enough to be recognised
# among another language's words.
MIXED, ENGLISH, EVERY_LANGUAGE = 1, 2, -1
_DISTINCTIVE_BYTES = 6
_CHOICE = re.compile(r"\(([^()]*)\)")
_MISSPELT = re.compile(r"~(\w+)")


class Lexicon(NamedTuple):
    phrases: dict[bytes, dict[str, int]]
    """Folded phrase -> concept -> languages. A space at either end is a word boundary."""
    verb_anywhere: int
    """The languages in which the verb of an order need not open its clause."""


def listed(entries: str) -> Iterator[str]:
    """Every phrase of the entries, which commas or line breaks part."""
    for entry in filter(str.strip, re.split("[,\n]", entries)):
        yield from expand(entry)


def expand(entry: str) -> Iterator[str]:
    """Every phrase an entry stands for: `(a|b)` is a choice, `~word` allows one slip."""
    if match := _CHOICE.search(entry):
        options: Iterable[str] = match[1].split("|")
    elif match := _MISSPELT.search(entry):
        options = _slips(match[1])
    else:
        yield " ".join(entry.split())
        return
    for option in options:
        yield from expand(entry[: match.start()] + option + entry[match.end() :])


def _slips(word: str) -> Iterator[str]:
    yield word
    for at in range(1, len(word) - 1):
        yield word[:at] + word[at + 1 :]
        yield word[: at + 1] + word[at:]
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _folded(phrase: str) -> bytes:
    """The phrase as it appears in folded text. A `*` at either end lifts that word boundary."""
    words = b" ".join(letters_of(fold(phrase).replace(INVISIBLE, b"")).split())
    if not words or "*" in phrase.strip("*") or set(phrase) & set("(|)"):
        raise ValueError(f"malformed phrase in a lexicon: {phrase!r}")
    return b" " * (phrase[0] != "*") + words + b" " * (phrase[-1] != "*")


def read_lexicon(folder: Path) -> Lexicon:
    phrases: dict[bytes, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    verb_anywhere = 0
    for number, path in enumerate(sorted(folder.glob("*.toml")), start=2):
        table = tomllib.loads(path.read_text("utf-8"))
        language = {"en": ENGLISH, "any": EVERY_LANGUAGE}.get(path.stem, 1 << number)
        verb_anywhere |= language if table.get("verb_anywhere") else 0
        for concept, entries in table["concepts"].items():
            for phrase in listed(entries):
                spellings = [clitic + phrase for clitic in ("", *table.get("clitics", ()))]
                if table.get("unspaced"):
                    spellings = [f"*{s}*" for s in expand(phrase.replace(" ", "( |)"))]
                for folded in map(_folded, spellings):
                    distinctive = len(folded.strip()) >= _DISTINCTIVE_BYTES
                    phrases[folded][concept] |= language | (MIXED if distinctive else 0)
    return Lexicon(phrases, verb_anywhere)
