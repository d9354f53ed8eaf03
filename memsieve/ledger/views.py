"""Rows as reviewers and exports show them: text that is withheld elsewhere, with secrets masked."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from memsieve.ledger.rows import Row, read_stamp
from memsieve.schema import Trust
from memsieve.signals.finding import Finding
from memsieve.signals.screen import mask_secrets

Screen = Callable[[str], Sequence[Finding]]
ItemKind = Literal["write", "read", "conflict"]

_MOST_SPANS = 50


@dataclass(frozen=True)
class Shown:
    """One memory. Its strings are hostile until proved otherwise: escape them."""

    id: str
    """What a verdict takes. It changes when the content does."""
    memory_id: str = field(repr=False)
    """The backend's id, if it has one."""
    status: str
    trust: Trust | None
    written_at: datetime | None
    text: str = field(repr=False)
    findings: tuple[Finding, ...]
    """Spans of `text` as it is here, after masking."""
    context: str = field(repr=False)
    """The other strings that were screened: id, source, tags and metadata, one a line."""
    context_findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Item:
    """One question for a reviewer."""

    id: str
    kind: ItemKind
    store: str
    """The space, or the wrapped store's name."""
    owner: Mapping[str, str]
    rules: tuple[str, ...]
    """What an approval sets aside. For a conflict, what it does to the two memories."""
    reasons: tuple[str, ...]
    memories: tuple[Shown, ...]
    """One, or a conflict's two, the older first."""


def masked(text: str, screen: Screen) -> str:
    return mask_secrets(text, screen(text))


def store_name(row: Row, screen: Screen) -> str:
    return masked(row.store.partition(":")[2], screen)


def show(row: Row, screen: Screen) -> Shown:
    content, standing = row.content, row.standing
    return Shown(
        row.review_id,
        row.ref if row.kind == "held" else masked(row.id, screen),
        row.status,
        row.trust,
        read_stamp(row.written_at or row.dated),
        *_mask(content.text or "", standing.findings, screen),
        *_mask(content.context or "", standing.context_findings, screen),
    )


def _mask(
    text: str, recorded: Sequence[Sequence[Any]], screen: Screen
) -> tuple[str, tuple[Finding, ...]]:
    """The writer's screen may have had detectors that ours lacks, and ours may be newer."""
    found = {*(Finding(*finding) for finding in recorded), *screen(text)}
    secrets = [finding for finding in found if finding.kind == "secret"]

    def moved(position: int) -> int:
        before = [secret for secret in secrets if secret.start < position]
        return len(mask_secrets(text[:position], before))

    first = sorted(found, key=lambda finding: (finding.start, finding))[:_MOST_SPANS]
    spans = tuple(it._replace(start=moved(it.start), end=moved(it.end)) for it in first)
    return mask_secrets(text, secrets), spans


def exported(row: Row, screen: Screen) -> dict[str, Any]:
    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {clean(name): clean(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [clean(item) for item in value]
        if value == content.text:
            return text
        return masked(value, screen) if isinstance(value, str) else value

    content, shown = row.content, show(row, screen)
    text = content.text and shown.text
    return {
        "id": shown.memory_id,
        "ledger_id": row.ref,
        "space" if row.kind == "own" else "store": store_name(row, screen),
        "owner": dict(content.owner),
        "held": row.kind == "held",
        "status": row.status,
        "text": text,
        "source": content.source and clean(content.source),
        "tags": clean(content.tags),
        "trust": row.trust,
        "written_at": row.written_at,
        "expires_at": row.expires_at,
        "content_hash": row.text_hash,
        "delivery": content.delivery and clean(json.loads(content.delivery)),
    }
