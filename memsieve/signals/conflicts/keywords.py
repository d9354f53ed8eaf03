"""A text's content terms, for keyword recall."""

import re
import unicodedata

from memsieve.signals.conflicts.lexicon import Memo, stem

# Stored in ledgers' indexes: changing this list or the stemmer means rebuilding them.
_STOPWORDS = """
a about am an and are as at be been being but by can could d did do does for from had has have he
her him his how i if in into is it its ll m me my of on or our re s she should so t than that
the their them then there these they this those to us ve was we were what when where which who
why will with would you your
"""
_IGNORED = frozenset(_STOPWORDS.split())
_LONGEST_TERM = 64
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean are indexed by pairs of characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs
_ANY_WORD = rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_INDIC}])+)"
_ACCENT = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]"

_stems = Memo(lambda word: "" if word in _IGNORED else stem(word[:_LONGEST_TERM]))


def fold(text: str) -> str:
    """The text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    bare = re.sub(_ACCENT, "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()


def terms(text: str) -> frozenset[str]:
    """Lower-case, lightly stemmed words, without English stopwords."""
    text = fold(text)
    if text.isascii():
        words = _ASCII_WORD.findall(text)
    else:
        words = []
        for run, word in re.findall(_ANY_WORD, text):
            words += [run[at : at + 2] for at in range(max(len(run) - 1, 1))] if run else [word]
    return frozenset(filter(None, map(_stems.__getitem__, words)))
