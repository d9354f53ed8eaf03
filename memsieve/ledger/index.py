"""The term index: which rows of one store and circle are filed under a key."""

import math
import struct
from collections import defaultdict
from collections.abc import Collection, Iterable
from zlib import crc32

import orjson

from memsieve.ledger import sql
from memsieve.ledger.database import Source
from memsieve.ledger.rows import Row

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


def unfile(source: Source, row: Row) -> None:
    if row.filed:
        keys = [key for (key,) in struct.iter_unpack("<q", row.filed)]
        for statement in sql.UNFILE:
            source.query(statement, row.seq, keys)
        row.filed = None


def rank(source: Source, keys: Collection[int], depth: int) -> list[int]:
    """Rows among the latest `depth` of any key. Rare keys count for more, then later rows."""
    scores: dict[int, float] = defaultdict(float)
    for _, found in sorted(source.query(sql.LATEST_UNDER, depth, list(keys))):
        if seqs := orjson.loads(found or "[]"):
            weight = 1 / math.sqrt(len(seqs) if len(seqs) < depth else depth * _BEYOND)
            for seq in seqs:
                scores[seq] += weight
    return [seq for _, seq in sorted(zip(scores.values(), scores, strict=True), reverse=True)]
