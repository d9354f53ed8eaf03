"""Runs `memsieve serve` on a free loopback port, for the examples, tests and benchmarks."""

import os
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple


class Server(NamedTuple):
    url: str
    reviewer_key: str | None
    process: subprocess.Popen


@contextmanager
def local_server(*options, stderr=subprocess.DEVNULL, program=("-m", "memsieve")):
    command = [sys.executable, *program, "serve", "--port", "0", *map(str, options)]
    environment = os.environ | {"MEMSIEVE_KEYS": ""}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=stderr, env=environment, text=True
    ) as process:
        try:
            lines = [process.stdout.readline() for _ in range(2 if "--keys" in options else 3)]
            if not lines[0]:
                raise RuntimeError(f"the server did not start: {' '.join(command)}")
            reviewer_key = None if "--keys" in options else lines[2].split()[-1]
            yield Server(lines[0].split()[-1], reviewer_key, process)
        finally:
            process.terminate()


if __name__ == "__main__":
    import httpx

    with local_server() as server:
        print(server.url, httpx.get(f"{server.url}/healthz", trust_env=False).json())
