"""Whether the chain verifies, for pages that must not wait for a long chain."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import UTC, datetime
from typing import NamedTuple

from memsieve.ledger import Ledger, Verification

_WAIT_SECONDS = 1
# A chain that takes longer than this to check is not checked again for every page.
_QUICK_SECONDS = 0.2
_REUSE_SECONDS = 300


class Checked(NamedTuple):
    result: Verification
    at: datetime
    reuse_until: float


class ChainStatus:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._worker = ThreadPoolExecutor(1, "memsieve-verify")
        self._lock = threading.Lock()
        self._running: Future[Checked] | None = None
        self._last: Checked | None = None

    def fresh(self) -> Checked:
        return self._start().result()

    def recent(self) -> Checked | None:
        """None while a long check goes on, unless the last one failed: that stays in view."""
        last, running = self._last, self._running
        if last and time.monotonic() < last.reuse_until:
            return last
        check = self._start()
        if wait([check], 0 if check is running else _WAIT_SECONDS).done:
            return check.result()
        return last if last and not last.result.ok else None

    def _start(self) -> Future[Checked]:
        with self._lock:
            if not self._running or self._running.done():
                self._running = self._worker.submit(self._check)
            return self._running

    def _check(self) -> Checked:
        start, at = time.monotonic(), datetime.now(UTC)
        result = self._ledger.verify()
        slow = time.monotonic() - start > _QUICK_SECONDS
        self._last = Checked(result, at, start + _REUSE_SECONDS if slow else start)
        return self._last
