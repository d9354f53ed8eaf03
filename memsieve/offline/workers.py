"""Where the passes run, and where entries wait between them."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memsieve.errors import InputError, MemsieveError, MissingExtraError

# An audit makes many objects and few cycles, so looking for those often is wasted time.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@dataclass
class Workers:
    executor: Executor | None = None
    """Without one, tasks run here."""
    count: int = 1
    remote: bool = False
    """They cannot see our files."""

    def map[Result](
        self, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]
    ) -> Iterator[Result]:
        """Results in order. Unlike `Executor.map`, it reads only a few tasks ahead."""
        pending: deque[Future[Result]] = deque()
        for task in tasks:
            if self.executor is None:
                yield function(*task)
                continue
            pending.append(self.executor.submit(function, *task))
            if len(pending) > 2 * self.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def dismiss(self) -> None:
        if self.executor:
            self.executor.shutdown()


@contextmanager
def frugally() -> Iterator[None]:
    """Collects garbage seldom, and names the cause if memory runs out."""
    threshold = gc.get_threshold()[0]
    raised = 0 < threshold < _OBJECTS_BETWEEN_COLLECTIONS
    if raised:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    except (MemoryError, BrokenExecutor) as error:
        raise MemsieveError(
            "the audit ran out of memory, or a worker was killed; try JSON Lines or --workers 1"
        ) from error
    finally:
        if raised:
            gc.set_threshold(threshold)


@contextmanager
def local_workers(count: int | None) -> Iterator[Workers]:
    # loky's processes neither fork a threaded program nor run the caller's script again.
    import loky  # type: ignore[import-untyped]

    count = count or loky.cpu_count()
    if count == 1:
        yield Workers()
        return
    executor = loky.ProcessPoolExecutor(
        count, initializer=gc.set_threshold, initargs=(_OBJECTS_BETWEEN_COLLECTIONS,)
    )
    try:
        yield Workers(executor, count)
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def dask_workers(scheduler: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError.naming("dask") from None
    try:
        client: Any = Client(scheduler, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler: {error}") from None
    with client:
        threads = sum(client.nthreads().values())
        yield Workers(client.get_executor(pure=False), max(threads, 1), remote=True)


@dataclass
class Spill:
    """Parcels of bytes in a temporary file, which can be read any number of times."""

    path: Path
    size: int = 0

    def append(self, parcel: bytes) -> None:
        self.size += len(parcel)
        try:
            with self.path.open("ab") as file:
                file.writelines([len(parcel).to_bytes(8), parcel])
        except OSError as error:
            advice = "set TMPDIR to a folder with room for a copy of the input"
            raise MemsieveError(f"cannot write {self.path}: {error.strerror}; {advice}") from None

    def __iter__(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            while size := file.read(8):
                yield file.read(int.from_bytes(size))
