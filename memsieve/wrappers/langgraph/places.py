"""Where a LangGraph store keeps its data, as a name that survives restarts."""

import inspect
import sqlite3
from pathlib import Path
from typing import Any

from memsieve.wrappers.naming import object_name


def store_name(store: Any) -> str:
    connection = getattr(store, "conn", None)
    return _sqlite_file(connection) or _postgres_database(connection) or object_name(store)


def _sqlite_file(connection: Any) -> str | None:
    path = None
    if isinstance(connection, sqlite3.Connection):
        path = connection.execute("PRAGMA database_list").fetchone()[2]
    elif connector := getattr(connection, "_connector", None):
        # aiosqlite answers only when awaited, but keeps what it was asked to open.
        path = inspect.getclosurevars(connector).nonlocals.get("database")
    return f"sqlite:{Path(path).resolve()}" if path and Path(path).is_file() else None


def _postgres_database(connection: Any) -> str | None:
    """From a psycopg connection or pool."""
    if not type(connection).__module__.startswith("psycopg"):
        return None
    from psycopg.conninfo import conninfo_to_dict

    pooled = hasattr(connection, "conninfo")
    given = connection.conninfo if pooled else connection.info.dsn
    if not isinstance(given, str):
        return None
    parts = {**conninfo_to_dict(given), **((connection.kwargs or {}) if pooled else {})}
    # `options` is where a schema is chosen.
    place = {key: parts.get(key) for key in ("host", "port", "dbname", "options")}
    return ":".join(["postgres", *(str(it) for it in place.values() if it not in (None, "5432"))])
