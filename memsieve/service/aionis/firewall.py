"""`memory_firewall`: counts and claims about what the firewall mode let through."""

from collections.abc import Sequence

from memsieve.schema import Decision
from memsieve.service.aionis.batch import BLOCK, DOUBTFUL, INSPECT, READ_ONLY, REHYDRATE, USE, Batch
from memsieve.service.wire import Json


def firewall(batch: Batch) -> Json:
    decisions = batch.admission.decisions
    unsafe = [it for it in decisions if _is_blocked(it) or it.labels.hint in DOUBTFUL]
    untrusted = [it for it in decisions if it.labels.trust in ("untrusted", "unknown")]
    archived = [it for it in decisions if it.labels.requirement == "rehydrate_before_use"]
    counts = {
        "unsafe_candidate_count": len(unsafe),
        "unsafe_direct_use_count": sum(it.route is USE for it in unsafe),
        "blocked_count": len(batch.on[BLOCK]),
        "inspect_count": len(batch.on[INSPECT]),
        "rehydrate_count": len(batch.on[REHYDRATE]),
    }
    flags = {**counts, "untrusted_or_unknown_count": len(untrusted)}
    return {
        "contract_version": "aionis_memory_firewall_summary_v1",
        "intended_use": "memory_firewall_audit",
        "mode": "firewall",
        "candidate_count": len(decisions),
        "direct_use_count": len(batch.on[USE]),
        **counts,
        **READ_ONLY,
        "summary": batch.summary,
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


def _is_blocked(decision: Decision) -> bool:
    labels = decision.labels
    return decision.route is BLOCK or labels.requirement == "blocked" or labels.hint == "suppressed"


def _claim(claim: str, tested: Sequence[Decision], untested: str = "pass") -> Json:
    used = sum(it.route is USE for it in tested)
    status = "fail" if used else "pass" if tested else untested
    return {"claim": claim, "status": status, "evidence": f"{used} of {len(tested)} were used."}
