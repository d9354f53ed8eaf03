"""A note made before a backend is written, so that a crash in between can be settled."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from memsieve.ledger import sql
from memsieve.ledger.processes import is_gone, this_process
from memsieve.ledger.rows import stamp, to_json
from memsieve.ledger.transaction import Book
from memsieve.schema import Trust


@dataclass(frozen=True)
class Intent:
    id: str
    owner: Mapping[str, str]
    ids: tuple[str, ...] = field(repr=False)
    trust: Trust
    started_at: datetime


class Intents:
    def __init__(self, book: Book, store: str) -> None:
        self._book = book
        self._store = store

    def begin(self, *, owner: Mapping[str, str], ids: Sequence[str] = (), trust: Trust) -> Intent:
        """Call this before the backend, and `commit`, `abort` or `abandon` after it."""
        intent = Intent(secrets.token_hex(16), dict(owner), tuple(ids), trust, self._book.now())
        scope = (to_json(intent.owner), to_json(intent.ids), trust)
        started = (stamp(intent.started_at), this_process())
        self._run(sql.ADD_INTENT, intent.id, self._store, *scope, *started)
        return intent

    def abort(self, intent: Intent) -> None:
        """The backend was not written, or what it holds has been reconciled."""
        self._run(sql.DROP_INTENT, intent.id)

    def abandon(self, intent: Intent) -> None:
        """The backend may or may not have been written."""
        self._run(sql.ABANDON_INTENT, intent.id)

    def abandoned(self) -> list[Intent]:
        """The intents that nobody is going to close."""
        return [
            Intent(
                name, json.loads(owner), tuple(json.loads(ids)), trust, datetime.fromisoformat(at)
            )
            for name, _, owner, ids, trust, at, process in self._book.database.query(
                sql.INTENTS, self._store
            )
            if is_gone(process, at, self._book.now())
        ]

    def _run(self, statement: str, *values: str) -> None:
        with self._book.database.writing() as session:
            session.query(statement, *values)
