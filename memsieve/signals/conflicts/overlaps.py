"""The sieve's way for texts in quite other words: they share a word that few others have."""

import re
from collections import defaultdict

from memsieve.signals.conflicts import sketches as mark
from memsieve.signals.conflicts.gists import QUANTITIES, RELATIONS
from memsieve.signals.conflicts.sketches import WEAK, any_of, symbols_of
from memsieve.signals.conflicts.vocabulary import OFFICES

_BRIEF = 80  # characters; one short claim
_RARE = 4  # texts; keeps the pass linear
_SLOTS = symbols_of(RELATIONS | QUANTITIES)
_DENYING = frozenset({mark.DENIAL, mark.ENDING})
_TELLING = _SLOTS | mark.VALUES | _DENYING
_UNTELLING = WEAK | {mark.OWNER, mark.OWNED, mark.IT}
_QUANTITIES = any_of(symbols_of(QUANTITIES))
_OWN = re.compile(
    rf"""[im] (?: (?<=i) [^\n|]{{0,2}} [!~] [^\n|]{{1,4}}  # what the owner denies or ends
      | (?<=m) [^\n|]? [*{any_of(symbols_of(OFFICES))}]  # "my favourite", "my dentist"
      | [^\n|]? [{_QUANTITIES}] (?=[^\n|]{{0,3}}\#)  # "my rent", with a figure
    )""",
    re.VERBOSE,
)


def overlapping(marked: str, texts: list[str]) -> list[list[int]]:
    """Pairs where one text has most of a brief one, or both have a thing of the owner's."""
    if min(map(len, texts)) > _BRIEF and not _OWN.search(marked):
        return []
    lines = marked.split("\n")
    holders = defaultdict(list)
    for at, line in enumerate(lines):
        for part in set(line) - _UNTELLING:
            holders[part].append(at)
    rare = {part: held for part, held in holders.items() if 1 < len(held) <= _RARE}
    pairs = set()
    for at, line in enumerate(lines):
        if len(texts[at]) <= _BRIEF:
            near = {other for part in line for other in rare.get(part, ()) if other != at}
            pairs |= {(at, other) for other in near if _covers(lines[other], line)}
        for part in "".join(_OWN.findall(line)):
            pairs |= {(at, other) for other in rare.get(part, ()) if _personal(lines[other])}
    return [list(pair) for pair in sorted({(min(it), max(it)) for it in pairs if it[0] != it[1]})]


def _personal(line: str) -> bool:
    return mark.OWNER in line or mark.OWNED in line


def _have_figures(one: str, other: str) -> bool:
    return any(part in one and part in other for part in (mark.NUMBER, mark.ORDINAL))


def _covers(line: str, brief: str) -> bool:
    """Whether a text has all of a brief one but a value, a verb or a negation."""
    said = set(brief) - _UNTELLING
    shared = said.intersection(line)
    unshared = len(said) - len(shared)
    if unshared > min(len(shared), 2) + bool(shared & _SLOTS):
        return False
    opposed = _DENYING.isdisjoint(line) != _DENYING.isdisjoint(brief)
    valued = len(shared) > 1 and not _TELLING.isdisjoint(brief)
    return opposed or valued or (unshared < 2 and _have_figures(line, brief))
