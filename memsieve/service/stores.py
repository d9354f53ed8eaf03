"""`remember` and `recall` for an agent, over the ledger or a folder of markdown."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from memsieve.errors import WriteHeldError
from memsieve.gate import Admission
from memsieve.ledger import Ledger, Memory
from memsieve.ledger.filing import lowest
from memsieve.ledger.spaces import DEFAULT_OWNER
from memsieve.ledger.validation import MAX_NAME, MAX_SOURCE, MAX_TAGS, MAX_TEXT
from memsieve.schema import ContextMode, Trust
from memsieve.service.keys import Caller
from memsieve.service.wire import MAX_CANDIDATES, Request, Routed, shown
from memsieve.wrappers import api, upkeep

ShortName = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]


class Note(Request):
    model_config = ConfigDict(strict=True)

    text: str = Field(min_length=1, max_length=MAX_TEXT, description="One fact, in full.")


class NewMemory(Note):
    space: ShortName
    source: str | None = Field(None, min_length=1, max_length=MAX_SOURCE)
    tags: list[ShortName] = Field([], description=f"At most {MAX_TAGS} distinct tags.")
    ttl_seconds: int | None = Field(None, ge=1)
    trust: Trust = Field("known", description="Lowered to what the caller may claim.")


class Search(Request):
    model_config = ConfigDict(strict=True)

    query: str = Field(max_length=MAX_TEXT, description="Keywords.")
    limit: int = Field(10, ge=1, le=MAX_CANDIDATES, description="The most usable memories to give.")
    context_mode: ContextMode = "standard"


class SpaceSearch(Search):
    space: ShortName


class Recalled(BaseModel):
    prompt_text: str
    decisions: list[Routed]


def owner_of(caller: Caller) -> str:
    return caller.owner or DEFAULT_OWNER


def remember(ledger: Ledger, memory: NewMemory, caller: Caller) -> Memory:
    stated = memory.model_dump()
    stated["trust"] = lowest(memory.trust, caller.trust)
    return ledger.remember(**stated, owner=owner_of(caller))


def recall(ledger: Ledger, search: SpaceSearch, caller: Caller) -> dict[str, Any]:
    owner = owner_of(caller)
    found = ledger.recall(search.query, space=search.space, owner=owner, limit=search.limit)
    return _recalled(found, search)


def _recalled(admission: Admission, search: Search) -> dict[str, Any]:
    admission.context_mode = search.context_mode
    return {"prompt_text": admission.prompt_text, "decisions": shown(admission.decisions)}


class Notes:
    """A folder of markdown. What is held back from it waits in the ledger, until it is approved."""

    def __init__(self, folder: Path, ledger: Ledger, caller: Caller) -> None:
        self._reader = owner_of(caller)
        self._folder: Any = api.govern(
            folder,
            policy=ledger.gate.policy,
            trust=caller.trust,
            principal=caller.owner,
            ledger=ledger,
            on_hold="raise",
        )

    def remember(self, note: Note) -> dict[str, Any]:
        try:
            return {"id": self._folder.add(note.text).id, "status": "active"}
        except WriteHeldError as error:
            return {"id": error.held[0], "status": "quarantined"}

    def recall(self, search: Search) -> dict[str, Any]:
        upkeep.deliver(self._folder)  # There is no application here to do it.
        found = api.recall(self._folder, search.query, top_k=search.limit, principal=self._reader)
        return _recalled(found, search)
