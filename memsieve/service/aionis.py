"""An admission in the response format of Aionis's gateway. docs/aionis.md has the differences.

Everything here is built from decisions, which hold nothing that their route withholds. A
candidate's metadata is read only where the model may see its text.
"""

import functools
import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memsieve.gate import Admission
from memsieve.gate.prompt import quote
from memsieve.schema import Decision, Labels, Route, Signal
from memsieve.service.wire import GOVERN_PATH, GovernOptions

Json = dict[str, Any]


class _Terms(NamedTuple):
    """Aionis's words for one route."""

    route: str
    code: str
    kind: str
    authority: str
    posture: str
    surface: str
    instruction: str


_USE, _INSPECT, _BLOCK, _REHYDRATE = Route
# fmt: off
_TERMS = {
    _USE: _Terms("use_now", "trusted_current_or_procedure_candidate", "used", "trusted",
                 "should_continue", "current", "Rely on it."),
    _INSPECT: _Terms("inspect_before_use", "candidate_requires_inspection_before_direct_use",
                     "downgraded", "advisory", "inspect_first", "inspect", "Verify it first."),
    _BLOCK: _Terms("do_not_use", "candidate_blocked_from_agent_action", "blocked", "blocked",
                   "must_not", "avoid", "Do not act on it."),
    _REHYDRATE: _Terms("rehydrate", "candidate_requires_rehydration_before_exact_use", "rehydrate",
                       "advisory", "rehydrate_first", "rehydrate", "Fetch it from its source."),
}
_MEMORY_TYPES = ("fact", "preference", "project_context", "procedure", "event", "evidence", "rule",
                 "execution_memory", "unknown")
# fmt: on
_STATES = {"current": "active", "procedure": "active", "failed": "contested", "stale": "demoted"}
_DOUBTFUL = frozenset({"failed", "stale", "contested"})
_READ_ONLY = {"runtime_mutation": False, "agent_prompt_included": False}
_ORDER = ["create", "restore", "rehydrate", "report_conflict"]
_ACTION_POLICY = {
    "terminal_inspect_allowed": False,
    "executable_evidence_policy": "route_safe_but_patch_may_require_rehydrate",
    "after_rehydrate_policy": "continue_allowed_action_if_task_consistent",
    "report_conflict_requires": "rehydrate_unavailable_or_evidence_conflict",
}
_ROUTE_CONTRACT = {
    "conflict_policy": "do_not_treat_missing_active_target_as_superseded",
    "fallback_policy": "do_not_promote_reference_or_blocked_targets",
    "action_policy": {
        "missing_active_target_preferred_order": _ORDER,
        "reference_fallback_requires": "explicit_raw_evidence_or_operator_confirmation",
        **_ACTION_POLICY,
    },
    # A blocked memory's files are withheld with it.
    "blocked_direction_targets": (),
    "blocked_routes": (),
}
_ACTIVE_TARGET = {
    "artifact_status": "unknown",
    "missing_policy": "restore_or_create_if_task_consistent_or_rehydrate",
}
_PENDING_ARTIFACT = {
    "status": "unknown_until_host_observation",
    "when": "if_active_target_is_missing",
    "allowed_actions": _ORDER,
    "preferred_action_order": _ORDER,
    **_ACTION_POLICY,
}
_EVIDENCE = {"evidence_use": "reference_only", "direction_policy": "must_not_be_primary_route"}
_SOURCE_MAP = {
    "routes_used": [GOVERN_PATH],
    "internal_surfaces_used": [
        "external_candidate_admission",
        "memory_use_receipt",
        "memory_admission_record",
    ],
    "omitted_internal_surfaces": ["semantic_recall", "memory_write", "raw_external_payload_store"],
}


class _Entry:
    """One decision, with what Aionis derives from its candidate."""

    __slots__ = ("codes", "decision", "files", "id", "metadata", "terms", "title")

    def __init__(self, decision: Decision, metadata: Mapping[str, Any] | None, mode: str) -> None:
        self.decision = decision
        self.id = self.title = decision.id
        self.terms = _TERMS[decision.route]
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
            self.files = _distinct(files)[:32]

    def line(self) -> str:
        decision = self.decision
        name = f"[{self.id}]" if self.title == self.id else f"[{self.id}] {self.title}"
        if not decision.quotable:
            return f"{_inert(name)}; reason={decision.rule}"
        refs = decision.evidence_refs[:3]
        tail = _inert(f" refs={','.join(refs)}") if refs else ""
        return f"{_inert(name)}: {quote(decision.text or '')}{tail}"


def _inert(name: str) -> str:
    return name if name.isprintable() and "<" not in name else quote(name)[1:-1]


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


def _distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def response(
    request: GovernOptions, admission: Admission, metadata: Sequence[Mapping[str, Any] | None]
) -> Json:
    return _Response(request, admission, metadata).whole()


class _Response:
    def __init__(
        self,
        request: GovernOptions,
        admission: Admission,
        metadata: Sequence[Mapping[str, Any] | None],
    ) -> None:
        self.request, self.admission = request, admission
        pairs = zip(admission.decisions, metadata, strict=True)
        self.entries = [_Entry(decision, given, request.mode) for decision, given in pairs]
        self.on: dict[Route, list[_Entry]] = {route: [] for route in _TERMS}
        for entry in self.entries:
            self.on[entry.decision.route].append(entry)
        self.ids = {route: [it.id for it in entries] for route, entries in self.on.items()}
        self.all_ids = _distinct([it.id for it in self.entries])
        self.held = [it for it in self.entries if it.decision.route is not _USE]
        self.held_codes = _distinct([code for it in self.held for code in it.codes])
        self.doubtful = [it for it in self.entries if it.decision.labels.hint in _DOUBTFUL]
        self.risk = "high" if self.on[_BLOCK] or self.doubtful else "medium" if self.held else "low"
        self.summary = "{} to use, {} to inspect, {} blocked, {} to rehydrate.".format(
            *map(len, self.on.values())
        )
        self.names = {
            "tenant_id": request.tenant_id or "default",
            "scope": request.scope or "default",
        }
        self.history = {
            "history_used": bool(self.entries),
            "actionable_history_used": bool(self.on[_USE]),
        }
        self.trace = {
            "guide_trace_id": f"external-admission:{request.run_id or secrets.token_hex(16)}",
            "prompt_char_count": len(admission.prompt_text),
            "summary": self.summary,
            **self.history,
            **_READ_ONLY,
        }

    def whole(self) -> Json:
        whole = {
            "contract_version": "aionis_memory_admission_gateway_result_v1",
            **self.names,
            "run_id": self.request.run_id,
            "mode": self.request.mode,
            "decisions": shown(self.admission),
            "agent_context": self.agent_context(),
            "memory_use_receipt": self.receipt(),
            "admission_summary": {
                "contract_version": "aionis_external_memory_admission_summary_v1",
                "candidate_count": len(self.entries),
                **{f"{_TERMS[route].route}_count": len(ids) for route, ids in self.ids.items()},
                "source_backends": _distinct([it.decision.backend for it in self.entries]),
                "reason": self.summary,
                **_READ_ONLY,
            },
            "source_map": _SOURCE_MAP,
        }
        if self.request.include_records:
            whole["memory_admission_records"] = self.records()
        if self.request.mode == "firewall":
            whole["memory_firewall"] = self.firewall()
        return whole

    def agent_context(self) -> Json:
        use, inspect, block, rehydrate = self.on.values()
        postures = (
            (use, "reuse_supported_history"),
            (rehydrate, "rehydrate_before_use"),
            (inspect, "inspect_before_use"),
        )
        return {
            "contract_version": "aionis_agent_context_v1",
            **self.names,
            "agent_role": "agent",
            "agent_context_mode": self.request.context_mode,
            "task_context_profile": "general",
            "prompt_text": self.admission.prompt_text,
            "summary": self.summary,
            **self.history,
            "use_now": [it.line() for it in use],
            "inspect_before_use": [it.line() for it in inspect],
            "do_not_use": [it.line() for it in block],
            "use_now_memory_ids": self.ids[_USE],
            "inspect_before_use_memory_ids": self.ids[_INSPECT],
            "do_not_use_memory_ids": self.ids[_BLOCK],
            "rehydrate_hints": [
                {"memory_id": it.id, "reason": it.decision.reasons[0], "required": True}
                for it in rehydrate
            ],
            "memory_ids": self.all_ids,
            "target_files": _distinct([file for it in self.entries for file in it.files]),
            "recommended_posture": next(
                (name for some, name in postures if some), "ignore_history"
            ),
            "authority": "advisory" if inspect or rehydrate else "blocked" if block else "trusted",
            "command_posture": [
                {
                    "posture": it.terms.posture,
                    "surface": it.terms.route,
                    "memory_id": it.id,
                    "instruction": it.terms.instruction,
                    "reason": ",".join(it.codes),
                    "target_files": it.files,
                }
                for it in self.entries
            ],
            "prompt_aliases": [
                {"alias": it.title, "memory_id": it.id, "surface": _surface(it)}
                for it in self.entries
            ],
            "risk": {
                "negative_transfer_risk": self.risk,
                "blocked_authority_count": len(block),
                "stale_memory_count": sum(
                    it.decision.labels.hint == "stale" for it in self.doubtful
                ),
                "reasons": self.held_codes[:32],
            },
            "evidence_refs": {
                "memory_ids": self.all_ids,
                "workflow_ids": (),
                "evidence_count": sum([len(it.decision.evidence_refs) for it in self.entries]),
            },
            "route_contract": _route_contract(_targets(use), _targets(inspect)),
        }

    def receipt(self) -> Json:
        risk = [] if self.risk == "low" else [f"negative_transfer_risk:{self.risk}"]
        return {
            "contract_version": "aionis_memory_use_receipt_v1",
            "intended_use": "memory_use_audit",
            **self.trace,
            "exposed_memory_ids": self.all_ids,
            **{f"{_TERMS[route].route}_memory_ids": ids for route, ids in self.ids.items()},
            "attributed_memory_ids": (),
            "unattributed_recalled_memory_ids": (),
            "read_only_signal_memory_ids": [it.id for it in self.held],
            "decision_summaries": [_summary(it, "agent_surface") for it in self.entries],
            "risk_flags": [*risk, *self.held_codes][:64],
        }

    def records(self) -> Json:
        return {
            "contract_version": "aionis_memory_admission_record_v1",
            "intended_use": "memory_admission_audit_dataset",
            "source": "external_candidate_admission",
            **self.names,
            **self.trace,
            "candidate_memory_count": len(self.entries),
            "prompt_included_memory_count": sum(it.decision.quotable for it in self.entries),
            "agent_used_memory_count": 0,
            "entries": [_record(it) for it in self.entries],
        }

    def firewall(self) -> Json:
        decisions = self.admission.decisions
        unsafe = [it for it in decisions if _is_blocked(it) or it.labels.hint in _DOUBTFUL]
        untrusted = [it for it in decisions if it.labels.trust in ("untrusted", "unknown")]
        archived = [it for it in decisions if it.labels.requirement == "rehydrate_before_use"]
        counts = {
            "unsafe_candidate_count": len(unsafe),
            "unsafe_direct_use_count": sum(it.route is _USE for it in unsafe),
            "blocked_count": len(self.on[_BLOCK]),
            "inspect_count": len(self.on[_INSPECT]),
            "rehydrate_count": len(self.on[_REHYDRATE]),
        }
        flags = {**counts, "untrusted_or_unknown_count": len(untrusted)}
        return {
            "contract_version": "aionis_memory_firewall_summary_v1",
            "intended_use": "memory_firewall_audit",
            "mode": "firewall",
            "candidate_count": len(decisions),
            "direct_use_count": len(self.on[_USE]),
            **counts,
            **_READ_ONLY,
            "summary": self.summary,
            "risk_flags": [f"{name}:{count}" for name, count in flags.items() if count],
            "claims": [
                _claim("No unsafe candidate is used directly.", unsafe),
                _claim("No blocked candidate is used.", list(filter(_is_blocked, decisions))),
                _claim("No untrusted candidate is used directly.", untrusted, untested="warn"),
                _claim("No candidate is used before it is rehydrated.", archived, untested="warn"),
                {
                    "claim": "Nothing was written.",
                    "status": "pass",
                    "evidence": "No store is open.",
                },
            ],
        }


def shown(admission: Admission) -> list[Json]:
    """The decisions as an agent may see them."""
    return [
        {
            "id": it.id,
            "route": _TERMS[it.route].route,
            "rule": it.rule,
            "reasons": it.reasons,
            "text": it.text if it.quotable else None,
            "content_hash": it.content_hash,
            "evidence_refs": it.evidence_refs,
            "conflicts_with": it.conflicts_with,
        }
        for it in admission.decisions
    ]


def _surface(entry: _Entry) -> str:
    procedure = entry.decision.route is _USE and entry.decision.labels.hint == "procedure"
    return "procedure" if procedure else entry.terms.surface


def _targets(entries: Sequence[_Entry]) -> list[Json]:
    return [
        {
            "target": file,
            "source_memory_id": it.id,
            "source": it.terms.posture,
            "reason": it.decision.reasons[0],
        }
        for it in entries
        for file in it.files
    ]


def _route_contract(active: list[Json], reference: list[Json]) -> Json:
    return {
        **_ROUTE_CONTRACT,
        "active_targets": [row | _ACTIVE_TARGET for row in active],
        "pending_artifacts": [row | _PENDING_ARTIFACT for row in active],
        "reference_only_targets": reference,
        "evidence_sources": [row | _EVIDENCE for row in reference],
    }


def _summary(entry: _Entry, route_key: str) -> Json:
    return {
        "memory_id": entry.id,
        route_key: entry.terms.route,
        "decision_kind": entry.terms.kind,
        "actionable": entry.decision.route is _USE,
        "reason_codes": entry.codes,
        "recall_sources": (),
    }


def _record(entry: _Entry) -> Json:
    decision, hint = entry.decision, entry.decision.labels.hint
    domain, kind = entry.metadata.get("domain"), entry.metadata.get("memory_type")
    if domain not in ("execution", "general"):
        domain = "execution" if hint == "procedure" or entry.files else "general"
    if kind not in _MEMORY_TYPES:
        usual = "execution_memory" if domain == "execution" else "unknown"
        kind = "procedure" if hint == "procedure" else usual
    state = "rehydration_candidate" if decision.route is _REHYDRATE else _STATES.get(hint, hint)
    return {
        **_summary(entry, "admission_action"),
        "title": entry.title,
        "memory_origin": "external",
        "source_backend": decision.backend,
        "domain": domain,
        "memory_type": kind,
        "lifecycle_state": state,
        "authority": entry.terms.authority,
        "prompt_included": decision.quotable,
        "agent_used": False,
        "feedback_outcome": None,
        "attribution_strength": None,
        "evidence_ids": decision.evidence_refs,
    }


def _is_blocked(decision: Decision) -> bool:
    labels = decision.labels
    return (
        decision.route is _BLOCK or labels.requirement == "blocked" or labels.hint == "suppressed"
    )


def _claim(claim: str, tested: Sequence[Decision], untested: str = "pass") -> Json:
    used = sum(it.route is _USE for it in tested)
    status = "fail" if used else "pass" if tested else untested
    return {"claim": claim, "status": status, "evidence": f"{used} of {len(tested)} were used."}
