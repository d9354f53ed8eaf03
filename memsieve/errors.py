"""Every error that memsieve raises. None of them quotes a memory's text.

MemsieveError
├── InputError          an argument, file or request that cannot be read (a ValueError)
│   └── PolicyError     a policy file with a mistake in it
├── UngovernedError     a client method or attribute that would go around the gate
├── OwnershipError      a write to a memory that is not the principal's
├── WriteHeldError      a write that was quarantined, or would have been
├── LedgerError         a ledger that cannot be opened, read or written
└── MissingExtraError   an optional dependency that is not installed (an ImportError)
"""

from collections.abc import Sequence


class MemsieveError(Exception):
    pass


class InputError(MemsieveError, ValueError):
    pass


class PolicyError(InputError):
    pass


class UngovernedError(MemsieveError, AttributeError):
    """An AttributeError, so that `hasattr` and `inspect` can probe a wrapped client."""


class OwnershipError(MemsieveError, PermissionError):
    pass


class WriteHeldError(MemsieveError):
    def __init__(self, message: str, held: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.held = tuple(held)
        """The ledger's ids for the held items. Empty when there was no ledger to keep them."""


class LedgerError(MemsieveError):
    pass


class MissingExtraError(MemsieveError, ImportError):
    @classmethod
    def naming(cls, extra: str) -> MissingExtraError:
        command = f'pip install "/path/to/memsieve[{extra}]"'
        return cls(
            f'this needs the "{extra}" extra: install memsieve again with it, as in {command}'
        )
