"""The ledger's routes. Each is a plain function, so FastAPI keeps it off the event loop."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from memsieve.ledger import Ledger, Memory
from memsieve.ledger.spaces import MemoryStatus
from memsieve.service import stores, wire
from memsieve.service.bodies import JsonRoute
from memsieve.service.door import caller_of
from memsieve.service.refusals import Refusal
from memsieve.service.stores import NewMemory, Recalled, ShortName, SpaceSearch


class Page(wire.Request):
    space: ShortName
    status: MemoryStatus | None = None
    limit: int = Field(100, ge=1, le=wire.MAX_CANDIDATES)
    offset: int = Field(0, ge=0)


class Listing(BaseModel):
    memories: list[Memory]


def memory_routes(ledger: Ledger) -> APIRouter:
    router = APIRouter(prefix="/memories", route_class=JsonRoute)

    @router.post("", status_code=201)
    def remember(body: NewMemory, request: Request) -> Memory:
        """Screen a memory and keep it. If it is quarantined, its text is not given back."""
        caller = caller_of(request)
        # What is stored outlives the request, so only a key can vouch for it.
        return stores.remember(
            ledger, body, caller if caller.keyed else caller._replace(trust="known")
        )

    @router.post("/recall", response_model=Recalled)
    def recall(body: SpaceSearch, request: Request) -> dict[str, Any]:
        """Search one space by keyword, through the gate."""
        return stores.recall(ledger, body, caller_of(request))

    @router.get("")
    def list_memories(page: Annotated[Page, Query()], request: Request) -> Listing:
        """One space's memories, newest first. A withheld one has no text, source or tags."""
        owner = stores.owner_of(caller_of(request))
        return Listing(memories=ledger.memories(**page.model_dump(), owner=owner))

    @router.delete("/{id}", status_code=204)
    def delete(id: str, request: Request) -> None:
        """Erase one memory."""
        if not ledger.delete(id, owner=stores.owner_of(caller_of(request))):
            raise Refusal(404, "not_found", "you have no memory with that id")

    return router
