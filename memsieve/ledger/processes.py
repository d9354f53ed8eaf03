"""Whether the process that began something can still finish it."""

import os
import socket
from datetime import datetime, timedelta
from functools import lru_cache

_GIVEN_UP_AFTER = timedelta(hours=1)
_START_TOLERANCE = 2
"""Seconds. A process's start time is worked out from the boot time, which wobbles."""


def this_process() -> str:
    return _name(os.getpid())


@lru_cache(maxsize=1)
def _name(pid: int) -> str:
    return f"{pid} {_started(pid)} {socket.gethostname()}"


def _started(pid: int) -> float:
    """When a process started, which tells it from a later one with its pid. 0 if it has ended."""
    import psutil

    try:
        process = psutil.Process(pid)
        return 0 if process.status() == psutil.STATUS_ZOMBIE else float(process.create_time())
    except psutil.Error:
        return 0


def is_gone(process: str | None, since: str, now: datetime) -> bool:
    """A process on another host cannot be seen from here, so only its age gives it away."""
    if process is None or now - datetime.fromisoformat(since) > _GIVEN_UP_AFTER:
        return True
    if process == this_process():
        return False
    pid, started, host = process.split(" ", 2)
    here = host == socket.gethostname()
    return here and abs(_started(int(pid)) - float(started)) > _START_TOLERANCE
