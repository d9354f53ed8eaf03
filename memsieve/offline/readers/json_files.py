"""JSON documents and JSON Lines. A large document is only outlined here, never parsed whole."""

import mmap
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import IO, Any

import msgspec

from memsieve.errors import InputError
from memsieve.offline.readers.chunks import CHUNK_BYTES, ROW_BYTES, Broken, Chunk, Origin, chunked
from memsieve.offline.readers.paging import PAGING_KEYS, page_of
from memsieve.offline.readers.shapes import Remainder, parse

SMALL_DOCUMENT = 2_000_000
_LONGEST_PROBE = 1_000_000
_CHROMA_COLUMNS = ("ids", "documents", "metadatas", "uris")

_outline = msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw]).decode
_documents = msgspec.json.Decoder(msgspec.Raw).decode_lines
_NOT_JSON = (msgspec.DecodeError, UnicodeError, RecursionError)


def read_json(file: IO[bytes], name: str, size: int) -> Iterator[Chunk]:
    """`file` is UTF-8, and is read from where it stands."""
    start = file.tell()
    in_lines = _is_lines(file)
    file.seek(start)
    if in_lines:
        yield from chunked(Origin(name, "line"), _lines(file, name), lambda: file.tell() / size)
    elif size <= SMALL_DOCUMENT:
        yield from _whole(file.read(), Origin(name, "row"))
    else:
        pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if pages.find(b"{") < 0:
            raise InputError(f"{name}: no memory could be read. Expected an object for each")
        for chunk in _large(memoryview(pages)[start:], Origin(name, "row")):
            if hasattr(pages, "madvise"):
                pages.madvise(mmap.MADV_DONTNEED)  # What has been read need not stay in memory.
            yield chunk


def _is_lines(file: IO[bytes]) -> bool:
    """Whether there are several lines, of which an early one is a whole value, unindented."""
    pieces = filter(bytes.strip, iter(lambda: file.readline(_LONGEST_PROBE), b""))
    lines = list(islice(pieces, 1))
    if lines and len(lines[0]) == _LONGEST_PROBE:
        # No document is laid out with a first line this long and more lines after it.
        return any(piece.endswith(b"\n") for piece in pieces) and any(pieces)
    lines += islice(pieces, 3)
    if len(lines) < 2 or lines[0].rstrip().endswith((b"[", b"{")):
        return False
    objects = [lines[0], *(line for line in lines[1:] if line.startswith(b"{"))]
    return any(isinstance(parse(line), dict | list) for line in objects)


def _lines(file: IO[bytes], name: str) -> Iterator[tuple[int, bytes, int]]:
    for number, line in enumerate(file, 1):
        if line.isspace():
            continue
        if not line.endswith(b"\n") and isinstance(parse(line), Broken):
            raise InputError(f"{name}:{number}: the file is cut short; expected a whole JSON value")
        yield number, line, len(line)


def _whole(document: bytes, origin: Origin) -> Iterator[Chunk]:
    value = parse(document)
    if not isinstance(value, Broken):
        yield Chunk(origin, [1], [value], len(document), 1, counts_rows=True)
    elif several := _several(document):
        yield from _rows(several, origin)
    else:
        raise InputError(
            f"{origin.file}: {value.cause}. Expected one whole JSON document, or one on each "
            "line; the file may be cut short"
        )


def _several(document: bytes | memoryview) -> list[msgspec.Raw]:
    """Documents one after another, as `jq` or repeated calls of `json.dump` write them."""
    try:
        documents = _documents(document)
    except _NOT_JSON:
        return []
    return documents if len(documents) > 1 else []


def _large(document: memoryview, origin: Origin) -> Iterator[Chunk]:
    try:
        outline = _outline(document)
    except _NOT_JSON as error:
        if "truncated" in str(error):
            message = f"{origin.file}: the file is cut short; expected a whole JSON document"
            raise InputError(message) from None
        if not (outline := _several(document)):
            # It may only hold what Python writes and JSON forbids. If not, this says what is wrong.
            yield from _whole(bytes(document), origin)
            return
    if isinstance(outline, list):
        yield from _rows(outline, origin)
    elif "relevant_facts" in outline:  # One Zep session, whose lists are read beside each other.
        yield from _whole(bytes(document), origin)
    elif _opens(outline.get("ids"), b"[", b'"'):
        yield from _columns(outline, origin)
    elif outline and all(_opens(member, b"{") for member in outline.values()):
        yield from _rows(list(outline.values()), origin)
    else:
        yield from _envelope(outline, origin)


def _opens(value: msgspec.Raw | None, *marks: bytes) -> bool:
    opening = bytes(memoryview(value or b"")[:200])
    return b"".join(opening.split()).startswith(b"".join(marks))


def _rows(rows: Sequence[msgspec.Raw], origin: Origin) -> Iterator[Chunk]:
    for part in _parts(len(rows), sum(map(len, rows))):
        items = list(map(bytes, rows[part.start - 1 : part.stop - 1]))
        size = sum(map(len, items)) + ROW_BYTES * len(items)
        yield Chunk(origin, part, items, size, part[-1] / len(rows))


def _columns(outline: Mapping[str, msgspec.Raw], origin: Origin) -> Iterator[Chunk]:
    """Chroma's parallel columns, as many short results."""
    present = [name for name in _CHROMA_COLUMNS if _opens(outline.get(name), b"[")]
    columns = {name: list(_outline(outline[name])) for name in present}
    count = len(columns["ids"])
    if any(len(column) != count for column in columns.values()):
        raise InputError(f"{origin.file}: the columns of this Chroma result differ in length")
    for part in _parts(count, sum(len(outline[name]) for name in present)):
        cut = slice(part.start - 1, part.stop - 1)
        result = msgspec.json.encode({name: column[cut] for name, column in columns.items()})
        yield Chunk(origin, part[:1], [result], len(result), part[-1] / count, counts_rows=True)


def _envelope(outline: Mapping[str, msgspec.Raw], origin: Origin) -> Iterator[Chunk]:
    """Its lists of objects are rows. What is left follows, with those lists emptied."""
    lists = [key for key, member in outline.items() if _opens(member, b"[", b"{")]
    rows: list[Any] = [row for key in lists for row in _outline(outline[key])]
    rest: dict[str, Any] = {
        key: [] if key in lists else parse(bytes(outline[key])) for key in outline
    }
    pages = page_of(rest, origin.file, len(rows), str(rows and bytes(rows[0])))
    rest = {key: value for key, value in rest.items() if key not in PAGING_KEYS}
    yield from _rows(rows, origin)
    size = sum(len(outline[key]) for key in rest if key not in lists)
    yield Chunk(
        origin,
        [len(rows) + 1],
        [Remainder(rest) if rows else rest],
        size,
        1,
        counts_rows=True,
        pages=pages,
    )


def _parts(count: int, size: int) -> Iterator[range]:
    """Row numbers, from 1, in runs of about a chunk's size."""
    step = max(1, count * CHUNK_BYTES // (size + ROW_BYTES * count + 1))
    return (range(first, min(first + step, count + 1)) for first in range(1, count + 1, step))
