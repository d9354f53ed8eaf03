"""Tells what a path holds, and hands it to the right reader."""

import codecs
import gzip
import io
import json
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import IO

from memsieve.adapters.markdown import MARKDOWN, Section, read_folder, split_markdown
from memsieve.adapters.markdown_files import SUFFIXES, Unreadable, read_text
from memsieve.errors import InputError
from memsieve.offline.readers import csv_files, databases
from memsieve.offline.readers.chunks import ROW_BYTES, Chunk, Origin
from memsieve.offline.readers.json_files import read_json
from memsieve.offline.readers.tables import TEXT_NAMES, Columns

STANDARD_INPUT = "-"
MOST_EXPANSION = 500
"""How many times its own size a gzip file may unpack to, beyond the first 64 MB."""

_JSON = {".json", ".jsonl", ".ndjson"}
_DATABASES = ("chroma.sqlite3", "history.db")
_NOT_TEXT = {
    tuple(b"\x80" + bytes([protocol]) for protocol in range(2, 6)): "a pickle is never loaded",
    (b"PK\3\4",): "a zip archive or a workbook is not read; unpack it, or save it as CSV",
    (b"\xd0\xcf\x11\xe0",): "a workbook is not read; save it as CSV",
    (b"PAR1",): "Parquet is not read",
}


@dataclass(frozen=True)
class FileReader:
    columns: Columns
    encoding: str | None = None
    dates: csv_files.DateOrder | None = None

    def read(self, name: str) -> Iterator[Chunk]:
        try:
            if name == STANDARD_INPUT:
                yield from self._stream(sys.stdin.buffer, "<stdin>")
            elif Path(name).is_dir():
                yield from self._folder(Path(name))
            else:
                with Path(name).open("rb") as file:
                    yield from self._stream(file, Path(name).as_posix(), Path(name))
        except EOFError, zlib.error, gzip.BadGzipFile:
            raise InputError(f"{name}: the file is cut short or damaged; expected gzip") from None
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from None

    def _folder(self, root: Path) -> Iterator[Chunk]:
        stores, dumps = _stores_in(root), self.dumps_in(root)
        if not (stores or dumps or _has_notes(root)):
            expected = f"markdown files, {', '.join(_DATABASES)}, or JSON or CSV dumps"
            raise InputError(f"{root}: nothing to audit in this folder. Expected {expected}")
        for path in (*stores, *dumps):
            yield from self.read(str(path))
        yield from _sections(read_folder(root), root)

    def dumps_in(self, folder: Path) -> list[Path]:
        """Beside a database they would repeat it, and beside notes they may be anything."""
        files = data_files_in(folder)
        if not files or any(store.parent == folder for store in _stores_in(folder)):
            return []
        if _stores_in(folder) or _has_notes(folder):
            return [path for path in files if self._looks_like_dump(path)]
        return files

    def _looks_like_dump(self, path: Path) -> bool:
        try:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
                opening = file.read(1_000_000)
        except OSError, EOFError, zlib.error:
            return True  # Reading it will say what is wrong.
        text = opening.decode(json.detect_encoding(opening), "replace")
        given = (self.columns.text or "").rpartition(".")[2]
        usual = [*TEXT_NAMES, "ids", "namespace", "payload"]
        names = re.escape(given) or "|".join(usual)
        if _suffix(path) in _JSON:
            column = rf'"({names})"\s*:\s*["[{{]'
        else:
            column = rf'(^|[,;\t|]) *"?({names})"? *([,;\t|\r]|$)'
        is_our_output = '"conflicts_with"' in text
        return not is_our_output and bool(re.search(column, text, re.IGNORECASE | re.MULTILINE))

    def would_read(self, source: Path, file: Path) -> bool:
        """Whether an audit of `source` takes `file` as input, so that no output may replace it."""
        source, file = source.resolve(), file.resolve()
        if not source.is_dir():
            return source == file
        is_note = file.is_relative_to(source) and _suffix(file) in SUFFIXES
        return is_note or file in _stores_in(source) or file in self.dumps_in(source)

    def _stream(self, file: IO[bytes], name: str, path: Path | None = None) -> Iterator[Chunk]:
        """Readers need a file they can seek in, so anything else is copied to one first."""
        with ExitStack() as copies:

            def scratch() -> IO[bytes]:
                return copies.enter_context(tempfile.NamedTemporaryFile())

            if path is None or not path.is_file():
                shutil.copyfileobj(file, file := scratch())
                path = Path(file.name)
            if _opening(file).startswith(b"\x1f\x8b"):
                _unpack(file, file := scratch(), name)
                path = Path(file.name)
            opening = _opening(file)
            if opening.startswith(databases.MAGIC):
                yield from databases.read_database(path, name)
                return
            for marks, refusal in _NOT_TEXT.items():
                if opening.startswith(marks):
                    raise InputError(f"{name}: {refusal}. Expected JSON or CSV")
            encoding = self.encoding or json.detect_encoding(opening)
            if encoding not in ("utf-8", "utf-8-sig"):
                _recode(file, file := scratch(), encoding, name)
            yield from self._text(file, name)

    def _text(self, file: IO[bytes], name: str) -> Iterator[Chunk]:
        opening = _opening(file)
        size = file.seek(0, io.SEEK_END)
        file.seek(len(codecs.BOM_UTF8) if opening.startswith(codecs.BOM_UTF8) else 0)
        opening = opening.removeprefix(codecs.BOM_UTF8).lstrip()
        suffix = _suffix(Path(name))
        if suffix in SUFFIXES:
            yield from _sections(_note(Path(file.name), name), Path())
        elif not opening:
            raise InputError(f"{name}: the file is empty. Expected a dump in JSON or CSV")
        elif suffix in _JSON or (
            suffix not in csv_files.SUFFIXES and opening.startswith((b"{", b"["))
        ):
            yield from read_json(file, name, size)
        else:
            yield from csv_files.read_csv(file, name, size, self.columns, self.dates)


def _has_notes(folder: Path) -> bool:
    return next(read_folder(folder), None) is not None


def _stores_in(folder: Path) -> list[Path]:
    """Mem0 keeps Chroma in a folder beside its history, so one level down counts too."""
    patterns = (prefix + name for name in _DATABASES for prefix in ("", "*/"))
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def data_files_in(folder: Path) -> list[Path]:
    suffixes = {*_JSON, *csv_files.SUFFIXES}
    return sorted(it for it in folder.glob("[!.]*") if it.is_file() and _suffix(it) in suffixes)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _opening(file: IO[bytes]) -> bytes:
    file.seek(0)
    opening = file.read(4096)
    file.seek(0)
    return opening


def _unpack(packed: IO[bytes], copy: IO[bytes], name: str) -> None:
    with gzip.open(packed) as source:
        while block := source.read(1 << 20):
            copy.write(block)
            if copy.tell() > 64_000_000 + MOST_EXPANSION * packed.tell():
                raise InputError(f"{name}: it unpacks to over {MOST_EXPANSION} times its size")


def _recode(file: IO[bytes], copy: IO[bytes], encoding: str, name: str) -> None:
    try:
        blocks = codecs.iterdecode(iter(lambda: file.read(1 << 20), b""), encoding)
        copy.writelines(codecs.iterencode(blocks, "utf-8"))
    except UnicodeError, LookupError, TypeError:
        raise InputError(
            f"{name}: expected a dump in JSON or CSV, but it is not {encoding} text"
        ) from None


def _note(path: Path, name: str) -> list[Section]:
    try:
        return split_markdown(read_text(path), name)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _sections(sections: Iterable[Section | Unreadable], root: Path) -> Iterator[Chunk]:
    for path, same in groupby(sections, lambda section: section.path):
        rows = list(same)
        origin = Origin((root / path).as_posix(), "line")
        lines = [getattr(row, "line", 1) for row in rows]
        size = sum(ROW_BYTES + len(getattr(row, "text", "")) for row in rows)
        yield Chunk(origin, lines, rows, size, 0, MARKDOWN)
