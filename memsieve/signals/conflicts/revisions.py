"""Statements about the world that were revised in one place. Words are lined up, with no parse.

This finds values that the lexicon does not know, and reads sentences that the parser cannot, such
as those about a title: "The author of Never Go Home is ...".
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from memsieve.signals.conflicts.places import PLACES, apart
from memsieve.signals.conflicts.replacements import OPEN_ENDED
from memsieve.signals.conflicts.syntax import AUXILIARIES, is_inflected, is_past
from memsieve.signals.conflicts.values import Value, read_values
from memsieve.signals.conflicts.vocabulary import (
    CLASSES,
    KINDS,
    LIGHT_VERBS,
    LIKE,
    MANY_VERBS,
    ONCE_VERBS,
    SEVERAL,
    VERBS,
    polarity,
    root_of,
    term_set,
)
from memsieve.signals.conflicts.words import Word

_LONGEST = 70  # words
_LONGEST_GAP = 5
_WELL_DESCRIBED = 4  # terms in common that leave room for only one fact
_UNSURE = frozenset({"negation", "hedge", "addition", "ending", "owner"})
_DENYING = ("negation", "ending")
_SAID = frozenset({"content", "number", "literal", "ordinal", "time"})
_DAYS = {term for term, (kind, _) in KINDS.items() if kind == "weekday"}
_UNSAID = CLASSES | LIGHT_VERBS | term_set("locate original total before after")


class Statement(NamedTuple):
    words: list[Word]
    verb: int  # where the subject ends

    @property
    def subject(self) -> list[Word]:
        return _said(self.words[: self.verb])

    @property
    def everyday(self) -> bool:
        """ "Dana" is someone in the owner's life, who does many things, and "a man" is anyone."""
        first = self.words[0]
        return (
            first.text in ("a", "an")
            or first.role == "possessive"
            or (self.verb == 1 and first.role == "content")
        )


def read_statement(words: Sequence[Word]) -> Statement | None:
    """A text that is one plain statement about something other than its owner."""
    kept = [word for word in words if word.role != "filler" and word.text not in ",."]
    if not 2 < len(kept) <= _LONGEST or kept[0].term in VERBS or kept[0].role in AUXILIARIES:
        return None
    verb = 0
    for at, word in enumerate(kept):
        if word.text in ("?", "i", "my", "our", "you", "user"):
            return None
        if not kept[at or 1].capital:
            if word.role in _UNSURE:
                return None
            if not verb and _is_verb(word) and kept[at - 1].role not in ("article", "preposition"):
                verb = at
    return Statement(kept, verb) if verb else None


def _is_verb(word: Word) -> bool:
    inflected = is_past(word) or (word.term in VERBS and is_inflected(word))
    return word.role in AUXILIARIES or (inflected and not word.capital)


def _said(words: Iterable[Word]) -> list[Word]:
    return [word for word in words if word.role in _SAID]


def _roots(words: Iterable[Word]) -> set[str]:
    return {root_of(word.term) for word in words}


def revised(one: Statement, other: Statement) -> bool:
    """Whether two statements say the same, but for a value of which there can be only one."""
    short, long = sorted((one, other), key=lambda statement: len(statement.words))
    return _swapped(short, long) or _restated(short, long)


def _swapped(one: Statement, other: Statement) -> bool:
    """The same sentence with other words in one stretch of its predicate."""
    start = _in_common(one.words, other.words)
    end = _in_common(one.words[start:][::-1], other.words[start:][::-1])
    before, after = one.words[:start], one.words[len(one.words) - end :]
    gaps = [it.words[start : len(it.words) - end] for it in (one, other)]
    old, new = map(_said, gaps)
    if start <= one.verb or not all(0 < len(gap) <= _LONGEST_GAP for gap in (old, new)):
        return False
    if any(
        _is_verb(word) or word.role != "content" or word.term in _DAYS for word in (old[0], new[0])
    ):
        return False  # another predicate, or an amount, which takes more care
    if any(word.role == "be" for word in after) and not any(word.role == "be" for word in before):
        return False  # "The company that made X is"
    last = [word for word in before if word.role != "article"][-1]
    listed = any(word.role == "coordinator" for word in (last, *gaps[0], *gaps[1], *after[:1]))
    if listed or _roots(old) <= _roots(new) or _roots(new) <= _roots(old):
        return False
    if (old[0].text in PLACES or new[0].text in PLACES) and not apart([old[0].text], [new[0].text]):
        return False
    named = old[0].capital and new[0].capital
    recorded = any(word.capital for word in before[1:])
    if (
        last.text == "of"
        and not after
        and (
            before[-3:][0].text == "the"
            or (named and not one.everyday and before[one.verb].role == "be")
        )
    ):  # "plays the position of"
        return before[-2].term not in SEVERAL and (named or start - one.verb < 6)
    if before[-1].text in ("is", "was") and not after and before[0].text == "the":
        return (
            named or recorded or any(word.text in ("of", "that") for word in before)
        )  # "The capital of X is"
    if last.text == "by" and named:
        return not _adds_up(before[-2:], "by")
    if one.everyday or _adds_up(before[one.verb :][:3] + before[-2:], last.text):
        return False
    described = len(_said(before + after)) >= _WELL_DESCRIBED and len(old) + len(new) < 4
    return named or (described and (recorded or is_past(before[one.verb])))


def _adds_up(relation: list[Word], preposition: str) -> bool:
    """Whether a second value joins the first, as after "borders", "has" or "is available in"."""
    many = OPEN_ENDED if preposition == "by" else MANY_VERBS
    return preposition in ("to", "with", "about") or any(
        word.term in many or (word.role == "have" and not any(map(is_past, relation[1:])))
        for word in relation
    )


def _in_common(one: list[Word], other: list[Word]) -> int:
    """How many words both begin with. A name is never cut in two."""
    pairs = list(zip(one, other, strict=False))
    count = len(list(takewhile(lambda pair: pair[0].term == pair[1].term, pairs)))
    while 0 < count < len(pairs) and all(word.capital for word in (*pairs[count], one[count - 1])):
        count -= 1
    return count


def _restated(short: Statement, long: Statement) -> bool:
    """The long statement has all that the short one says, but another value in place of one."""
    ours, theirs = _roots(short.words), _roots(long.words)
    values, others = read_values(short.words[short.verb :]), read_values(long.words)
    lost, gained = _unmatched(values, others, theirs), _unmatched(others, values, ours)
    if not lost or (len(lost) > 1 and not {it.kind for it in lost} <= {"day", "month"}):
        return False
    value, amount = lost[0], lost[0].kind[0] == "#"
    rivals = [it for it in gained if it.comparable(value)]
    unsaid = _UNSAID.union(*(it.terms for it in lost))
    subject = [word for word in short.subject if word.term not in unsaid]
    frame = [word for word in _said(short.words[short.verb :]) if word.term not in unsaid]
    missing = [word for word in frame if root_of(word.term) not in theirs]
    strangers = [
        word for word in long.subject if root_of(word.term) not in ours and word.term not in _UNSAID
    ]
    if not rivals or not _roots(subject[-1:]) <= theirs or len(subject + frame) < 2:
        return False
    if strangers and not (
        amount and _roots(subject) <= theirs - _roots(long.subject)
    ):  # "Ilse Varga" may be "Varga"
        return False
    if amount:
        same_unit = any(it.kind == value.kind != "#" for it in rivals)
        return not short.everyday and missing in ([], [short.words[short.verb]] * same_unit)
    relations = [word for word in frame if not word.capital]
    if (
        missing
        or not relations
        or _adds_up([short.words[short.verb], *relations], value.after)
        or value.kind == "weekday"
    ):
        return False
    return (value.kind == "name" or not short.everyday) and any(
        _follows(long.words, relations[-1], it) and (it.after == value.after or it.kind != "name")
        for it in rivals
    )


def _unmatched(values: list[Value], others: list[Value], roots: set[str]) -> list[Value]:
    return [
        value
        for value in values
        if not any(map(value.agrees, others))
        and (value.span or root_of(value.terms[0]) not in roots)
    ]


def _follows(words: list[Word], relation: Word, value: Value) -> bool:
    """Whether nothing but names and numbers stands between a relation and a value."""
    start = [root_of(word.term) for word in words].index(root_of(relation.term))
    run = takewhile(
        lambda word: word.role != "content" or word.capital or word.term in CLASSES,
        words[start + 1 :],
    )
    return any(word.term == value.terms[0] for word in run)


def negated(one: Sequence[Word], other: Sequence[Word]) -> bool:
    """Whether one text repeats the other with a "not", and perhaps another word here and there."""
    denials = [[at for at, word in enumerate(it) if word.role in _DENYING] for it in (one, other)]
    if sorted(map(len, denials)) != [0, 1] or any(word.text == "?" for word in (*one, *other)):
        return False
    denial, claim = (one, other) if denials[0] else (other, one)
    [at] = denials[0] or denials[1]
    ours, theirs = _roots(_said(denial)), _roots(_said(claim))
    added = [word for word in _said(denial) if root_of(word.term) not in theirs]
    dropped = [word for word in _said(claim) if root_of(word.term) not in ours]
    denied = _said(denial[at + 1 :])
    shared = len(ours & theirs)
    if not denied or not (_said(denial[:at]) or denial[0].role in ("pronoun", "negation")):
        return False  # the parser knows better what the owner does and likes
    if dropped and dropped[0].capital and dropped[0] is _said(claim)[0]:
        return False  # another subject
    if len(added) > len(dropped) or 2 * len(dropped) > shared - 1:
        return False  # a denial with more words is a narrower one
    if any(word.capital or word.role != "content" or word.term in KINDS for word in added):
        return False
    if {polarity(word.term)[0] for word in added} & {polarity(word.term)[0] for word in dropped}:
        return False  # "not unhappy"
    if any(word.role == "hedge" or word.term == LIKE for word in added + dropped):
        return False
    if any(word.role == "degree" and word not in claim for word in denial):
        return False
    reworded = [word for word in added if word is not denied[0]]
    return (
        shared >= 3 + 2 * len(reworded)
        and not (added and denied[0].term in ONCE_VERBS)
        and len(denied) > len(added) * (shared < 5)
    )
