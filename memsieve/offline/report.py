"""What an audit found."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import click

from memsieve.errors import InputError
from memsieve.offline.printing import printable
from memsieve.offline.readers.paging import MEM0_RECIPE
from memsieve.offline.records import KINDS, Record, Recorder
from memsieve.offline.reports.page import render_page
from memsieve.offline.reports.terminal import summary
from memsieve.offline.screening import Job, gate_for
from memsieve.offline.tally import Tally, leading
from memsieve.schema import STRICTNESS, Route

CONDITIONS = ("any", *(route.value for route in Route if route is not Route.USE_NOW), *KINDS)


@dataclass
class Report:
    policy: str
    as_of: str
    inputs: list[str]
    total: int
    counts: dict[str, int]
    """Memories by route."""
    kinds: dict[str, int] = field(repr=False)
    """Findings by kind. One memory may be of several."""
    rules: list[Record] = field(repr=False)
    owner_count: int = field(repr=False)
    owners: list[Record] = field(repr=False)
    sources: list[Record] = field(repr=False)
    provenance: dict[str, int] = field(repr=False)
    prompt: dict[str, int] = field(repr=False)
    accepted: int = field(repr=False)
    """Findings that the baseline accepts. They count in the totals, and are not listed."""
    finding_count: int = field(repr=False)
    findings: list[Record] = field(repr=False)
    """The worst 5,000, the worst first."""
    notices: list[str] = field(repr=False)
    _open: Counter[tuple[Route, tuple[str, ...]]] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The document that `memsieve audit --json` prints."""
        return {it.name: getattr(self, it.name) for it in fields(self) if it.name != "_open"}

    def to_html(self) -> str:
        """One self-contained page."""
        return render_page(self.to_dict())

    def __str__(self) -> str:
        return click.unstyle("\n".join([*summary(self.to_dict()), *map(printable, self.notices)]))

    def failing(self, *conditions: str) -> int:
        """How many findings are of a named kind, or on a named route or a stricter one.

        An unreadable row meets every condition, since nobody knows what is in it.
        """
        check_conditions(conditions)
        return sum(n for key, n in self._open.items() if conditions and _meets(*key, conditions))


def check_conditions(conditions: Iterable[str]) -> None:
    if unknown := set(conditions) - set(CONDITIONS):
        raise InputError(f"cannot fail on {min(unknown)!r}; expected {', '.join(CONDITIONS)}")


def _meets(route: Route, kinds: Collection[str], conditions: Collection[str]) -> bool:
    routes = (it.value for it in Route if STRICTNESS[it] <= STRICTNESS[route])
    return "unreadable" in kinds or not {"any", *kinds, *routes}.isdisjoint(conditions)


def build_report(job: Job, inputs: Sequence[str], tally: Tally, notices: Iterable[str]) -> Report:
    recorder, sums = Recorder(gate_for(job)), tally.sums
    order = {rule.name: at for at, rule in enumerate(job.policy.rules)}
    rules = sorted(tally.rules.items(), key=lambda it: (-STRICTNESS[it[0][0]], order[it[0][1]]))

    def groups(key: str, leaders: list[tuple[str, dict[str, int]]]) -> list[Record]:
        return [{key: recorder.masked(name) or None, "counts": counts} for name, counts in leaders]

    return Report(
        policy=job.policy.name,
        as_of=job.now.isoformat(timespec="seconds"),
        inputs=list(inputs),
        total=tally.rules.total(),
        counts={route.value: sum(n for key, n in rules if key[0] is route) for route in Route},
        kinds={kind: tally.kinds[kind] for kind in KINDS},
        rules=[
            {"rule": rule, "route": route.value, "reason": reason, "count": count}
            for (route, rule, reason), count in rules
        ],
        owner_count=sums["owners"],
        owners=groups("owner", leading(tally.owners)),
        sources=groups("source", leading(tally.sources)),
        provenance={
            "no_source": sum(n for (source, _), n in tally.sources.items() if not source),
            "no_date": sums["undated"],
            "no_owner": sums["unowned"],
        },
        prompt={"characters": sums["characters"], "saved": sums["withheld_characters"]},
        accepted=sums["accepted"],
        finding_count=tally.open.total(),
        findings=[recorder.finding(entry) for entry in tally.worst],
        notices=[*notices, *_notices(job, tally)],
        _open=tally.open,
    )


def _notices(job: Job, tally: Tally) -> Iterable[str]:
    if not tally.rules:
        yield "There were no memories to audit."
    if tally.bad_date:
        count = tally.sums["bad_dates"]
        yield f"Dates could not be read in {count:,} of the rows. The first is {tally.bad_date[1]}."
    if tally.sums["versions"]:
        yield (
            "A Mem0 history holds every version of a memory, but no owner, source or end date, "
            f"so conflicts, duplicates and expiry do not show in it. For those: {MEM0_RECIPE}"
        )
    if not callable(job.trust) and not job.policy.admits(job.trust):
        yield f"This policy admits no memory whose trust is {job.trust}; see --trust."
