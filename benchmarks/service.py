"""HTTP and MCP, on loopback. `python -m benchmarks.service serve` is the server that it loads."""

import asyncio
import itertools
import json
import os
import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from benchmarks.harness import Figure, fresh_text
from examples.local_server import local_server
from memsieve.service.wire import GOVERN_PATH

CONNECTIONS = 64
SOAK_SECONDS = int(os.environ.get("SOAK_SECONDS", "60"))
ROUNDS, REQUESTS_A_ROUND = 5, 1000
TRUSTED = {"source_trust": "trusted", "scope": "project", "evidence_requirement": "none"}


def govern_request(rng: random.Random, count: int = 10, length: int = 120) -> dict:
    usable = {"source_backend": "notes", "authority": TRUSTED, "lifecycle_hint": "current"}
    candidates = [
        {"external_memory_id": f"m{rng.getrandbits(48)}", "text": fresh_text(rng, length), **usable}
        for _ in range(count)
    ]
    return {"query_text": "plan the week", "candidates": candidates}


def encode(path: str, body: dict) -> bytes:
    content = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
    return f"{head}content-length: {len(content)}\r\n\r\n".encode() + content


async def send_all(url: str, requests: Iterator[bytes], connections: int) -> list[bool]:
    """Whether each succeeded. Bare streams: a full client would be slower than the echo."""
    outcomes = []

    async def connection() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        for request in requests:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            outcomes.append(head.startswith(b"HTTP/1.1 2"))
        writer.close()

    await asyncio.gather(*(connection() for _ in range(connections)))
    return outcomes


def rate(url: str, requests: list[bytes], connections: int = CONNECTIONS) -> float:
    start = time.perf_counter()
    if not all(asyncio.run(send_all(url, iter(requests), connections))):
        raise RuntimeError("a request failed")
    return len(requests) / (time.perf_counter() - start)


def throughput(url: str, rng: random.Random) -> Iterator[Figure]:
    known = [govern_request(rng) for _ in range(20)] * (REQUESTS_A_ROUND // 20)
    rates = {"echo": [], "bare echo": [], "seen": [], "new": []}
    for _ in range(ROUNDS):
        new = [govern_request(rng) for _ in range(REQUESTS_A_ROUND // 4)]
        loads = (("/echo", known), ("/bare-echo", known), (GOVERN_PATH, known), (GOVERN_PATH, new))
        for taken, (path, bodies) in zip(rates.values(), loads, strict=True):
            taken.append(rate(url, [encode(path, body) for body in bodies]))
    best = {name: max(taken) for name, taken in rates.items()}
    for texts, echo in itertools.product(("seen", "new"), ("echo", "bare echo")):
        yield Figure(
            f"HTTP: govern 10 {texts} candidates, against the {echo}",
            best[texts] / best[echo],
            at_least=0.5 if echo == "echo" else None,
            detail=f"{best[texts]:,.0f} and {best[echo]:,.0f} requests a second",
        )


def sizes(url: str, rng: random.Random) -> Iterator[Figure]:
    for count, length in ((10, 120), (200, 120), (200, 2000), (200, 20_000)):
        requests = [encode(GOVERN_PATH, govern_request(rng, count, length)) for _ in range(3)]
        name = f"HTTP: govern {count} new candidates of {length:,} characters"
        yield Figure(name, 1000 / rate(url, requests, 1), "ms")


def soak(url: str, process: psutil.Process, rng: random.Random) -> Iterator[Figure]:
    """Every text is new, so each cache fills and must keep to its bound."""
    resident = []

    def requests() -> Iterator[bytes]:
        start = time.monotonic()
        while (elapsed := time.monotonic() - start) < SOAK_SECONDS:
            if elapsed >= len(resident):
                resident.append(process.memory_info().rss / 2**20)
            yield encode(GOVERN_PATH, govern_request(rng))

    outcomes = asyncio.run(send_all(url, requests(), CONNECTIONS))
    name = f"HTTP: {CONNECTIONS} connections for {SOAK_SECONDS} s"
    detail = f"{len(outcomes):,} requests"
    yield Figure(f"{name}, errors", outcomes.count(False), "errors", at_most=0, detail=detail)
    third = len(resident) // 3
    middle, last = max(resident[third:-third]), max(resident[-third:])
    detail = f"{resident[0]:.0f} MiB at first, then peaks of {middle:.0f} and {last:.0f} MiB"
    name += ", memory in the last third against the second"
    yield Figure(name, last / middle, at_most=1.05, detail=detail)


async def over_mcp(ledger: Path, rng: random.Random) -> list[Figure]:
    from mcp import Client, StdioServerParameters, stdio_client

    calls = {
        "govern_memory": lambda: govern_request(rng),
        "remember": lambda: {"text": fresh_text(rng, 120)},
        "recall": lambda: {"query": fresh_text(rng, 30)},
    }
    arguments = ["-m", "memsieve", "mcp", "--ledger", str(ledger)]
    server = StdioServerParameters(command=sys.executable, args=arguments)
    start = time.perf_counter()
    with tempfile.TemporaryFile("w") as log:
        async with Client(stdio_client(server, log)) as client:
            await client.list_tools()
            figures = [Figure("MCP: start and list tools", time.perf_counter() - start, "s")]
            for tool, make in calls.items():
                taken = []
                for given in [make() for _ in range(200)]:
                    start = time.perf_counter()
                    if (await client.call_tool(tool, given)).is_error:
                        raise RuntimeError(f"{tool} failed")
                    taken.append(time.perf_counter() - start)
                figures.append(
                    Figure(f"MCP: {tool}, median", 1000 * statistics.median(taken), "ms")
                )
    return figures


def measure() -> Iterator[Figure]:
    rng = random.Random(7)
    with tempfile.TemporaryDirectory() as scratch:
        ledger = Path(scratch, "ledger.db")
        with local_server("--ledger", ledger, program=("-m", "benchmarks.service")) as server:
            yield from throughput(server.url, rng)
            if SOAK_SECONDS:
                yield from soak(server.url, psutil.Process(server.process.pid), rng)
            yield from sizes(server.url, rng)
        yield from asyncio.run(over_mcp(ledger, rng))


def serve_with_echoes() -> None:
    from fastapi import Request, Response

    from memsieve.cli import main
    from memsieve.service import app as service

    async def echo(body: dict):
        """As FastAPI's tutorial would write it: the JSON is parsed, and encoded again."""
        return body

    async def bare_echo(request: Request) -> Response:
        """The bytes, unread."""
        return Response(await request.body(), media_type="application/json")

    def create_app(ledger, create=service.create_app, **options):
        app = create(ledger, **options)
        app.post("/echo")(echo)
        app.post("/bare-echo")(bare_echo)
        return app

    service.create_app = create_app
    main()


if __name__ == "__main__":
    serve_with_echoes()
