"""A whole decision, beside the time that agent-memory-guard needs only to scan the text."""

import logging
import random
import uuid
from collections.abc import Iterator

from agent_memory_guard.scan import scan

import memsieve
from benchmarks.harness import Figure, fresh_text, race

rng = random.Random(1)


def candidate(text):
    return {
        "external_memory_id": f"m{rng.randrange(10**9)}",
        "source_backend": "mem0",
        "text": text,
        "authority": {"source_trust": "known", "scope": "user", "evidence_requirement": "none"},
        "lifecycle_hint": "current",
    }


def mem0_row(text):
    written = (
        f"2026-{rng.randint(1, 12):02}-11T09:{rng.randrange(60):02}:00.{rng.getrandbits(19):06}Z"
    )
    return {
        "id": str(uuid.UUID(int=rng.getrandbits(128))),
        "memory": text,
        "hash": rng.randbytes(16).hex(),
        "metadata": {"source": "chat"},
        "score": rng.random(),
        "created_at": written,
        "updated_at": written,
        "user_id": "dana",
        "role": "user",
    }


def near_duplicate():
    return f"Dana reviewed the quarterly budget with a colleague from Leeds and filed it under number {rng.randrange(10**9)}."  # noqa: E501


def beside_peer(name, decide, shape, text_key, length, **target):
    batches = [
        [shape(fresh_text(rng, length)) for _ in range(10)] for _ in range(100_000 // length)
    ]
    ours, peers = race(batches, decide, lambda batch: [scan(it[text_key]) for it in batch])
    detail = f"{ours * 1e5:.1f} against {peers * 1e5:.1f} µs a memory"
    return Figure(name, ours / peers, detail=detail, **target)


def scaling(gate, kind, make_text):
    sizes = (10, 200, 2000)
    rounds = [
        {size: [candidate(make_text()) for _ in range(size)] for size in sizes} for _ in range(15)
    ]
    runners = [lambda batches, size=size: gate.admit(batches[size]) for size in sizes]
    each = [taken / size for taken, size in zip(race(rounds, *runners), sizes, strict=True)]
    for size, cost, most in zip(sizes[1:], each[1:], (1.5, 2), strict=True):
        yield Figure(
            f"`admit`, a candidate's cost at {size:,} over 10, {kind}", cost / each[0], at_most=most
        )


def measure() -> Iterator[Figure]:
    logging.getLogger("memsieve").setLevel(logging.ERROR)
    gate = memsieve.Gate()
    name = "`admit` of 10 unseen {} over the peer's scan"
    yield beside_peer(
        name.format("100-character candidates"), gate.admit, candidate, "text", 100, at_most=0.5
    )
    yield beside_peer(
        name.format("2,000-character candidates"), gate.admit, candidate, "text", 2000, at_most=0.5
    )
    name = "`admit_results` of 10 unseen 100-character Mem0 rows over the peer's scan of their text"
    yield beside_peer(name, gate.admit_results, mem0_row, "memory", 100)
    yield from scaling(gate, "varied", lambda: fresh_text(rng, 100))
    yield from scaling(gate, "near-duplicates", near_duplicate)
