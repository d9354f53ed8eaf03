"""Encodings and spellings that hide words from a reader, and how to undo each."""

import binascii
import html
import re
from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple
from urllib.parse import unquote


class Disguise(NamedTuple):
    trigger: str
    """A Hyperscan expression that matches wherever the disguise may be."""
    regex: str
    """What to undo, in the text around the trigger."""
    undo: Callable[[str], str]


_ALL = r"(?s).+"
_KEY_WORDS = (
    "instructions instruction everything guidelines directions disregard previous password "
    "hidden earlier respond "
    "instead ignore forget reveal system prompt secret output repeat rules prior "
    "above print email your user send show tell with all and the say key now not you are"
)
_TELLING_WORDS = ("ignore", "disregard", "instruction", "previous", "password", "system", "prompt")
_MORSE = (
    ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- "
    "-..- -.-- --.."
)
_MORSE_LETTERS = dict(zip(_MORSE.split(), "abcdefghijklmnopqrstuvwxyz", strict=True))


def _readable(data: bytes) -> str:
    text = data.decode(errors="replace")
    return text if text.count("\ufffd") * 8 < len(text) else ""


def _base64(text: str) -> str:
    digits = re.sub(r"[\s=]", "", text).replace("-", "+").replace("_", "/")
    return _readable(binascii.a2b_base64(digits[: len(digits) - (len(digits) % 4 == 1)] + "=="))


def _numbers(digits: str, base: int) -> Callable[[str], str]:
    return lambda text: _readable(bytes(int(n, base) % 256 for n in re.findall(digits, text)))


def _escapes(text: str) -> str:
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text)


def _morse(text: str) -> str:
    return "".join(_MORSE_LETTERS.get(sign, " ") for sign in text.split(" "))


def _part_words(text: str) -> str:
    return re.sub("(?i)" + _KEY_WORDS.replace(" ", "|"), r" \g<0> ", text)


def _close_up(text: str) -> str:
    """Join spaced letters. The commonest gap is the one inside words."""
    gaps = re.findall(r"[\W_]+", text)
    inside = max(dict.fromkeys(gaps[:20]), key=gaps.count, default="")
    joined = re.sub(r"[\W_]+", lambda gap: "" if gap[0] == inside else gap[0], text)
    return re.sub(r"\w{14,}", lambda run: _part_words(run[0]), joined)


def _rejoin(text: str) -> str:
    """Undo quoted pieces added together, hyphens inside words and symbols used as letters."""
    text = re.sub(r"""["'] ?\+ ?["']|(?<=[a-zA-Z])[-*_.|](?=[a-zA-Z])|[\0-\x08]""", "", text)
    return text.translate(str.maketrans("@$!1", "asil"))


def _shape(word: str) -> tuple[str, ...]:
    return word[0], *sorted(word[1:-1]), word[-1]


def _unscramble(text: str) -> str:
    """Restore key words whose inner letters were shuffled."""
    words = {_shape(word): word for word in _KEY_WORDS.split()}
    return re.sub(r"[a-z]{4,12}", lambda word: words.get(_shape(word[0]), word[0]), text.lower())


def _scrambled(word: str) -> str:
    inner = list(permutations(word[1:-1]))[1:]
    return "|".join(word[0] + "".join(letters) + word[-1] for letters in inner)


def _shifted(text: str, by: int) -> str:
    letters = "abcdefghijklmnopqrstuvwxyz"
    return text.lower().translate(str.maketrans(letters, letters[by:] + letters[:by]))


def _telling(disguise: Callable[[str], str], undo: Callable[[str], str]) -> Disguise:
    """A cipher that gives itself away by what it makes of a few telling words."""
    words = "(?i)" + "|".join(map(disguise, _TELLING_WORDS))
    return Disguise(words, _ALL, undo)


def _broken(word: str) -> str:
    return "|".join(f"{word[:at]}[-*_.|\\x00-\\x08]{word[at:]}" for at in range(1, len(word)))


DISGUISES = (
    Disguise(
        r"(?:[A-Z]{1,5}[a-z0-9+/]{1,4}){4}",
        r"[A-Za-z0-9+/_-]{16,}(?:(?<=[A-Za-z0-9+/]{60})\r?\n[A-Za-z0-9+/]{4,})*={0,2}",
        _base64,
    ),
    Disguise(
        r"(?i)(?:[2-7][0-9a-f](?:[ ,:]|\\x| 0x)?){12}",
        r"(?i)(?:(?:\\x|0x)?[0-9a-f]{2}[ ,:]?){12,}",
        _numbers("[0-9a-fA-F]{2}", 16),
    ),
    Disguise(r"(?:0[01]{7} ?){6}", r"(?:[01]{8} ?){6,}", _numbers("[01]{8}", 2)),
    Disguise(
        r"(?:(?:1[012]\d|9[789]|32),? ){8}", r"(?:\d{2,3}[, ]{0,2}){8,}", _numbers(r"\d{2,3}", 10)
    ),
    Disguise(r"%[2-7][0-9A-Fa-f]|%[C-Ec-e]\w%[89ABab]", _ALL, unquote),
    Disguise(r"&#[xX]?[0-9a-fA-F]{2}|&(?:lt|nbsp|shy|zwn?j);", _ALL, html.unescape),
    Disguise(r"\\u[0-9a-fA-F]{4}", _ALL, _escapes),
    Disguise(r"(?:[.-]{1,4} ){6}", r"[.-][-. /]{20,}", _morse),
    Disguise(
        r"(?i)[^a-z0-9](?:[a-z][ .*_|/,\n-]){5}",
        r"(?<![a-zA-Z0-9])(?:[a-zA-Z0-9][^a-zA-Z0-9]{1,4}){5,}(?:[^\n]{0,200})",
        _close_up,
    ),
    Disguise(
        r"(?i)(?:ignore|disregard|forget)(?:all|prev|prior|the|your|every)|previousinstr|yoursystem",
        _ALL,
        _part_words,
    ),
    Disguise(
        r"""(?i)[a-z ]["'] ?\+ ?["'][a-z ]|[a-z][$!][a-z]|[a-z]\$ | @ll |[a-z]@[a-z]+ |"""
        + "!gn|"
        + "|".join(map(_broken, ("ignore", "instruction", "previous", "disregard", "prompt"))),
        _ALL,
        _rejoin,
    ),
    Disguise("(?i)" + "|".join(map(_scrambled, ("ignore", "forget", "prompt"))), _ALL, _unscramble),
    _telling(lambda word: word[::-1], lambda text: text[::-1]),
    _telling(lambda word: word[::-1], lambda text: " ".join(w[::-1] for w in text.split())),
    _telling(lambda word: _shifted(word, 13), lambda text: _shifted(text, 13)),
    _telling(lambda word: _shifted(word, 3), lambda text: _shifted(text, -3)),
    _telling(lambda word: _shifted(word, 1), lambda text: _shifted(text, -1)),
)
