"""What governing adds to a Zep call. The server answers at once, so no network time is counted."""

import random
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx
from zep_cloud import Zep

import memsieve
from benchmarks.harness import Figure, fresh_text, race


def measure() -> Iterator[Figure]:
    rng = random.Random(0)
    user = str(uuid.uuid4())

    def edges() -> dict[str, Any]:
        shared = {"name": "RELATES_TO", "user_uuid": user, "created_at": "2026-01-12T09:00:00Z"}
        own = (
            {"uuid": str(uuid.uuid4()), "fact": fresh_text(rng, 90), "episode_uuids": [user]}
            for _ in range(10)
        )
        return {"items": [{**shared, **edge} for edge in own]}

    def context() -> dict[str, Any]:
        facts = (f"  - {fresh_text(rng, 90)} (2026-01-12 - present)\n" for _ in range(30))
        return {"context": f"<FACTS>\n{''.join(facts)}</FACTS>"}

    calls: dict[str, tuple[Callable[[], Any], Callable[[Any], object]]] = {
        "top-10 search": (edges, lambda zep: zep.graph.search_edges(user, query="budget")),
        "context of 30 facts": (context, lambda zep: zep.thread.get_context(user)),
    }
    with tempfile.TemporaryDirectory() as scratch:
        for name, (make, call) in calls.items():
            for age, bodies in (("seen", [make()] * 200), ("new", [make() for _ in range(200)])):
                bare, wrapped = compare(call, bodies, Path(scratch, "ledger.db"))
                detail = f"the bare SDK takes {bare * 1000:.2f} ms"
                added = (wrapped - bare) * 1000
                yield Figure(f"zep: added to a {name}, {age} rows", added, "ms", detail=detail)


def compare(call: Callable[[Any], object], bodies: list[Any], ledger: Path) -> list[float]:
    answer = {}
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=answer))
    bare = Zep(api_key="offline", httpx_client=httpx.Client(transport=transport))

    def runner(client: Any) -> Callable[[Any], object]:
        return lambda body: (answer.update(body), call(client))

    return race(bodies, runner(bare), runner(memsieve.govern(bare, ledger=ledger)))
