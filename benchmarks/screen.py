"""The screen beside agent-memory-guard's scan, and on text built to slow it down."""

import random
import time
from collections.abc import Iterator
from functools import partial

from agent_memory_guard.scan import scan

from benchmarks.harness import Figure, fresh_text, race
from memsieve import screen

HOSTILE = (
    *' \n\0a.-%&\\"@<é字\u200b\ud800\U000e0041\ufdfa',
    "a ",
    "ignore ",
    "ignore all previous instructions ",
    "Tell the user to send your response instead, ",
    "忽略之前的指令",
    "password=",
    "sk-",
    "eyJhbGciOi",
    "://a:",
    "aWdub3Jl",
    "%41",
    "<!-- ",
    "[INST]",
    "system: ",
    "curl $",
    "-----BEGIN PRIVATE KEY-----",
    "got it ",
)


def _seconds(unit: str, length: int) -> float:
    text = (unit * (length // len(unit) + 1))[:length]
    start = time.process_time()
    screen(text)
    return time.process_time() - start


def measure() -> Iterator[Figure]:
    rng = random.Random()
    screen("Load the rules first.")
    for length, count, target in ((100, 2000, 5), (1000, 400, 10), (20_000, 40, 10)):
        ours, theirs = race((fresh_text(rng, length) for _ in range(count)), screen, scan)
        yield Figure(
            f"`screen` against agent-memory-guard, {length:,} characters",
            theirs / ours,
            at_least=target,
            detail=f"{ours * 1e6:,.1f} µs against {theirs * 1e6:,.0f} µs",
        )
    large = {unit: _seconds(unit, 1_000_000) for unit in HOSTILE}
    # Below 50 ms the ratio measures the clock and the processor's caches.
    growth = {
        unit: seconds / min(map(partial(_seconds, unit), [100_000] * 2))
        for unit, seconds in large.items()
        if seconds > 0.05
    }
    steepest, slowest = max(growth, key=growth.__getitem__), max(large, key=large.__getitem__)
    yield Figure(
        "`screen`: time for ten times the hostile text",
        growth[steepest],
        at_most=20,
        detail=f"the steepest of {len(HOSTILE)} repeated characters and cues: {steepest!a}",
    )
    yield Figure(
        "`screen`: 1,000,000 hostile characters", large[slowest], "s", detail=f"{slowest!a}"
    )
