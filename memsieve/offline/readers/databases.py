"""Chroma's `chroma.sqlite3` and Mem0's `history.db`, read without either library."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from memsieve.adapters.chroma import CHROMA
from memsieve.adapters.mem0 import MEM0
from memsieve.errors import InputError
from memsieve.offline.readers.chunks import ROW_BYTES, Chunk, Origin, chunked
from memsieve.offline.readers.paging import MEM0_RECIPE

MAGIC = b"SQLite format 3\0"

_CHROMA_TABLES = {"collections", "segments", "embeddings", "embedding_metadata"}
_VALUE = "coalesce(string_value, int_value, float_value), bool_value"
_CHROMA_ROWS = f"""
    SELECT id, embedding_id, key, {_VALUE} FROM embeddings LEFT JOIN embedding_metadata USING (id)
    WHERE segment_id = ? ORDER BY id
"""
# Tenants may each have a collection of one name, which then needs its id to tell it apart.
_CHROMA_SEGMENTS = """
    SELECT segments.id, iif(count(*) OVER (PARTITION BY name) > 1, name || ' ' || collection, name)
    FROM segments JOIN collections ON collections.id = collection
    WHERE segments.id IN (SELECT segment_id FROM embeddings) ORDER BY 2
"""
_CHROMA_LISTS = f"SELECT key, {_VALUE} FROM embedding_metadata_array WHERE id = ? ORDER BY rowid"


def read_database(path: Path, name: str) -> Iterator[Chunk]:
    try:
        with closing(_open_read_only(path)) as database:
            listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            tables = {table for (table,) in listed}
            if tables >= _CHROMA_TABLES:
                yield from _chroma(database, name, "embedding_metadata_array" in tables)
            elif "history" in tables:
                yield from _history(database, name)
            elif "points" in tables:
                raise InputError(
                    f"{name}: Qdrant keeps its rows as pickles, which are never loaded. Export "
                    f"them with {MEM0_RECIPE}"
                )
            else:
                expected = "Expected Chroma's chroma.sqlite3 or Mem0's history.db"
                raise InputError(f"{name}: not a known kind of database. {expected}")
    except (sqlite3.Error, UnicodeError) as error:
        message = f"{name}: expected a whole, undamaged Chroma or Mem0 database ({error})"
        raise InputError(message) from None


def _open_read_only(path: Path) -> sqlite3.Connection:
    with path.open("rb") as file:
        keeps_log = file.read(19)[18:] == b"\2"
    # Even a reader would create the write-ahead log. Without one, nothing has the file open.
    idle = keeps_log and not Path(f"{path}-wal").exists()
    uri = f"{path.resolve().as_uri()}?mode=ro&immutable={idle:d}"
    database = sqlite3.connect(uri, uri=True)
    database.text_factory = lambda text: text.decode("utf-8", "replace")
    return database


def _history(database: sqlite3.Connection, name: str) -> Iterator[Chunk]:
    (total,) = database.execute("SELECT count(*) FROM history").fetchone()
    cursor = database.execute("SELECT * FROM history ORDER BY rowid")
    keys = [column[0] for column in cursor.description]
    number = 0

    def rows() -> Iterator[tuple[int, Any, int]]:
        nonlocal number
        for number, values in enumerate(cursor, 1):
            row = dict(zip(keys, values, strict=True))
            yield number, row, ROW_BYTES + len(str(row.get("new_memory")))

    return chunked(Origin(name, "row"), rows(), lambda: number / total, MEM0)


def _chroma(database: sqlite3.Connection, name: str, has_lists: bool) -> Iterator[Chunk]:
    (total,) = database.execute("SELECT count(*) FROM embeddings").fetchone()
    lists = "SELECT DISTINCT id FROM embedding_metadata_array"
    with_lists = {key for (key,) in database.execute(lists)} if has_lists else set()
    read = 0

    def rows(segment: str) -> Iterator[tuple[int, Any, int]]:
        nonlocal read
        records = groupby(database.execute(_CHROMA_ROWS, [segment]), itemgetter(0, 1))
        for number, ((key, own_id), cells) in enumerate(records, 1):
            metadata = {cell[2]: _value(*cell[3:]) for cell in cells if cell[2] is not None}
            lists: dict[str, list[Any]] = {}
            for field, *value in (
                database.execute(_CHROMA_LISTS, [key]) if key in with_lists else ()
            ):
                lists.setdefault(field, []).append(_value(*value))
            text, uri = metadata.pop("chroma:document", None), metadata.pop("chroma:uri", None)
            row = {"id": own_id, "document": text, "uri": uri, "metadata": metadata | lists or None}
            read += 1
            yield number, row, ROW_BYTES + len(str(text))

    for key, title in database.execute(_CHROMA_SEGMENTS).fetchall():
        yield from chunked(Origin(name, "row", str(title)), rows(key), lambda: read / total, CHROMA)


def _value(value: object, truth: int | None) -> object:
    return value if truth is None else bool(truth)
