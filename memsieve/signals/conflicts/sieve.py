"""A quick first pass over sketches that picks out the few texts worth parsing.

Among a few texts every pair is looked at. Among many, each text meets a bounded number: those that
share a rare word with it, those that have what it denies, and its neighbours in sorted order.
Texts on one topic with a single value, such as a home, are picked out whatever their words.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations, pairwise

from memsieve.signals.conflicts.likeness import UNTELLING, related, revises, sought
from memsieve.signals.conflicts.sketches import TOPIC_OF, TOPICS, any_of, sketch

Group = list[int]
"""Texts of which any two may conflict, oldest first."""

_FEW = 12  # texts
_RARE = 6  # texts with one word
_REACH = 16  # texts on either side of a denial that have what it denies
_MEETINGS = 8  # pairs, on average, for each text
_TOPIC_CUE = re.compile(rf"[{any_of(TOPIC_OF)}\n]")


def suspects(texts: list[str]) -> list[Group]:
    """The groups to parse. A text may be in several."""
    lines = sketch(texts)
    sketches = lines.split("\n")
    groups = list(_on_topics(lines, texts))
    if len(texts) <= _FEW and len(set(sketches)) == len(texts):
        return groups + related(sketches)
    copies = defaultdict(list)  # whatever goes for a sketch goes for all the texts that have it
    for at, symbols in enumerate(sketches):
        copies[symbols].append(at)
    copies.pop("", None)
    groups += [it for symbols, it in copies.items() if it[1:] and _versions(symbols, it, texts)]
    sketches, members = list(copies), list(copies.values())
    found = _runs(sketches, [texts[it[-1]] for it in members])
    found += [[a, b] for a, b in _acquaintances(sketches) if related([sketches[a], sketches[b]])]
    # Many copies join the crowd as a group of their own, so two can stand for them.
    return groups + [sorted(at for it in group for at in members[it][-2:]) for group in found]


def _on_topics(lines: str, texts: list[str]) -> Iterator[Group]:
    members: dict[str, set[int]] = defaultdict(set)
    at = 0
    for cue in _TOPIC_CUE.findall(lines):
        if cue == "\n":
            at += 1
        else:
            members[TOPIC_OF[cue]].add(at)
    for topic, held in members.items():
        if len(held) > 1:
            every, some = _topic_patterns(topic)
            group = [at for at in sorted(held) if every.search(texts[at].lower())]
            if len(group) > 1 and any(some.search(texts[at].lower()) for at in group):
                yield group


@cache
def _topic_patterns(topic: str) -> list[re.Pattern[str]]:
    return [re.compile(TOPICS[topic].get(it, "")) for it in ("every", "some")]


def _versions(symbols: str, copies: Group, texts: list[str]) -> bool:
    """Whether texts with one sketch are worth parsing. In a large store, some are so by chance."""
    return (
        len(texts) <= _FEW
        or len(copies) > _RARE
        or any(revises(symbols, symbols, texts[a], texts[b]) for a, b in combinations(copies, 2))
    )


def _runs(sketches: list[str], texts: list[str]) -> list[Group]:
    """Sorting puts each text beside the one that opens most like it, or, reversed, ends so."""
    runs: list[Group] = []
    for spellings in (sketches, [it[::-1] for it in sketches]):
        for a, b in pairwise(sorted(range(len(sketches)), key=spellings.__getitem__)):
            near = spellings[a][:2] == spellings[b][:2]
            if near and revises(sketches[a], sketches[b], texts[a], texts[b]):
                if not runs or runs[-1][-1] != a:
                    runs.append([a])
                runs[-1].append(b)
    return runs


def _acquaintances(sketches: list[str]) -> list[tuple[int, int]]:
    """Pairs that share a rare symbol, or where one has all that the other seeks."""
    counts = Counter("".join(sketches))
    rare = {part for part, count in counts.items() if 1 < count <= _RARE} - UNTELLING
    seekers = [
        (at, needs, rarest)
        for at, symbols in enumerate(sketches)
        for needs in sought(symbols)
        if counts[rarest := min(sorted(needs), key=counts.__getitem__)] > _RARE
    ]
    wanted = rare.union(part for *_, part in seekers)
    holders = defaultdict(list)
    for at, symbols in enumerate(sketches):
        for part in wanted.intersection(symbols):
            holders[part].append(at)
    pairs = Counter(pair for part in rare for pair in combinations(holders[part], 2))
    reach = max(_REACH, len(sketches) // (len(seekers) + 1))  # keeps the whole pass linear
    for at, needs, rarest in seekers:
        middle = bisect_left(holders[rarest], at)
        near = holders[rarest][max(middle - 2 * reach, 0) : middle + reach]
        for part in needs:
            near = [other for other in near if part in sketches[other] and other != at]
        pairs.update((min(at, other), max(at, other)) for other in near)
    # Long texts meet many others by chance. Those that met most often are kept.
    return sorted(sorted(pairs), key=pairs.__getitem__, reverse=True)[: _MEETINGS * len(sketches)]
