"""Statements about the world that were revised in one place. Words are lined up, with no parse.

This finds values that the lexicon does not know, and reads sentences that the parser cannot, such
as those about a title: "The author of Never Go Home is ...".
"""

from itertools import takewhile

from memsieve.signals.conflicts import vocabulary as known
from memsieve.signals.conflicts.places import apart
from memsieve.signals.conflicts.syntax import AUXILIARIES, is_inflected, is_past
from memsieve.signals.conflicts.values import Value, kind_of, read_values, unmatched
from memsieve.signals.conflicts.words import Word, roots_of, said

_LONGEST = 70  # words
_LONGEST_GAP = 5
_WELL_DESCRIBED = 4  # words in common that leave room for only one fact
_DENYING = ("negation", "ending")
_UNSURE = (*_DENYING, "hedge", "addition")
_BEFORE_NOUN = ("article", "preposition")
_OPENING = (*_BEFORE_NOUN, "content", "pronoun", "number")
_PERSONAL = frozenset({"?", "i", "my", "we", "our", "you", "user"})
_UNSAID = known.CLASSES | known.LIGHT_VERBS | known.term_set("locate original total before after")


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
        """One name is someone in the owner's life, who does many things, and "a man" is anyone."""
        first = self.words[0]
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
    return bool(one.verb and other.verb) and (_swapped(short, long) or _restated(short, long))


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


def _restated(short: Statement, long: Statement) -> bool:
    """The long statement has all that the short one says, but another value in place of one."""
    ours, theirs = roots_of(short.words), roots_of(long.words)
    start = short.verb if short.words[0].role in ("content", "article") else 0
    values, others = read_values(short.words[start:]), read_values(long.words)
    lost = [it for it in unmatched(values, others) if it.span or not _named_in(it, theirs)]
    if not lost or (len(lost) > 1 and not {it.kind for it in lost} <= {"day", "month"}):
        return False
    value, unsaid = lost[0], _UNSAID.union(*(it.terms for it in lost))
    rivals = [it for it in unmatched(others, values) if it.span or not _named_in(it, ours)]
    rivals = [it for it in rivals if it.comparable(value)]
    subject, frame, their_subject = (
        [word for word in said(part) if word.term not in unsaid]
        for part in (short.words[: short.verb], short.words[short.verb :], long.words[: long.verb])
    )
    missing = [word for word in frame if word.root not in theirs]
    if not rivals or not roots_of(subject[-1:]) <= theirs or len(subject + frame) < 2:
        return False  # "Ilse Varga" may come back as "Varga"
    same_subject = roots_of(their_subject) <= ours
    if value.kind[0] == "#":
        same_subject |= roots_of(subject) <= theirs - roots_of(their_subject)
        reworded = [short.words[short.verb]] * any(it.kind == value.kind != "#" for it in rivals)
        return same_subject and not short.everyday and missing in ([], reworded)
    relation = [word for word in frame if not word.capital]
    single = _has_one([short.words[short.verb], *relation], value.after)
    if missing or not (relation and same_subject and single) or value.kind == "weekday":
        return False
    # Only names and numbers may stand between the relation and its new value.
    at = [word.root for word in long.words].index(relation[-1].root)
    rest = [it for it in said(long.words[at + 1 :]) if it.term not in unsaid]
    near = {it.term for it in takewhile(lambda it: it.role != "content" or it.capital, rest)}
    rivals = [it for it in rivals if it.after == value.after or it.kind != "name"]
    return any(it.terms[0] in near for it in rivals)


def _named_in(value: Value, roots: set[str]) -> bool:
    return known.root_of(value.terms[0]) in roots


def negated(denial: list[Word], claim: list[Word]) -> bool:
    """Whether one text repeats the other with a "not", and perhaps another word here and there."""
    nots = [at for at, word in enumerate(denial) if word.role in _DENYING]
    if len(nots) != 1 or any(it.role in _DENYING for it in claim) or denial[-1].text == "?":
        return False
    ours, theirs, denied = roots_of(said(denial)), roots_of(said(claim)), said(denial[nots[0] :])
    added = [word for word in said(denial) if word.root not in theirs]
    dropped = [word for word in said(claim) if word.root not in ours]
    shared = len(ours & theirs)
    if not (said(denial[: nots[0]]) or denial[0].role == "pronoun" or denial[0].text == "no"):
        return False  # the parser knows better what the owner does and likes
    if len(added) > len(dropped) or 2 * len(dropped) >= shared or len(denied) <= len(added):
        return False  # a denial with more words is a narrower one
    if any(it.capital or kind_of(it) or it.role != "content" for it in added):
        return False  # another name or value
    if any(it.role == "hedge" or (it.capital and it is claim[0]) for it in dropped):
        return False  # a wish, or another subject
    axes = [{known.polarity(word.term)[0] for word in part} for part in (added, dropped)]
    if axes[0] & axes[1] or any(it.role == "degree" and it not in claim for it in denial):
        return False  # "not unhappy", "not often"
    return shared >= 3 + 2 * sum(it is not denied[0] or it.term in known.ONCE_VERBS for it in added)
