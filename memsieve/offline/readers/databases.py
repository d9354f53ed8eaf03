"""The SQLite files of Chroma, of Mem0's history and of LangGraph, read without those libraries."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from memsieve.adapters import Adapter
from memsieve.adapters.chroma import CHROMA
from memsieve.adapters.langgraph import LANGGRAPH
from memsieve.adapters.mem0 import MEM0
from memsieve.errors import InputError
from memsieve.offline.readers.chunks import Chunk, Origin, chunked
from memsieve.offline.readers.paging import MEM0_RECIPE
from memsieve.offline.readers.shapes import parse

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
                yield from _table(database, name, "history", MEM0, dict)
            elif tables >= {"store", "store_migrations"}:
                yield from _table(database, name, "store", LANGGRAPH, _langgraph_item)
            elif "points" in tables:
                raise InputError(
                    f"{name}: Qdrant keeps its rows as pickles, which are never loaded. Export "
                    f"them with {MEM0_RECIPE}"
                )
            else:
                raise InputError(
                    f"{name}: not a known kind of database. Expected Chroma's, Mem0's history or "
                    "LangGraph's store. Export any other with sqlite3 -json FILE 'SELECT ...'"
                )
    except (sqlite3.Error, UnicodeError) as error:
        message = f"{name}: expected a whole, undamaged database ({error})"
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


def _table(
    database: sqlite3.Connection,
    name: str,
    table: str,
    adapter: Adapter,
    to_row: Callable[[dict[str, Any]], Any],
) -> Iterator[Chunk]:
    (total,) = database.execute(f"SELECT count(*) FROM {table}").fetchone()
    cursor = database.execute(f"SELECT * FROM {table} ORDER BY rowid")
    keys = [column[0] for column in cursor.description]
    number = 0

    def rows() -> Iterator[tuple[int, Any, int]]:
        nonlocal number
        for number, values in enumerate(cursor, 1):
            yield number, to_row(dict(zip(keys, values, strict=True))), len(str(values))

    return chunked(Origin(name, "row"), rows(), lambda: number / total, adapter)


def _langgraph_item(row: dict[str, Any]) -> dict[str, Any]:
    value = row.get("value")
    value = parse(value.encode() if isinstance(value, str) else value)
    # A value that is not JSON is left out, which makes the row unreadable.
    item = row | {"namespace": str(row.get("prefix")).split("."), "value": value}
    return item if isinstance(value, dict) else {}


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
            yield number, row, len(str(text or metadata))

    for key, title in database.execute(_CHROMA_SEGMENTS).fetchall():
        yield from chunked(Origin(name, "row", str(title)), rows(key), lambda: read / total, CHROMA)


def _value(value: object, truth: int | None) -> object:
    return value if truth is None else bool(truth)
