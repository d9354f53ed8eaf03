import pytest

from memsieve.offline import runner
from memsieve.offline.readers import chunks, json_files, sources


@pytest.fixture
def as_if_large(monkeypatch):
    """Makes a few rows take the path of millions: outlined, and cut into many chunks and tasks."""

    def shrink(size=400):
        monkeypatch.setattr(json_files, "SMALL_DOCUMENT", 0)
        monkeypatch.setattr(runner, "TASK_BYTES", 2 * size)
        monkeypatch.setattr(runner, "_HELD_BYTES", size)
        for module in (chunks, json_files, sources):
            monkeypatch.setattr(module, "CHUNK_BYTES", size)

    return shrink
