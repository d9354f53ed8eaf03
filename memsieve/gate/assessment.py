"""What the gate has learned about one candidate so far."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from types import MappingProxyType
from typing import Any

from memsieve.policies import Rule
from memsieve.schema import VOCABULARY, Candidate, Labels, Signal, content_hash
from memsieve.signals.conflicts import Claim, read_claim
from memsieve.signals.finding import Finding

_LINE_NUMBERS = re.compile(r":L\d+-L\d+$", re.M)


class Assessment:
    """A candidate on its way to a decision. It holds withheld text, so callers never get one.

    Most memories are plain. The class holds what is true of those, and an instance only what
    differs, which keeps the common case cheap.
    """

    # Set by the gate when it reads the candidate.
    owner: Mapping[str, str] = MappingProxyType({})
    speaker: str | None = None
    role: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    expires_at: datetime | None = None
    zoneless = False
    """The dates name no time zone, so they were read as UTC and may be hours out."""
    source: str | None = None
    tags: tuple[str, ...] = ()
    findings: Sequence[Finding] = ()
    """What the screen found in the text."""
    other_strings = ""
    """Every other string that a model could see, one a line."""
    other_size = 0
    """Their characters, and one for each number."""
    other_findings: Sequence[Finding] = ()
    score: float | None = None
    lifetime: timedelta | None = None
    """How long the text holds, if it is only about a relative date."""
    rehydrating = False

    # Set by the ledger.
    written_at: datetime | None = None
    approved: frozenset[str] = frozenset()
    """The rules that a reviewer set aside for exactly this content."""
    settled_with: frozenset[str] = frozenset()
    """The ids of memories whose contradiction with it a reviewer has settled."""
    logged: frozenset[str] = frozenset()
    """The decisions on it that the chain already has."""

    # Added to by every step.
    signals: frozenset[Signal] = frozenset()
    notes: tuple[str, ...] = ()
    """Reasons beyond the rule's own. They never quote the memory."""
    rivals: tuple[Assessment | str, ...] = ()
    """The memories that contradict it: candidates of this batch, or ids from the ledger."""

    # Set by routing.
    rule: Rule

    def __init__(self, candidate: Candidate, labels: Labels) -> None:
        self.candidate = candidate
        self.id = candidate.external_memory_id
        self.text = candidate.text
        self.given = labels
        """The operator's labels, which nothing in the memory can improve on."""
        self.labels = labels

    def copy(self) -> Assessment:
        twin = object.__new__(Assessment)
        twin.__dict__ = self.__dict__.copy()
        return twin

    def flag(self, signal: Signal, note: str | None = None) -> None:
        self.signals |= {signal}
        if note:
            self.note(note)

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes += (note,)

    def lower(self, label: str, value: Any) -> None:
        """Change one label, if the new value is the less usable."""
        if self.rehydrating and value in ("archived", "rehydrate_before_use"):
            return
        order = VOCABULARY[label]
        if order.index(value) > order.index(getattr(self.labels, label)):
            self.labels = self.labels._replace(**{label: value})

    @property
    def dated(self) -> datetime | None:
        """When the row itself says its text was written."""
        return self.updated_at or self.created_at

    @property
    def claim(self) -> Claim:
        return read_claim(self.text)

    @property
    def circle(self) -> tuple[str | None, ...]:
        """Whose memory it is. Only memories of one circle can contradict each other."""
        user, agent = self.owner.get("user_id"), self.owner.get("agent_id")
        others = () if user or agent else sorted(map("=".join, self.owner.items()))
        return (user, agent, self.speaker, *others)

    @property
    def content_hash(self) -> str:
        return content_hash(self.text)

    @property
    def digest(self) -> str:
        """A hash of every screened field. A ref's line numbers move with edits elsewhere."""
        return content_hash(f"{self.content_hash}\n{_LINE_NUMBERS.sub('', self.other_strings)}")
