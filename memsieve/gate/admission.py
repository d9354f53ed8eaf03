"""The decisions of one call, and the one place that chooses what each may reveal."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from memsieve.gate.assessment import Assessment
from memsieve.gate.prompt import check_prompt_options, render_prompt
from memsieve.schema import USE_NOW, ContextMode, Decision, Route, content_hash
from memsieve.signals.screen import mask_secrets

_MOST_REFS = 100


@dataclass
class Admission:
    decisions: list[Decision]
    """In the order that the candidates came in."""
    policy: str
    query_text: str = field(default="", repr=False)
    context_mode: ContextMode = field(default="standard", repr=False)
    max_prompt_chars: int | None = field(default=None, repr=False)

    @property
    def use_now(self) -> list[Decision]:
        return self._routed(Route.USE_NOW)

    @property
    def inspect_before_use(self) -> list[Decision]:
        return self._routed(Route.INSPECT_BEFORE_USE)

    @property
    def do_not_use(self) -> list[Decision]:
        return self._routed(Route.DO_NOT_USE)

    @property
    def rehydrate(self) -> list[Decision]:
        return self._routed(Route.REHYDRATE)

    @cached_property
    def prompt_text(self) -> str:
        """Labelled sections, ready to paste into a prompt."""
        return render_prompt(self.decisions, self.context_mode, self.max_prompt_chars)

    @property
    def records(self) -> list[Mapping[str, Any]]:
        """One audit record a decision. They are JSON-serialisable and hold no memory's text."""
        return [{**decision.record(), "policy": self.policy} for decision in self.decisions]

    def prompted(self, context_mode: ContextMode | None, max_prompt_chars: int | None) -> Admission:
        """The same decisions, with either of the gate's prompt options overridden."""
        if context_mode is None and max_prompt_chars is None:
            return self
        mode = context_mode or self.context_mode
        check_prompt_options(mode, max_prompt_chars)
        budget = max_prompt_chars or self.max_prompt_chars
        return replace(self, context_mode=mode, max_prompt_chars=budget)

    def _routed(self, route: Route) -> list[Decision]:
        return [decision for decision in self.decisions if decision.route is route]


def decide(memory: Assessment) -> Decision:
    rule, candidate = memory.rule, memory.candidate
    decision = Decision(
        memory.id,
        rule.route,
        rule.name,
        (rule.reason, *memory.notes),
        memory.text,
        candidate.evidence_refs,
        candidate.source_backend,
        memory.labels,
        memory.signals,
        memory.source,
        memory.updated_at or memory.created_at,
    )
    if memory.signals or rule.route is not USE_NOW:
        _redact(decision, memory)
    return decision


def _redact(decision: Decision, memory: Assessment) -> None:
    decision.id = public_id(memory)
    decision._hash = memory.content_hash
    decision.evidence_refs = _refs(memory)
    decision.backend = _name(memory, decision.backend, [])
    rivals = (rival if isinstance(rival, str) else public_id(rival) for rival in memory.rivals)
    decision.conflicts_with = tuple(sorted(set(rivals)))
    if not decision.quotable:
        decision.source = None
    if decision.route in (Route.DO_NOT_USE, Route.REHYDRATE):
        decision.text = None
    elif "masked" in memory.signals:
        decision.text = mask_secrets(memory.text, memory.findings)


def public_id(memory: Assessment) -> str:
    """The memory's id, or an opaque handle if the id itself must not be shown."""
    # A short source such as "web" turns up in ids by chance; a file name or a title does not.
    return _name(memory, memory.id, [part for part in _withheld_parts(memory) if len(part) >= 8])


def _refs(memory: Assessment) -> tuple[str, ...]:
    """Each is compared with all that is withheld, so past the first few none is shown."""
    refs, parts = memory.candidate.evidence_refs, _withheld_parts(memory)
    if not (parts or memory.other_findings):
        return refs
    checked = (_name(memory, ref, parts) for ref in refs[:_MOST_REFS])
    return (*checked, *map(_handle, refs[_MOST_REFS:]))


def _name(memory: Assessment, name: str, withheld_parts: list[str]) -> str:
    revealing = _carries_finding(memory, name) or any(part in name for part in withheld_parts)
    return _handle(name) if revealing else name


def _handle(name: str) -> str:
    return f"handle-{content_hash(name)[:16]}"


def _withheld_parts(memory: Assessment) -> list[str]:
    if memory.rule.route is not Route.DO_NOT_USE:
        return []
    title = (memory.candidate.metadata or {}).get("title")
    parts = (memory.text[:24], memory.source, title, *memory.tags)
    return [part for part in parts if isinstance(part, str) and part]


def _carries_finding(memory: Assessment, name: str) -> bool:
    start = memory.other_strings.find(name) if memory.other_findings else -1
    return start >= 0 and any(
        finding.start < start + len(name) and start < finding.end
        for finding in memory.other_findings
    )
