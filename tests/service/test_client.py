"""The Python client, sync and async, over respx and against a real server."""

import inspect
import json
import pickle
import socket

import httpx
import pytest
from offline import mem0_memory

from memsieve import Candidate, InputError
from memsieve.service import (
    AsyncClient,
    Client,
    RequestRefusedError,
    ServiceError,
    ServiceTimeoutError,
    ServiceUnreachableError,
)
from tests.service.samples import FIREWALL_REQUEST, GOVERN, POISON, TRUSTED, candidate, request

URL = "http://memsieve.test"


@pytest.fixture(params=[Client, AsyncClient])
def call(request):
    """Calls one method on a new client of either kind."""

    async def call(url, method="govern_memory", settings=None, **arguments):
        client = request.param(url, **settings or {})
        if inspect.iscoroutinefunction(client.govern_memory):
            async with client:
                return await getattr(client, method)(**arguments)
        with client:
            return getattr(client, method)(**arguments)

    return call


async def test_govern_memory(call, server):
    governed = await call(server.url, **FIREWALL_REQUEST)
    assert [it.id for it in governed.use_now] == ["mem0:checkout-current-route"]
    assert [it.text for it in governed.do_not_use] == [None]
    assert governed.inspect_before_use == governed.rehydrate == []
    assert "src/checkout/adapter.ts" in governed.prompt_text
    assert governed.memory_firewall["blocked_count"] == 1


async def test_candidate_objects_are_sent_with_their_dates(call, server):
    expired = Candidate(**candidate(expires_at="2001-01-01T00:00:00Z"))
    governed = await call(server.url, query_text="q", candidates=iter([expired]))
    assert [it.rule for it in governed.decisions] == ["expired"]


@pytest.fixture(scope="module")
def mem0_results():
    memory = mem0_memory()
    claims = {**TRUSTED, "status": "current"}
    for text in ("The checkout migration uses the new adapter.", POISON):
        memory.add(text, user_id="dana", metadata=claims, infer=False)
    return memory.search("checkout migration", filters={"user_id": "dana"})


@pytest.mark.parametrize(
    ("options", "route"), [({}, "inspect_before_use"), ({"trust": "trusted"}, "use_now")]
)
async def test_only_the_caller_can_trust_mem0_rows(call, server, mem0_results, options, route):
    governed = await call(
        server.url,
        "govern_mem0_search_results",
        query_text="Continue from the accepted path.",
        mem0_results=mem0_results,
        mode="firewall",
        context_mode="compact_agent",
        include_records=True,
        **options,
    )
    assert [it.route for it in governed.decisions] == [route, "do_not_use"]
    assert [it.id for it in governed.decisions] == [row["id"] for row in mem0_results["results"]]
    assert "zanzibar" not in governed.model_dump_json()


async def test_a_refusal_carries_its_status_code_and_issues(call, server):
    with pytest.raises(
        RequestRefusedError, match=r"400 invalid_request: candidates.0.text"
    ) as info:
        await call(server.url, **request(candidate(text="")))
    error = pickle.loads(pickle.dumps(info.value))
    assert (error.status, error.code) == (400, "invalid_request")
    assert error.issues[0].path == "candidates.0.text"


async def test_an_oversized_request_is_refused_and_not_cut_off(call, server):
    with pytest.raises(RequestRefusedError, match="413 request_body_too_large"):
        await call(server.url, **request(*[candidate(text="x" * 200_000)] * 60))


async def test_an_unreachable_or_silent_server_is_an_error(call):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(ServiceUnreachableError, match="cannot be reached"):
            await call(url, **request())
        ours.listen()
        with pytest.raises(ServiceTimeoutError):
            await call(url, settings={"timeout": 0.05}, **request())


async def test_the_environments_proxy_is_not_used_for_this_machine(call, server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        assert (await call(server.url, **request())).decisions == []


async def test_the_key_and_the_mem0_defaults_are_sent(call, http, respx_mock):
    answer = http.post(GOVERN, json=request()).json()
    route = respx_mock.post(f"{URL}/base{GOVERN}-mem0").respond(json=answer)
    arguments = {"query_text": "q", "mem0_results": []}
    await call(f"{URL}/base", "govern_mem0_search_results", {"key": "k\n"}, **arguments)
    sent = route.calls.last.request
    assert sent.headers["authorization"] == "Bearer k"
    defaults = {"mode": "firewall", "include_records": True, "trust": "known"}
    assert json.loads(sent.content) == arguments | defaults


@pytest.mark.parametrize(
    "answer",
    [
        httpx.Response(200, text=POISON),
        httpx.Response(200, json={}),
        httpx.Response(502, text=POISON),
        httpx.Response(307, headers={"location": f"{URL}/elsewhere"}),
    ],
)
async def test_an_answer_in_another_format_is_an_error(call, respx_mock, answer):
    respx_mock.post(URL + GOVERN).mock(answer)
    with pytest.raises(ServiceError, match="is not memsieve's"):
        await call(URL, **request())


async def test_an_answer_that_skips_a_candidate_is_an_error(call, http, respx_mock):
    respx_mock.post(URL + GOVERN).respond(json=http.post(GOVERN, json=request()).json())
    with pytest.raises(ServiceError, match="one decision for each"):
        await call(URL, **request(candidate()))


@pytest.mark.parametrize(
    ("url", "settings", "body"),
    [
        ("localhost:3001", {}, request()),
        (URL, {"key": ""}, request()),
        (URL, {}, {"query_text": "q", "candidates": candidate()}),
        (URL, {}, request("just text")),
        (URL, {}, request(candidate(metadata={"a": object()}))),
    ],
)
async def test_bad_arguments_are_refused_before_anything_is_sent(
    call, respx_mock, url, settings, body
):
    with pytest.raises(InputError):
        await call(url, settings=settings, **body)
