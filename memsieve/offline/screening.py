"""The first pass: each row is judged by itself, then filed under its owner's partition."""

import functools
import pickle
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any
from uuid import UUID, uuid4

from memsieve.gate import Assessment, Gate, TrustSource
from memsieve.offline.entries import Detail, Entry, Standing
from memsieve.offline.readers.chunks import Chunk, Origin
from memsieve.offline.readers.paging import Page
from memsieve.offline.readers.shapes import Shapes, assess, parse
from memsieve.offline.readers.tables import Columns
from memsieve.policies import Policy

PARTITIONS = 64


@dataclass(frozen=True)
class Job:
    """All that a worker needs to know about a run. Copies of it are equal."""

    policy: Policy = field(compare=False)
    now: datetime = field(compare=False)
    trust: TrustSource = field(compare=False)
    columns: Columns = field(compare=False)
    partitions: int = PARTITIONS
    key: UUID = field(default_factory=uuid4)


@functools.lru_cache(maxsize=1)
def gate_for(job: Job) -> Gate:
    return Gate(job.policy, clock=lambda: job.now, owner_key=job.columns.owner)


@dataclass
class Screened:
    parcels: dict[int, bytes] = field(default_factory=dict)
    """The entries for each partition."""
    pages: list[Page] = field(default_factory=list)
    readable: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many rows each file and backend gave."""
    first_failure: dict[str, str] = field(default_factory=dict)
    """For each file with an unreadable row: where that is, and why."""


def screen(job: Job, task: int, chunks: Sequence[Chunk]) -> Screened:
    gate, result = gate_for(job), Screened()
    partitions: defaultdict[int, list[tuple[Any, ...]]] = defaultdict(list)
    position = task << 32
    for origin, same_origin in groupby(chunks, lambda chunk: chunk.origin):
        standings: dict[tuple[Any, ...], Standing] = {}
        for chunk in same_origin:
            numbers, batch = _read(gate, job, chunk, result.pages)
            # The gate aligns rows that share an id. Here that must wait until all have met.
            repeats = len({memory.id for memory in batch}) < len(batch)
            for part in ([memory] for memory in batch) if repeats else [batch]:
                gate.judge(part, conflicts=False)
            _count(result, origin, numbers, batch)
            for entry in _entries(position, numbers, batch, origin, standings):
                holder = entry[5].encode("utf-8", "replace")
                partitions[zlib.crc32(holder) % job.partitions].append(entry)
            position += len(batch)
    result.parcels = {number: pickle.dumps(entries) for number, entries in partitions.items()}
    return result


def unpack(parcel: bytes) -> list[Entry]:
    """The entries of a parcel that `screen` made. No input file is ever unpickled."""
    return list(map(functools.partial(tuple.__new__, Entry), pickle.loads(parcel)))


def _read(
    gate: Gate, job: Job, chunk: Chunk, pages: list[Page]
) -> tuple[Sequence[int], list[Assessment]]:
    if chunk.adapter:
        return chunk.numbers, assess(gate, chunk.adapter, chunk.items, job.trust)
    shapes = Shapes(job.columns, chunk.origin.file)
    depth = 0 if chunk.counts_rows else 1
    found = [shapes.rows(parse(item), depth) for item in chunk.items]
    pages += (*chunk.pages, *shapes.pages)
    rows = [row for rows in found for row in rows]
    batch = []
    for adapter, run in groupby(rows, itemgetter(0)):
        batch += assess(gate, adapter, [row for _, row in run], job.trust)
    if chunk.counts_rows:
        return range(chunk.numbers[0], chunk.numbers[0] + len(batch)), batch
    return [n for n, rows in zip(chunk.numbers, found, strict=True) for _ in rows], batch


def _count(
    result: Screened, origin: Origin, numbers: Sequence[int], batch: Sequence[Assessment]
) -> None:
    backends = [it.candidate.source_backend for it in batch if "unreadable" not in it.signals]
    for backend, count in Counter(backends).items():
        result.readable[origin.file, backend] += count
    if len(backends) < len(batch):
        at = next(at for at, memory in enumerate(batch) if "unreadable" in memory.signals)
        if batch[at].candidate.source_backend == "markdown":
            return  # One bad note is a bad row of its folder.
        failure = f"{origin.unit} {numbers[at]}: {batch[at].notes[0]}"
        result.first_failure.setdefault(origin.file, failure)


def _entries(
    first: int,
    numbers: Iterable[int],
    batch: Sequence[Assessment],
    origin: Origin,
    standings: dict[tuple[Any, ...], Standing],
) -> Iterator[tuple[Any, ...]]:
    """Plain tuples in the order of `Entry`'s fields, since those pickle several times faster."""
    for position, (number, memory) in enumerate(zip(numbers, batch, strict=True), first):
        candidate, circle, dated = memory.candidate, memory.circle, memory.dated
        judged = (
            memory.rule.name,
            memory.signals,
            memory.notes,
            memory.labels,
            memory.given,
            candidate.source_backend,
        )
        standing = standings.get(judged)
        if standing is None:
            standing = standings[judged] = Standing.of(memory, origin)
        unusual = memory.signals or "event" in (candidate.fields or ())
        yield (
            position,
            number,
            memory.id,
            memory.text,
            dated and dated.timestamp(),
            circle[0] or circle[1] or ", ".join(map(str, circle[3:])),
            circle,
            memory.owner or None,
            memory.source,
            memory.tags,
            memory.score,
            standing,
            _detail(memory) if unusual else None,
        )


def _detail(memory: Assessment) -> Detail:
    is_history = memory.candidate.source_backend == "mem0"
    memory_id = (memory.candidate.fields or {}).get("memory_id") if is_history else None
    return Detail(
        memory.findings,
        memory.other_strings if memory.other_findings else "",
        memory.other_findings,
        None if memory_id is None else str(memory_id),
    )
