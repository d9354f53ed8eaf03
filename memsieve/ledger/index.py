"""The term index: which rows of one store and circle are filed under a key."""

import math
import struct
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice
from zlib import crc32

import orjson

from memsieve.ledger import sql
from memsieve.ledger.database import Source
from memsieve.ledger.rows import Row

_UNFILED_AT_ONCE = 20_000
_BEYOND = 12
"""A key that fills the depth is taken to have this many times as many rows."""


def numbers(store: str, circle: str, keys: Iterable[str]) -> list[int]:
    """Keys as the index has them. Two may share a number, so check the rows that come back."""
    shelf = crc32(f"{circle}{store}".encode()) >> 1 << 32
    return list(dict.fromkeys(shelf | crc32(key.encode(errors="replace")) for key in keys))


def file(source: Source, row: Row, keys: list[int]) -> None:
    source.query(sql.FILE, row.seq, keys)


def label(keys: list[int]) -> bytes | None:
    """Keys as a row keeps them, so that they can be removed whatever later releases index."""
    return struct.pack(f"<{len(keys)}q", *keys) or None


def unfile(source: Source, *rows: Row) -> None:
    pairs = (
        (key, row.seq) for row in rows for (key,) in struct.iter_unpack("<q", row.filed or b"")
    )
    while some := list(islice(pairs, _UNFILED_AT_ONCE)):
        for statement in sql.UNFILE:
            source.query(statement, orjson.dumps(some).decode())
    for row in rows:
        row.filed = None


def rank(source: Source, keys: Collection[int], depth: int) -> list[int]:
    """Rows among the latest `depth` of any key. Rare keys count for more, then later rows."""
    scores: dict[int, float] = defaultdict(float)
    for _, found in sorted(source.query(sql.LATEST_UNDER, depth, list(keys))):
        if seqs := orjson.loads(found or "[]"):
            weight = 1 / math.sqrt(len(seqs) if len(seqs) < depth else depth * _BEYOND)
            for seq in seqs:
                scores[seq] += weight
    # Two stable sorts of plain numbers take a third of the time of one sort of pairs.
    return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)
