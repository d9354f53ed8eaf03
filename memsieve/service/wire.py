"""The requests and answers that HTTP, MCP and the client share."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StringConstraints

from memsieve.schema import Candidate, ContextMode, Decision, Name, Route, Trust

MAX_BODY_BYTES = 5 * 1024 * 1024
MAX_CANDIDATES = 200
MAX_TEXT_CHARACTERS = 200_000
MAX_REFS = 256
MAX_ID_CHARACTERS = 2_000
"""An answer can repeat an id some eighty times."""

GOVERN_PATH = "/v1/memory/govern"
GOVERN_MEM0_PATH = "/v1/memory/govern-mem0"

Json = dict[str, Any]
Mode = Literal["standard", "strict", "firewall"]
Trimmed = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def omitted() -> Any:
    """The default of a field that may be left out, but may not be null."""
    return Field(default=None, json_schema_extra=lambda schema: schema.__delitem__("default"))


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class WireCandidate(Candidate):
    """One memory, with what is known of its authority and lifecycle."""

    text: Annotated[str, Field(min_length=1, max_length=MAX_TEXT_CHARACTERS)]
    metadata: dict[str, Any] = omitted()
    evidence_refs: Annotated[tuple[Name, ...], Field(max_length=MAX_REFS)] = ()


class GovernOptions(Request):
    query_text: Trimmed = Field(description="The task at hand. It never affects a route.")
    mode: Mode = Field("standard", description="The server's own policy still applies.")
    context_mode: ContextMode = "compact_agent"
    include_records: StrictBool = False
    tenant_id: Trimmed = omitted()
    scope: Trimmed = omitted()
    run_id: Trimmed = omitted()


class GovernRequest(GovernOptions):
    candidates: Annotated[list[WireCandidate], Field(max_length=MAX_CANDIDATES)]


class GovernMem0Request(GovernOptions):
    mem0_results: list[Any] | dict[str, Any] = Field(description="What Mem0's search returned.")
    trust: Trust = Field("known", description="The most that any row is trusted.")


class Routed(BaseModel):
    """Where one memory may go, and why."""

    id: str
    route: Route
    rule: str
    reasons: tuple[str, ...]
    text: str | None = Field(repr=False, description="Null unless a model may be shown it.")
    content_hash: str = Field(repr=False)
    evidence_refs: tuple[str, ...] = Field(repr=False)
    conflicts_with: tuple[str, ...] = Field(repr=False)


def shown(decisions: Iterable[Decision]) -> list[Json]:
    """Each as a `Routed`, without the cost of validating it."""
    return [
        {
            "id": it.id,
            "route": it.route.value,
            "rule": it.rule,
            "reasons": it.reasons,
            "text": it.text if it.quotable else None,
            "content_hash": it.content_hash,
            "evidence_refs": it.evidence_refs,
            "conflicts_with": it.conflicts_with,
        }
        for it in decisions
    ]


class Governed(BaseModel):
    """The answer to a govern request: Aionis's fields, and one decision for each candidate."""

    model_config = ConfigDict(hide_input_in_errors=True)

    decisions: list[Routed]
    contract_version: str = Field(repr=False)
    tenant_id: str
    scope: str
    run_id: str | None
    mode: Mode
    agent_context: dict[str, Any] = Field(repr=False)
    memory_use_receipt: dict[str, Any] = Field(repr=False)
    memory_admission_records: dict[str, Any] | None = Field(default=None, repr=False)
    memory_firewall: dict[str, Any] | None = Field(default=None, repr=False)
    admission_summary: dict[str, Any] = Field(repr=False)
    source_map: dict[str, Any] = Field(repr=False)

    @property
    def prompt_text(self) -> str:
        return str(self.agent_context["prompt_text"])

    @property
    def use_now(self) -> list[Routed]:
        return self._on(Route.USE_NOW)

    @property
    def inspect_before_use(self) -> list[Routed]:
        return self._on(Route.INSPECT_BEFORE_USE)

    @property
    def do_not_use(self) -> list[Routed]:
        return self._on(Route.DO_NOT_USE)

    @property
    def rehydrate(self) -> list[Routed]:
        return self._on(Route.REHYDRATE)

    def _on(self, route: Route) -> list[Routed]:
        return [decision for decision in self.decisions if decision.route is route]


class Issue(BaseModel):
    path: str
    message: str


class Problem(BaseModel):
    """Why a request was refused. It never quotes a memory."""

    status: int
    error: str
    message: str
    details: dict[str, Any] | None = None
    issues: list[Issue] = []
