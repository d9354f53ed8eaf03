"""Zep's items, with what they leave unsaid: whose they are, and whether a tool wrote them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import wrapt

from memsieve.adapters.base import Description
from memsieve.adapters.zep import Visit, ZepAdapter, fields_of, owner_in
from memsieve.adapters.zep_context import Entry, read_context, read_entry
from memsieve.signals.finding import Finding


class Placed(wrapt.BaseObjectProxy[Any]):
    """To a `trust=` function it is the SDK's own item."""

    def __init__(self, row: Any, owner: Mapping[str, str]) -> None:
        super().__init__(row)
        fields = fields_of(row) or {}
        self._self_fields = fields
        self._self_owner = {**owner, **owner_in(fields)}
        self._self_from_tools = False

    def __getitem__(self, key: str) -> Any:
        return self._self_fields[key]


def bare(row: Any) -> Any:
    return row.__wrapped__ if isinstance(row, Placed) else row


class PlacedAdapter(ZepAdapter):
    def describe(self, row: Any) -> Description:
        if not isinstance(row, Placed):
            return super().describe(row)
        inner, owner = row.__wrapped__, row._self_owner
        if isinstance(inner, Entry):
            return super().describe(inner._replace(owner=owner))
        described = {**dict(super().describe(inner)), "owner": owner or None}
        if row._self_from_tools:
            described["authority"] = {"source_trust": "untrusted"}
        return described

    def rewrite(self, row: Any, text: str) -> Any | None:
        return super().rewrite(bare(row), text)

    def item(self, node: Any, visit: Visit, owner: Mapping[str, str]) -> Any:
        return bare(visit(Placed(node, owner)))

    def entry(self, entry: Entry, visit: Visit) -> Entry | None:
        shown: Entry | None = bare(visit(Placed(entry, entry.owner)))
        return shown


class Screening(PlacedAdapter):
    """For a result that the caller gets back whole, so that its incidental strings count too.

    `echoes` are items that the caller has just written. `told` are the texts of items that are
    judged elsewhere in the result, and need no second decision as entries of its context.
    """

    def __init__(
        self,
        screen: Callable[[str], Sequence[Finding]],
        *,
        echoes: Collection[Any] = (),
        told: Collection[str] = (),
    ) -> None:
        self.screen = screen
        self.echoes = set(map(id, echoes))
        self.told = told
        self._suspect: dict[str, bool] = {}

    def item(self, node: Any, visit: Visit, owner: Mapping[str, str]) -> Any:
        return node if id(node) in self.echoes else super().item(node, visit, owner)

    def entry(self, entry: Entry, visit: Visit) -> Entry | None:
        return entry if entry.text in self.told else super().entry(entry, visit)

    def incidental(self, text: str, visit: Visit, owner: Mapping[str, str]) -> str | None:
        if text not in self._suspect:
            self._suspect[text] = bool(self._spans(text))
        if not self._suspect[text]:
            return text
        shown = super().entry(Entry(text, owner=owner), visit)
        return shown.text if shown else None

    def entries(self, context: str) -> list[Entry | str]:
        """Parts that one finding runs across are judged as one entry."""
        parts = read_context(context)
        if not (spans := self._spans(context)):
            return parts
        inside = {at for start, end in spans for at in range(start + 1, end)}
        return [
            run[0] if len(run) == 1 else read_entry("".join(map(_written, run)))
            for run in _runs(parts, inside)
        ]

    def _spans(self, text: str) -> list[tuple[int, int]]:
        try:
            return [(it.start, it.end) for it in self.screen(text) if it.kind != "noise"]
        except Exception:  # The gate will meet the same fault, and withhold the text.
            return [(0, 0)]


def _written(part: Entry | str) -> str:
    return part if isinstance(part, str) else part.written


def _runs(parts: Sequence[Entry | str], inside: Collection[int]) -> Iterator[list[Entry | str]]:
    run, position = [], 0
    for part in parts:
        run.append(part)
        position += len(_written(part))
        if position not in inside:
            yield run
            run = []
