import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from memsieve import Ledger

# Set before any backend is imported: they read these once.
os.environ.update(
    MEM0_TELEMETRY="False",
    ANONYMIZED_TELEMETRY="False",
    LANGSMITH_TRACING="false",
    MEM0_DIR=tempfile.mkdtemp(prefix="mem0-"),
)
os.environ.pop("ZEP_API_URL", None)

pytest_plugins = ["tests.browser", "tests.postgres"]

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_ledger(tmp_path, monkeypatch):
    """The default ledger is each test's own."""
    monkeypatch.setenv("MEMSIEVE_LEDGER", str(tmp_path / "default-ledger" / "ledger.db"))


@pytest.fixture
def ledger(tmp_path):
    """An empty SQLite ledger, alone in its folder."""
    with Ledger(tmp_path / "ledger" / "ledger.db") as opened:
        yield opened
