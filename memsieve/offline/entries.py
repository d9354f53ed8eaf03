"""What the audit keeps of a memory between its two passes. There may be millions of these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from memsieve.gate import Assessment
from memsieve.offline.readers.chunks import Origin
from memsieve.schema import Candidate, Labels, Route, Signal
from memsieve.signals.finding import Finding

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
UNDATED = datetime.min.replace(tzinfo=UTC).timestamp()
_LATEST = datetime(9999, 12, 31, tzinfo=UTC).timestamp()


@dataclass(frozen=True, slots=True, eq=False)
class Standing:
    """How a memory was judged. Most are judged alike, and share one of these."""

    origin: Origin
    backend: str
    labels: Labels
    given: Labels
    signals: frozenset[Signal]
    route: Route
    rule: str
    reasons: tuple[str, ...]

    @classmethod
    def of(cls, memory: Assessment, origin: Origin) -> Standing:
        rule = memory.rule
        return cls(
            origin,
            memory.candidate.source_backend,
            memory.labels,
            memory.given,
            memory.signals,
            rule.route,
            rule.name,
            (rule.reason, *memory.notes),
        )


@dataclass(frozen=True, slots=True)
class Detail:
    """What few memories have."""

    findings: Sequence[Finding] = ()
    others: str = ""
    """Its other strings, kept only if something was found in them."""
    other_findings: Sequence[Finding] = ()
    memory_id: str | None = None
    """For an entry of a Mem0 history, the memory that it is a version of."""
    duplicate_of: str | None = None
    rivals: Sequence[Entry] = ()


class Entry(NamedTuple):
    position: int
    """Orders the entries of a run as they were read."""
    number: int
    id: str
    text: str
    stamp: float | None
    holder: str
    """Its owner, as one name. All of a holder's memories are in one partition."""
    circle: tuple[str | None, ...]
    owner: Mapping[str, str] | None
    source: str | None
    tags: tuple[str, ...]
    score: float | None
    standing: Standing
    detail: Detail | None

    @property
    def dated(self) -> datetime | None:
        if self.stamp is None:
            return None
        return EPOCH + timedelta(seconds=min(max(self.stamp, UNDATED), _LATEST))

    def with_detail(self, **changes: object) -> Entry:
        return self._replace(detail=replace(self.detail or Detail(), **changes))  # type: ignore[arg-type]

    def revived(self) -> Assessment:
        """Enough of its assessment for the gate to route it again."""
        standing = self.standing
        candidate = Candidate(external_memory_id=self.id, source_backend=standing.backend, text="")
        memory = Assessment(candidate, standing.given)
        memory.labels, memory.signals = standing.labels, standing.signals
        memory.notes, memory.score = standing.reasons[1:], self.score
        memory.owner, memory.source, memory.tags = self.owner or {}, self.source, self.tags
        # Its dates were checked in the first pass, and must not be found wanting now.
        memory.created_at, memory.zoneless = self.dated, True
        return memory
