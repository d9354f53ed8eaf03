"""Whether two sketches are alike enough for one text to be a revision of the other."""

import re

from memsieve.signals.conflicts.sketches import (
    BE,
    BREAK,
    DENIAL,
    NUMBER,
    TOPIC_OF,
    VALUES,
    WEAK,
    Sketch,
)
from memsieve.signals.conflicts.vocabulary import (
    LABEL_WORDS,
    LABELS,
    LEADING_VERBS,
    MEASURES,
    OFFICES,
    SETTINGS,
)

_PREFIX = re.compile(r" (?:un|in|im|il|ir|dis|non)\w{3}")
_RANK = re.compile(r" (?:is|at|on) \w+ \d")  # "peaked at number 7"
_FIRST_PERSON = re.compile(r"\b(?:[Ii]|[Mm]y)\b")
_NAME = re.compile(r"[a-z:] [A-Z/]|\w[./@]\w")
_MAX_NUMBERS = 6


def alike(one: Sketch, other: Sketch, text: str, other_text: str) -> bool:
    """Whether two texts have enough in common to differ only in a value or a negation."""
    first, second = set(one) - WEAK, set(other) - WEAK
    common = first & second
    shared = len(common)
    unshared = min(len(first), len(second)) - shared
    if NUMBER in one and NUMBER in other:
        close = unshared <= max(1, shared // 3) and (shared or not unshared)
        if close or (
            shared > 1 and _FIRST_PERSON.search(text) and _FIRST_PERSON.search(other_text)
        ):
            return bool(
                not unshared
                or _RANK.search(text)
                or (beside_numbers(one) and beside_numbers(other))
            )
        # Both count the same thing.
        if unshared <= 2 and (_amounts(one) & _amounts(other)) - WEAK - MEASURES.keys():
            return True
    if unshared > shared + 3:
        return False
    if 4 * unshared <= shared or (unshared == 1 and shared):
        if (DENIAL in one) != (DENIAL in other) or not VALUES.isdisjoint(common):
            return True
        if _PREFIX.findall(text) != _PREFIX.findall(other_text):
            return True  # "safe" and "unsafe"
    # What is left may differ in a name, which has no symbol in common with another name.
    if not shared or unshared > 4 or BREAK in one[:-2] or BREAK in other[:-2]:
        return 5 * unshared <= shared > 4
    if not (OFFICES.isdisjoint(common) and SETTINGS.isdisjoint(common)):
        return BE in one or BE in other or unshared == 1
    named = _NAME.search(text) and _NAME.search(other_text)
    if not named:
        return unshared == 1 and one[1:] == other[1:] and not LEADING_VERBS.isdisjoint(one[1:2])
    return _one_gap(one, other)


def _one_gap(one: Sketch, other: Sketch) -> bool:
    """Whether two sketches are the same but for one short stretch."""
    kept = 0
    for pairs in (zip(one, other, strict=False), zip(reversed(one), reversed(other), strict=False)):
        for left, right in pairs:
            if left != right:
                break
            kept += 1
    return (
        kept > 1
        and min(len(one), len(other)) - kept <= min(kept, 3)
        and max(len(one), len(other)) - kept <= 5
    )


def _amounts(symbols: Sketch) -> set[str]:
    """The symbol after each number that is not a label."""
    triples = zip((BREAK, *symbols), symbols, (*symbols[1:], BREAK), strict=False)
    return {after for before, part, after in triples if part == NUMBER and before not in LABELS}


def differ(text: str, other: str, symbols: Sketch) -> bool:
    """Whether two texts with one sketch differ in more than the number of a ticket or the like."""
    if text == other:
        return False
    if "payment" in map(TOPIC_OF.get, symbols) or _RANK.search(text):
        return True
    return _unlabelled(text) != _unlabelled(other)


def _unlabelled(text: str) -> list[str]:
    words = text.lower().split()
    return [
        word
        for before, word in zip(("", *words), words, strict=False)
        if not (before in LABEL_WORDS and word.strip("#.,:").isdigit())
    ]


def beside_numbers(symbols: Sketch) -> list[str]:
    """What the numbers in a text may count, as hooks."""
    hooks, at = [], -1
    for _ in range(min(symbols.count(NUMBER), _MAX_NUMBERS)):
        at = symbols.index(NUMBER, at + 1)
        if not at or symbols[at - 1] not in LABELS:
            beside = [part for part in symbols[at + 1 : at + 3] if part not in WEAK]
            beside += [part for part in symbols[max(at - 2, 0) : at] if part not in WEAK][-1:]
            hooks += [NUMBER + part for part in beside]
    return hooks
