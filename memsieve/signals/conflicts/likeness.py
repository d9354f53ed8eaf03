"""Whether two sketches are near enough for their texts to be worth parsing.

They are if one has nearly all of the other, if one denies, ends or changes what the other has, or
if the owner gives a figure for the same thing in both.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, reduce
from operator import or_

from memsieve.signals.conflicts import lexicon as known
from memsieve.signals.conflicts import sketches as mark
from memsieve.signals.conflicts.lexicon.gists import QUANTITIES, RELATIONS
from memsieve.signals.conflicts.sketches import (
    BE,
    BREAK,
    DENIAL,
    NUMBER,
    OWNED,
    OWNER,
    any_of,
    symbols_of,
)

UNTELLING = mark.WEAK | {OWNER, OWNED, mark.IT}
_ASIDES = known.term_set("need person big thing time day month year after know good sure")
_ASIDES |= known.GENERIC | known.term_set("learn willing open")
# What a denial may have that the text which it denies lacks.
_OPTIONAL = UNTELLING | {mark.FAVORITE} | (symbols_of(_ASIDES) - mark.KIND_SYMBOLS)
_WHEN = known.term_set("monday june summer after last time")
_VAGUE = symbols_of({*known.MEASURES, *_WHEN}) | {mark.PLACE}
_SINGLE = symbols_of(RELATIONS | QUANTITIES | known.OFFICES | known.SETTINGS) | {mark.FAVORITE}

# Symbols are compared as the bits of an integer, which is quicker than a set. Most share theirs.
_SHARED_BITS = 383
_OWN_BITS = {it: _SHARED_BITS + at for at, it in enumerate(sorted(_VAGUE | _SINGLE))}
_bit = known.Memo(
    lambda it: 0 if it in UNTELLING else 1 << _OWN_BITS.get(it, ord(it) % _SHARED_BITS)
).__getitem__


def _bits(symbols: Iterable[str]) -> int:
    return reduce(or_, map(_bit, symbols), 0)


_SPECIFIC, _SLOTS = ~_bits(_VAGUE), _bits(_SINGLE)
_CUE = re.compile(f"[{any_of([DENIAL, mark.ENDING, mark.CHANGE, mark.MOVE])}]")
_WEEKDAY, _LABELS = any_of(symbols_of(known.term_set("monday"))), any_of(symbols_of(known.LABELS))
_FIGURE = rf"[{NUMBER}{_WEEKDAY}](?<![{_LABELS}].)"
_has_figure = re.compile(_FIGURE).search
# A figure soon after "I" or "my", or after what is said of something of the owner's.
_OWN_FIGURE = re.compile(
    rf"(?:{OWNER}[^|]{{0,6}}?|{OWNED}(?:[^|]{{0,3}}?|[^|]{{0,7}}?[=h>^])){_FIGURE}[^|]{{0,5}}"
)
# What is counted, or what of the owner's is said to be something.
_MEASURED = re.compile(rf"[^|]?{NUMBER}[^|]{{0,2}}|{OWNED}[^|]{{1,2}}[=h>^]")
_SHORT = 8  # symbols
_LONG = 30  # symbols; so many meet another text's by chance
_STRETCH = 4  # words


def related(sketches: Sequence[str]) -> list[list[int]]:
    """Which two of a few sketches may conflict."""
    bits = list(map(_bits, sketches))
    sizes = list(map(int.bit_count, bits))
    order = sorted(range(len(sketches)), key=sizes.__getitem__)
    personal = [OWNER in it or OWNED in it for it in sketches]
    found = []
    for place, a in enumerate(order, 1):
        first, enough, mine = bits[a], _enough(sizes[a]), personal[a]
        for b in order[place:]:
            shared = (first & bits[b]).bit_count()
            # Only the owner says things in passing. Other texts must share much of what they say.
            if shared >= enough or (mine and shared and personal[b]):
                one, other = sketches[a], sketches[b]
                if (
                    (shared >= enough and _alike(one, other, first & bits[b], sizes[a], sizes[b]))
                    or (_CUE.search(one + other) and (_seeks(one, other) or _seeks(other, one)))
                    or (mine and personal[b] and _recounts(one, other))
                ):
                    found.append(sorted((a, b)))
    return found


@cache
def _enough(size: int) -> int:
    """How many of a sketch's telling symbols another must have: half, or most of a long one's."""
    return max(size // 2, min(size - _STRETCH + 1, size * 3 // 4), size > 0)


def _alike(one: str, other: str, common: int, fewer: int, more: int) -> bool:
    """Whether the other text has all of one but a value, or a word here and there."""
    shared = common.bit_count()
    unshared, extra = fewer - shared, more - shared  # what only one has, and only the other
    if unshared > 1 and unshared + extra > 6 and (BE not in one or BE not in other):
        return False
    if unshared > 1 and shared > 3 and BREAK in one and BREAK in other:
        return False  # several clauses each, and several differences
    if common & _SLOTS and BE in other + one and extra <= min(3 * shared, 5) and shared <= 4:
        return True  # the holder of an office may have a long name
    if shared > 4:
        return extra <= 2 or 3 * extra <= shared or (not unshared and len(other) <= _LONG)
    if not common & _SPECIFIC:  # "it is new", "it is not new"
        return not extra and one.replace(DENIAL, "")[-2:] == other.replace(DENIAL, "")[-2:]
    if extra <= min(shared, 2) or (not unshared and extra <= 3 * shared + 2):
        return True
    if one.lstrip(BREAK + OWNER + OWNED)[0] not in other:
        return False  # another subject
    valued = bool(common & _SLOTS) or (NUMBER in one and NUMBER in other)
    nearly_all = unshared <= 1 + valued < shared + valued and extra <= 2 * shared < 8
    return nearly_all or extra <= min(shared + valued, 3)


def _seeks(seeker: str, other: str) -> bool:
    """Whether a clause of the other text says what the seeker denies, ends or changes."""
    spare = 2 if len(other) < 2 * _SHORT else 3
    for needs in sought(seeker):
        for clause in other.split(BREAK) if needs.issubset(other) else ():
            strangers = set(clause).difference(_OPTIONAL, seeker)
            if (
                needs.issubset(clause)
                and DENIAL not in clause
                and len(strangers) <= spare + len(needs)
            ):
                return True
    return False


@lru_cache(maxsize=256)
def sought(sketch: str) -> list[frozenset[str]]:
    """For each denial, ending, change or plain value, the symbols of a text that it may hit."""
    needs: list[Iterable[str]] = []
    if len(sketch) < _SHORT and not _SINGLE.isdisjoint(sketch):  # "my rent is 800"
        needs.append(set(sketch) - UNTELLING - _VAGUE)
    for cue in _CUE.finditer(sketch):
        before = sketch[: cue.start()].rpartition(BREAK)[2]
        after = sketch[cue.end() :].partition(BREAK)[0].partition(mark.IT + BE)[0]
        subject = [part for part in before if part not in _OPTIONAL][-2:]
        rest = [part for part in after if part not in _OPTIONAL]
        if cue[0] == mark.ENDING:
            needs.append([part for part in rest if part not in _VAGUE][:1] or subject or after[:1])
        elif cue[0] != DENIAL:
            needs += [part for part in subject + rest[:2] if part not in _VAGUE]
        elif rest:
            liked = [mark.LIKE] if after[0] == mark.LIKE and len(rest) > 1 else []
            needs.append(subject + liked + rest[:3])
        elif len(sketch) < _SHORT:  # in a longer text, "I don't know" denies nothing elsewhere
            needs.append(subject or after[:2].replace(mark.IT, ""))
    return [frozenset(it) for it in needs if it]


def _recounts(one: str, other: str) -> bool:
    """Whether both give a figure for one thing."""
    if not ((ours := _figures(one)) and (theirs := _figures(other))):
        return False
    if not (common := _bits(ours) & _bits(theirs) & _SPECIFIC):
        return False
    measured = _bits("".join(_MEASURED.findall(ours + BREAK + theirs))) | _SLOTS
    return bool(common & measured) or (common.bit_count() > 2 and OWNER in one)


@lru_cache(maxsize=256)
def _figures(sketch: str) -> str:
    """The clauses that have a figure. Unless a brief text says "I", it must be the owner's own."""
    if len(sketch) > (_LONG if OWNER in sketch else _SHORT):
        return BREAK.join(_OWN_FIGURE.findall(sketch))
    return BREAK.join(filter(_has_figure, sketch.split(BREAK)))


def revises(one: str, other: str, text: str, other_text: str) -> bool:
    """A likeness strict enough for a large store, where many texts are `related` by chance.

    The texts differ in one stretch of words, which in a long text must be a value or a name.
    """
    short, same = len(one) < _SHORT, one == other
    if same and short:
        return True
    valued = same or BE in one or (short and not mark.VALUES.isdisjoint(one))
    if not valued or abs(len(one) - len(other)) >= _STRETCH or len(one.strip(other)) > _STRETCH:
        return False
    words, others = text.split(), other_text.split()
    own = [at for at, word in enumerate(words) if word not in others]
    if not own:
        return same
    if max(own[-1] - own[0], abs(len(words) - len(others))) >= _STRETCH:
        return False
    if short:
        return 2 * len(own) < len(words)
    unbroken = own[-1] - own[0] < len(own)
    numbered = known.term_of(words[own[0] - 1]) in known.LABELS  # another ticket
    return unbroken and not numbered and (same or all(words[at].istitle() for at in own))
