"""What the ledger needs from a database."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from memsieve.errors import LedgerError
from memsieve.ledger import sql


class DamagedError(LedgerError):
    """The database holds something that memsieve did not write."""


class Source(Protocol):
    def query(self, statement: str, *values: Any) -> list[Any]:
        """Run a statement from `sql` and give its rows. A list is one value."""


class Session(Source, Protocol):
    """One transaction."""

    def stream(self, statement: str) -> Iterable[Any]:
        """The rows of a query, without holding them all."""

    def run_many(self, statement: str, rows: Sequence[Sequence[Any]]) -> None: ...


class Database(ABC):
    """Safe to share between threads, and to use after a fork. Faults raise `LedgerError`."""

    name: str
    """Where it is, without any password."""

    @abstractmethod
    def query(self, statement: str, *values: Any) -> list[Any]:
        """One read, by itself."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[Session]:
        """A durable transaction. There is one at a time, across all processes."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[Session]:
        """A view that writes do not change."""

    @abstractmethod
    def scrub(self) -> None:
        """Remove what the database still holds of erased rows, as far as it can."""

    @abstractmethod
    def close(self) -> None: ...

    def prepare(self, *, create: bool) -> None:
        """Create the tables if there are none, and refuse a format from a later release."""
        if not self.query(sql.TABLES):
            if not create:
                raise LedgerError(f"there is no ledger at {self.name}")
            with self.writing() as session:
                if not session.query(sql.TABLES):
                    for statement in sql.SCHEMA:
                        session.query(statement)
        versions = [version for (version,) in self.query(sql.VERSION)]
        if versions != [sql.FORMAT]:
            raise LedgerError(
                f"the ledger {self.name} has format {', '.join(map(str, versions)) or 'unknown'}, "
                f"and this release reads format {sql.FORMAT}: upgrade memsieve"
            )
