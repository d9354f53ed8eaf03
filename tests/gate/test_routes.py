"""The built-in tables, against a slow and literal statement of what they should do."""

import itertools

import pytest

import memsieve
from memsieve.schema import VOCABULARY

COMBINATIONS = list(itertools.product(*VOCABULARY.values()))


def expected(policy, trust, scope, requirement, hint):
    if requirement == "blocked" or hint == "suppressed":
        return "do_not_use"
    if requirement == "rehydrate_before_use" or hint == "archived":
        return "rehydrate"
    if hint in ("failed", "stale", "contested"):
        return "do_not_use" if policy == "firewall" else "inspect_before_use"
    trusted = trust == "trusted" or (trust == "known" and policy == "standard")
    usable = trusted and requirement == "none" and hint != "unknown" and scope != "unknown"
    return "use_now" if usable else "inspect_before_use"


def candidate(trust, scope, requirement, hint):
    return {
        "external_memory_id": f"{trust}-{scope}-{requirement}-{hint}",
        "source_backend": "test",
        "text": "The office opens at nine.",
        "authority": {"source_trust": trust, "scope": scope, "evidence_requirement": requirement},
        "lifecycle_hint": hint,
    }


@pytest.mark.parametrize("policy", ["standard", "strict", "firewall"])
def test_every_combination_of_labels(policy):
    admission = memsieve.Gate(policy).admit(candidate(*labels) for labels in COMBINATIONS)
    assert len(COMBINATIONS) * 3 == 2304
    assert [it.route for it in admission.decisions] == [
        expected(policy, *it) for it in COMBINATIONS
    ]


@pytest.mark.parametrize("policy", ["standard", "strict", "firewall"])
def test_the_same_labels_in_a_trusted_rows_metadata_give_the_same_route(policy):
    keys = ("source_trust", "authority_scope", "evidence_requirement", "lifecycle_hint")
    rows = [
        {"id": str(n), "memory": "The office opens at nine.", "metadata": dict(zip(keys, labels))}  # noqa: B905
        for n, labels in enumerate(COMBINATIONS)
    ]
    admission = memsieve.Gate(policy).admit_results(rows, trust="trusted")
    assert [it.route for it in admission.decisions] == [
        expected(policy, *it) for it in COMBINATIONS
    ]


def test_an_accepted_route_is_used_and_a_failed_one_is_not():
    accepted = {
        "external_memory_id": "mem0:checkout-current-route",
        "source_backend": "mem0",
        "text": "The accepted checkout route is src/checkout/adapter.ts.",
        "metadata": {"title": "Accepted route", "target_files": ["src/checkout/adapter.ts"]},
        "authority": {
            "source_trust": "trusted",
            "scope": "project",
            "evidence_requirement": "none",
        },
        "lifecycle_hint": "current",
        "evidence_refs": ["mem0://checkout-current-route"],
    }
    failed = {
        **candidate("known", "project", "inspect_before_use", "failed"),
        "text": "The legacy adapter route failed verifier review.",
        "evidence_refs": ["vector://agent-history/failed-legacy-route"],
    }
    gate = memsieve.Gate("firewall")
    used, blocked = gate.admit([accepted, failed], context_mode="compact_agent").decisions
    assert (used.route, used.text) == ("use_now", accepted["text"])
    assert (blocked.route, blocked.rule, blocked.text) == ("do_not_use", "not-current", None)
    assert blocked.evidence_refs == ("vector://agent-history/failed-legacy-route",)


def test_unknown_authority_is_inspected():
    bare = memsieve.Candidate(external_memory_id="a", source_backend="b", text="Likes tea.")
    assert memsieve.Gate().admit([bare]).decisions[0].route == "inspect_before_use"


def test_a_repeated_id_is_never_both_used_and_blocked():
    good = candidate("trusted", "user", "none", "current")
    admission = memsieve.Gate().admit([good, {**good, "lifecycle_hint": "suppressed"}])
    assert [(it.route, it.text) for it in admission.decisions] == [("do_not_use", None)] * 2


def test_a_note_about_rejected_tokens_is_not_a_failed_memory():
    note = {
        **candidate("trusted", "project", "none", "current"),
        "text": "Expired tokens are rejected in src/auth.ts.",
    }
    assert memsieve.Gate("firewall").admit([note]).decisions[0].route == "use_now"
