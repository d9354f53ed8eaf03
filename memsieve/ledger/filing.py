"""How a judged memory becomes a row, and when that row waits for a reviewer."""

from collections.abc import Callable, Iterable
from typing import Any

from memsieve.gate import Assessment
from memsieve.gate.admission import public_id
from memsieve.gate.rivalry import Side
from memsieve.ledger import links
from memsieve.ledger.rows import (
    NOTHING,
    PLAIN,
    Content,
    Row,
    Standing,
    circle_key,
    fingerprint,
    stamp,
)
from memsieve.ledger.transaction import Transaction
from memsieve.policies.loader import LOCKED
from memsieve.schema import USE_NOW, VOCABULARY, Route, Trust

Obstacles = Callable[[Assessment], list[str]]
"""The names of the rules between a memory and `use_now`."""

_MOST_LOGGED = 32
_MOST_APPROVALS = 4


def lowest(*levels: Trust | None) -> Trust:
    return max(filter(None, levels), key=VOCABULARY["trust"].index)


def decision_key(memory: Assessment) -> str:
    """A decision is chained once: by rule, and by content too if a verdict could change it."""
    rule = memory.rule.name
    return rule if rule in LOCKED else f"{rule}@{fingerprint(memory)}"


def reasons(memory: Assessment) -> dict[str, Any]:
    rule = memory.rule
    return {"rule": rule.name, "route": rule.route.value, "reasons": [rule.reason, *memory.notes]}


def describe(row: Row, memory: Assessment) -> None:
    """Take what a memory says of itself, apart from its text."""
    row.circle = circle_key(memory.circle)
    row.dated = stamp(memory.dated) if memory.dated else None
    row.expires_at = stamp(memory.expires_at) if memory.expires_at else None
    if row.content.owner != memory.owner:
        row.content = row.content._replace(owner=memory.owner)


def keep_text(row: Row, memory: Assessment) -> None:
    row.content = Content(memory.owner, memory.text, memory.source, memory.tags)
    if memory.signals or row.standing is not PLAIN:
        shown = public_id(memory)
        row.amend(
            findings=memory.findings,
            context_findings=memory.other_findings,
            handle=None if shown == memory.id or row.kind == "own" else shown,
        )
    if memory.other_findings or memory.rule.route is not USE_NOW:
        row.content = row.content._replace(context=memory.other_strings)


def start_afresh(row: Row, text_hash: str) -> None:
    """The row's text is another now. Verdicts stay, each bound to the content it was given on."""
    standing = row.standing
    row.version += bool(row.text_hash)
    row.status = "rejected" if standing.rejected == text_hash else "active"
    row.standing = Standing(approved=standing.approved, rejected=standing.rejected)
    row.content = Content(row.content.owner)


def mark_logged(row: Row, memory: Assessment) -> None:
    row.amend(logged=[*row.standing.logged, decision_key(memory)][-_MOST_LOGGED:])


def enqueue(row: Row, memory: Assessment, obstacles: Obstacles) -> bool:
    """Put a withheld memory before the reviewer, if a verdict could change its route."""
    standing, mark = row.standing, fingerprint(memory)
    pending = [rule for rule in obstacles(memory) if rule not in standing.approved.get(mark, ())]
    if row.status == "rejected" or not pending or any(rule in LOCKED for rule in pending):
        return False
    if standing.fingerprint and (mark, pending) != (standing.fingerprint, list(standing.pending)):
        row.version += 1
    keep_text(row, memory)
    row.amend(fingerprint=mark, pending=pending, reasons=reasons(memory)["reasons"])
    if row.status == "active":
        row.status = "withheld"
    return True


def approve(row: Row, mark: str, rules: list[str]) -> None:
    """Set rules aside for one fingerprint. A backend may show a row in a few shapes."""
    approved = dict(row.standing.approved)
    rules = sorted({*approved.pop(mark, ()), *rules})
    approved = {**dict(list(approved.items())[1 - _MOST_APPROVALS :]), mark: rules}
    # Another shape of the row, which this approval does not cover, must be able to queue again.
    logged = [it for it in row.standing.logged if it in LOCKED or it.endswith(mark)]
    row.amend(approved=approved, logged=logged)


def parse_ahead(memories: Iterable[Assessment]) -> None:
    """Parsing is slow and its result is cached, so it is done before the ledger is locked."""
    for memory in memories:
        if memory.rule.route is USE_NOW and not Side.of(memory).is_document:
            _ = memory.claim.keys


def write(
    transaction: Transaction,
    row: Row,
    memory: Assessment,
    obstacles: Obstacles,
    action: str,
    written_at: str | None,
    *,
    at_most: Trust | None = None,
    approval: tuple[str, list[str]] | None = None,
) -> None:
    """Record a memory as written. `approval` is a held write's ref, and the rules set aside."""
    text_hash, circle = memory.content_hash, circle_key(memory.circle)
    bereft = []
    if row.saved:
        if text_hash == row.content_hash:
            at_most = lowest(at_most, row.trust)
        same = text_hash == row.content_hash and circle == row.circle
        bereft = links.unlink(transaction, row, links.OPEN if same else links.CONFLICTS)
        if text_hash != row.text_hash:
            start_afresh(row, text_hash)
            if action == "written":
                links.overtake_updates(transaction, row)
        row.amend(seen=None)
        if row.status == "withheld":
            row.status = "active"
    if row.kind == "seen":
        row.kind = "stored"
    row.content_hash, row.written_at = text_hash, written_at
    row.trust = lowest(memory.labels.trust, at_most) if at_most else memory.labels.trust
    describe(row, memory)
    detail: dict[str, Any] = {}
    if approval:
        detail["held_as"], rules = approval
        approve(row, fingerprint(memory), rules)
    usable = memory.rule.route is USE_NOW
    if not usable:
        approved = row.standing.approved.get(fingerprint(memory), ())
        usable = bool(approved) and set(obstacles(memory)) <= set(approved)
    if not usable:
        detail |= reasons(memory)
        mark_logged(row, memory)
        if not enqueue(row, memory, obstacles) and row.status != "rejected":
            row.content = Content(memory.owner)  # Nothing will be compared with it, or review it.
    elif row.kind == "own" or not Side.of(memory).is_document:
        keep_text(row, memory)
    else:
        row.content = NOTHING
    if row.kind == "own":
        keep_text(row, memory)
        if row.status == "withheld" and memory.rule.route is Route.DO_NOT_USE:
            row.status, action = "quarantined", "quarantined"
            row.amend(pending=[*row.standing.pending, "quarantined"])
    links.enter(transaction, row, action, **detail)
    links.recheck(transaction, bereft)
