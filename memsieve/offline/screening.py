"""The first pass: each row is judged by itself, then filed under its owner's partition."""

import functools
import pickle
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, islice, repeat
from operator import itemgetter
from typing import Any
from uuid import UUID, uuid4

from memsieve.adapters import Adapter
from memsieve.gate import Assessment, Gate, TrustSource
from memsieve.offline.entries import Detail, Entry, Standing
from memsieve.offline.readers.chunks import Chunk, Origin
from memsieve.offline.readers.paging import Page
from memsieve.offline.readers.shapes import Shapes, assess, parse
from memsieve.offline.readers.tables import Columns
from memsieve.policies import Policy

PARTITIONS = 64
_BATCH = 500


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
    unreadable: Counter[str] = field(default_factory=Counter)
    columns: set[str] = field(default_factory=set)
    """The named columns that some row has."""

    def add(self, later: Screened) -> None:
        """Takes in all but its parcels."""
        self.pages += later.pages
        self.readable.update(later.readable)
        self.unreadable.update(later.unreadable)
        self.columns |= later.columns
        for file, failure in later.first_failure.items():
            self.first_failure.setdefault(file, failure)


def screen(job: Job, task: int, chunks: Sequence[Chunk]) -> Screened:
    gate, result = gate_for(job), Screened()
    partitions: defaultdict[int, list[tuple[Any, ...]]] = defaultdict(list)
    position = task << 32
    for origin, same_origin in groupby(chunks, lambda chunk: chunk.origin):
        standings: dict[tuple[Any, ...], Standing] = {}
        for numbers, batch in _batches(gate, job, same_origin, result):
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


def _batches(
    gate: Gate, job: Job, chunks: Iterable[Chunk], result: Screened
) -> Iterator[tuple[Sequence[int], list[Assessment]]]:
    """An assessment is many times its row's size, and one item may hold any number of rows."""
    named = set(filter(None, job.columns))
    found = (it for chunk in chunks for it in _rows(job, chunk, result.pages))
    for adapter, run in groupby(found, itemgetter(1)):
        while some := list(islice(run, _BATCH)):
            numbers, _, rows = zip(*some, strict=True)
            batch = assess(gate, adapter, rows, job.trust)
            if result.columns != named:
                metadata = (memory.candidate.metadata for memory in batch)
                result.columns |= named - job.columns.missing_from([*rows, *metadata])
            yield numbers, batch


def _rows(job: Job, chunk: Chunk, pages: list[Page]) -> Iterator[tuple[int, Adapter | None, Any]]:
    if chunk.adapter:
        yield from zip(chunk.numbers, repeat(chunk.adapter), chunk.items)
        return
    shapes = Shapes(job.columns, chunk.origin.file)
    if chunk.counts_rows:
        for number, found in enumerate(shapes.rows(parse(chunk.items[0])), chunk.numbers[0]):
            yield number, *found
    else:
        for number, item in zip(chunk.numbers, chunk.items, strict=True):
            for adapter, row in shapes.rows(parse(item), 1):
                yield number, adapter, row
    pages += (*chunk.pages, *shapes.pages)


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
        result.unreadable[origin.file] += len(batch) - len(backends)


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
