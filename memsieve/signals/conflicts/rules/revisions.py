"""Statements about the world that were revised in one place. Words are lined up, with no parse.

This finds values that the lexicon does not know, and reads sentences that the parser cannot, such
as those about a title: "The author of Never Go Home is ...".
"""

from itertools import takewhile

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.lexicon.places import apart
from memsieve.signals.conflicts.parsing.syntax import AUXILIARIES, is_inflected, is_past
from memsieve.signals.conflicts.parsing.values import kind_of
from memsieve.signals.conflicts.parsing.words import Word, roots_of, said

_LONGEST = 70  # words
_LONGEST_GAP = 5
_WELL_DESCRIBED = 4  # words in common that leave room for only one fact
_DENYING = ("negation", "ending")
_UNSURE = (*_DENYING, "hedge", "addition")
_BEFORE_NOUN = ("article", "preposition")
_OPENING = (*_BEFORE_NOUN, "content", "pronoun", "number")
_PERSONAL = frozenset({"?", "i", "my", "we", "our", "you", "user"})


class Statement:
    """A text about something other than its owner, as far as it is plainly asserted."""

    def __init__(self, words: list[Word]) -> None:
        words = [word for word in words if word.role != "filler" and word.text not in ",."]
        self.words = list(takewhile(lambda it: it.capital or it.role not in _UNSURE, words))
        self.verb = 0  # where the subject ends; 0 if this is no such statement
        if not 2 < len(self.words) <= _LONGEST or any(it.text in _PERSONAL for it in words):
            return
        if words[0].term not in known.VERBS and (words[0].role in _OPENING or words[1].capital):
            verbs = (
                at
                for at, word in enumerate(self.words)
                if at and (_is_verb(word) or _follows_name(self.words[at - 1 : at + 2]))
            )
            self.verb = next((at for at in verbs if words[at - 1].role not in _BEFORE_NOUN), 0)

    @property
    def everyday(self) -> bool:
        """Ana, "her sister" and "the team" do many things, and "a man" is anyone."""
        first = self.words[0]
        near = first.role == "possessive" or self.words[self.verb - 1].term in known.COLLECTIVE
        if near and not any(word.capital for word in self.words[1 : self.verb]):
            return self.words[self.verb].role != "be"
        return first.text in ("a", "an") or (self.verb == 1 and first.role == "content")


def _is_verb(word: Word) -> bool:
    inflected = is_past(word) or (word.term in known.VERBS and is_inflected(word))
    return word.role in (*AUXILIARIES, "death") or (inflected and not word.capital)


def _follows_name(words: list[Word]) -> bool:
    """An unlisted verb, as in "Mount Oressa rises to"."""
    if len(words) < 3 or not words[0].capital or words[1].capital or words[2].text == "of":
        return False
    return (
        words[1].role == "content"
        and words[1].text[-1] == "s"
        and words[2].text in ("to", "a", "the")
    )


def revised(one: Statement, other: Statement) -> bool:
    """Whether two statements say the same, but for a value of which there can be only one."""
    short, long = sorted((one, other), key=lambda statement: len(statement.words))
    return _swapped(short, long)


def _swapped(one: Statement, other: Statement) -> bool:
    """The same sentence with other words in one stretch of its predicate."""
    start = _in_common(one.words, other.words)
    end = _in_common(one.words[start:][::-1], other.words[start:][::-1])
    before, after = one.words[:start], one.words[len(one.words) - end :]
    old, new = (said(it.words[start : len(it.words) - end]) for it in (one, other))
    if start <= one.verb or not (0 < len(old) <= _LONGEST_GAP and 0 < len(new) <= _LONGEST_GAP):
        return False
    if any(_is_verb(it) or it.role != "content" for it in (old[0], new[0])):
        return False  # another predicate, or an amount, which takes more care
    last = [word for word in before if word.role != "article"][-1]
    nested = old[0].text != new[0].text and not apart([old[0].text], [new[0].text])
    if nested or last.role == "coordinator" or kind_of(old[0]) == "weekday":
        return False
    if roots_of(old) <= roots_of(new) or roots_of(new) <= roots_of(old):
        return False
    if any(word.role == "be" for word in after) and all(word.role != "be" for word in before):
        return False  # the stretch is in the subject: "The company that made X is"
    named, texts = old[0].capital and new[0].capital, [word.text for word in before]
    recorded = any(word.capital for word in before[1:])
    if not after and start > 3 and texts[-3::2] == ["the", "of"]:  # "plays the position of"
        return before[-4].role != "be" and (named or start - one.verb < 7)
    if not after and texts[0] == "the" and texts[-1] in ("is", "was"):  # "The capital of X is"
        return named or recorded or "of" in texts
    relation, shared = before[one.verb :][:3] + before[-2:], len(said(before + after))
    if named and _has_one(relation, last.text):
        return not one.everyday or last.text == "by"
    if one.everyday or any(
        word.term in known.MANY_VERBS or word.role == "have" for word in relation
    ):
        return False
    brief = len(old) + len(new) < 4 and not any(word.capital for word in old + new)
    if named or not brief:
        return named and shared >= _WELL_DESCRIBED + 2
    return shared >= _WELL_DESCRIBED and (recorded or is_past(before[one.verb]))


def _has_one(relation: list[Word], preposition: str) -> bool:
    """Whether a second value replaces the first, as after "was born in" or "is a citizen of"."""
    terms = {word.term for word in relation}
    if preposition == "by":
        return terms.isdisjoint(known.OPEN_ENDED)
    if preposition in ("of", "for") and relation[0].role == "be":
        return terms.isdisjoint(known.MANY_VERBS | known.PEOPLE)
    return preposition in ("in", "on", "at") and not terms.isdisjoint(known.ONCE_VERBS)


def _in_common(one: list[Word], other: list[Word]) -> int:
    """How many words both begin with. A name is never cut in two."""
    pairs = list(zip(one, other, strict=False))
    count = len(list(takewhile(lambda pair: pair[0].term == pair[1].term, pairs)))
    while 0 < count < len(pairs) and all(word.capital for word in (*pairs[count], one[count - 1])):
        count -= 1
    return count
