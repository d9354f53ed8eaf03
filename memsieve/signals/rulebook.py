"""The compiled rules, kept on disk between runs because compiling them takes seconds."""

import contextlib
import hashlib
import marshal
import os
import sys
import threading
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import hyperscan
import platformdirs

RULES = Path(__file__).with_name("rules")
_DATABASES = ("anchors", "others", "triggers")
_MAX_CACHE_FILES = 4


def load_rulebook(triggers: Sequence[str]) -> dict[str, Any]:
    """What `compile_rules` returns, with its databases ready to scan."""
    key = _fingerprint(triggers)
    paths = [folder / f"screen-{key.hex()[:16]}.bin" for folder in _folders()]
    for path in paths:
        # Hyperscan refuses a database that was built for another processor.
        with contextlib.suppress(OSError, hyperscan.error):
            if stored := _read(path, key):
                return _opened(stored)

    from memsieve.signals.compiler import compile_rules

    compiled = marshal.dumps(compile_rules(RULES, triggers))
    for path in paths:
        with contextlib.suppress(OSError):
            _write(path, _seal(key, compiled) + compiled)
            break
    return _opened(compiled)


def _folders() -> list[Path]:
    """Where the rules may be kept, best first. A container's home is often read-only."""
    if chosen := os.environ.get("MEMSIEVE_CACHE"):
        return [Path(chosen)]
    folders = [platformdirs.user_cache_path("memsieve")]
    if sys.platform != "win32":
        folders.append(Path(os.environ.get("TMPDIR") or "/tmp", f"memsieve-{os.geteuid()}"))
    return folders


def _fingerprint(triggers: Sequence[str]) -> bytes:
    digest = hashlib.sha256(repr((sys.version, vars(hyperscan)["__version__"], triggers)).encode())
    code = [RULES.with_name(f"{name}.py") for name in ("compiler", "folding", "lexicon", "passage")]
    for path in (*code, *sorted(RULES.rglob("*.t*"))):
        digest.update(path.read_bytes())
    return digest.digest()


def _seal(key: bytes, compiled: bytes | memoryview) -> bytes:
    return key + zlib.crc32(compiled).to_bytes(4)


def _is_ours(status: os.stat_result) -> bool:
    return sys.platform == "win32" or status.st_uid in (0, os.geteuid())


def _read(path: Path, key: bytes) -> memoryview | None:
    """The stored rules, unless they are damaged or another user could have written them."""
    if not _is_ours(path.parent.lstat()):
        return None
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        if not _is_ours(status) or (sys.platform != "win32" and status.st_mode & 0o022):
            return None
        seal, compiled = file.read(len(key) + 4), memoryview(file.read())
    return compiled if seal == _seal(key, compiled) else None


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not _is_ours(path.parent.lstat()):
        raise PermissionError(f"another user owns {path.parent}")
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        draft.touch(mode=0o644, exist_ok=False)
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    by_age = sorted(path.parent.glob("screen-*"), key=lambda file: file.stat().st_mtime)
    for old in by_age[:-_MAX_CACHE_FILES]:
        old.unlink()


def _opened(compiled: bytes | memoryview) -> dict[str, Any]:
    rulebook: dict[str, Any] = marshal.loads(compiled)
    for name in _DATABASES:
        rulebook[name] = Scanner(hyperscan.loadb(rulebook[name], hyperscan.HS_MODE_BLOCK))
    return rulebook


def _collect(number: int, _start: int, end: int, _flags: int, hits: Any) -> None:
    hits.append((number, end))


class Scanner(threading.local):
    """A database, and the scratch space that each thread needs to scan with it."""

    def __init__(self, database: hyperscan.Database) -> None:
        self._state = database.scan, hyperscan.Scratch(database)

    def hits(self, data: bytes) -> list[tuple[int, int]]:
        """The id and the end of each match."""
        hits: list[tuple[int, int]] = []
        scan, scratch = self._state
        scan(data, _collect, 0, hits, scratch)
        return hits
