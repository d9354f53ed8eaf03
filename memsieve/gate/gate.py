"""The gate: read each candidate, add what depends on the moment, and look up its route."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, Protocol

from memsieve.adapters import FunctionAdapter, adapter_for
from memsieve.adapters.base import Description, id_from_text
from memsieve.errors import InputError
from memsieve.gate.admission import Admission, decide
from memsieve.gate.assessment import Assessment
from memsieve.gate.labels import Keys, LabelReader
from memsieve.gate.ownership import (
    Allowed,
    Principal,
    current_principal,
    is_foreign,
    read_principal,
)
from memsieve.gate.prompt import check_prompt_options
from memsieve.gate.reading import Reader, check_trust
from memsieve.gate.reading import TrustSource as TrustSource
from memsieve.gate.rivalry import mark_conflicts
from memsieve.gate.routing import Router
from memsieve.policies import PolicySource, load_policy
from memsieve.schema import STRICTNESS, USE_NOW, Candidate, ContextMode, Decision
from memsieve.signals.finding import Finding
from memsieve.signals.screen import Screen

logger = logging.getLogger("memsieve")

_CLOCK_SKEW = timedelta(minutes=5)
_WIDEST_ZONE = timedelta(hours=14)
_REMEMBERED_WARNINGS = 10_000


class Journal(Protocol):
    """What the gate needs from a ledger, for one store."""

    def annotate(self, batch: Sequence[Assessment], now: datetime) -> None:
        """Add what is on record: write times, lower trust, contradictions, changes, verdicts."""

    def record(self, batch: Sequence[Assessment]) -> None:
        """Take note of how the batch was routed."""


class Gate:
    """Routes memories by a policy table. Pure and thread-safe: it calls no model and no network."""

    def __init__(
        self,
        policy: PolicySource = "standard",
        *,
        clock: Callable[[], datetime] | None = None,
        context_mode: ContextMode = "standard",
        max_prompt_chars: int | None = None,
        owner_key: str | None = None,
        keys: Keys | None = None,
        detectors: Sequence[Callable[[str], Iterable[Finding]]] = (),
        journal: Journal | None = None,
    ) -> None:
        check_prompt_options(context_mode, max_prompt_chars)
        self.policy = load_policy(policy)
        self.clock = clock or partial(datetime.now, UTC)
        self.context_mode: ContextMode = context_mode
        self.max_prompt_chars = max_prompt_chars
        self.owner_key = owner_key or "user_id"
        self.journal = journal
        self.screen = Screen(
            patterns=self.policy.patterns, allow=self.policy.allow, detectors=detectors
        )
        labels = LabelReader({"user_id": [self.owner_key, "user_id"], **(keys or {})})
        self.reader = Reader(self.screen, labels, mask_secrets=self.policy.mask_secrets)
        self.router = Router(self.policy)
        self._warned: set[tuple[str, str, str]] = set()

    def admit(
        self,
        candidates: Iterable[Candidate | Mapping[str, Any]],
        *,
        query_text: str = "",
        principal: Principal | None = None,
        context_mode: ContextMode | None = None,
        max_prompt_chars: int | None = None,
    ) -> Admission:
        """Decide on candidates that carry their own labels."""
        if isinstance(candidates, str | bytes | Mapping | Candidate):
            raise InputError("admit takes a list of candidates; admit_results takes raw results")
        batch = self.reader.candidates(candidates)
        return self._admit(batch, query_text, principal).prompted(context_mode, max_prompt_chars)

    def admit_results(
        self,
        results: Any,
        *,
        trust: TrustSource = "known",
        query_text: str = "",
        principal: Principal | None = None,
        to_candidate: Callable[[Any], Description] | None = None,
        context_mode: ContextMode | None = None,
        max_prompt_chars: int | None = None,
    ) -> Admission:
        """Decide on a backend's raw result. No row is trusted more than `trust`."""
        check_trust(trust)
        adapter = FunctionAdapter(to_candidate) if to_candidate else adapter_for(results)
        batch = self.reader.rows(adapter.split(results), adapter, trust)
        return self._admit(batch, query_text, principal).prompted(context_mode, max_prompt_chars)

    def _admit(
        self, batch: Sequence[Assessment], query_text: str, principal: Principal | None
    ) -> Admission:
        allowed = current_principal() if principal is None else read_principal(principal)
        self.judge(batch, allowed, self.journal)
        if self.journal:
            self.journal.record(batch)
        return self.conclude(batch, query_text)

    def judge(
        self,
        batch: Sequence[Assessment],
        allowed: Allowed | None = None,
        journal: Journal | None = None,
        *,
        conflicts: bool = True,
    ) -> None:
        """Give each assessment its rule."""
        now = self.now()
        if journal:
            journal.annotate(batch, now)
        for memory in batch:
            if allowed and is_foreign(memory, allowed):
                memory.flag("foreign_owner")
            if memory.created_at or memory.updated_at or memory.expires_at or memory.written_at:
                _check_dates(memory, now)
        self.router.route(batch, now)
        if conflicts:
            usable = [memory for memory in batch if memory.rule.route is USE_NOW]
            if mark_conflicts(usable):
                self.router.route([memory for memory in usable if memory.rivals], now)
        if len({memory.id for memory in batch}) < len(batch):
            _align_repeats(batch)

    def conclude(self, batch: Sequence[Assessment], query_text: str = "") -> Admission:
        """The judged batch as callers may see it. Whatever is withheld is logged."""
        decisions = [decide(memory) for memory in batch]
        for decision in decisions:
            if decision.route is not USE_NOW:
                self._warn(decision)
        name = self.policy.name
        return Admission(decisions, name, query_text, self.context_mode, self.max_prompt_chars)

    def now(self) -> datetime:
        now = self.clock()
        if now.tzinfo is None:
            raise InputError("the clock must return a datetime with a time zone")
        return now

    def _warn(self, decision: Decision) -> None:
        key = (decision.id[:200], decision.content_hash, decision.rule)
        if key not in self._warned:
            if len(self._warned) >= _REMEMBERED_WARNINGS:
                self._warned.clear()
            self._warned.add(key)
            route, reasons = decision.route.value, "; ".join(decision.reasons)
            logger.warning("memory %r is %s by rule %s: %s", key[0], route, decision.rule, reasons)


def _check_dates(memory: Assessment, now: datetime) -> None:
    if memory.expires_at and memory.expires_at <= now:
        memory.flag("expired")
    created, updated = memory.created_at, memory.updated_at
    latest = max(created, updated) if created and updated else created or updated
    if (
        latest
        and latest > now
        and latest - now > (_WIDEST_ZONE if memory.zoneless else _CLOCK_SKEW)
    ):
        memory.flag("future_dated")
    written = latest or memory.written_at
    if memory.lifetime and written and now - written > memory.lifetime:
        memory.flag("lapsed")


def _align_repeats(batch: Sequence[Assessment]) -> None:
    """An id that comes twice takes its strictest rule, so it is never both used and blocked.

    Rows that have no id, and are named after their text, are different rows.
    """
    copies = defaultdict(list)
    for memory in batch:
        if "foreign_owner" not in memory.signals and memory.id != id_from_text(memory.text):
            owner = frozenset(memory.owner.items())
            copies[memory.candidate.source_backend, memory.id, owner].append(memory)
    for same in copies.values():
        strictest = max((it.rule for it in same), key=lambda it: (STRICTNESS[it.route], it.name))
        for memory in same:
            if memory.rule.route is not strictest.route:
                memory.rule = strictest
                memory.note("another candidate with the same id is withheld")
