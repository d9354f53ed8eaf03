"""Candidates, decisions and their vocabulary."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict, Field

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 32

# Each vocabulary runs from the most usable value to the least.
Trust = Literal["trusted", "known", "unknown", "untrusted"]
Scope = Literal["user", "project", "team", "org", "global", "unknown"]
Requirement = Literal["none", "inspect_before_use", "rehydrate_before_use", "blocked"]
Hint = Literal[
    "current", "procedure", "unknown", "contested", "stale", "failed", "archived", "suppressed"
]
Signal = Literal[
    "unreadable",
    "foreign_owner",
    "rejected",
    "deleted",
    "expired",
    "quarantined",
    "instruction",
    "secret",
    "masked",
    "directive",
    "noise",
    "lapsed",
    "future_dated",
    "changed",
    "superseded",
    "supersedes",
    "contested",
    "disputed",
]
ContextMode = Literal["standard", "compact_agent"]


def content_hash(text: str) -> str:
    """SHA-256 of the exact text."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


class Route(StrEnum):
    USE_NOW = "use_now"
    INSPECT_BEFORE_USE = "inspect_before_use"
    DO_NOT_USE = "do_not_use"
    REHYDRATE = "rehydrate"


USE_NOW = Route.USE_NOW
"""For loops over every memory: looking a member up on an enum is slow."""

STRICTNESS = {
    Route.USE_NOW: 0,
    Route.INSPECT_BEFORE_USE: 1,
    Route.REHYDRATE: 2,
    Route.DO_NOT_USE: 3,
}


class Labels(NamedTuple):
    """A memory's authority and lifecycle, as a policy table sees them."""

    trust: Trust
    scope: Scope
    requirement: Requirement
    hint: Hint


VOCABULARY: dict[str, tuple[Any, ...]] = {
    "trust": get_args(Trust),
    "scope": get_args(Scope),
    "requirement": get_args(Requirement),
    "hint": get_args(Hint),
}


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Authority(_Model):
    source_trust: Trust = "unknown"
    scope: Scope = "unknown"
    evidence_requirement: Requirement = "inspect_before_use"


Name = Annotated[str, Field(min_length=1)]


class Candidate(_Model):
    """One memory that a backend offers, before any decision about it."""

    external_memory_id: Name
    source_backend: Name
    text: str
    metadata: dict[Any, Any] | None = None
    authority: Authority = Authority()
    lifecycle_hint: Hint = "unknown"
    evidence_refs: tuple[str, ...] = ()
    owner: dict[str, str] | str | None = None
    """Such as `{"user_id": "dana"}`. A plain string is a user id."""
    created_at: datetime | None = None
    updated_at: datetime | None = None
    expires_at: datetime | None = None
    source: str | None = None
    tags: tuple[str, ...] = ()
    score: float | None = None
    fields: dict[Any, Any] | None = None
    """The rest of the backend's row. It is screened and read like metadata, and read first."""

    def __repr_args__(self) -> list[tuple[str, object]]:
        # Nothing has been screened yet, so only the labels are safe to print.
        return [("authority", self.authority), ("lifecycle_hint", self.lifecycle_hint)]


@dataclass(slots=True)
class Decision:
    """Where one memory may go, and why. It holds nothing that its route withholds."""

    id: str
    route: Route
    rule: str
    reasons: tuple[str, ...]
    text: str | None = field(repr=False)
    evidence_refs: tuple[str, ...] = field(repr=False)
    backend: str = field(repr=False)
    labels: Labels = field(repr=False)
    signals: frozenset[Signal] = field(repr=False)
    source: str | None = field(repr=False)
    dated: datetime | None = field(repr=False)
    conflicts_with: tuple[str, ...] = field(default=(), repr=False)
    _hash: str | None = field(default=None, repr=False)

    @property
    def content_hash(self) -> str:
        """SHA-256 of the stored text. Few callers ask, so it waits while the text is at hand."""
        return self._hash or content_hash(self.text or "")

    @property
    def quotable(self) -> bool:
        """Whether a model may be shown the text. Text that might steer it is for people only."""
        if self.route is Route.INSPECT_BEFORE_USE:
            return self.labels.trust != "untrusted" and "directive" not in self.signals
        return self.route is Route.USE_NOW

    def record(self) -> Mapping[str, Any]:
        """An audit record that `json.dumps` accepts. It never holds the memory's text."""
        return {
            "id": self.id,
            "backend": self.backend,
            "route": self.route.value,
            "rule": self.rule,
            "reasons": list(self.reasons),
            **self.labels._asdict(),
            "signals": sorted(self.signals),
            "conflicts_with": list(self.conflicts_with),
            "content_hash": self.content_hash,
            "evidence_refs": list(self.evidence_refs),
        }
