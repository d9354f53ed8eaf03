"""Matching each denial, ending or change in a sketch with the sketches that it may contradict."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from functools import cache

from memsieve.signals.conflicts.likeness import overlap
from memsieve.signals.conflicts.sketches import (
    BE,
    BREAK,
    CHANGE,
    DENIAL,
    ENDING,
    ENDING_ROLES,
    FAVORITE,
    HAVE,
    IT,
    KIND_SYMBOLS,
    LIKE,
    MOVE,
    NUMBER,
    PLACE,
    TOPIC_OF,
    VALUES,
    WEAK,
    any_of,
    symbols_of,
)
from memsieve.signals.conflicts.vocabulary import (
    BROADER,
    GENERIC,
    PEOPLE,
    REWRITES,
    ROLES,
    term_set,
)

_POSSESSIONS = KIND_SYMBOLS | symbols_of(PEOPLE) | symbols_of(BROADER)
_OPTIONAL = WEAK | symbols_of(
    GENERIC | term_set("need person big thing time day year common single interest")
)
_UNSOUGHT = WEAK | symbols_of(term_set("june summer")) | {IT}
# A cue, the rest of its clause, and the first symbol there that tells what it is about.
_CUE = re.compile(
    rf"([!~^>\n])(?:(?<=\n)|(?=([{any_of(_OPTIONAL - {BREAK})}]{{0,4}}([^|\n]?)[^|\n]{{0,8}})))"
)
_FIRST_PERSON = re.compile(r"\b(?:[Ii]|[Mm]y|[Ww]e|[Oo]ur|[Uu]ser)\b").search
_SMALL = 2000  # symbols; up to here, counting one is quicker than counting all
_NEIGHBOURS = 16
_SHORT = 8  # symbols; in a longer text, "it" points at something that the other text lacks


def meetings(lines: str, sketches: list[str], texts: list[str]) -> list[list[int]]:
    """Pairs of a text that denies, ends or changes something, and a text that has that thing."""
    count = lines.count if len(lines) < _SMALL else Counter(lines).__getitem__
    seekers = []
    at = 0
    for cue, after, first in _CUE.findall(lines):
        if cue == "\n":
            at += 1
        elif not first or count(first) > 1 or cue != DENIAL:
            symbols = sketches[at]
            before = symbols[: symbols.index(cue + after)].rpartition(BREAK)[2][-12:]
            for needs in _needs(cue, before, after, symbols):
                if min(map(count, needs)) > 1:
                    seekers.append((at, cue, before + after, needs))
    if not seekers:
        return []

    rarest = [min(needs, key=count) for *_, needs in seekers]
    holders: dict[str, list[int]] = {part: [] for part in rarest}
    sought = set(rarest)
    for at, symbols in enumerate(sketches):
        for part in sought.intersection(symbols):
            holders[part].append(at)
    reach = max(_NEIGHBOURS, len(sketches) // len(seekers))  # keeps the whole pass linear
    pairs = []
    for (at, cue, clause, needs), part in zip(seekers, rarest, strict=True):
        middle = bisect_left(holders[part], at)
        held = holders[part][max(middle - 2 * reach, 0) : middle + reach]
        for needed in needs:
            held = [other for other in held if needed in sketches[other] and other != at]
        if held and (cue != ENDING or _ending()(texts[at].lower())):
            pairs += [
                sorted((other, at))
                for other in held
                if _meets(cue, clause, needs, sketches[other], part)
                and _related(sketches[at], sketches[other], texts[at], texts[other])
            ]
    return pairs


def _related(one: str, other: str, text: str, other_text: str) -> bool:
    """The owner mentions things in passing. Texts about anything else must share their subject."""
    shared, unshared = overlap(one, other)
    return unshared <= shared + 1 or bool(_FIRST_PERSON(text) and _FIRST_PERSON(other_text))


def _needs(cue: str, before: str, after: str, symbols: str) -> list[set[str]]:
    """Another text must have all of one of these sets, to be contradicted by a clause."""
    if cue == DENIAL:
        said = set(after) - _OPTIONAL - {IT} or set(after) - WEAK or set(after[:1])
        vague = said == {IT} and len(symbols) >= _SHORT
        return [said.union(before) - (_OPTIONAL - said)] if said and not vague else []
    subject = [part for part in before if part not in _UNSOUGHT][-2:]
    rest = [part for part in after if part not in _UNSOUGHT][:2]
    parts = (rest[:1] or subject or after[:1]) if cue == ENDING else subject + rest
    return [{part} for part in parts if cue != CHANGE or part not in TOPIC_OF]


@cache
def _ending() -> Callable[[str], object]:
    """Finds a whole phrase of ending, of which a sketch sees one word: "gave up", not "gave"."""
    words = {word for word, role in ROLES.items() if role in ENDING_ROLES}
    words |= {phrase for phrase, reading in REWRITES.items() if words & set(reading.split())}
    phrases = sorted(word.replace("am_", "m_").replace("_", " ") for word in words)
    return re.compile(rf"\ba?(?:{'|'.join(phrases)})\b").search


def _meets(cue: str, seeking: str, needs: set[str], symbols: str, part: str) -> bool:
    """Whether the clause that has a needed symbol could be about what the seeking one is about."""
    before, _, after = symbols.partition(part)
    before, after = before.rpartition(BREAK)[2], after.partition(BREAK)[0]
    if (
        DENIAL in before
        or ENDING in before
        or (before[:1] == IT and IT not in needs and len(needs) < 3)
    ):
        return False
    clause = set(before + part + after)
    shared = clause.intersection(seeking)
    topic, others = len(shared - WEAK), clause - shared - WEAK
    if cue in (CHANGE, MOVE):
        valued = not VALUES.isdisjoint(shared)
        same_opening = (before + part)[0] == seeking[0] and len(shared) > 1
        if cue == MOVE and len(others) <= topic + (part in KIND_SYMBOLS) and part != PLACE:
            return True
        return (
            (valued or same_opening)
            and len(others) <= topic + valued
            and (topic > 1 or len(others) < 2 or NUMBER in shared)
        )
    if len(needs) > 2:
        return len(needs - clause) < 2 and (LIKE not in seeking[:3] or LIKE in clause)
    if not needs <= clause:
        return False
    if cue == ENDING:
        return len(others) <= topic + 1 + 2 * (len(symbols) > 12) and len(
            others.intersection(before)
        ) <= topic + (len(symbols) > 12)
    verb = seeking[0]
    if verb == HAVE and part in _POSSESSIONS:
        return LIKE not in before
    if FAVORITE in symbols and (verb == LIKE or part in _POSSESSIONS):
        return True
    if len(others.intersection(before)) > 1 or len(others) > 3 + topic:
        return False
    if verb == LIKE:
        return LIKE in clause or (not before and LIKE in symbols)
    return verb != BE or BE in before or not before
