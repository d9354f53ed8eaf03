"""A text as words, each with its term and its role in the sentence."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.keywords import fold
from memsieve.signals.conflicts.lexicon import NUMBERS, REWRITES, ROLES, term_of
from memsieve.signals.conflicts.lexicon.places import PLACES


class Word(NamedTuple):
    text: str
    term: str
    role: str
    capital: bool = False

    @property
    def root(self) -> str:
        return known.root_of(self.term)


NO_WORD = Word("", "", "")

_TOKEN = re.compile(
    r"(?:[A-Z]\.){2,}|(?:Mrs?|Ms|Dr|St|Prof|Jr|Sr|No|vs|[A-HJ-Z])\.(?= \w)|[ap]\.m\.?"
    r"|[$€£#+]?\w+(?:(?:[.:/@'’+-]{1,3}|,(?=\d{3}\b))\w+)*[%+#]*|(?<!\S)/[\w/.-]*\w|['’]s\b|[.,;:!?\n]"
)
_QUANTITY = re.compile(
    r"([$€£]?)(\d[\d,]{0,20}(?:\.\d+)?|\d\d?:\d\d(?::\d\d)?)-?([a-z]{1,8}|%)?\+?"
)
_ASIDE = re.compile(r"(?<= )\((?: ?(born [^()]{1,60})|[^()\d]{1,60})\)")
_LITERAL = re.compile(r"[\d_@#]|\w[./:]\w|^/")
_SAID = frozenset({"content", "number", "ordinal", "time", "literal", "hedge"})
_SIGNS = {"$": "dollar", "€": "euro", "£": "gbp", "%": "percent"}
_CONTRACTIONS = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would", "s": "'s"}
# With a capital in mid-sentence these are names: "New Relic", "May", "Will".
_BESIDE_MONTH = re.compile(r"^(?:in|of|\d\d?) may|may \d")
_BEGIN = term_of("begin")
_BEGINS_ACTIVITY = re.compile(r"(?:\w+ing|to|an?)$")
_AFTER_IS = frozenset({"negation", "article", "preposition", "change", "time"})
_MAY_BE_NAMES = frozenset({"filler", "hedge", "auxiliary", "ending_verb"})


def said(words: Iterable[Word]) -> list[Word]:
    """The words that carry meaning."""
    return [word for word in words if word.role in _SAID]


def terms_of(words: Iterable[Word]) -> frozenset[str]:
    return frozenset([word.term for word in words if word.role in _SAID])


def roots_of(words: Iterable[Word]) -> set[str]:
    return {word.root for word in words}


def read_words(text: str) -> list[Word]:
    """The text's words, with contractions opened and set phrases rewritten."""
    if "(" in text:  # an aside is skipped, unless it gives a date of birth or a figure
        text = _ASIDE.sub(lambda aside: f"was {aside[1]} and" if aside[1] else "", text)
    tokens = _TOKEN.findall(text.replace("$ ", "$").replace(" %", "%"))
    words = list(chain.from_iterable(map(_expansions.__getitem__, tokens)))
    texts = [word.text for word in words]
    read: list[Word] = []
    resume = 0
    for at, word in enumerate(words):
        if at < resume:
            continue
        for phrase, reading in _PHRASES.get(word.text, ()):
            if texts[at : at + len(phrase)] == phrase:
                if phrase[0] == "used" and read and read[-1].role == "be":
                    continue  # "is used to sign releases"
                resume = at + len(phrase)
                read += [make_word(part, word.capital and "_" in part) for part in reading]
                break
        else:
            if word.text == "may" and _BESIDE_MONTH.search(
                " ".join(texts[:at][-1:] + texts[at:][:2])
            ):
                word = Word("may", "may_month", "content", True)
            elif (
                word.capital and word.role in _MAY_BE_NAMES and at and texts[at - 1] not in ".!?:,"
            ):
                word = Word(word.text, word.text, "content", True)
            elif word.term == _BEGIN and _BEGINS_ACTIVITY.match(" ".join(texts[at + 1 : at + 2])):
                continue  # "started running" says "runs"
            elif word.text == "'s" and texts[at + 1 : at + 2] and words[at + 1].role in _AFTER_IS:
                word = make_word("is")
            read.append(word)
    return read


def make_word(text: str, capital: bool = False) -> Word:
    """One lower-case word, looked up in the lexicon."""
    if text in NUMBERS:
        return Word(str(NUMBERS[text]), str(NUMBERS[text]), "number")
    if text.isdigit() and text.isascii():
        return Word(text, text, "number")
    adverb = not capital and known.is_aside(text)
    return Word(text, term_of(text), ROLES.get(text, "filler" if adverb else "content"), capital)


def _expand(token: str) -> tuple[Word, ...]:
    """The words in one token: "don't", "well-known" and "$5" each hold two."""
    text, capital = fold(token).replace("’", "'"), token[0].isupper()
    if text == "\n":
        return (make_word("."),)
    if len(text) > 1 and (text[-1] == "." or text in ("a.m", "p.m")):
        text = "number" if text == "no." else text.replace(".", "")
        return (Word(text, text, "content", capital),)
    if text in REWRITES:
        return tuple(map(make_word, REWRITES[text].split()))
    if quantity := _QUANTITY.fullmatch(text):
        sign, digits, suffix = quantity.groups()
        digits = digits.replace(",", "")
        if suffix in ("st", "nd", "rd", "th"):
            return (Word(digits, digits, "ordinal"),)
        suffix = {"m": "million", "b": "billion"}.get(suffix, suffix) if sign else suffix
        units = (make_word(_SIGNS.get(part, part)) for part in (suffix, sign) if part)
        return Word(digits, digits, "time" if ":" in digits else "number"), *units
    root, apostrophe, ending = text.rpartition("'")
    if apostrophe and len(text) < 40:
        if ending == "t" and len(root) > 1:
            return make_word(root[:-1]), make_word("not")
        if ending == "s" and ROLES.get(root) in ("pronoun", "relative"):
            return make_word(root), make_word("is")
        if ending in _CONTRACTIONS:
            opening = _expand(token[: token.replace("’", "'").rfind("'")]) if root else ()
            return *opening, make_word(_CONTRACTIONS[ending])
    parts = text.split("-")
    if 1 < len(parts) < 5 and parts[-1].isalpha() and all(part.isalnum() for part in parts):
        if parts[0] == "non":
            return make_word("non" + parts[1]), *map(make_word, parts[2:])
        return tuple(make_word(part, capital) for part in parts)
    if _LITERAL.search(text):
        return (Word(text, text.removeprefix("v") if text[1:2].isdigit() else text, "literal"),)
    return (make_word(text, capital),)


def _index_phrases() -> dict[str, list[tuple[list[str], list[str]]]]:
    readings = {phrase: phrase for phrase in (*known.COMPOUNDS, *PLACES)} | REWRITES
    phrases: dict[str, list[tuple[list[str], list[str]]]] = {}
    for phrase in sorted((phrase for phrase in readings if "_" in phrase), key=len, reverse=True):
        parts = [str(NUMBERS.get(part, part)) for part in phrase.split("_")]
        phrases.setdefault(parts[0], []).append((parts, readings[phrase].split()))
    return phrases


_PHRASES = _index_phrases()
_expansions = known.Memo(_expand)
