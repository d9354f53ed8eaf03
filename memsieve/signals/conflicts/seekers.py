"""Matching each denial, ending or change in a sketch with the sketches that it may contradict."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from memsieve.signals.conflicts.sketches import (
    BE,
    BREAK,
    CHANGE,
    DENIAL,
    ENDING,
    ENDING_ROLES,
    FAVORITE,
    KIND_SYMBOLS,
    MOVE,
    NUMBER,
    PLACE,
    TOPIC_OF,
    VALUES,
    WEAK,
    Sketch,
)
from memsieve.signals.conflicts.vocabulary import (
    BROADER,
    GENERIC,
    HAVE,
    LIKE,
    PEOPLE,
    REWRITES,
    ROLES,
    term_set,
)

_POSSESSIONS = PEOPLE | KIND_SYMBOLS | set(BROADER.values())
_OPTIONAL = WEAK | GENERIC | term_set("need")
_DATES = ("month", "season")
_SEEKS_A_TEXT = 6
_NEIGHBOURS = 8
_SHORT = 8  # symbols; in a longer text, "it" points at something that the other text lacks


class Seeker(NamedTuple):
    at: int
    cue: str
    clause: Sketch
    needs: frozenset[str]


def _clause(symbols: Sketch, at: int) -> tuple[Sketch, Sketch]:
    """The symbols before and after a position, as far as the nearest breaks."""
    before, after = symbols[max(at - 12, 0) : at], symbols[at + 1 : at + 12]
    if BREAK in before:
        before = before[len(before) - before[::-1].index(BREAK) :]
    return before, after[: after.index(BREAK)] if BREAK in after else after


def seek(at: int, symbols: Sketch, cue: str) -> Iterator[Seeker]:
    """What another text must have, to be contradicted by each denial, ending or change in this."""
    position = -1
    for _ in range(min(symbols.count(cue), _SEEKS_A_TEXT)):
        position = symbols.index(cue, position + 1)
        before, after = _clause(symbols, position)
        clause = before + after
        if cue == DENIAL:
            needs = (
                frozenset(clause) - _OPTIONAL
                or frozenset(clause) - WEAK
                or frozenset(after[:1] if len(after) == 1 else ())
            )
            if needs and after and ("it" not in needs or len(needs) > 3 or len(symbols) < _SHORT):
                yield Seeker(at, cue, clause, needs)
            continue
        subject = [part for part in before if part not in WEAK][-2:]
        rest = [part for part in after if part not in WEAK and part not in _DATES][:2]
        for part in (rest[:1] or subject or after[:1]) if cue == ENDING else subject + rest:
            if part != "it" and (cue != CHANGE or part not in TOPIC_OF):
                yield Seeker(at, cue, clause, frozenset((part,)))


def meetings(
    seekers: list[Seeker], positions: dict[Sketch, int], texts: Sequence[str]
) -> Iterator[tuple[int, int]]:
    """Pairs of a text and a seeker that finds in it what it needs."""
    sought = frozenset().union(*[seeker.needs for seeker in seekers])
    holders: dict[str, list[tuple[int, Sketch]]] = {part: [] for part in sought}
    for symbols, at in positions.items():
        for part in sought.intersection(symbols):
            holders[part].append((at, symbols))
    reach = max(_NEIGHBOURS, len(positions) // len(seekers))  # keeps the whole pass linear
    for seeker in seekers:
        _, rarest = min([(len(holders[part]), part) for part in seeker.needs])
        held = holders[rarest]
        if len(held) == 1 or (seeker.cue == ENDING and not _ending()(texts[seeker.at].lower())):
            continue
        middle = bisect_left(held, (seeker.at,))
        for at, symbols in held[max(middle - 2 * reach, 0) : middle + reach]:
            if (
                at != seeker.at
                and seeker.needs.issubset(symbols)
                and _meets(seeker, symbols, rarest)
            ):
                yield at, seeker.at


@cache
def _ending() -> Callable[[str], object]:
    """Finds a whole phrase of ending, of which a sketch sees one word: "gave up", not "gave"."""
    words = {word for word, role in ROLES.items() if role in ENDING_ROLES}
    words |= {phrase for phrase, reading in REWRITES.items() if words & set(reading.split())}
    phrases = sorted(word.replace("am_", "m_").replace("_", " ") for word in words)
    return re.compile(rf"\ba?(?:{'|'.join(phrases)})\b").search


def _meets(seeker: Seeker, symbols: Sketch, part: str) -> bool:
    """Whether the clause that has a needed symbol could be about what the seeker is about."""
    before, after = _clause(symbols, symbols.index(part))
    if (
        DENIAL in before
        or ENDING in before
        or (before[:1] == ("it",) and "it" not in seeker.needs and len(seeker.needs) < 3)
    ):
        return False
    clause = {*before, part, *after}
    shared = clause.intersection(seeker.clause)
    topic, others = len(shared - WEAK), clause - shared - WEAK
    if seeker.cue in (CHANGE, MOVE):
        valued = NUMBER in shared or not VALUES.isdisjoint(shared)
        same_opening = (*before, part)[0] == seeker.clause[0] and len(shared) > 1
        if seeker.cue == MOVE and len(others) <= topic + (part in KIND_SYMBOLS) and part != PLACE:
            return True
        near = valued or same_opening
        return (
            near
            and len(others) <= topic + valued
            and (topic > 1 or len(others) < 2 or NUMBER in shared)
        )
    if len(seeker.needs) > 2:
        return True
    if not seeker.needs <= clause:
        return False
    if seeker.cue == ENDING:
        return len(others) <= topic + 1 and len(others.intersection(before)) <= topic
    verb = seeker.clause[0]
    if verb == HAVE and part in _POSSESSIONS:
        return HAVE in before or (LIKE not in before and len(before) < 2)
    if verb == LIKE and FAVORITE in symbols:
        return True
    if len(others.intersection(before)) > 1 or len(others) > 2 + topic:
        return False
    if verb == LIKE:
        return LIKE in clause or (not before and LIKE in symbols)
    return verb != BE or BE in before or not before
