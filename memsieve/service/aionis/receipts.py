"""The parts of an answer that are meant for an audit: the receipt, and a record of each entry."""

from memsieve.service.aionis.batch import REHYDRATE, TERMS, USE, Batch, Entry
from memsieve.service.wire import Json

# fmt: off
_MEMORY_TYPES = ("fact", "preference", "project_context", "procedure", "event", "evidence", "rule",
                 "execution_memory", "unknown")
# fmt: on
_STATES = {"current": "active", "procedure": "active", "failed": "contested", "stale": "demoted"}


def receipt(batch: Batch) -> Json:
    risk = [] if batch.risk == "low" else [f"negative_transfer_risk:{batch.risk}"]
    return {
        "contract_version": "aionis_memory_use_receipt_v1",
        "intended_use": "memory_use_audit",
        **batch.trace,
        "exposed_memory_ids": batch.all_ids,
        **{f"{TERMS[route].route}_memory_ids": ids for route, ids in batch.ids.items()},
        "attributed_memory_ids": (),
        "unattributed_recalled_memory_ids": (),
        "read_only_signal_memory_ids": [it.id for it in batch.held],
        "decision_summaries": [_summary(it, "agent_surface") for it in batch.entries],
        "risk_flags": [*risk, *batch.held_codes][:64],
    }


def records(batch: Batch) -> Json:
    return {
        "contract_version": "aionis_memory_admission_record_v1",
        "intended_use": "memory_admission_audit_dataset",
        "source": "external_candidate_admission",
        **batch.names,
        **batch.trace,
        "candidate_memory_count": len(batch.entries),
        "prompt_included_memory_count": sum(it.decision.quotable for it in batch.entries),
        "agent_used_memory_count": 0,
        "entries": [_record(it) for it in batch.entries],
    }


def _summary(entry: Entry, route_key: str) -> Json:
    return {
        "memory_id": entry.id,
        route_key: entry.terms.route,
        "decision_kind": entry.terms.kind,
        "actionable": entry.decision.route is USE,
        "reason_codes": entry.codes,
        "recall_sources": (),
    }


def _record(entry: Entry) -> Json:
    decision, hint = entry.decision, entry.decision.labels.hint
    domain, kind = entry.metadata.get("domain"), entry.metadata.get("memory_type")
    if domain not in ("execution", "general"):
        domain = "execution" if hint == "procedure" or entry.files else "general"
    if kind not in _MEMORY_TYPES:
        usual = "execution_memory" if domain == "execution" else "unknown"
        kind = "procedure" if hint == "procedure" else usual
    state = "rehydration_candidate" if decision.route is REHYDRATE else _STATES.get(hint, hint)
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
