"""A sentence repeated with a "not" or an opposite, and perhaps another word here and there.

The words are compared with no parse, so this reads sentences that the parser cannot.
"""

from collections import defaultdict
from itertools import product, starmap

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts.lexicon.gists import gist_of
from memsieve.signals.conflicts.parsing.values import kind_of
from memsieve.signals.conflicts.parsing.words import Word, said
from memsieve.signals.conflicts.rules.revisions import Statement

_DENYING = ("negation", "ending")
_CONTRARIES: dict[str, set[str]] = defaultdict(set)
for _pair in known.load("contraries")["pairs"].split():
    _sides = [known.term_set(side.replace("/", " ")) for side in _pair.split(":")]
    for _one, _other in product(*_sides):
        _CONTRARIES[_one].add(_other)
        _CONTRARIES[_other].add(_one)


def negated(denial: list[Word], claim: list[Word]) -> bool:
    """Whether the first text is the second with a "not"."""
    nots, theirs = _nots(denial), _nots(claim)
    if len(nots) != 1 or theirs or denial[-1].text == "?":
        return False
    before, denied = said(denial[: nots[0]]), said(denial[nots[0] :])
    if not (before or denial[0].role == "pronoun" or denial[0].text == "no"):
        return False  # the parser knows better what the owner does and likes
    added, dropped, shared = _differences(denial, claim)
    # "Was never admitted as a member" only puts it another way. Other words narrow a denial.
    verb = denied[:1] if denied[1:] and not denied[0].text.endswith(("ly", "little")) else []
    narrowing = [word for word in added if word not in verb]
    if len(narrowing) > len(dropped) or 2 * len(dropped) >= shared or len(denied) <= len(added):
        return False
    if not all(map(_is_plain, added)) or any(starmap(_contrary, product(added, dropped))):
        return False  # another name or value, or "not unhappy"
    if any(it.role == "hedge" or (it.capital and it is claim[0]) for it in dropped):
        return False  # a wish, or another subject
    if any(it.role == "degree" and it not in claim for it in denial):
        return False  # "not often"
    return shared >= 3 + 2 * sum(it is not denied[0] or it.term in known.ONCE_VERBS for it in added)


def inverted(one: Statement, other: Statement) -> bool:
    """Whether two statements about the world are the same but for a word and its opposite."""
    ours, theirs, shared = _differences(one.words, other.words)
    old, new = (it.words[it.verb :] for it in (one, other))
    pairs = product([it for it in ours if it in old], [it for it in theirs if it in new])
    turned = next((pair for pair in pairs if _contrary(*pair)), ())
    if not turned or (one.everyday and one.verb == 1 and one.words[0].text[-1] != "s"):
        return False  # someone in the owner's life may do both
    if old[0] not in turned and old[0].term in known.OPEN_ENDED and old[0].role != "have":
        return False  # "supports dark mode", "supports light mode"
    others = ([word for word in own if word not in turned] for own in (ours, theirs))
    fewer, more = sorted(others, key=len)
    if not fewer:
        named = any(word.capital for word in one.words[1:])
        return shared >= 2 + len(more) or (shared > 1 and named)
    synonyms = all(map(_is_plain, fewer + more))
    return synonyms and shared >= 1 + len(fewer) + len(more)


def _nots(words: list[Word]) -> list[int]:
    return [at for at, word in enumerate(words) if word.role in _DENYING or word.text == "without"]


def _differences(one: list[Word], other: list[Word]) -> tuple[list[Word], list[Word], int]:
    """The words that only the first has, those that only the second has, and how many both have."""
    ours, theirs = ({gist_of(word.term) for word in said(it)} for it in (one, other))
    return (
        [word for word in said(one) if gist_of(word.term) not in theirs],
        [word for word in said(other) if gist_of(word.term) not in ours],
        len(ours & theirs),
    )


def _is_plain(word: Word) -> bool:
    """Whether a word may be a synonym. A name or a value is not."""
    return word.role == "content" and not word.capital and not kind_of(word)


def _contrary(one: Word, other: Word) -> bool:
    axis, side = known.polarity(one.term)
    opposed = known.polarity(other.term) == (axis, 1 - side)
    return opposed or other.term in _CONTRARIES.get(one.term, ())
