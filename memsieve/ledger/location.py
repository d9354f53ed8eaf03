"""Which database a path or URL names."""

import os
import re

from memsieve.errors import InputError, LedgerError, MissingExtraError
from memsieve.ledger.database import Database
from memsieve.ledger.sqlite import SQLite

Location = str | os.PathLike[str]

DEFAULT = ".memsieve/ledger.db"
_CHOICES = (
    "Give a writable path or a postgresql:// URL, as ledger=, --ledger or MEMSIEVE_LEDGER; "
    "or use govern(..., ledger=None) to govern reads without a ledger."
)


def open_database(location: Location | None, *, create: bool) -> Database:
    if location is None:
        location = os.environ.get("MEMSIEVE_LEDGER") or DEFAULT
    if not isinstance(location, str | os.PathLike):
        raise InputError(f"a ledger is a path or a URL, not {type(location).__name__}")
    try:
        database = _database(os.fspath(location), create)
        try:
            database.prepare(create=create)
        except LedgerError:
            database.close()
            raise
    except LedgerError as error:
        raise LedgerError(f"{error}. {_CHOICES}" if create else str(error)) from None
    return database


def _database(location: str, create: bool) -> Database:
    if location.startswith(("postgresql://", "postgres://")):
        try:
            from memsieve.ledger.postgres import PostgreSQL
        except ImportError as error:
            raise MissingExtraError.naming("postgres") from error
        return PostgreSQL(location)
    # A mistyped URL must not become a file, with its password in the name.
    if location in ("", ":memory:") or re.search(r"^\s*[\w+.-]{2,}:/|\bpassword=", location):
        raise LedgerError("the ledger's location is neither a file nor a postgresql:// URL")
    return SQLite(location, create=create)
