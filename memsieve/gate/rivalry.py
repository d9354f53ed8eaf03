"""What a contradiction does to the two memories in it."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import NamedTuple

from memsieve.gate.assessment import Assessment
from memsieve.schema import VOCABULARY, Signal, Trust
from memsieve.signals.conflicts import find_conflicts

_UNDATED = datetime.min.replace(tzinfo=UTC)
_HINTS = {"superseded": "stale", "contested": "contested"}
_MOST_RIVALS = 8
_FEW, _FEW_CHARACTERS = 20, 40_000
_text = attrgetter("text")
_by_text = attrgetter("text", "id")


class Side(NamedTuple):
    """What matters about one of two memories that contradict each other."""

    trust: Trust
    order: tuple[datetime, datetime]
    is_document: bool
    """It has no owner and no date of its own, like a chunk of a manual."""
    is_chunk: bool = False
    """It has a source and no owner, so any date that it has may be a whole file's."""

    @classmethod
    def of(cls, memory: Assessment) -> Side:
        if memory.owner:
            return cls(memory.labels.trust, order(memory), False)
        return cls(memory.labels.trust, order(memory), not memory.dated, bool(memory.source))


def order(memory: Assessment) -> tuple[datetime, datetime]:
    """The ledger's write time, else the row's own, which also orders rows written together."""
    own = memory.updated_at or memory.created_at or _UNDATED
    return (memory.written_at or own, own)


def outcome(side: Side, rival: Side, kind: str) -> Signal | None:
    """The signal that `side` gets from being contradicted by `rival`."""
    ours, theirs = (VOCABULARY["trust"].index(it.trust) for it in (side, rival))
    if theirs > ours:
        return None
    one_file = side.is_chunk and side.order[1] == rival.order[1] != _UNDATED and kind != "payment"
    if one_file or (side.is_document and rival.is_document):
        return "disputed"
    unordered = side.order == rival.order or _UNDATED in (side.order[0], rival.order[0])
    if kind == "payment" or unordered:
        return "contested"
    if side.order < rival.order:
        return "superseded"
    return "supersedes" if ours == theirs else "contested"


def mark(memory: Assessment, signal: Signal | None, rival: Assessment | str) -> None:
    if signal is None:
        return
    memory.flag(signal)
    if signal in _HINTS:
        memory.lower("hint", _HINTS[signal])
    if len(memory.rivals) < _MOST_RIVALS:
        memory.rivals += (rival,)


def mark_conflicts(usable: Sequence[Assessment]) -> bool:
    """Flag the contradictions among memories that are otherwise usable. True if there were any."""
    circles = defaultdict(list)
    for memory in usable:
        circles[memory.circle if memory.owner or memory.speaker else None].append(memory)
    found = False
    for members in circles.values():
        if len(members) < 2:
            continue
        members.sort(key=_by_text)
        if any(it.created_at or it.updated_at or it.written_at for it in members):
            members.sort(key=order)
        for first, second, kind in _conflicts(members):
            older, newer = members[first], members[second]
            if newer.id in older.settled_with:
                continue
            mark(older, outcome(Side.of(older), Side.of(newer), kind), newer)
            mark(newer, outcome(Side.of(newer), Side.of(older), kind), older)
            found = True
    return found


def _conflicts(members: Sequence[Assessment]) -> Iterable[tuple[int, int, str]]:
    texts = tuple(map(_text, members))
    few = len(texts) <= _FEW and sum(map(len, texts)) <= _FEW_CHARACTERS
    return _conflicts_of_few(texts) if few else find_conflicts(texts)


@functools.lru_cache(maxsize=256)
def _conflicts_of_few(texts: tuple[str, ...]) -> list[tuple[int, int, str]]:
    """A repeated search gives the same few memories."""
    return list(find_conflicts(texts))
