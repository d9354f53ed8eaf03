from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from local_server import local_server

from memsieve import Ledger
from memsieve.service import create_app
from memsieve.service.keys import KeyFile
from tests.service.samples import REVIEWER_KEY


@pytest.fixture
def connect(ledger):
    """Makes an app on `ledger` with the given options, and an in-process client for it."""
    with ExitStack() as stack:

        def connect(peer="127.0.0.1", policy="standard", **options):
            served = stack.enter_context(Ledger(ledger.location, policy=policy))
            app = create_app(served, reviewer_key=REVIEWER_KEY, **options)
            return stack.enter_context(TestClient(app, "http://127.0.0.1:3001", client=(peer, 1)))

        yield connect


@pytest.fixture
def http(connect):
    return connect()


@pytest.fixture
def keys(tmp_path):
    return KeyFile(tmp_path / "keys.jsonl")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real `memsieve serve`, without keys."""
    with local_server("--ledger", tmp_path_factory.mktemp("served") / "ledger.db") as running:
        yield running
