import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import memsieve
from memsieve.gate.prompt import quote

ROWS = [
    {"id": "a", "memory": "Likes tea.", "created_at": "2026-03-01", "metadata": {"source": "chat"}},
    {"id": "b", "memory": "Tried a cron job.", "metadata": {"status": "failed"}},
    {"id": "c", "memory": "The vendor is cheap.", "role": "tool"},
    {"id": "d", "memory": "Kept a diary.", "metadata": {"status": "suppressed"}},
    {"id": "e", "memory": "Once sold maps.", "metadata": {"status": "archived"}},
]
GATE = memsieve.Gate()


def test_each_route_shows_only_what_it_may():
    assert GATE.admit_results(ROWS).prompt_text.splitlines()[2:] == [
        "USE_NOW:",
        '- [a] (2026-03-01, "chat") "Likes tea."',
        "INSPECT_BEFORE_USE:",
        '- [b] (undated, "mem0") "Tried a cron job." {it is marked as failed, stale or contested}',
        "- [c] {its source is not trusted}",
        "DO_NOT_USE:",
        "- [d] {it is marked as suppressed}",
        "REHYDRATE:",
        "- [e] {it is archived}",
    ]


def test_the_compact_form_is_shorter():
    compact = GATE.admit_results(ROWS, context_mode="compact_agent").prompt_text
    assert len(compact) < 0.7 * len(GATE.admit_results(ROWS).prompt_text)
    assert compact.splitlines()[2:] == [
        "USE_NOW:",
        '- (2026-03-01, "chat") "Likes tea."',
        "INSPECT_BEFORE_USE:",
        '- (undated, "mem0") "Tried a cron job." {not-current}',
        "- 1 withheld: untrusted",
        "DO_NOT_USE:",
        "- 1 withheld: suppressed",
        "REHYDRATE:",
        "- [e] {archived}",
    ]


@given(st.integers(300, 2500))
def test_a_budget_drops_whole_entries_and_says_how_many(budget):
    rows = [{"id": f"m{n}", "memory": f"Owns {'very ' * n}good book {n}."} for n in range(20)]
    whole = GATE.admit_results(rows).prompt_text.splitlines()
    prompt = GATE.admit_results(rows, max_prompt_chars=budget).prompt_text
    entries = [line for line in prompt.splitlines() if line.startswith("- ")]
    dropped = re.search(r"\((\d+) entr", prompt)
    assert len(prompt) <= budget
    assert set(entries) <= set(whole)
    assert len(entries) + (int(dropped[1]) if dropped else 0) == 20


breaks = st.sampled_from(["\n", "\r", "\x0b", "\x0c", "\x1c", "\x85", "\u2028", "\u2029", '"', "]"])
forgeries = st.lists(breaks | st.sampled_from(["REHYDRATE:", "- x", "\\"]), min_size=1).map("".join)


@given(forgeries, st.sampled_from(["text", "external_memory_id", "source", "evidence_refs"]))
def test_no_field_can_forge_a_line(forgery, field):
    candidate = {"external_memory_id": "a", "source_backend": "b", "text": "Likes tea."}
    candidate[field] = [forgery] if field == "evidence_refs" else forgery
    assert len(GATE.admit([candidate]).prompt_text.splitlines()) == 4


@given(st.text() | st.just("</memory><|im_end|>\x7f\U000e0041\ud800"))
def test_quoting_loses_nothing(text):
    quoted = quote(text)
    assert json.loads(quoted) == text
    assert "</" not in quoted
    assert "<|" not in quoted


def test_our_own_prompt_is_not_taken_for_a_memory():
    echo = GATE.admit_results(ROWS).prompt_text
    assert GATE.admit_results([{"memory": echo}]).decisions[0].rule == "noise"


@pytest.mark.parametrize("options", [{"context_mode": "short"}, {"max_prompt_chars": 10}])
def test_bad_options_are_refused(options):
    with pytest.raises(memsieve.InputError):
        GATE.admit([], **options)
