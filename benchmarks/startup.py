"""How long a new process takes to be useful."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.harness import Figure, race

FIRST_DECISION = (
    "import memsieve;"
    "memsieve.Gate().admit_results([{'memory': 'Likes tea.'}, {'memory': 'Owns a kettle.'}])"
)


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    # An installed package has its bytecode, so the first run may write it.
    environment["PYTHONDONTWRITEBYTECODE"] = ""
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)


def cold(_):
    with tempfile.TemporaryDirectory() as empty:
        python("-c", FIRST_DECISION, MEMSIEVE_CACHE=empty)


def measure() -> Iterator[Figure]:
    bare, decision, usage = race(
        range(15),
        lambda _: python("-c", "pass"),
        lambda _: python("-c", FIRST_DECISION),
        lambda _: python("-m", "memsieve", "--help"),
    )
    name = "A new process: `import memsieve` and a first decision"
    detail = f"Python alone takes {bare * 1e3:.0f} ms"
    yield Figure(name, decision * 1e3, "ms", at_most=300, detail=detail)
    yield Figure(f"{name}, with no compiled rules cached", race(range(3), cold)[0] * 1e3, "ms")
    yield Figure("`memsieve --help`", usage * 1e3, "ms", at_most=200)
