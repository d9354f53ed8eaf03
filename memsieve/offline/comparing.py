"""The second pass: what shows only when one owner's memories meet.

One owner may have millions, so the partition is read several times rather than held.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from memsieve.gate import Assessment, Gate
from memsieve.gate.rivalry import Side, mark, outcome
from memsieve.offline.entries import UNDATED, Entry, Standing
from memsieve.schema import USE_NOW
from memsieve.signals.conflicts import find_conflicts

Member = tuple[float, str, str, int]
"""Date, text and id, which give the gate's order, and then the position."""


@dataclass
class Meetings:
    """What was found, by the positions of the entries concerned."""

    rivals: defaultdict[int, list[tuple[int, str]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    originals: dict[int, str] = field(default_factory=dict)
    """For a duplicate, the id of the oldest copy."""
    overwritten: set[int] = field(default_factory=set)
    deleted: set[int] = field(default_factory=set)
    repeated_ids: set[str] = field(default_factory=set)


def compare(gate: Gate, read: Callable[[], Iterable[list[Entry]]]) -> Iterator[list[Entry]]:
    """The entries that `read` gives, in order, each with its final standing."""
    meetings = Meetings()
    circles = _gather(read(), meetings)
    while circles:
        _meet(circles.popitem()[1], meetings)
    concerned = {*meetings.rivals, *meetings.overwritten, *meetings.deleted}
    repeated, originals = meetings.repeated_ids, meetings.originals
    parties = {
        entry.position: entry
        for entries in (read() if concerned or repeated else ())
        for entry in entries
        if entry.position in concerned or entry.id in repeated
    }
    _judge_again(gate, parties, meetings)
    for entries in read():
        if parties:
            entries = [parties.pop(entry.position, entry) for entry in entries]
        yield [
            it.with_detail(duplicate_of=originals[it.position]) if it.position in originals else it
            for it in entries
        ]


def _gather(parcels: Iterable[list[Entry]], meetings: Meetings) -> dict[Any, list[Member]]:
    """The memories that can contradict each other: usable, current, and of one circle."""
    circles = defaultdict(list)
    ids = set()
    versions = defaultdict(list)
    for entries in parcels:
        for position, _, name, text, stamp, _, circle, owner, _, _, _, standing, detail in entries:
            if name in ids:
                meetings.repeated_ids.add(name)
            ids.add(name)
            when = UNDATED if stamp is None else stamp
            if detail and detail.memory_id:
                versions[detail.memory_id].append((when, position, name, standing.signals))
                if not owner:
                    continue  # A history mixes everyone's memories, and does not say whose.
            if standing.route is USE_NOW:
                origin = standing.origin
                # Zep exports one user at a time, and may not name them.
                store = (
                    origin.file if not owner and standing.backend == "zep" else origin.collection
                )
                circles[store, circle].append((when, text, name, position))
    for history in versions.values():
        *_, latest, signals = max(history)
        past = [position for _, position, name, _ in history if name != latest]
        (meetings.deleted if "deleted" in signals else meetings.overwritten).update(past)
    if gone := meetings.deleted | meetings.overwritten:
        return {key: [it for it in same if it[3] not in gone] for key, same in circles.items()}
    return circles


def _meet(members: list[Member], meetings: Meetings) -> None:
    if len(members) < 2:
        return
    members.sort()
    _find_duplicates(members, meetings.originals)
    texts = list(map(itemgetter(1), members))
    positions = array("q", map(itemgetter(3), members))
    members.clear()  # Makes room for the search.
    for older, newer, kind in find_conflicts(texts):
        meetings.rivals[positions[older]].append((positions[newer], kind))
        meetings.rivals[positions[newer]].append((positions[older], kind))


def _find_duplicates(members: list[Member], originals: dict[int, str]) -> None:
    oldest: dict[int, str] = {}
    for _, text, name, position in members:
        first = oldest.setdefault(hash(text.lower().strip(" .\r\n")), name)
        if first != name and text:
            originals[position] = first


def _judge_again(gate: Gate, parties: dict[int, Entry], meetings: Meetings) -> None:
    """Rows of one file that share an id are judged together, as they would be in one result."""
    sides = {position: Side.of(parties[position].revived()) for position in meetings.rivals}
    groups = defaultdict(list)
    for entry in parties.values():
        groups[entry.standing.origin, entry.id].append(entry)
    before = parties.copy()
    for entries in groups.values():
        batch = [_marked(entry, sides, meetings) for entry in entries]
        gate.judge(batch, conflicts=False)
        for entry, memory in zip(entries, batch, strict=True):
            judged = entry._replace(standing=Standing.of(memory, entry.standing.origin))
            if memory.rivals:
                rivals = [before[int(str(position))] for position in memory.rivals]
                judged = judged.with_detail(rivals=rivals)
            parties[entry.position] = judged


def _marked(entry: Entry, sides: dict[int, Side], meetings: Meetings) -> Assessment:
    memory = entry.revived()
    if entry.position in meetings.deleted:
        memory.flag("deleted", "this is an earlier version of it")
    if entry.position in meetings.overwritten:
        memory.lower("hint", "stale")
        memory.note("a later version replaced it")
    for rival, kind in meetings.rivals.get(entry.position, ()):
        mark(memory, outcome(sides[entry.position], sides[rival], kind), str(rival))
    return memory
