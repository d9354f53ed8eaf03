"""Totals and the worst findings. Tallies of partitions add up to the same, in any order."""

import heapq
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from memsieve.offline.entries import Entry
from memsieve.offline.records import fingerprint, kinds_of, severity
from memsieve.schema import Route

MOST_FINDINGS = 5000
MOST_GROUPS = 200

_standing = attrgetter("standing")


@dataclass
class Tally:
    rules: Counter[tuple[Route, str, str]] = field(default_factory=Counter)
    owners: Counter[tuple[str, Route]] = field(default_factory=Counter)
    sources: Counter[tuple[str | None, Route]] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    open: Counter[tuple[Route, tuple[str, ...]]] = field(default_factory=Counter)
    """The findings that the baseline does not accept, by route and kinds."""
    sums: Counter[str] = field(default_factory=Counter)
    worst: list[Entry] = field(default_factory=list)
    bad_date: tuple[int, str] | None = None
    """The first date that could not be read: its position, and what to say about it."""

    def count(self, entries: Sequence[Entry], accepted: Collection[str]) -> None:
        self.owners.update(map(attrgetter("holder", "standing.route"), entries))
        self.sources.update(map(attrgetter("source", "standing.route"), entries))
        self.sums["undated"] += list(map(attrgetter("stamp"), entries)).count(None)
        self.sums["characters"] += sum(map(len, map(attrgetter("text"), entries)))
        unusual = set()
        for standing, count in Counter(map(_standing, entries)).items():
            self.rules[standing.route, standing.rule, standing.reasons[0]] += count
            if standing.route is not Route.USE_NOW or standing.signals or standing.reasons[1:]:
                unusual.add(standing)
        for entry in entries:
            if entry.detail or entry.standing in unusual:
                self._count_unusual(entry, accepted)
        if len(self.worst) > 4 * MOST_FINDINGS:
            self._keep_worst()

    def _count_unusual(self, entry: Entry, accepted: Collection[str]) -> None:
        standing = entry.standing
        for note in standing.reasons[1:]:
            if note.startswith(("its created_at", "its updated_at", "its end date")):
                self.sums["bad_dates"] += 1
                self._note_date((entry.position, f"{standing.origin.place(entry.number)}: {note}"))
                break
        if standing.route is not Route.USE_NOW:
            self.sums["withheld_characters"] += len(entry.text)
        if entry.detail and entry.detail.memory_id and not entry.owner:
            self.sums["versions"] += 1
        if kinds := kinds_of(entry):
            for kind in kinds:
                self.kinds[kind] += 1
            if accepted and fingerprint(entry) in accepted:
                self.sums["accepted"] += 1
            else:
                self.open[standing.route, kinds] += 1
                self.worst.append(entry)

    def close(self) -> None:
        """Drops what no report can need. An owner's count is whole, being in one partition."""
        holders = {holder for holder, _ in self.owners}
        self.sums["owners"] = len(holders - {""})
        self.sums["unowned"] = sum(self.owners["", route] for route in Route)
        kept = {holder for holder, _ in leading(self.owners)}
        self.owners = Counter({key: n for key, n in self.owners.items() if key[0] in kept})
        self._keep_worst()

    def add(self, other: Tally) -> None:
        for name in ("rules", "owners", "sources", "kinds", "open", "sums"):
            getattr(self, name).update(getattr(other, name))
        self.worst += other.worst
        self._keep_worst()
        if other.bad_date:
            self._note_date(other.bad_date)

    def _keep_worst(self) -> None:
        self.worst.sort(key=severity)
        del self.worst[MOST_FINDINGS:]

    def _note_date(self, bad_date: tuple[int, str]) -> None:
        self.bad_date = min(bad_date, self.bad_date or bad_date)


def leading(
    counts: Counter[tuple[str, Route]] | Counter[tuple[str | None, Route]],
) -> list[tuple[str, dict[str, int]]]:
    """The owners or sources with the most withheld, then the most memories, with their counts."""
    groups: dict[str, Counter[Route]] = {}
    for (name, route), count in counts.items():
        groups.setdefault(name or "", Counter())[route] += count

    def order(name: str) -> tuple[int, int, str]:
        total = groups[name].total()
        return groups[name][Route.USE_NOW] - total, -total, name

    names = heapq.nsmallest(MOST_GROUPS, groups, key=order)
    return [(name, {route.value: groups[name][route] for route in Route}) for name in names]
