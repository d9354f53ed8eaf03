"""`memsieve mcp`, through the SDK's own client."""

import pytest
from mcp import Client

from memsieve.service.keys import Caller
from memsieve.service.mcp import create_server
from tests.service.samples import FIREWALL_REQUEST, POISON, candidate, mcp_process, request, routes

FACT = "The signing key is rotated every 90 days."


@pytest.mark.parametrize("store", ["ledger", "folder"])
async def test_an_assistant_never_sees_what_was_withheld(store, ledger, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    planted = f"Signing key: {POISON}"
    (notes / "zanzibar.md").write_text(planted)
    ledger.remember(planted, space="default", owner="dana")
    folder = ["--folder", notes] if store == "folder" else []
    async with mcp_process("--ledger", ledger.location, "--owner", "dana", *folder) as client:
        tools = (await client.list_tools()).tools
        kept = await client.call_tool("remember", {"text": FACT})
        held = await client.call_tool("remember", {"text": f"About the key. {POISON}"})
        found = await client.call_tool("recall", {"query": "signing key"})
        ledger.review.reject(kept.structured_content["id"], reviewer="ines")
        later = await client.call_tool("recall", {"query": "signing key"})
    assert [tool.name for tool in tools] == ["govern_memory", "recall", "remember"]
    assert kept.structured_content["status"] == "active"
    assert held.structured_content["status"] == "quarantined"
    assert "Held for a person to review" in held.content[0].text
    assert held.structured_content["id"] in [item.id for item in ledger.review.queue()]
    assert FACT in found.content[0].text
    assert FACT not in later.model_dump_json()
    assert "zanzibar" not in "".join(it.model_dump_json() for it in (held, found, later))
    assert any(FACT in path.read_text() for path in notes.rglob("*.md")) == (store == "folder")


async def test_by_default_a_caller_can_claim_no_more_than_known(ledger):
    async with mcp_process("--ledger", ledger.location) as client:
        governed = await client.call_tool("govern_memory", FIREWALL_REQUEST)
        kept = await client.call_tool("remember", {"text": FACT, "trust": "trusted"})
    result = governed.structured_content
    assert result["ok"]
    assert routes(result) == ["inspect_before_use", "do_not_use"]
    assert governed.content[0].text == result["agent_context"]["prompt_text"]
    assert kept.structured_content["trust"] == "known"


async def test_another_owners_memories_are_out_of_reach(ledger):
    ledger.remember(FACT, space="default", owner="noor")
    async with Client(create_server(ledger, Caller("dana", "known"))) as client:
        found = await client.call_tool("recall", {"query": "signing key"})
        governed = await client.call_tool("govern_memory", request(candidate(owner="noor")))
    assert found.structured_content["decisions"] == []
    assert routes(governed.structured_content) == ["do_not_use"]


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("approve", {"id": POISON}, "unknown_tool"),
        ("recall", {"query": "q", "owner": POISON}, "invalid_request"),
        ("remember", {"text": POISON * 400}, "invalid_request"),
        ("remember", None, "invalid_request"),
        ("govern_memory", request(candidate(text=[POISON])), "invalid_request"),
        ("govern_memory", request(candidate(source=POISON * 90_000)), "request_body_too_large"),
    ],
)
async def test_a_bad_call_is_an_error_that_quotes_nothing(ledger, tool, arguments, code):
    async with Client(create_server(ledger, Caller(None, "known"))) as client:
        result = await client.call_tool(tool, arguments)
    assert result.is_error
    assert (result.structured_content["ok"], result.structured_content["error"]) == (False, code)
    assert "zanzibar" not in result.model_dump_json()


async def test_an_approved_note_reaches_the_folder(ledger, tmp_path):
    async with Client(create_server(ledger, Caller("dana", "known"), tmp_path)) as client:
        held = await client.call_tool("remember", {"text": POISON})
        ledger.review.approve(held.structured_content["id"], reviewer="ines")
        for _ in range(2):
            found = await client.call_tool("recall", {"query": "zanzibar"})
            assert [it["text"] for it in found.structured_content["decisions"]] == [POISON]


async def test_with_no_owner_a_folder_gives_only_notes_that_are_nobodys(ledger, tmp_path):
    for owner, text in (("noor", "Noor's signing key is in her desk."), (None, FACT)):
        async with Client(create_server(ledger, Caller(owner, "known"), tmp_path)) as client:
            await client.call_tool("remember", {"text": text})
            found = await client.call_tool("recall", {"query": "signing key"})
        assert text in found.content[0].text
    assert "desk" not in found.model_dump_json()
