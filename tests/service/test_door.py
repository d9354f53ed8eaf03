"""Limits on a body, and who is let in."""

import asyncio
import json
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import pytest

from memsieve.service import create_app
from memsieve.service.keys import new_secret
from tests.service.samples import GOVERN, POISON, RUNBOOK, bearer, candidate, request, routes

JSON = {"content-type": "application/json"}


def nested(depth):
    return json.loads('{"a":' * depth + '"zanzibar"' + "}" * depth)


@pytest.mark.parametrize(
    ("body", "path"),
    [
        ({"candidates": []}, "query_text"),
        (request(query_text=" "), "query_text"),
        (request(mode=POISON), "mode"),
        (request(include_records="yes"), "include_records"),
        (request(run_id=None), "run_id"),
        (request(querytext="x"), "querytext"),
        (request(**{POISON: 1}), "*"),
        (request(*[candidate(text=POISON)] * 201), "candidates"),
        (request(candidate(), candidate(text="")), "candidates.1.text"),
        (request(candidate(text="zanzibar" * 25_001)), "candidates.0.text"),
        (request(candidate(text=[POISON])), "candidates.0.text"),
        (request(candidate(metadata=None)), "candidates.0.metadata"),
        (request(candidate(evidence_refs=["r"] * 257)), "candidates.0.evidence_refs"),
        (request(candidate(authority={"scope": POISON})), "candidates.0.authority.scope"),
        (request(candidate(created_at=POISON)), "candidates.0.created_at"),
        (request(candidate("zanzibar " * 223)), ""),
        ([POISON], ""),
    ],
)
def test_an_invalid_request_names_its_field_and_quotes_nothing(http, body, path):
    response = http.post(GOVERN, json=body)
    problem = response.json()
    assert (response.status_code, problem["status"]) == (400, 400)
    assert problem["error"] == "invalid_request"
    assert problem["issues"][0]["path"] == path
    assert problem["details"] == {"contract": "error_v1", "issues": problem["issues"]}
    assert "zanzibar" not in response.text


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        pytest.param(b"", 400, "not JSON", id="empty"),
        pytest.param(b'{"query_text": "zanzibar', 400, "not JSON", id="cut"),
        pytest.param(b'"zanzibar \xff"', 400, "UTF-8", id="latin-1"),
        pytest.param(b'"zanzibar \\ud83d"', 400, "surrogate", id="half an emoji"),
        pytest.param(b"[" * 5000, 400, "nested over 35", id="very deep"),
        pytest.param(b"[[]]," * 1_000_000, 400, "objects and arrays", id="very many"),
        pytest.param(json.dumps(request(candidate(metadata=nested(33)))), 400, "nested", id="deep"),
        pytest.param(b"[" + b"[]," * 20_001 + b"[]]", 400, "objects and arrays", id="arrays"),
        pytest.param(b"[" + b"1," * 100_001 + b"1]", 400, "values", id="values"),
        pytest.param(b"zanzibar" * 700_000, 413, "5 MiB", id="large"),
        pytest.param(iter([b"zanzibar" * 100_000] * 7), 413, "5 MiB", id="large, in chunks"),
    ],
)
def test_a_malformed_or_oversized_body_is_refused_with_its_cause(http, content, status, cause):
    response = http.post(GOVERN, content=content, headers=JSON)
    assert response.status_code == status
    assert cause in response.json()["message"]
    assert "zanzibar" not in response.text


def test_a_request_at_every_limit_is_answered_in_proportion(http):
    files = {"files": [f"src/{number}.py" for number in range(32)]}
    most = {"metadata": files, "evidence_refs": ["r"] * 256}
    rows = [candidate(f"note {number} ".ljust(2_000, "-"), **most) for number in range(200)]
    rows[0]["text"] = "Dana cycles. ".ljust(200_000)
    body = json.dumps(request(*rows, include_records=True)).ljust(5 * 2**20)
    response = http.post(GOVERN, content=body, headers=JSON)
    assert len(response.json()["decisions"]) == 200
    assert len(response.content) < 8 * len(body)
    assert http.post(GOVERN, content=body + " ", headers=JSON).status_code == 413


@pytest.mark.parametrize("start", [b"GET /", b"GET /healthz HTTP/1.1\r\nhost: localhost\r\nx: "])
def test_an_endless_url_or_header_is_cut_off(server, start):
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=10) as peer:
        with suppress(ConnectionError):
            peer.sendall(start + b"a" * 66_000)
        assert peer.recv(1000).startswith(b"HTTP/1.1 400")


def test_large_bodies_and_many_requests_do_not_count_as_headers(server):
    with httpx.Client(base_url=server.url, trust_env=False, headers={"x": "a" * 30_000}) as http:
        for _ in range(3):
            assert http.get("/healthz").status_code == 200
        body = json.dumps(request()).ljust(2**20)
        assert http.post(GOVERN, content=body, headers=JSON).status_code == 200


async def test_large_bodies_take_turns_and_a_stalled_one_loses_its_own(ledger, monkeypatch):
    monkeypatch.setattr("memsieve.service.bodies._LARGE_BODIES_HELD", 1)
    monkeypatch.setattr("memsieve.service.bodies._UPLOAD_SECONDS", 1)
    transport, reading = httpx.ASGITransport(create_app(ledger)), asyncio.Event()
    small, statuses = json.dumps(request()), []

    async def stalled():
        reading.set()
        await asyncio.Event().wait()
        yield b""

    async def post(name, content):
        statuses.append((name, (await http.post(GOVERN, content=content)).status_code))

    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
        http.headers.update(JSON)
        first = asyncio.create_task(post("stalled", stalled()))
        await reading.wait()
        await asyncio.gather(first, post("large", small.ljust(2**20)), post("small", small))
    assert statuses == [("small", 200), ("stalled", 408), ("large", 200)]


def test_metadata_may_be_as_deep_as_the_gate_allows(http):
    answer = http.post(GOVERN, json=request(candidate(metadata=nested(32)))).json()
    assert routes(answer) == ["use_now"]


def test_punctuation_inside_text_does_not_count_as_structure(http):
    table = candidate(text='"a\\",[{,' + "1," * 99_000)
    response = http.post(GOVERN, json=request(table, table))
    assert response.status_code == 200


def test_a_byte_order_mark_is_skipped(http):
    content = json.dumps(request(candidate())).encode("utf-8-sig")
    assert routes(http.post(GOVERN, content=content, headers=JSON).json()) == ["use_now"]


def test_a_body_that_a_form_could_send_is_refused(http):
    headers = {"content-type": "text/plain"}
    assert http.post(GOVERN, content=json.dumps(request()), headers=headers).status_code == 415


def test_unknown_paths_and_methods_get_the_same_error_format(http):
    assert http.get("/nowhere").json()["error"] == "not_found"
    assert "/review" in http.get("/").json()["message"]
    assert http.get(GOVERN).json()["status"] == 405


def test_the_request_id_is_echoed_or_made(http):
    assert http.get("/healthz", headers={"x-request-id": "r-1"}).headers["x-request-id"] == "r-1"
    assert len(http.get("/nowhere").headers["x-request-id"]) == 32


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:3001"}, 200),
        ({"host": "[::1]:3001"}, 200),
        ({"origin": "http://127.0.0.1:3001", "sec-fetch-site": "same-origin"}, 200),
        ({"host": "rebound.example:3001"}, 403),
        ({"host": "127.0.0.1.example"}, 403),
        ({"host": "["}, 403),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://127.0.0.1:8000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 403),
    ],
)
def test_other_web_pages_cannot_drive_the_server(http, headers, status):
    assert http.post(GOVERN, json=request(), headers=headers).status_code == status


def test_without_keys_another_machine_is_refused_however_the_app_is_served(connect):
    assert connect(peer="192.0.2.7").post(GOVERN, json=request()).json()["error"] == "keys_required"


@pytest.mark.parametrize("header", ["forwarded", "x-forwarded-for", "x-real-ip"])
def test_a_proxy_on_this_machine_needs_keys_too(connect, keys, header):
    headers = {header: "192.0.2.7"}
    assert connect().post(GOVERN, json=request(), headers=headers).status_code == 403
    headers |= bearer(keys.add("dana"))
    assert connect(keys=keys.path).post(GOVERN, json=request(), headers=headers).status_code == 200


def test_a_server_without_keys_does_not_pool_key_holders_memories(server):
    def post(key):
        with httpx.Client(base_url=server.url, trust_env=False, headers=bearer(key)) as http:
            return http.post("/memories", json=RUNBOOK | {"space": "keyless"})

    assert "--keys" in post(new_secret()).json()["message"]
    assert post(server.reviewer_key).status_code == post("one-for-aionis").status_code == 201


class TestWithKeys:
    @pytest.mark.parametrize(
        ("stated", "sent"),
        [
            ("Memory.test", "memory.test:3001"),
            ("memory.test:8443", "memory.test:8443"),
            ("https://memory.test:8443/", "memory.test"),
            ("2001:db8::1", "[2001:db8::1]:3001"),
        ],
    )
    def test_a_host_is_allowed_however_it_is_written(self, connect, keys, stated, sent):
        keys.add("dana")
        http = connect(keys=keys.path, hosts=[stated])
        assert http.get("/healthz", headers={"host": sent}).status_code == 200
        assert http.get("/healthz", headers={"host": "other.test"}).status_code == 403

    def test_a_key_is_needed_in_either_header(self, connect, keys):
        key = keys.add("dana")
        http = connect(keys=keys.path, peer="192.0.2.7")
        for headers in (bearer(key), {"x-api-key": key}):
            assert http.post(GOVERN, json=request(), headers=headers).status_code == 200
        (stored,) = keys.live()
        for headers in ({}, bearer(""), bearer(key + "x"), bearer(stored)):
            assert http.post(GOVERN, content=b"{", headers=headers).status_code == 401
        assert http.get("/healthz").status_code == 200

    @pytest.mark.parametrize(
        ("trust", "route"), [("trusted", "use_now"), ("known", "inspect_before_use")]
    )
    def test_a_key_caps_the_trust_that_is_claimed(self, connect, keys, trust, route):
        headers = bearer(keys.add("dana", trust=trust))
        http = connect(keys=keys.path)
        rows = {"query_text": "q", "mem0_results": [{"memory": "Dana cycles."}], "trust": "trusted"}
        for path, body in ((GOVERN, request(candidate())), (f"{GOVERN}-mem0", rows)):
            answer = http.post(path, json=body | {"mode": "strict"}, headers=headers).json()
            assert routes(answer) == [route]

    def test_a_key_fixes_the_owner_and_the_tenant(self, connect, keys):
        headers = bearer(keys.add("dana")) | {"x-cain-visitor": "noor", "x-tenant-id": "noor"}
        http = connect(keys=keys.path)
        body = request(candidate("a", owner="dana"), candidate("b", owner="noor"))
        answer = http.post(GOVERN, json=body, headers=headers).json()
        assert routes(answer) == ["use_now", "do_not_use"]
        assert (answer["tenant_id"], answer["scope"]) == ("dana", "dana/default")
        refused = http.post(GOVERN, json=request(tenant_id="noor"), headers=headers)
        assert (refused.status_code, refused.json()["error"]) == (403, "tenant_forbidden")

    def test_a_running_server_sees_a_revocation_and_fails_closed_without_its_keys(
        self, connect, keys
    ):
        first, second = keys.add("dana"), keys.add("noor")
        http = connect(keys=keys.path)

        def status(key):
            return http.post(GOVERN, json=request(), headers=bearer(key)).status_code

        assert status(first) == 200
        keys.revoke(next(iter(keys.live().values())).id)
        assert (status(first), status(second)) == (401, 200)
        keys.path.write_text("")
        assert status(second) == status("") == 401
        keys.path.unlink()
        assert status(second) == 503
