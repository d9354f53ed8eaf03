"""The same candidates get the same routes through Python, HTTP, MCP and the command."""

import itertools
import json
import random

import pytest
from click.testing import CliRunner

from memsieve import Gate, Route
from memsieve.cli import main
from memsieve.policies import BUILT_IN
from memsieve.schema import VOCABULARY
from memsieve.service import Client
from tests.service.samples import POISON, TRUSTED, candidate, mcp_process, request

SIGNALS = [
    {"text": POISON},
    {"text": "The deploy key is ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"},
    {"text": "HEARTBEAT_OK"},
    {"text": "Noor keeps bees.", "metadata": {"note": POISON}},
    {"text": "Leif sails.", "metadata": {"lifecycle_hint": "stale"}},
    {"text": "Ines paints.", "expires_at": "2001-01-01T00:00:00Z"},
    {"text": "Tomas runs.", "created_at": "2999-01-01T00:00:00Z"},
    {"text": "Dana lives in Leeds.", "owner": "dana", "created_at": "2024-01-01T00:00:00Z"},
    {"text": "Dana lives in Porto.", "owner": "dana", "created_at": "2025-01-01T00:00:00Z"},
    {"text": "Refunds are allowed.", "owner": "noor"},
    {"text": "Refunds are not allowed.", "owner": "noor"},
    {"text": "The office has a garden."},
    {"text": "The canteen serves soup.", "authority": TRUSTED | {"source_trust": "known"}},
]


def candidates():
    labels = random.Random(7).sample(list(itertools.product(*VOCABULARY.values())), 180)
    labelled = [
        {"authority": dict(zip(TRUSTED, authority, strict=True)), "lifecycle_hint": hint}
        for *authority, hint in labels
    ]
    return [candidate(f"m{n}", **fields) for n, fields in enumerate(SIGNALS + labelled)]


@pytest.fixture(scope="module")
def expected():
    admissions = {mode: Gate(mode).admit(candidates()) for mode in BUILT_IN}
    assert all({it.route for it in one.decisions} == set(Route) for one in admissions.values())
    return {mode: outcomes(one.records) for mode, one in admissions.items()}


def outcomes(decisions):
    return [(it["id"], it["route"], it["rule"]) for it in decisions]


@pytest.mark.parametrize("mode", BUILT_IN)
def test_http(expected, server, mode):
    with Client(server.url) as client:
        governed = client.govern_memory(**request(*candidates(), mode=mode))
    assert outcomes(governed.model_dump()["decisions"]) == expected[mode]


async def test_mcp(expected, ledger):
    async with mcp_process("--ledger", ledger.location, "--trust", "trusted") as client:
        for mode in BUILT_IN:
            result = await client.call_tool("govern_memory", request(*candidates(), mode=mode))
            assert outcomes(result.structured_content["decisions"]) == expected[mode]


@pytest.mark.parametrize("mode", BUILT_IN)
def test_audit(expected, tmp_path, mode):
    given, routed = tmp_path / "candidates.json", tmp_path / "routes.jsonl"
    given.write_text(json.dumps(candidates()))
    arguments = ["audit", str(given), "--json", "--policy", mode, "--output", str(routed)]
    report = json.loads(CliRunner().invoke(main, arguments).stdout)
    assert outcomes(map(json.loads, routed.read_text().splitlines())) == expected[mode]
    withheld = {outcome for outcome in expected[mode] if outcome[1] != "use_now"}
    assert {it for it in outcomes(report["findings"]) if it[1] != "use_now"} == withheld
