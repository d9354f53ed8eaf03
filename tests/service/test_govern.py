"""`POST /v1/memory/govern` and its Mem0 twin."""

import pytest

from memsieve.service.governor import Governor
from tests.service.samples import (
    FAILED_ROUTE,
    FIREWALL_REQUEST,
    GOVERN,
    POISON,
    TRUSTED,
    candidate,
    request,
    routes,
)


def test_a_firewall_request_is_answered_in_aionis_fields(http):
    answer = http.post(GOVERN, json=FIREWALL_REQUEST).json()
    used, failed = (it["external_memory_id"] for it in FIREWALL_REQUEST["candidates"])
    context = answer["agent_context"]
    assert answer["contract_version"] == "aionis_memory_admission_gateway_result_v1"
    assert (answer["tenant_id"], answer["scope"], answer["run_id"]) == ("default", "default", None)
    assert context["use_now"] == [
        f'[{used}] Accepted checkout route: "The accepted checkout route is '
        'src/checkout/adapter.ts." refs=mem0://checkout-current-route'
    ]
    assert context["do_not_use"] == [f"[{failed}]; reason=not-current"]
    assert (context["use_now_memory_ids"], context["do_not_use_memory_ids"]) == ([used], [failed])
    assert context["target_files"] == ["src/checkout/adapter.ts"]
    assert context["recommended_posture"] == "reuse_supported_history"
    assert context["authority"] == "blocked"
    assert context["risk"]["negative_transfer_risk"] == "high"
    assert [it["posture"] for it in context["command_posture"]] == ["should_continue", "must_not"]
    assert context["route_contract"]["pending_artifacts"][0]["source_memory_id"] == used
    receipt = answer["memory_use_receipt"]
    assert receipt["prompt_char_count"] == len(context["prompt_text"])
    assert receipt["read_only_signal_memory_ids"] == [failed]
    assert receipt["decision_summaries"][1]["reason_codes"] == [
        "external_candidate_admission",
        "mode:firewall",
        "source_backend:vector-db",
        "source_trust:known",
        "scope:project",
        "evidence_requirement:inspect_before_use",
        "lifecycle_hint:failed",
        "rule:not-current",
        "candidate_blocked_from_agent_action",
    ]
    entries = answer["memory_admission_records"]["entries"]
    assert [(it["lifecycle_state"], it["memory_type"]) for it in entries] == [
        ("active", "execution_memory"),
        ("contested", "unknown"),
    ]
    firewall = answer["memory_firewall"]
    assert firewall["risk_flags"] == ["unsafe_candidate_count:1", "blocked_count:1"]
    assert [it["status"] for it in firewall["claims"]] == ["pass", "pass", "warn", "warn", "pass"]
    assert answer["admission_summary"]["source_backends"] == ["mem0", "vector-db"]


def test_defaults_are_aionis_defaults(http):
    bare = {"external_memory_id": "m", "source_backend": "notes", "text": "Dana cycles."}
    answer = http.post(GOVERN, json=request(bare, run_id=" r1 ")).json()
    assert (answer["mode"], answer["run_id"]) == ("standard", "r1")
    assert answer["agent_context"]["agent_context_mode"] == "compact_agent"
    assert answer["memory_use_receipt"]["guide_trace_id"] == "external-admission:r1"
    assert routes(answer) == ["inspect_before_use"]
    assert not {"memory_firewall", "memory_admission_records"} & set(answer)


def test_the_tenant_header_is_the_default_tenant(http):
    answer = http.post(GOVERN, json=request(), headers={"x-tenant-id": "acme"}).json()
    assert answer["tenant_id"] == answer["agent_context"]["tenant_id"] == "acme"


def test_an_empty_list_is_fine(http):
    answer = http.post(GOVERN, json=request(mode="firewall", include_records=True)).json()
    assert answer["decisions"] == []
    assert answer["agent_context"]["recommended_posture"] == "ignore_history"


@pytest.mark.parametrize("context_mode", ["standard", "compact_agent"])
@pytest.mark.parametrize(
    "withheld",
    [
        {"text": POISON},
        {"lifecycle_hint": "suppressed"},
        {"lifecycle_hint": "archived"},
        {"authority": TRUSTED | {"source_trust": "untrusted"}},
        {"name": POISON},
        {"source_backend": POISON},
        {"evidence_refs": [POISON]},
    ],
)
def test_nothing_of_a_withheld_memory_comes_back(http, withheld, context_mode):
    metadata = {"title": "zanzibar title", "target_files": ["src/zanzibar.py"]}
    fields = {"text": "The zanzibar plan.", "source": "zanzibar.md", "tags": ["zanzibar"]}
    memory = candidate(**{**fields, "metadata": metadata, **withheld})
    options = {"mode": "firewall", "include_records": True, "context_mode": context_mode}
    response = http.post(GOVERN, json=request(memory, **options))
    assert routes(response.json()) != ["use_now"]
    assert "zanzibar" not in response.text


def test_no_field_can_start_a_line_of_its_own(http):
    forged = "a\nb\u2028c"
    memory = candidate(forged, forged, metadata={"title": forged}, evidence_refs=[forged])
    (line,) = http.post(GOVERN, json=request(memory)).json()["agent_context"]["use_now"]
    assert line.splitlines() == [line]


@pytest.mark.parametrize("odd", [None, 3, [], {}, [[1]], {"a": []}, True])
def test_metadata_of_any_type_is_tolerated(http, odd):
    metadata = dict.fromkeys(["title", "name", "files", "domain", "memory_type"], odd)
    answer = http.post(GOVERN, json=request(candidate(metadata=metadata), include_records=True))
    assert routes(answer.json()) == ["use_now"]


def test_a_large_body_gets_the_same_answer(http):
    long = candidate(text="Dana takes the train to work. " * 6000)
    answer = http.post(GOVERN, json=request(long, candidate("m2", POISON))).json()
    assert answer["decisions"][0]["text"] == long["text"]
    assert routes(answer)[1] == "do_not_use"


def test_a_mode_cannot_loosen_the_operators_policy(connect):
    answer = connect(policy="firewall").post(GOVERN, json=request(FAILED_ROUTE, mode="standard"))
    assert routes(answer.json()) == ["do_not_use"]


def test_a_policy_file_and_a_mode_both_apply(connect, tmp_path):
    policy = tmp_path / "team.toml"
    policy.write_text(
        'extends = "standard"\n[[rule]]\nname = "no-wiki"\nbackend = "wiki"\n'
        'route = "do_not_use"\nreason = "anyone can edit it"\n'
    )
    http = connect(policy=policy)
    memories = candidate(source_backend="wiki"), FAILED_ROUTE
    by_mode = {
        mode: routes(http.post(GOVERN, json=request(*memories, mode=mode)).json())
        for mode in ("standard", "firewall")
    }
    assert by_mode == {
        "standard": ["do_not_use", "inspect_before_use"],
        "firewall": ["do_not_use", "do_not_use"],
    }


def test_a_crash_is_an_error_that_quotes_nothing(http, monkeypatch, caplog):
    def crash(self, body, caller):
        raise RuntimeError(body.candidates[0].text)

    monkeypatch.setattr(Governor, "_answer", lambda self, body, *_: crash(self, body, None))
    response = http.post(GOVERN, json=request(candidate(text=POISON)))
    assert (response.status_code, response.json()["error"]) == (500, "internal_error")
    assert "RuntimeError" in caplog.text
    assert "zanzibar" not in response.text + caplog.text


class TestMem0:
    def govern(self, http, *rows, **options):
        body = {"query_text": "q", "mem0_results": {"results": rows}, **options}
        return http.post(f"{GOVERN}-mem0", json=body)

    @pytest.mark.parametrize("trust", ["known", "unknown", "untrusted"])
    def test_metadata_cannot_promote_a_row(self, http, trust):
        claims = {**TRUSTED, "authority": TRUSTED, "status": "current", "lifecycle_hint": "current"}
        row = {"id": "a", "memory": "Dana cycles.", "metadata": claims, **claims}
        answer = self.govern(http, row, trust=trust, mode="firewall").json()
        assert routes(answer) == ["inspect_before_use"]

    def test_metadata_can_lower_a_row_and_a_bad_row_costs_only_itself(self, http):
        deleted = {"id": "a", "memory": "Dana cycles.", "metadata": {"status": "deleted"}}
        answer = self.govern(http, deleted, 7, {"id": "b", "memory": "Noor sings."}).json()
        assert routes(answer) == ["do_not_use", "do_not_use", "use_now"]

    def test_too_many_rows_or_an_unknown_shape_are_refused(self, http):
        assert self.govern(http, *[{"memory": "x"}] * 201).status_code == 400
        unknown = {"query_text": "q", "mem0_results": {"hits": [POISON]}}
        response = http.post(f"{GOVERN}-mem0", json=unknown)
        assert response.status_code == 400
        assert "known shape" in response.json()["message"]
