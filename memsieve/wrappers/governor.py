"""What stands behind a wrapped client: its settings, its backend and its part of the ledger."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from memsieve.errors import InputError
from memsieve.gate import Admission, Assessment, Gate, TrustSource
from memsieve.gate.ownership import Allowed, current_principal
from memsieve.ledger import Ledger, Store
from memsieve.wrappers.backend import Backend


@dataclass(frozen=True)
class Settings:
    """The options of `govern`. Clients that a wrapped client hands out share them."""

    gate: Gate
    trust: TrustSource
    principal: Allowed | None
    ledger: Ledger | None
    on_admission: Callable[[Admission], object] | None
    inspect: Literal["drop", "label"]
    on_hold: Literal["continue", "raise"]
    enforce: bool
    record_all: bool
    namespaces: Sequence[Sequence[str]] | None = None
    require_principal: bool = False


class Governor:
    def __init__(
        self, client: Any, backend: Backend, settings: Settings, name: str | None = None
    ) -> None:
        self.client = client
        self.backend = backend
        self.settings = settings
        self.gate = settings.gate
        self.name = name or backend.identify(client)
        self.store: Store | None = None
        if settings.ledger is not None:
            self.store = settings.ledger.store(
                self.name, record_all=settings.record_all, obstacles=self._obstacles
            )
        self.next_settling = 0.0
        """When, on the monotonic clock, to look again for writes that were cut short."""
        self.adopted: set[int] = set()
        """The owners, hashed, whose earlier memories are on record."""

    def principal(self) -> Allowed | None:
        """The request's principal, on top of the client's own."""
        own, current = self.settings.principal, current_principal()
        return {**own, **current} if own and current else own or current

    def _obstacles(self, memory: Assessment) -> list[str]:
        return [rule.name for rule in self.gate.router.obstacles(memory, self.gate.now())]


def find_governor(client: object) -> Governor | None:
    """Every kind of wrapper keeps its governor under this one name, which wrapt leaves alone."""
    governor = getattr(client, "_self_governor", None)
    return governor if isinstance(governor, Governor) else None


def governor_of(client: object) -> Governor:
    if governor := find_governor(client):
        return governor
    raise InputError("this needs a client that memsieve.govern() returned")
