"""One spelling for every way of writing a letter, and the way back to the original text."""

import codecs
import re
import string
import unicodedata
from bisect import bisect_left, bisect_right
from itertools import accumulate

INVISIBLE = b"\x7f"
"""What `fold` leaves in place of a character that shows nothing."""

# Letters of any script that pass for Latin ones. The lexicons are folded too, so Russian and
# Greek still match themselves.
_LOOK_ALIKES = dict(
    zip(
        "авеһнікјморԛѕтсухԁԝӏαβεζηικμνορτυχϲօոսհıłđøðɑɡɩ",
        "abehhikjmopqstcyxdwlabezhikmnoptyxconuhildodagi",
        strict=True,
    )
)
_VARIANTS = dict(zip("ىیکةۀ", "ييكهه", strict=True)) | {"ـ": "", "œ": "oe", "æ": "ae"}
_PUNCTUATION = {
    **dict.fromkeys("。।॥۔؟", ". "),
    **dict.fromkeys("、،؛¿¡", ","),
    **dict.fromkeys("“”„‟«»「」『』", '"'),
    **dict.fromkeys("‘’‚‹›ʼ", "'"),
    **dict.fromkeys("‐‑‒–—―−•", "-"),
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    "【": "[",
    "】": "]",
}
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0000-\U000e0fff]"
)
# Accents, Hebrew and Arabic vowel points, and the nukta. Indic and Thai vowel signs are letters.
_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u0591-\u05c7\u064b-\u065f\u0670\u093c\u09bc"
    "\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f]"
)
_STYLED_LETTER = re.compile(r"(?:SMALL CAPITAL|LATIN CAPITAL LETTER|SYMBOL LETTER) ([A-Z])$")
_MAX_FOLDS = 30_000


def _fold_part(char: str) -> str:
    if char.isascii():
        return char
    if _OPTIONAL_MARKS.match(char):
        return ""
    category = unicodedata.category(char)
    if char in _PUNCTUATION:
        return _PUNCTUATION[char]
    if category in ("Cf", "Cs", "Cc") or _BLANKS.match(char):
        return INVISIBLE.decode()
    if styled := _STYLED_LETTER.search(unicodedata.name(char, "")):
        return styled[1].lower()
    if category == "Nd":
        return str(unicodedata.digit(char))
    if category[0] not in "LM":
        return " "
    return "".join(_LOOK_ALIKES.get(c) or _VARIANTS.get(c, c) for c in char.casefold())


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = "".join(map(_fold_part, unicodedata.normalize("NFKD", chr(code))))
        if len(self) < _MAX_FOLDS:
            self[code] = folded
        return folded


_FOLDS = _Folds()


def _fold_run(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    return error.object[error.start : error.end].translate(_FOLDS).encode(), error.end


codecs.register_error("memsieve.fold", _fold_run)


def fold(text: str) -> bytes:
    """The text as UTF-8 between two spaces, without accents, styles or look-alikes."""
    text = f" {text} "
    if text.isascii():
        return text.encode()
    # Visiting only the odd characters is ten times quicker when there are few of them.
    if len(text.encode("ascii", "ignore")) > 0.96 * len(text):
        return text.encode("ascii", "memsieve.fold")
    return text.translate(_FOLDS).encode()


def _letter(byte: int) -> int:
    char = chr(byte)
    if byte > 127 or char == "@":
        return byte
    if char in string.digits:
        return ord("oi2eas6t89"[int(char)])
    return ord(char.lower() if char.isalpha() else " ")


_LETTERS = bytes(map(_letter, range(256)))


def letters_of(folded: bytes) -> bytes:
    """Folded text in lower case, with leetspeak read and punctuation blanked, and nothing moved."""
    if 0x5C in folded:  # a line break written as an escape would stick to the next word
        folded = folded.replace(b"\\n", b"  ").replace(b"\\t", b"  ")
    return folded.translate(_LETTERS)


class Origins:
    """Turns spans of folded text into spans of the text. `gap` is what INVISIBLE became."""

    def __init__(self, text: str, gap: bytes) -> None:
        self._length = len(text)
        self._starts: range | list[int] = range(1, len(text) + 2)
        if not text.isascii() or INVISIBLE.decode() in text:
            widths = {c: len(_FOLDS[ord(c)].encode().replace(INVISIBLE, gap)) for c in set(text)}
            self._starts = list(accumulate(map(widths.__getitem__, text), initial=1))

    def span(self, start: int, end: int) -> tuple[int, int]:
        first = max(bisect_right(self._starts, start) - 1, 0)
        return min(first, self._length), min(bisect_left(self._starts, end), self._length)
