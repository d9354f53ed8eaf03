"""Wrapped clients: one mechanism, and a method table for each backend."""

from memsieve.wrappers.api import arecall, govern, recall, stored_rows, unwrap
from memsieve.wrappers.upkeep import (
    adeliver,
    aexport,
    aforget,
    areconcile,
    arehydrate,
    deliver,
    export,
    forget,
    reconcile,
    rehydrate,
)

__all__ = [
    "adeliver",
    "aexport",
    "aforget",
    "arecall",
    "areconcile",
    "arehydrate",
    "deliver",
    "export",
    "forget",
    "govern",
    "recall",
    "reconcile",
    "rehydrate",
    "stored_rows",
    "unwrap",
]
