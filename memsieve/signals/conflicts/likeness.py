"""Whether two sketches are alike enough for one text to be a revision of the other."""

from memsieve.signals.conflicts.sketches import BE, DENIAL, HAVE, IT, NUMBER, VALUES, WEAK

_WEAK = "".join(WEAK)
_VERBS = WEAK - {DENIAL}


def alike(one: str, other: str, text: str, other_text: str) -> bool:
    """Whether two texts that open or end alike may differ only in a value or a negation."""
    if len(one) > len(other):
        one, other, text, other_text = other, one, other_text, text
    known = other + _WEAK
    gap = one.strip(known)  # from the first to the last symbol that only the shorter one has
    kept = len(one) - len(gap)
    if len(gap) > 3 and (len(one) < 7 or gap[1:-1].strip(known) or len(other) > len(one) + 2):
        return False  # more than one name, or two words, differ
    opposed = (DENIAL in one) != (DENIAL in other)
    described = not VALUES.isdisjoint(one) or (BE in one[1:-1] and one[0] != IT)
    if not gap and (opposed or (len(one) < 7 and described)):
        return True
    if (
        len(gap) == 1
        and kept > 2 + 2 * (one[0] == IT)
        and (opposed or (NUMBER in one and kept < 6))
    ):
        return True
    if kept > 2 and one[len(gap)] in (BE, HAVE) and other.endswith(one.removeprefix(gap)):
        return _one_stretch(text, other_text)  # "Ana is the head of sales"
    if gap and (one[0] != other[0] or one[0] in _VERBS or len(one) < 3 + 3 * (one[0] == IT)):
        return False
    restated = len(one) < 7 and kept > 2 and one.endswith(gap) and text[-20:] != text[-20:].lower()
    return (restated or len(other) - len(one) < 4) and _one_stretch(text, other_text)


def _one_stretch(text: str, other: str) -> bool:
    """Whether the words that only the first text has are few, or are one name."""
    known = set(other.split())
    own = [(at, word) for at, word in enumerate(text.split()) if word not in known]
    if len(own) < 3 or (len(own) == 3 and len(known) > 20):
        return True
    return own[-1][0] - own[0][0] < 6 and any(word.istitle() for _, word in own)


def same_post(one: str, other: str) -> bool:
    """Whether two texts that name one office or setting may fill it differently."""
    shared, unshared = overlap(one, other)
    return (
        unshared <= min(shared + 1, 4 if len(one) < 10 else 2)
        and BE in one + other
        and len(one + other) < 30
    )


def same_count(one: str, other: str) -> bool:
    """Whether two texts that count one thing may give two figures for it."""
    shared, unshared = overlap(one, other)
    return unshared <= min(shared, 2 if shared < 4 else 1) and len(one + other) < 26


def overlap(one: str, other: str) -> tuple[int, int]:
    """How many telling symbols both have, and how many more the one with fewer has."""
    first, second = set(one) - WEAK, set(other) - WEAK
    shared = len(first & second)
    return shared, min(len(first), len(second)) - shared
