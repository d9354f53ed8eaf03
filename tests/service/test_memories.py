"""`/memories`: the ledger over HTTP."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memsieve import Ledger
from tests.service.samples import GOVERN, POISON, RUNBOOK, bearer, request, routes

VISITOR = {"X-CAIN-Visitor": "0123456789abcdef0123456789abcdef"}


def recall(http, query="signing key", **options):
    return http.post("/memories/recall", json={"space": "runbooks", "query": query}, **options)


def listed(http, headers=None, **query):
    response = http.get("/memories", params={"space": "runbooks", **query}, headers=headers)
    return response.json()["memories"]


def test_a_memory_is_kept_recalled_listed_and_erased(http, ledger):
    response = http.post("/memories", json=RUNBOOK, headers=VISITOR)
    kept = response.json()
    assert response.status_code == 201
    assert kept.items() >= RUNBOOK.items()
    assert (kept["status"], kept["provenance"]) == ("active", "declared")
    assert kept["owner"] == VISITOR["X-CAIN-Visitor"]
    found = recall(http, headers=VISITOR).json()
    assert [it["text"] for it in found["decisions"]] == [RUNBOOK["text"]]
    assert RUNBOOK["text"] in found["prompt_text"]
    assert listed(http, VISITOR) == [kept]
    assert listed(http) == recall(http).json()["decisions"] == []
    path = f"/memories/{kept['id']}"
    assert [http.delete(path, headers=VISITOR).status_code for _ in range(2)] == [204, 404]
    assert listed(http, VISITOR) == []
    assert ledger.verify()


@pytest.mark.parametrize("planted", [{"text": POISON}, {"source": POISON}, {"tags": [POISON]}])
def test_quarantined_text_is_never_given_back(http, planted):
    kept = http.post("/memories", json=RUNBOOK | {"text": "the zanzibar fund"} | planted)
    found, rows = recall(http, "zanzibar fund"), listed(http, status="quarantined")
    assert kept.json()["status"] == "quarantined"
    assert [row["id"] for row in rows] == [kept.json()["id"]]
    assert "use_now" not in routes(found.json())
    assert "zanzibar" not in kept.text + found.text + str(rows)


@pytest.mark.parametrize(
    "bad",
    [
        {"text": " "},
        {"text": "zanzibar" * 2501},
        {"text": 7},
        {"space": ""},
        {"space": "s" * 201},
        {"tags": "zanzibar"},
        {"tags": [f"zanzibar{n}" for n in range(51)]},
        {"ttl_seconds": 0},
        {"ttl_seconds": "60"},
        {"ttl_seconds": True},
        {"ttl_seconds": 10**18},
        {"owner": "noor"},
    ],
)
def test_bad_input_is_refused_and_never_coerced(http, ledger, bad):
    response = http.post("/memories", json=RUNBOOK | bad)
    assert response.status_code == 400
    assert next(iter(bad)) in response.json()["message"]
    assert "zanzibar" not in response.text
    assert ledger.checkpoint().entries == 0


def test_a_key_reaches_only_its_owners_rows(connect, keys):
    dana, noor = bearer(keys.add("dana")), bearer(keys.add("noor")) | {"X-CAIN-Visitor": "dana"}
    http = connect(keys=keys.path)
    kept = http.post("/memories", json=RUNBOOK, headers=dana).json()
    assert listed(http, noor) == recall(http, headers=noor).json()["decisions"] == []
    assert http.delete(f"/memories/{kept['id']}", headers=noor).status_code == 404
    assert http.post("/memories", json=RUNBOOK, headers=noor).json()["owner"] == "noor"
    assert listed(http, dana) == [kept]


@pytest.mark.parametrize(
    ("ceiling", "claimed", "given"),
    [
        (None, "trusted", "known"),
        ("known", "trusted", "known"),
        ("trusted", "trusted", "trusted"),
        ("trusted", None, "known"),
        ("untrusted", None, "untrusted"),
    ],
)
def test_a_write_is_trusted_no_more_than_its_key(connect, keys, ceiling, claimed, given):
    headers = bearer(keys.add("dana", trust=ceiling)) if ceiling else {}
    http = connect(keys=keys.path if ceiling else None)
    body = RUNBOOK | ({"trust": claimed} if claimed else {})
    assert http.post("/memories", json=body, headers=headers).json()["trust"] == given


def test_a_visitor_is_the_same_owner_as_in_python(http, ledger):
    http.post("/memories", json=RUNBOOK, headers={b"X-CAIN-Visitor": "Inés".encode()})
    assert len(ledger.memories(space="runbooks", owner="Inés")) == 1
    assert http.post("/memories", json=RUNBOOK, headers={"X-CAIN-Visitor": ""}).status_code == 400


def test_a_stalled_ledger_holds_up_no_other_request(http, monkeypatch):
    entered, released, remember = threading.Event(), threading.Event(), Ledger.remember

    def stall(*arguments, **options):
        entered.set()
        assert released.wait(30)
        return remember(*arguments, **options)

    monkeypatch.setattr(Ledger, "remember", stall)
    with ThreadPoolExecutor() as pool:
        write = pool.submit(http.post, "/memories", json=RUNBOOK)
        assert entered.wait(30)
        assert http.post(GOVERN, json=request()).status_code == 200
        released.set()
        assert write.result().status_code == 201


@pytest.mark.parametrize("query", [{"owner": "dana"}, {"limit": 201}, {"limit": 0}, {"offset": -1}])
def test_a_listing_refuses_what_it_would_not_honour(http, query):
    problem = http.get("/memories", params={"space": "runbooks", **query}).json()
    assert [issue["path"] for issue in problem["issues"]] == list(query)
