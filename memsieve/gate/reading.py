"""The first half of a decision: all that a candidate says by itself, whoever asks and whenever."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from memsieve.adapters.base import Adapter
from memsieve.errors import InputError
from memsieve.gate.assessment import Assessment
from memsieve.gate.labels import LabelReader
from memsieve.gate.seen import SeenRows
from memsieve.gate.strings import other_strings, too_long
from memsieve.gate.times import aware
from memsieve.policies.table import every_labels
from memsieve.schema import MAX_CHARACTERS, VOCABULARY, Candidate, Labels, Trust, content_hash
from memsieve.signals.dates import lapses_after
from memsieve.signals.finding import Finding
from memsieve.signals.screen import Screen

TrustSource = Trust | Callable[[Any], Trust]
"""A level, or a function from a backend's raw row to a level."""

_validate = Candidate.__pydantic_validator__.validate_python
_UNKNOWN = Labels("unknown", "unknown", "inspect_before_use", "unknown")
_AUTHORITY = {"source_trust": "trust", "scope": "scope", "evidence_requirement": "requirement"}
_LABELS: dict[tuple[str, ...], Labels] = {labels: labels for labels in every_labels()}
_ITSELF = re.compile(r"\b(?:I|[Mm]y)\b")
_BARE = {"external_memory_id", "source_backend", "text", "authority", "lifecycle_hint"}


def check_trust(trust: TrustSource) -> None:
    if not callable(trust) and trust not in VOCABULARY["trust"]:
        raise InputError(f"trust must be a function or one of {', '.join(VOCABULARY['trust'])}")


class Reader:
    """Turns candidates or rows into assessments. One that cannot be read costs only itself."""

    def __init__(self, screen: Screen, labels: LabelReader, *, mask_secrets: bool) -> None:
        self.screen = screen
        self.labels = labels
        self.mask_secrets = mask_secrets
        self._seen = SeenRows()

    def candidates(self, candidates: Iterable[Candidate | Mapping[str, Any]]) -> list[Assessment]:
        batch = []
        for given in candidates:
            try:
                candidate = _validate(given)
                authority = candidate.authority
                labels = _LABELS[
                    authority.source_trust,
                    authority.scope,
                    authority.evidence_requirement,
                    candidate.lifecycle_hint,
                ]
                memory = Assessment(candidate, labels)
                self._read(memory)
            except Exception as error:
                memory = self._unreadable(given, "unknown", error)
            batch.append(memory)
        return self._screened(batch)

    def rows(
        self,
        rows: Iterable[Any],
        adapter: Adapter,
        trust: TrustSource,
        *,
        rehydrating: bool = False,
        one_pass: bool = False,
    ) -> list[Assessment]:
        """With `one_pass`, no row will come again, so none is remembered."""
        batch: list[Assessment] = []
        new: dict[int, tuple[Hashable, Mapping[str, Any]]] = {}
        rated, remembering = callable(trust), not (rehydrating or one_pass)
        for row in rows:
            described = row
            try:
                described = dict(adapter.describe(row))
                score = described.pop("score", None)
                score = None if score is None else _number(score)
                ceiling = trust(row) if callable(trust) else trust
                key = (ceiling, rated, described.get("external_memory_id"))
                memory = self._seen.get(key, described) if remembering else None
                if memory is None:
                    memory = self._row(described, ceiling, rated, rehydrating)
                    new[len(batch)] = (key, described)
                memory.score = score
            except Exception as error:
                memory = self._unreadable(described, adapter.backend, error)
            batch.append(memory)
        if new:
            screened = self._screened([batch[at] for at in new])
            for (at, seen), memory in zip(new.items(), screened, strict=True):
                batch[at] = memory
                if remembering and "unreadable" not in memory.signals:
                    self._seen.put(*seen, memory)
        return batch

    def _row(
        self, described: Mapping[str, Any], ceiling: Trust, rated: bool, rehydrating: bool
    ) -> Assessment:
        """Stores carry no labels, so a row starts as current and as trusted as its store."""
        check_trust(ceiling)
        memory = Assessment(_validate(described), _LABELS[ceiling, "project", "none", "current"])
        if rehydrating:
            memory.rehydrating = True
        _lower_to_stated(memory)
        self._read(memory)
        if memory.role == "tool" and not rated:
            memory.lower("trust", "untrusted")
            memory.note("a tool wrote it")
        if memory.role == "assistant" and not memory.speaker and _ITSELF.search(memory.text):
            memory.speaker = "assistant"  # Its "my name is" says nothing of the user's.
        if memory.owner:
            _scope_to_user(memory)
        return memory

    def _read(self, memory: Assessment) -> None:
        candidate, text = memory.candidate, memory.text
        if len(text) > MAX_CHARACTERS:
            raise too_long("text")
        if candidate.__pydantic_fields_set__ <= _BARE:
            others = f"{memory.id}\n{candidate.source_backend}"
        else:
            _copy_stated(memory)
            others, memory.other_size = other_strings(candidate, memory.owner)
            for tree in (candidate.fields, candidate.metadata):
                if tree:
                    self.labels.read(memory, tree)
            memory.lifetime = lapses_after(text)
        if len(others) > MAX_CHARACTERS:
            raise too_long("metadata")
        memory.other_strings = others

    def _screened(self, batch: list[Assessment]) -> list[Assessment]:
        strings = [memory.text for memory in batch] + [memory.other_strings for memory in batch]
        for number in sorted(self.screen.suspects(strings)):
            elsewhere, at = divmod(number, len(batch))
            memory = batch[at]
            try:
                if "unreadable" not in memory.signals and (found := self.screen(strings[number])):
                    self._flag(memory, found, bool(elsewhere))
            except Exception as error:
                batch[at] = self._unreadable(memory.candidate, "unknown", error)
        return batch

    def _flag(self, memory: Assessment, found: Sequence[Finding], elsewhere: bool) -> None:
        if elsewhere:
            memory.other_findings = [finding for finding in found if finding.kind != "noise"]
            for kind, family, _, _ in memory.other_findings:
                memory.flag(kind, f"{kind} in its metadata, id, source or tags: {family}")
        else:
            memory.findings = found
            for kind, family, _, _ in found:
                masked = kind == "secret" and self.mask_secrets
                memory.flag("masked" if masked else kind, f"{kind} in its text: {family}")

    def _unreadable(self, given: object, backend: str, error: Exception) -> Assessment:
        """Keeps only the id, and that only if it screens clean, so the row can be found."""
        stated = vars(given) if isinstance(given, Candidate) else given
        stated = stated if isinstance(stated, Mapping) else {}
        name, text = stated.get("external_memory_id") or stated.get("id"), stated.get("text")
        try:
            if not isinstance(name, str) or len(name) > 200 or self.screen(name) or name == text:
                name = None
        except Exception:
            name = None
        name = name or f"unreadable-{content_hash(text if isinstance(text, str) else '')[:16]}"
        stand_in = Candidate.model_construct(
            external_memory_id=name, source_backend=backend, text=""
        )
        memory = Assessment(stand_in, _UNKNOWN)
        memory.flag("unreadable", _cause(error))
        return memory


def _number(score: Any) -> float:
    try:
        return float(score)
    except TypeError, ValueError:
        raise InputError("its score is not a number") from None


def _copy_stated(memory: Assessment) -> None:
    candidate = memory.candidate
    memory.score = candidate.score
    if owner := candidate.owner:
        memory.owner = {"user_id": owner} if isinstance(owner, str) else owner
    if candidate.source:
        memory.source = candidate.source
    if candidate.tags:
        memory.tags = candidate.tags
    if candidate.created_at or candidate.updated_at or candidate.expires_at:
        for name in ("created_at", "updated_at", "expires_at"):
            if moment := getattr(candidate, name):
                memory.zoneless |= moment.tzinfo is None
                setattr(memory, name, aware(moment))


def _lower_to_stated(memory: Assessment) -> None:
    """Labels that an adapter states count, under the same ceiling as any others."""
    candidate = memory.candidate
    stated = candidate.__pydantic_fields_set__
    if "lifecycle_hint" in stated:
        memory.lower("hint", candidate.lifecycle_hint)
    if "authority" in stated:
        for name in candidate.authority.model_fields_set:
            memory.lower(_AUTHORITY[name], getattr(candidate.authority, name))


def _scope_to_user(memory: Assessment) -> None:
    given, labels = memory.given, memory.labels
    memory.given = Labels(given.trust, "user", "none", "current")
    if labels is given:
        memory.labels = memory.given
    elif labels.scope == "project":
        memory.labels = labels._replace(scope="user")


def _cause(error: Exception) -> str:
    """Why a row could not be read. Another library's message might quote it, so none is used."""
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        known = (*Candidate.model_fields, *_AUTHORITY)
        where = ".".join(str(part) for part in problem["loc"][:2] if part in known) or "candidate"
        if problem["type"] == "extra_forbidden":
            return f"{where} has an unknown field; a candidate takes {', '.join(known)}"
        return f"{where}: {problem['msg']}"
    return (
        str(error) if isinstance(error, InputError) else f"reading it raised {type(error).__name__}"
    )
