"""An audit from end to end: read, screen each row, compare each owner's, and add up."""

import heapq
import pickle
import tempfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

from memsieve.errors import InputError
from memsieve.gate import TrustSource
from memsieve.gate.reading import check_trust
from memsieve.gate.times import aware, read_time
from memsieve.offline.comparing import compare
from memsieve.offline.readers.chunks import Chunk
from memsieve.offline.readers.csv_files import DateOrder
from memsieve.offline.readers.files import FileReader
from memsieve.offline.readers.paging import MEM0_DEFAULT_PAGE, MEM0_RECIPE, check_complete
from memsieve.offline.readers.sources import Sources
from memsieve.offline.readers.tables import Columns
from memsieve.offline.records import Record, Recorder
from memsieve.offline.report import Report, build_report
from memsieve.offline.screening import Job, Screened, gate_for, screen, unpack
from memsieve.offline.tally import Tally
from memsieve.offline.workers import Spill, Workers, dask_workers, frugally, local_workers
from memsieve.policies import PolicySource, load_policy

TASK_BYTES = 4_000_000
_HELD_BYTES = 8_000_000
_SCREENING_SHARE = 0.7
_RECORDS_A_PARCEL = 200
_MOST_BAD_OPENING = 10_000


@frugally()
def audit(
    *sources: object,
    policy: PolicySource = "standard",
    trust: TrustSource = "known",
    as_of: datetime | str | None = None,
    owner: Mapping[str, str] | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    owner_column: str | None = None,
    encoding: str | None = None,
    dates: DateOrder | None = None,
    accepted: Collection[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    on_record: Callable[[Record], object] | None = None,
    on_progress: Callable[[float], object] = lambda done: None,
) -> Report:
    """Judge every memory in some paths, live stores or results. None of them is changed.

    `owner` narrows a live store to one owner's memories. `accepted` holds the fingerprints of
    findings to leave unlisted. `on_record` is given each memory's record, in the input's order.
    """
    check_trust(trust)
    columns = Columns(text_column, id_column, owner_column)
    job = Job(load_policy(policy), read_clock(as_of), trust, columns)
    inputs = Sources(sources, FileReader(columns, encoding, dates), owner)
    tasks = _tasks(inputs)
    opening = list(islice(tasks, 2))
    pool = _workers(workers, scheduler, small=len(opening) < 2)
    with tempfile.TemporaryDirectory(prefix="memsieve-") as scratch, pool as team:
        spills: dict[int, Spill] = {}
        read = Screened()
        numbered = ((job, *task) for task in enumerate(chain(opening, tasks)))
        # A live store's rows may not survive the trip to another process.
        for screened in (team if inputs.are_paths else Workers()).map(screen, numbered):
            for number, parcel in screened.parcels.items():
                spills.setdefault(number, Spill(Path(scratch, str(number)))).append(parcel)
            read.add(screened)
            _check_understood(read, patience=_MOST_BAD_OPENING)
            on_progress(_SCREENING_SHARE * inputs.done)
        _check_understood(read, patience=0)
        if read.readable and (missing := set(filter(None, columns)) - read.columns):
            raise InputError(f"no row has a column {min(missing)!r}")
        check_complete(read.pages)

        tally, runs = Tally(), []
        settled = _settle_all(
            team, job, spills.values(), frozenset(accepted), on_record is not None
        )
        for number, (part, parcels) in enumerate(settled, 1):
            tally.add(part)
            if parcels:
                runs.append(Spill(Path(scratch, f"records-{number}")))
                for parcel in parcels:
                    runs[-1].append(parcel)
            on_progress(_SCREENING_SHARE + (1 - _SCREENING_SHARE) * number / len(spills))
        if on_record:
            for _, record in heapq.merge(*map(_records, runs), key=itemgetter(0)):
                on_record(record)
    notices = [*inputs.notices, *_short_exports(read, inputs.files)]
    return build_report(job, inputs.names, tally, notices)


def read_clock(as_of: datetime | str | None) -> datetime:
    try:
        return datetime.now(UTC) if as_of is None else aware(read_time(as_of))
    except ValueError as error:
        raise InputError(f"the clock {as_of!r} {error}") from None


def _workers(
    count: int | None, scheduler: str | None, *, small: bool
) -> AbstractContextManager[Workers]:
    if scheduler:
        return dask_workers(scheduler)
    return nullcontext(Workers()) if small else local_workers(count)


def _tasks(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    task, size = [], 0
    for chunk in chunks:
        task.append(chunk)
        size += chunk.size
        if size >= TASK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task


def _settle_all(
    team: Workers, job: Job, spills: Iterable[Spill], accepted: Collection[str], with_records: bool
) -> Iterator[tuple[Tally, list[bytes]]]:
    # The largest go first, so that no core is left to finish one alone.
    partitions = sorted(spills, key=lambda spill: -spill.size)
    total = sum(spill.size for spill in partitions)
    # One that dwarfs the rest runs here and last, in the memory that the workers give back.
    giants = [it for it in partitions if it.size > 0.8 * total and not team.remote]
    parcels = (list(it) if team.remote else it for it in partitions[len(giants) :])
    yield from team.map(_settle, ((job, it, accepted, with_records) for it in parcels))
    for giant in giants:
        team.dismiss()
        yield _settle(job, giant, accepted, with_records)


def _settle(
    job: Job, parcels: Iterable[bytes], accepted: Collection[str], with_records: bool
) -> tuple[Tally, list[bytes]]:
    """The second pass over one partition. Records come back packed, since there are many."""
    gate, tally, packed = gate_for(job), Tally(), []
    recorder = Recorder(gate)
    # A small partition is unpacked once. A large one is unpacked each time it is read.
    held = list(map(unpack, parcels)) if sum(map(len, parcels)) < _HELD_BYTES else None
    for entries in compare(gate, lambda: held or map(unpack, parcels)):
        tally.count(entries, accepted)
        for start in range(0, len(entries) if with_records else 0, _RECORDS_A_PARCEL):
            some = entries[start : start + _RECORDS_A_PARCEL]
            records = [(entry.position, recorder.record(entry)) for entry in some]
            packed.append(zlib.compress(pickle.dumps(records), 1))
    tally.close()
    return tally, packed


def _records(run: Spill) -> Iterator[tuple[int, Record]]:
    for parcel in run:
        yield from pickle.loads(zlib.decompress(parcel))


def _check_understood(read: Screened, patience: int) -> None:
    """Refuses a file that has given more than so many bad rows, and no good one."""
    understood = {file for file, _ in read.readable}
    for file, failure in read.first_failure.items():
        if file not in understood and read.unreadable[file] > patience:
            raise InputError(
                f"{file}: no memory could be read ({failure}). Expected a dump of Mem0, Zep, "
                "Chroma, LangChain or LangGraph, candidates, or rows with a text column"
            )


def _short_exports(read: Screened, files: Collection[str]) -> Iterator[str]:
    paged = {page.file for page in read.pages}
    for (file, backend), count in read.readable.items():
        if (backend, count) == ("mem0", MEM0_DEFAULT_PAGE) and file in files and file not in paged:
            yield (
                f"{file} holds exactly {count} rows, which is all that Mem0 gives by default. To "
                f"export everything: {MEM0_RECIPE}"
            )
