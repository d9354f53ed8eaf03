"""An admission in the response format of Aionis's gateway. docs/aionis.md has the differences.

Everything here is built from decisions, which hold nothing that their route withholds. A
candidate's metadata is read only where the model may see its text.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from memsieve.gate import Admission
from memsieve.service.aionis.batch import READ_ONLY, TERMS, Batch, distinct
from memsieve.service.aionis.context import agent_context
from memsieve.service.aionis.firewall import firewall
from memsieve.service.aionis.receipts import receipt, records
from memsieve.service.wire import GOVERN_PATH, GovernOptions, Json, shown

_SOURCE_MAP = {
    "routes_used": [GOVERN_PATH],
    "internal_surfaces_used": [
        "external_candidate_admission",
        "memory_use_receipt",
        "memory_admission_record",
    ],
    "omitted_internal_surfaces": ["semantic_recall", "memory_write", "raw_external_payload_store"],
}


def response(
    request: GovernOptions, admission: Admission, metadata: Sequence[Mapping[str, Any] | None]
) -> Json:
    batch = Batch(request, admission, metadata)
    whole = {
        "contract_version": "aionis_memory_admission_gateway_result_v1",
        **batch.names,
        "run_id": request.run_id,
        "mode": request.mode,
        "decisions": shown(admission.decisions),
        "agent_context": agent_context(batch),
        "memory_use_receipt": receipt(batch),
        "admission_summary": {
            "contract_version": "aionis_external_memory_admission_summary_v1",
            "candidate_count": len(batch.entries),
            **{f"{TERMS[route].route}_count": len(ids) for route, ids in batch.ids.items()},
            "source_backends": distinct([it.decision.backend for it in batch.entries]),
            "reason": batch.summary,
            **READ_ONLY,
        },
        "source_map": _SOURCE_MAP,
    }
    if request.include_records:
        whole["memory_admission_records"] = records(batch)
    if request.mode == "firewall":
        whole["memory_firewall"] = firewall(batch)
    return whole
