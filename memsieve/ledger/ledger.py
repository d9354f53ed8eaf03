"""The ledger."""

from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import Self

from memsieve.errors import InputError
from memsieve.gate import Gate
from memsieve.ledger import chain, sql
from memsieve.ledger.chain import Checkpoint, Verification
from memsieve.ledger.database import DamagedError
from memsieve.ledger.filing import Obstacles
from memsieve.ledger.location import Location, open_database
from memsieve.ledger.review import Review
from memsieve.ledger.spaces import Spaces
from memsieve.ledger.store import Store
from memsieve.ledger.transaction import Book
from memsieve.ledger.validation import check_level
from memsieve.policies import PolicySource
from memsieve.schema import Trust


class Ledger(Spaces):
    """Memories, quarantine and verdicts, with a hash chain of everything that happened to them.

    It is a SQLite file or a PostgreSQL database: by default `MEMSIEVE_LEDGER`, or else
    `.memsieve/ledger.db`. Threads and processes can share it.
    """

    def __init__(
        self,
        path_or_url: Location | None = None,
        *,
        policy: PolicySource = "standard",
        trust: Trust = "known",
        clock: Callable[[], datetime] | None = None,
        create: bool = True,
    ) -> None:
        check_level(trust)
        gate = Gate(policy, clock=clock)
        super().__init__(Book(open_database(path_or_url, create=create), gate.now), gate, trust)
        self.review = Review(self._book, gate.screen)

    @property
    def location(self) -> str:
        """The path, or the URL without its password."""
        return self._book.database.name

    def store(
        self, name: str, *, record_all: bool = False, obstacles: Obstacles | None = None
    ) -> Store:
        """One wrapped backend's part of the ledger. `record_all` chains every admission."""
        return Store(self._book, name, obstacles or self._obstacles, self.gate.screen, record_all)

    def verify(self, checkpoint: Checkpoint | str | None = None) -> Verification:
        """Check the chain, every row against it, and that it continues from the checkpoint."""
        earlier = None if checkpoint is None else Checkpoint.read(str(checkpoint))
        try:
            with self._book.database.snapshot() as session:
                return chain.verify(session, earlier)
        except DamagedError as error:
            return Verification(Checkpoint(0, chain.GENESIS), problem=str(error))

    def checkpoint(self) -> Checkpoint:
        """Where the chain ends now. Keep it where the ledger's writers cannot change it."""
        for seq, entry_hash, _ in self._book.database.query(sql.HEAD):
            return Checkpoint(seq, entry_hash)
        return Checkpoint(0, chain.GENESIS)

    def copy_to(self, target: Ledger) -> Checkpoint:
        """Copy everything into an empty ledger, all or nothing, if the copy verifies."""
        with self._book.database.snapshot() as source, target._book.database.writing() as copy:
            if copy.query(sql.HEAD):
                raise InputError(f"the ledger {target.location} is not empty")
            for table, statement in sql.SELECT.items():
                rows = iter(source.stream(statement))
                while batch := list(islice(rows, 1_000)):
                    copy.run_many(sql.INSERT[table], batch)
            verification = chain.verify(copy, None)
            if not verification:
                raise InputError(f"nothing was copied, because {verification.problem}")
        return verification.checkpoint

    def close(self) -> None:
        self._book.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Ledger({self.location!r})"
