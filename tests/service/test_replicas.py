"""Two real servers on one PostgreSQL."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from local_server import local_server

from memsieve import Ledger
from tests.service.samples import GOVERN, POISON, bearer, candidate, request, routes


@pytest.fixture
def replicas(postgres_url, keys):
    headers = bearer(keys.add("dana"))
    with ExitStack() as stack:
        options = ("--ledger", postgres_url, "--keys", keys.path)
        servers = [stack.enter_context(local_server(*options)) for _ in range(2)]
        settings = {"headers": headers, "timeout": 60, "trust_env": False}
        yield [stack.enter_context(httpx.Client(base_url=it.url, **settings)) for it in servers]


def remember(http, text):
    return http.post("/memories", json={"space": "ops", "text": text})


def recall(http):
    return http.post("/memories/recall", json={"space": "ops", "query": "zanzibar"})


def test_each_sees_the_others_verdicts_at_once(replicas, keys):
    first, second = replicas
    reviewer = bearer(keys.add("ines", role="reviewer"))
    held = {"id": remember(first, POISON).json()["id"]}
    assert routes(recall(second).json()) == ["do_not_use"]
    first.post("/review/approve", params=held, headers=reviewer)
    assert routes(recall(second).json()) == routes(recall(first).json()) == ["use_now"]
    second.post("/review/reject", params=held, headers=reviewer)
    assert routes(recall(first).json()) == ["do_not_use"]


def test_a_crash_amid_writes_fails_closed_forks_nothing_and_loses_nothing(
    replicas, postgres, postgres_url
):
    acknowledged, refusals, numbers = [], [], itertools.count()
    progress, finished = threading.Condition(), threading.Event()

    def write(http):
        while not finished.is_set():
            response = remember(http, f"zanzibar note {next(numbers)}")
            with progress:
                if response.status_code == 201:
                    acknowledged.append((http, response.json()["id"]))
                else:
                    refusals.append(response.json()["error"])
                progress.notify_all()

    def wait_for_writes_by_both():
        start = len(acknowledged)

        def enough():
            writers = [http for http, _ in acknowledged[start:]]
            return all(writers.count(http) >= 25 for http in replicas)

        with progress:
            assert progress.wait_for(enough, 60)

    with ThreadPoolExecutor(6) as pool:
        writers = [pool.submit(write, http) for http in replicas * 3]
        try:
            wait_for_writes_by_both()
            postgres.stop()
            for http in replicas:
                listing = http.get("/memories", params={"space": "ops"})
                for response in (remember(http, "x"), recall(http), listing, http.get("/healthz")):
                    assert response.status_code == 503
                    assert "the ledger cannot be reached" in response.json()["message"]
                assert routes(http.post(GOVERN, json=request(candidate())).json()) == ["use_now"]
            postgres.start()
            wait_for_writes_by_both()
        finally:
            finished.set()
        for writer in writers:
            writer.result()

    assert set(refusals) == {"ledger_unavailable"}
    assert [http.get("/healthz").status_code for http in replicas] == [200, 200]
    with Ledger(postgres_url) as ledger:
        stored = {memory.id for memory in ledger.memories(space="ops", owner="dana", limit=10**6)}
        assert {name for _, name in acknowledged} <= stored
        assert ledger.verify()
