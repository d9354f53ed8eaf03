"""What one kind of client supplies: a method table, and the few things only it knows how to do."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from memsieve.adapters import Adapter
from memsieve.errors import UngovernedError
from memsieve.gate.ownership import Allowed
from memsieve.ledger import Held

if TYPE_CHECKING:
    from memsieve.wrappers.call import Call, Session
    from memsieve.wrappers.governor import Governor

Owner = Mapping[str, str]
type Handler = Callable[[Call], Awaitable[Any]]
"""Written once, as a coroutine. For a sync client it never really waits, and needs no loop."""


class Method(NamedTuple):
    kind: Literal["read", "write", "opens", "neutral", "bypass", "part"]
    handler: Handler | None = None
    table: Mapping[str, Method] | None = None


Table = Mapping[str, Method]

NEUTRAL = Method("neutral")
"""It neither returns nor stores a memory's text."""
BYPASS = Method("bypass")
"""It would go around the gate, so it is refused, as is anything that a table leaves out."""


def read(handler: Handler) -> Method:
    return Method("read", handler)


def write(handler: Handler) -> Method:
    return Method("write", handler)


def opens(handler: Handler) -> Method:
    """It hands out another store, which the handler wraps."""
    return Method("opens", handler)


def part(table: Table) -> Method:
    """An attribute that is a client in its own right, with its own table."""
    return Method("part", table=table)


def each(names: str, method: Method) -> dict[str, Method]:
    return dict.fromkeys(names.split(), method)


class Backend(ABC):
    """The coroutines get a session, whose `client` is the bare client, and deal in raw rows."""

    adapter: Adapter
    table: Table
    search_method = "search"
    is_store = True
    """False for a client that only hands out stores."""
    retains = "Whatever the store keeps after a delete, such as its logs and backups."
    """What is left in the backend after `remove`, in a sentence."""

    @abstractmethod
    def identify(self, client: Any) -> str:
        """A name for the store that survives restarts, holds no credential and is its own."""

    def is_async(self, client: Any) -> bool:
        """Whether the client's methods must be awaited."""
        return False

    def wrap(self, governor: Governor) -> Any:
        from memsieve.wrappers.proxy import Governed

        return Governed(governor.client, governor, self.table)

    def search(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Any:
        """What `recall` calls. An async client gives an awaitable."""
        return getattr(governed, self.search_method)(query, *args, **options)

    def asearch(self, governed: Any, query: str, /, *args: Any, **options: Any) -> Awaitable[Any]:
        """What `arecall` awaits, unless the client is async throughout."""
        return asyncio.to_thread(self.search, governed, query, *args, **options)

    def named_owner(self, call: Call) -> Allowed | None:
        """The owner that the call's own arguments name."""
        return None

    async def stored_as(self, session: Session, owner: Owner) -> Owner:
        """The owner as rows name it, if the store has ids of its own for the caller's."""
        return owner

    async def fetch(self, session: Session, ids: Sequence[str]) -> Sequence[Any]:
        """The rows with these candidate ids, as a read gives them. Missing ones are left out."""
        raise self.cannot("fetch a memory by its id")

    def scan(self, session: Session, owner: Owner) -> AsyncIterator[Sequence[Any]]:
        """Pages of every row of an owner, or of the whole store if `owner` is empty."""
        raise self.cannot("list its memories")

    async def remove(self, session: Session, owner: Owner, ids: Sequence[str]) -> None:
        """Delete all of an owner's rows. `ids` are the ones that `scan` found."""
        raise self.cannot("delete its memories")

    async def deliver(self, session: Session, held: Held) -> Sequence[Any]:
        """Make an approved write, dated `held.held_at` if possible. Gives the rows it stored."""
        raise self.cannot("take a write")

    def cannot(self, what: str) -> UngovernedError:
        return UngovernedError(f"memsieve has no way to make this kind of client {what}")
