"""The owner's dentist or favourite food, wherever in a text it is named."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from memsieve.signals.conflicts import vocabulary as known
from memsieve.signals.conflicts.values import kind_of
from memsieve.signals.conflicts.words import Word, terms_of

_OFFICES = known.OFFICES - known.term_set("contact partner lead head owner author")
_TITLES = known.term_set("dr mr mrs ms prof")
_VAGUE = known.term_set("thing part one like")
_DOUBTS = frozenset({"negation", "ending", "addition", "hedge"})
_ONE_OF_SEVERAL = frozenset({"old", "was", "second", "other", "1", "also"})
_NEAR = 6  # words


def replaced(older: Sequence[Word], newer: Sequence[Word]) -> bool:
    """Whether both texts fill one office, or name one favourite, and neither has the other's."""
    old, new = dict(_filled(older)), dict(_filled(newer))
    return any(
        old[slot].isdisjoint(terms_of(newer)) and new[slot].isdisjoint(terms_of(older))
        for slot in old.keys() & new.keys()
        if old[slot] and new[slot]
    )


def _filled(words: Sequence[Word]) -> Iterator[tuple[str, frozenset[str]]]:
    for at, word in enumerate(words[1:], 1):
        if words[at - 1].text != "my" or not (word.term in _OFFICES or word.text == "favorite"):
            continue
        before = _in_sentence(words[max(at - 1 - _NEAR, 0) : at - 1][::-1])
        after = _in_sentence(words[at + 1 : at + 1 + _NEAR])
        if any(it.role in _DOUBTS or it.text in _ONE_OF_SEVERAL for it in before + after):
            continue
        if word.text == "favorite":
            yield from _favorite(before, after)
        elif not word.text.endswith("s") and not (after and after[0].role == "possessive"):
            linked = bool(after) and (after[0].role == "be" or after[0].text == ",")
            yield word.term, _name(after[linked:]) or _name(_complement(before))


def _in_sentence(words: Sequence[Word]) -> list[Word]:
    return list(takewhile(lambda word: word.role != "boundary", words))


def _complement(before: list[Word]) -> list[Word]:
    """The words, read backwards, that are said to be "my ...": "Ana is", "Ana took over as"."""
    if not before or not (before[0].role == "be" or before[0].text == "as"):
        return []
    return [word for word in before[1:] if word.role == "content" and word.term not in known.VERBS]


def _name(words: list[Word]) -> frozenset[str]:
    name = takewhile(lambda it: it.capital and it.role == "content" and not kind_of(it), words)
    return terms_of(name) - _TITLES


def _favorite(before: list[Word], after: list[Word]) -> Iterator[tuple[str, frozenset[str]]]:
    category = list(takewhile(lambda word: word.role == "content", after))
    rest = after[len(category) :]
    if rest and rest[0].role == "be":
        value = list(takewhile(lambda word: word.role != "coordinator", rest[1:]))
    elif not rest or rest[0].role == "coordinator" or [it.text for it in rest[:2]] == ["of", "all"]:
        value = _complement(before)
    else:
        return  # "my favourite food to cook"
    kind = " ".join(word.term for word in category) or next(filter(None, map(kind_of, value)), "")
    if kind and kind not in _VAGUE:
        yield f"favorite {kind}", terms_of(value) - _VAGUE - terms_of(category)
