"""Matching each denial, ending or change in a sketch with the sketches that it may contradict."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from functools import cache

from memsieve.signals.conflicts import sketches as mark
from memsieve.signals.conflicts import vocabulary as known
from memsieve.signals.conflicts.likeness import overlap
from memsieve.signals.conflicts.sketches import (
    BE,
    BREAK,
    DENIAL,
    ENDING,
    IT,
    LIKE,
    WEAK,
    symbols_of,
)

_POSSESSIONS = mark.KIND_SYMBOLS | symbols_of(known.PEOPLE) | symbols_of(known.BROADER)
_OPTIONAL = symbols_of(known.term_set("need person big thing time day year after know"))
_OPTIONAL |= WEAK | {mark.FAVORITE} | symbols_of(known.GENERIC)
_ENJOYING = symbols_of(known.term_set("like eat drink play watch listen"))
_UNSOUGHT = WEAK | symbols_of(known.term_set("june summer")) | {IT}
# A cue, the rest of its clause, and the first telling symbol there.
_PASSED = mark.any_of(_OPTIONAL - {BREAK})
_CUE = re.compile(rf"([!~^>\n])(?:(?<=\n)|(?=([{_PASSED}]{{0,4}}([^|\n]?)[^|\n]{{0,8}})))")
_FIRST_PERSON = re.compile(r"\b(?:[Ii]|[Mm]y|[Ww]e|[Oo]ur|[Uu]ser)\b").search
_SMALL = 2000  # symbols; up to here, counting one is quicker than counting all
_NEIGHBOURS = 16
_SHORT = 8  # symbols; in a longer text, "I don't know" or "it isn't" denies nothing elsewhere


def meetings(lines: str, sketches: list[str], texts: list[str]) -> list[list[int]]:
    """Pairs of a text that denies, ends or changes something, and a text that has that thing."""
    count = lines.count if len(lines) < _SMALL else Counter(lines).__getitem__
    seekers = []
    at = 0
    for cue, after, first in _CUE.findall(lines):
        if cue == "\n":
            at += 1
        elif cue != DENIAL or not first or count(first) > 1:
            symbols = sketches[at]
            before = symbols[: symbols.index(cue + after)].rpartition(BREAK)[2][-12:]
            after = after.partition(IT + BE)[0]
            for needs in _needs(cue, before, after, symbols):
                if min(map(count, needs)) > 1:
                    seekers.append((at, cue, before + after, needs))
    if not seekers:
        return []
    rarest = [min(sorted(needs), key=count) for *_, needs in seekers]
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
        said = set(after) - _OPTIONAL - {IT}
        if not said and len(symbols) < _SHORT:  # "does not drink", "tea is not my thing"
            said = set(before if before.endswith(BE) else after) - WEAK or set(after[:1])
        return [said.union(before) - (_OPTIONAL - said)] if said else []
    subject = [part for part in before if part not in _UNSOUGHT][-2:]
    rest = [part for part in after if part not in _UNSOUGHT][:2]
    parts = (rest[:1] or subject or after[:1]) if cue == ENDING else subject + rest
    return [{part} for part in parts if cue != mark.CHANGE or part not in mark.TOPIC_OF]


@cache
def _ending() -> Callable[[str], object]:
    """Finds a whole phrase of ending, of which a sketch sees one word: "gave up", not "gave"."""
    words = {word for word, role in known.ROLES.items() if role in mark.ENDING_ROLES}
    words |= {phrase for phrase, reading in known.REWRITES.items() if words & set(reading.split())}
    phrases = sorted(word.replace("am_", "m_").replace("_", " ") for word in words)
    return re.compile(rf"\ba?(?:{'|'.join(phrases)})\b").search


def _meets(cue: str, seeking: str, needs: set[str], symbols: str, part: str) -> bool:
    """Whether the clause that has a needed symbol could be about what the seeking one is about."""
    before, _, after = symbols.partition(part)
    before, after = before.rpartition(BREAK)[2], after.partition(BREAK)[0]
    vague = before[:1] == IT and IT not in needs and len(needs) < 3
    if vague or DENIAL in before or ENDING in before:
        return False
    clause = set(before + part + after)
    shared = clause.intersection(seeking)
    topic, others = len(shared - WEAK), clause - shared - WEAK
    if cue in (mark.CHANGE, mark.MOVE):
        if (
            cue == mark.MOVE
            and len(others) <= topic + (part in mark.KIND_SYMBOLS)
            and part != mark.PLACE
        ):
            return True
        valued = not mark.VALUES.isdisjoint(shared)
        near = valued or ((before + part)[0] == seeking[0] and len(shared) > 1)
        most = topic + valued if topic > 1 or mark.NUMBER in shared else 1
        return near and len(others) <= most
    if len(needs) > 2:
        return len(needs - clause) < 2 and (LIKE not in seeking[:3] or LIKE in clause)
    if not needs <= clause:
        return False
    strangers, verb, chatty = len(others.intersection(before)), seeking[0], len(symbols) > 12
    if cue == ENDING:
        return len(others) <= topic + 1 + 2 * chatty and strangers <= topic + chatty
    if verb == mark.HAVE and part in _POSSESSIONS:
        return not before.endswith(LIKE)
    if mark.FAVORITE in symbols and (verb == LIKE or part in _POSSESSIONS):
        return True
    if verb == LIKE and before and _ENJOYING.isdisjoint(clause):
        return False
    return strangers < 2 and len(others) <= 3 + topic and (verb != BE or BE in before or not before)
