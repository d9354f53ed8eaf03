"""The hash chain: its formula, and the check of every entry and row against it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple

import orjson

from memsieve.errors import InputError
from memsieve.ledger import sql
from memsieve.ledger.database import Session
from memsieve.ledger.rows import damaged

GENESIS = "0" * 64
ERASED = "erased"

_CHECKPOINT = r"(?:(?:(?:ok:|copied) .*\n)?checkpoint )?(\d{1,18}):([0-9a-f]{64})"


def seal(columns: Sequence[Any]) -> str:
    """A row's state. One column is a salt, so it says nothing once the row is gone."""
    return sha256(b"row" + orjson.dumps(columns, default=lambda value: [repr(value)])).hexdigest()


def pseudonym(salt: str, circle: str) -> str:
    return sha256(f"owner|{salt}|{circle}".encode()).hexdigest()[:32]


def entry_hash(
    prev_hash: str, state: str, owner: str, memory_id: str, action: str, at: str, detail: str
) -> str:
    """Only `detail` can hold a "|", and it comes last, so no two entries give the same bytes."""
    payload = sha256(f"payload|{state}|{detail}".encode()).hexdigest()
    return sha256(f"{prev_hash}|{payload}|{owner}|{memory_id}|{action}|{at}".encode()).hexdigest()


@dataclass(frozen=True)
class Entry:
    """One thing that happened to one memory. It holds no text and no owner."""

    seq: int
    at: datetime
    memory_id: str
    """The ledger's id for the memory."""
    action: str
    detail: Mapping[str, Any]
    """Such as the rule, its reasons and the reviewer."""
    entry_hash: str

    @classmethod
    def read(cls, columns: Sequence[Any]) -> Entry:
        seq, own_hash, _, _, _, memory_id, action, at, detail = columns
        try:
            details = dict(json.loads(detail or "{}"))
            return cls(seq, datetime.fromisoformat(at), memory_id, action, details, own_hash)
        except ValueError, TypeError:
            raise damaged() from None


class Checkpoint(NamedTuple):
    """The length and last hash of a chain. Kept elsewhere, it shows a cut tail or a rewrite."""

    entries: int
    entry_hash: str

    def __str__(self) -> str:
        return f"{self.entries}:{self.entry_hash}"

    @classmethod
    def read(cls, text: str) -> Checkpoint:
        """By itself, or as `memsieve verify` and `memsieve copy` print it."""
        if not (match := re.fullmatch(_CHECKPOINT, text.strip().lower())):
            raise InputError("a checkpoint is a number of entries, a colon and 64 hex digits")
        if int(match[1]) == 0 and match[2] != GENESIS:
            raise InputError("the checkpoint of an empty chain is all zeros")
        return cls(int(match[1]), match[2])


@dataclass(frozen=True)
class Verification:
    checkpoint: Checkpoint
    """As far as the chain was found sound."""
    rows: int = 0
    problem: str | None = None
    bad_entry: int | None = None

    @property
    def ok(self) -> bool:
        return self.problem is None

    def __bool__(self) -> bool:
        return self.ok


def verify(session: Session, checkpoint: Checkpoint | None) -> Verification:
    count, head = 0, GENESIS
    length, expected = checkpoint or (0, GENESIS)
    latest: dict[str, tuple[int, str]] = {}
    for seq, own, prev, state, owner, ref, action, at, detail in session.stream(sql.CHAIN):
        computed = entry_hash(prev, state, owner, ref, action, at, detail)
        if seq != count + 1:
            problem = f"is missing: the next is {seq}"
        elif prev != head:
            problem = f"follows {prev!r}, but the entry before it is {head}"
        elif own != computed or "|" in f"{state}{owner}{ref}{action}{at}":
            problem = f"was edited: it records {own!r}, but hashes to {computed}"
        elif seq == length and own != expected:
            problem = f"is {own}, but the checkpoint has {expected}"
        else:
            count, head = seq, own
            if action == ERASED:
                latest.pop(ref, None)
            else:
                latest[ref] = (seq, state)
            continue
        return Verification(Checkpoint(count, head), 0, f"entry {count + 1} {problem}", count + 1)
    if count < length:
        problem = f"entry {count + 1} is missing: the checkpoint has {length} entries"
        return Verification(Checkpoint(count, head), 0, problem, count + 1)
    return _verify_rows(session, latest, Checkpoint(count, head))


def _verify_rows(
    session: Session, latest: dict[str, tuple[int, str]], reached: Checkpoint
) -> Verification:
    """Each row must be as its last entry sealed it, and none may be missing or added."""
    rows, first = 0, None
    for columns in session.stream(sql.SEALED_ROWS):
        rows += 1
        seq, state = latest.pop(columns[2], (reached.entries + 1, None))
        if state != seal(columns) and (first is None or seq < first[0]):
            name = f"the row of {columns[2]!r}"
            first = (seq, f"does not match {name}" if state else f"is missing: none has {name}")
    for ref, (seq, _) in latest.items():
        if first is None or seq < first[0]:
            first = (seq, f"has no row: {ref!r} was removed")
    if first:
        return Verification(reached, rows, f"entry {first[0]} {first[1]}", first[0])
    return Verification(reached, rows)
