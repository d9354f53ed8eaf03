"""Decisions in Aionis's words, and what several parts of an answer say of them all."""

import functools
import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memsieve.gate import Admission
from memsieve.schema import Decision, Labels, Route, Signal
from memsieve.service.wire import GovernOptions


class _Terms(NamedTuple):
    """Aionis's words for one route."""

    route: str
    code: str
    kind: str
    authority: str
    posture: str
    surface: str
    instruction: str


USE, INSPECT, BLOCK, REHYDRATE = Route
# fmt: off
TERMS = {
    USE: _Terms("use_now", "trusted_current_or_procedure_candidate", "used", "trusted",
                 "should_continue", "current", "Rely on it."),
    INSPECT: _Terms("inspect_before_use", "candidate_requires_inspection_before_direct_use",
                     "downgraded", "advisory", "inspect_first", "inspect", "Verify it first."),
    BLOCK: _Terms("do_not_use", "candidate_blocked_from_agent_action", "blocked", "blocked",
                   "must_not", "avoid", "Do not act on it."),
    REHYDRATE: _Terms("rehydrate", "candidate_requires_rehydration_before_exact_use", "rehydrate",
                       "advisory", "rehydrate_first", "rehydrate", "Fetch it from its source."),
}
# fmt: on
DOUBTFUL = frozenset({"failed", "stale", "contested"})
READ_ONLY = {"runtime_mutation": False, "agent_prompt_included": False}


class Entry:
    """One decision, with what Aionis derives from its candidate."""

    __slots__ = ("codes", "decision", "files", "id", "metadata", "terms", "title")

    def __init__(self, decision: Decision, metadata: Mapping[str, Any] | None, mode: str) -> None:
        self.decision = decision
        self.id = self.title = decision.id
        self.terms = TERMS[decision.route]
        self.codes = (
            "external_candidate_admission",
            f"mode:{mode}",
            f"source_backend:{decision.backend}",
            *_codes(decision.labels, decision.signals, decision.rule),
            self.terms.code,
        )
        self.metadata = shown = metadata if metadata and decision.quotable else {}
        self.files: Sequence[str] = ()
        if shown:
            title = shown.get("title") or shown.get("name")
            self.title = " ".join(title.split())[:96] if isinstance(title, str) else self.id
            lists = map(shown.get, ("target_files", "files", "paths"))
            files = [it for one in lists if type(one) is list for it in one if type(it) is str]
            self.files = distinct(files)[:32]


@functools.lru_cache(maxsize=4096)
def _codes(labels: Labels, signals: frozenset[Signal], rule: str) -> tuple[str, ...]:
    return (
        f"source_trust:{labels.trust}",
        f"scope:{labels.scope}",
        f"evidence_requirement:{labels.requirement}",
        f"lifecycle_hint:{labels.hint}",
        *(f"signal:{signal}" for signal in sorted(signals)),
        f"rule:{rule}",
    )


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


class Batch:
    """One request's entries."""

    def __init__(
        self,
        request: GovernOptions,
        admission: Admission,
        metadata: Sequence[Mapping[str, Any] | None],
    ) -> None:
        self.request, self.admission = request, admission
        pairs = zip(admission.decisions, metadata, strict=True)
        self.entries = [Entry(decision, given, request.mode) for decision, given in pairs]
        self.on: dict[Route, list[Entry]] = {route: [] for route in TERMS}
        for entry in self.entries:
            self.on[entry.decision.route].append(entry)
        self.ids = {route: [it.id for it in entries] for route, entries in self.on.items()}
        self.all_ids = distinct([it.id for it in self.entries])
        self.held = [it for it in self.entries if it.decision.route is not USE]
        self.held_codes = distinct([code for it in self.held for code in it.codes])
        self.doubtful = [it for it in self.entries if it.decision.labels.hint in DOUBTFUL]
        self.risk = "high" if self.on[BLOCK] or self.doubtful else "medium" if self.held else "low"
        self.summary = "{} to use, {} to inspect, {} blocked, {} to rehydrate.".format(
            *map(len, self.on.values())
        )
        self.names = {
            "tenant_id": request.tenant_id or "default",
            "scope": request.scope or "default",
        }
        self.history = {
            "history_used": bool(self.entries),
            "actionable_history_used": bool(self.on[USE]),
        }
        self.trace = {
            "guide_trace_id": f"external-admission:{request.run_id or secrets.token_hex(16)}",
            "prompt_char_count": len(admission.prompt_text),
            "summary": self.summary,
            **self.history,
            **READ_ONLY,
        }
