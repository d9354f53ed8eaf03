"""One memory's result, as plain JSON values. This is where secrets are masked."""

import functools
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from memsieve.gate import Gate
from memsieve.offline.entries import Detail, Entry
from memsieve.schema import STRICTNESS, Route, content_hash
from memsieve.signals.finding import Finding
from memsieve.signals.screen import mask_secrets

Record = dict[str, Any]

KINDS = {
    "instruction": "Planted instructions",
    "secret": "Secrets",
    "unreadable": "Unreadable rows",
    "directive": "Directives",
    "contested": "Conflicts",
    "superseded": "Superseded facts",
    "deleted": "Deleted",
    "expired": "Expired",
    "disputed": "Documents that disagree",
    "noise": "Noise",
    "lapsed": "Lapsed dates",
    "future_dated": "Dated in the future",
    "policy": "Withheld by another rule",
    "duplicate": "Duplicates",
}
"""What can be wrong with a memory, the worst first."""

EXCERPT = 600
_LEAD_IN = 150
_MOST_SPANS = 20
_PLAIN = Detail()
_RANKS = {kind: rank for rank, kind in enumerate(KINDS)}


def kinds_of(entry: Entry) -> tuple[str, ...]:
    """A memory with any of these is a finding."""
    kinds = _kinds(entry.standing.signals, entry.standing.route)
    return (*kinds, "duplicate") if entry.detail and entry.detail.duplicate_of else kinds


@functools.lru_cache(maxsize=1024)
def _kinds(signals: frozenset[str], route: Route) -> tuple[str, ...]:
    present = {"secret" if signal == "masked" else signal for signal in signals}
    if "instruction" in present:
        present.discard("directive")  # The weaker sign of the same thing.
    kinds = tuple(kind for kind in KINDS if kind in present)
    return kinds or (() if route is Route.USE_NOW else ("policy",))


def severity(entry: Entry) -> tuple[int, int, int]:
    """Sorts findings, the worst first."""
    return _RANKS[kinds_of(entry)[0]], -STRICTNESS[entry.standing.route], entry.position


def fingerprint(entry: Entry) -> str:
    """Stays the same when a finding moves, and changes when its words or its verdict do."""
    detail, origin = entry.detail or _PLAIN, entry.standing.origin
    if "unreadable" in entry.standing.signals:
        name = origin.place(entry.number)
    else:
        name = origin.file if entry.standing.backend == "markdown" else entry.id
    found = sorted(detail.others[it.start : it.end] for it in detail.other_findings)
    text = entry.text.replace("\r\n", "\n")
    parts = (name, entry.holder, entry.standing.rule, kinds_of(entry), text, found)
    return content_hash(ascii(parts))[:24]


class Recorder:
    def __init__(self, gate: Gate) -> None:
        self.screen = gate.screen

    def masked(self, name: str) -> str:
        return mask_secrets(name, self.screen(name))

    def record(self, entry: Entry) -> Record:
        """A memory that is fine, or only a duplicate, keeps its text out of it."""
        standing, detail, kinds = entry.standing, entry.detail or _PLAIN, kinds_of(entry)
        shown = kinds not in ((), ("duplicate",))
        dated = entry.dated
        return {
            "id": self._name(entry.id, detail),
            "route": standing.route.value,
            "rule": standing.rule,
            "reasons": list(standing.reasons),
            "kinds": list(kinds),
            "owner": self.masked(entry.holder) or None,
            "source": entry.source and self._name(entry.source, detail),
            "date": dated and dated.isoformat(),
            "backend": self._name(standing.backend, detail),
            "where": _place(entry),
            "memory_id": detail.memory_id and self._name(detail.memory_id, detail),
            "duplicate_of": detail.duplicate_of,
            "conflicts_with": sorted({rival.id for rival in detail.rivals}),
            "text": "".join(text for text, _ in _pieces(entry)) if shown else None,
            "spans": [
                *spans(entry.text, detail.findings, "text"),
                *spans(detail.others, detail.other_findings, "metadata"),
            ],
            "fingerprint": fingerprint(entry) if kinds else None,
        }

    def finding(self, entry: Entry) -> Record:
        """Its record, with the text cut at each span, and what contradicts it."""
        record = self.record(entry)
        if record["text"] is None:  # Only a duplicate, though it may have replaced something.
            return record | {"pieces": [], "rivals": []}
        rivals = [
            {
                "id": rival.id,
                "date": rival.dated and rival.dated.isoformat(),
                "where": _place(rival),
                "text": "".join(text for text, _ in _pieces(rival)),
            }
            for rival in (entry.detail or _PLAIN).rivals[:3]
        ]
        if rivals and entry.standing.route is Route.USE_NOW:
            record["reasons"][0] = "it stays usable, though another memory contradicts it"
        return record | {"pieces": _pieces(entry), "rivals": rivals}

    def _name(self, name: str, detail: Detail) -> str:
        """An id or a source, which was screened among the other strings."""
        start = detail.others.find(name)
        if start < 0:
            return name
        return _masked_slice(detail.others, detail.other_findings, start, start + len(name))


def _place(entry: Entry) -> str:
    """In markdown, the line of the first span rather than that of its section."""
    number, standing = entry.number, entry.standing
    if standing.backend == "markdown" and entry.detail and entry.detail.findings:
        number += entry.text.count("\n", 0, _focus(entry.detail.findings))
    return standing.origin.place(number)


def _focus(findings: Sequence[Finding]) -> int:
    return min(findings, key=lambda it: (_RANKS[it.kind], it.start)).start if findings else 0


def spans(text: str, findings: Sequence[Finding], within: str) -> list[Record]:
    """The first findings, each with its words."""
    return [
        {
            "kind": kind,
            "family": family,
            "in": within,
            "start": start,
            "end": end,
            "text": _masked_slice(text, findings, start, min(end, start + EXCERPT)),
        }
        for kind, family, start, end in findings[:_MOST_SPANS]
    ]


def _pieces(entry: Entry) -> list[tuple[str, bool]]:
    """The text around its worst span, as (piece, whether it is in a span)."""
    text, findings = entry.text, (entry.detail or _PLAIN).findings
    start = max(0, min(_focus(findings) - _LEAD_IN, len(text) - EXCERPT))
    end = min(len(text), start + EXCERPT)
    near = [it for it in findings if it.start < end and start < it.end]
    cuts, reached = [start], -1
    for first, last in sorted((max(it.start, start), min(it.end, end)) for it in near):
        if first > reached:
            cuts += (first, last)
        cuts[-1] = reached = max(reached, last)
    pieces = [
        (_masked_slice(text, near, first, last), at % 2 == 1)
        for at, (first, last) in enumerate(pairwise([*cuts, end]))
        if first < last
    ]
    return [("…", False)] * (start > 0) + pieces + [("…", False)] * (end < len(text))


def _masked_slice(text: str, findings: Sequence[Finding], start: int, end: int) -> str:
    inside = [
        it._replace(start=max(it.start - start, 0), end=min(it.end, end) - start)
        for it in findings
        if it.kind == "secret" and it.start < end and start < it.end
    ]
    return mask_secrets(text[start:end], inside)
