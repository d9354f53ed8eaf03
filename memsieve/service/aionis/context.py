"""`agent_context`: the part of an answer that is meant for the agent."""

from collections.abc import Sequence

from memsieve.gate.prompt import quote
from memsieve.service.aionis.batch import BLOCK, INSPECT, USE, Batch, Entry, distinct
from memsieve.service.wire import Json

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


def agent_context(batch: Batch) -> Json:
    use, inspect, block, rehydrate = batch.on.values()
    postures = (
        (use, "reuse_supported_history"),
        (rehydrate, "rehydrate_before_use"),
        (inspect, "inspect_before_use"),
    )
    return {
        "contract_version": "aionis_agent_context_v1",
        **batch.names,
        "agent_role": "agent",
        "agent_context_mode": batch.request.context_mode,
        "task_context_profile": "general",
        "prompt_text": batch.admission.prompt_text,
        "summary": batch.summary,
        **batch.history,
        "use_now": [_line(it) for it in use],
        "inspect_before_use": [_line(it) for it in inspect],
        "do_not_use": [_line(it) for it in block],
        "use_now_memory_ids": batch.ids[USE],
        "inspect_before_use_memory_ids": batch.ids[INSPECT],
        "do_not_use_memory_ids": batch.ids[BLOCK],
        "rehydrate_hints": [
            {"memory_id": it.id, "reason": it.decision.reasons[0], "required": True}
            for it in rehydrate
        ],
        "memory_ids": batch.all_ids,
        "target_files": distinct([file for it in batch.entries for file in it.files]),
        "recommended_posture": next((name for some, name in postures if some), "ignore_history"),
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
            for it in batch.entries
        ],
        "prompt_aliases": [
            {"alias": it.title, "memory_id": it.id, "surface": _surface(it)} for it in batch.entries
        ],
        "risk": {
            "negative_transfer_risk": batch.risk,
            "blocked_authority_count": len(block),
            "stale_memory_count": sum(it.decision.labels.hint == "stale" for it in batch.doubtful),
            "reasons": batch.held_codes[:32],
        },
        "evidence_refs": {
            "memory_ids": batch.all_ids,
            "workflow_ids": (),
            "evidence_count": sum([len(it.decision.evidence_refs) for it in batch.entries]),
        },
        "route_contract": _route_contract(_targets(use), _targets(inspect)),
    }


def _line(entry: Entry) -> str:
    decision = entry.decision
    name = f"[{entry.id}]" if entry.title == entry.id else f"[{entry.id}] {entry.title}"
    if not decision.quotable:
        return f"{_inert(name)}; reason={decision.rule}"
    refs = decision.evidence_refs[:3]
    tail = _inert(f" refs={','.join(refs)}") if refs else ""
    return f"{_inert(name)}: {quote(decision.text or '')}{tail}"


def _inert(name: str) -> str:
    return name if name.isprintable() and "<" not in name else quote(name)[1:-1]


def _surface(entry: Entry) -> str:
    procedure = entry.decision.route is USE and entry.decision.labels.hint == "procedure"
    return "procedure" if procedure else entry.terms.surface


def _targets(entries: Sequence[Entry]) -> list[Json]:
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
