"""Which files of a folder are notes, and their text."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memsieve.errors import InputError

SUFFIXES = (".md", ".markdown", ".mdc", ".mdx")
SKIPPED_FOLDERS = frozenset({".git", ".obsidian", ".trash", ".venv", "node_modules"})
MAX_FILE_BYTES = 10 * 2**20


class Unreadable(NamedTuple):
    path: str
    reason: str
    """It never quotes the file."""


def list_folder(root: Path, folder: str = "") -> Iterator[str | Unreadable]:
    """One folder's notes, and its subfolders with a final slash. No symbolic link is followed."""
    try:
        with os.scandir(root / folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        yield Unreadable(folder or ".", f"the folder cannot be listed: {error.strerror}")
        return
    for entry in entries:
        path, is_note = folder + entry.name, entry.name.lower().endswith(SUFFIXES)
        if entry.name in SKIPPED_FOLDERS:
            continue
        if entry.is_symlink():
            target = Path(os.path.realpath(entry))
            if (is_note or os.path.isdir(target)) and not target.is_relative_to(root.resolve()):  # noqa: PTH112
                yield Unreadable(path, "it is a link that leads outside the folder")
        elif entry.is_dir():
            yield path + "/"
        elif is_note and entry.is_file():
            yield path


def read_text(file: Path) -> str:
    with file.open("rb") as stream:
        if os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES:
            raise InputError(f"it is larger than {MAX_FILE_BYTES // 2**20} MiB")
        data = stream.read()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8; save the file as UTF-8") from None
