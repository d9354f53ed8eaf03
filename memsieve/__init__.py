"""A governance layer for agent memory: only usable memories reach the prompt."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memsieve.errors import (
        InputError,
        LedgerError,
        MemsieveError,
        MissingExtraError,
        OwnershipError,
        PolicyError,
        UngovernedError,
        WriteHeldError,
    )
    from memsieve.gate import Admission, Gate, as_principal
    from memsieve.ledger import Ledger
    from memsieve.offline.runner import audit
    from memsieve.schema import Authority, Candidate, Decision, Route
    from memsieve.signals.finding import Finding
    from memsieve.signals.screen import screen
    from memsieve.wrappers import (
        adeliver,
        aexport,
        aforget,
        arecall,
        areconcile,
        arehydrate,
        deliver,
        export,
        forget,
        govern,
        recall,
        reconcile,
        rehydrate,
        unwrap,
    )

# Each name is imported on first use, so that the command starts quickly.
_HOMES = {
    "errors": "InputError LedgerError MemsieveError MissingExtraError OwnershipError PolicyError "
    "UngovernedError WriteHeldError",
    "gate": "Admission Gate as_principal",
    "ledger": "Ledger",
    "offline.runner": "audit",
    "schema": "Authority Candidate Decision Route",
    "signals.finding": "Finding",
    "signals.screen": "screen",
    "wrappers": "govern unwrap recall arecall rehydrate arehydrate deliver adeliver "
    "reconcile areconcile export aexport forget aforget",
}

__all__ = [
    "Admission",
    "Authority",
    "Candidate",
    "Decision",
    "Finding",
    "Gate",
    "InputError",
    "Ledger",
    "LedgerError",
    "MemsieveError",
    "MissingExtraError",
    "OwnershipError",
    "PolicyError",
    "Route",
    "UngovernedError",
    "WriteHeldError",
    "adeliver",
    "aexport",
    "aforget",
    "arecall",
    "areconcile",
    "arehydrate",
    "as_principal",
    "audit",
    "deliver",
    "export",
    "forget",
    "govern",
    "recall",
    "reconcile",
    "rehydrate",
    "screen",
    "unwrap",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = value = getattr(import_module(f"memsieve.{home}"), name)
                return value
        raise AttributeError(f"module 'memsieve' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
