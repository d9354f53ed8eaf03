"""Governed reads: judge the rows of a result, and give back those that may be shown."""

from collections.abc import Callable, Sequence
from operator import is_
from typing import Any

from memsieve.adapters import Adapter
from memsieve.gate import Assessment
from memsieve.gate.admission import decide
from memsieve.schema import USE_NOW, Decision
from memsieve.wrappers.call import Call, Session

REFILL_ROWS = 500
"""How many rows past the requested number a search will ask for, at the most."""


async def plain(call: Call, adapter: Adapter | None = None) -> Any:
    """The handler for a read that has no count to refill."""
    return await governed_result(call, await call.forward(), adapter)


async def governed_result(call: Call, result: Any, adapter: Adapter | None = None) -> Any:
    adapter = adapter or call.governor.backend.adapter
    rows = adapter.split(result)
    batch = await call.judge(call.assess(rows, adapter), call.allowed)
    admission = await call.report(batch, call.query_text)
    return rebuilt(adapter, result, rows, present(call, adapter, rows, admission.decisions))


async def top_k(
    call: Call,
    limit: str,
    wanted: object,
    *,
    adapter: Adapter | None = None,
    ranked: Callable[[Any], int] | None = None,
    **changes: Any,
) -> Any:
    """A read of the best `wanted` rows. It raises the argument `limit` until enough are usable.

    If only a result's first rows are ranked, `ranked` says how many.
    """
    adapter = adapter or call.governor.backend.adapter
    result = await call.forward(**changes)
    if not isinstance(wanted, int):
        return await governed_result(call, result, adapter)
    asked = wanted
    while True:
        rows = adapter.split(result)
        count = ranked(result) if ranked else len(rows)
        batch = await call.judge(call.assess(rows, adapter), call.allowed)
        end = enough(call, batch[:count], wanted)
        if end is not None or count < asked or not (more := next_ask(call, asked, wanted)):
            break
        asked = more
        result = await call.forward(**changes, **{limit: asked})
    surplus = range(end, count) if end is not None and asked > wanted else range(0)
    judged = [at for at in range(len(rows)) if at not in surplus]
    admission = await call.report([batch[at] for at in judged], call.query_text)
    shown = present(call, adapter, [rows[at] for at in judged], admission.decisions)
    shown[surplus.start : surplus.start] = [None] * len(surplus)
    return rebuilt(adapter, result, rows, shown)


def enough(session: Session, batch: Sequence[Assessment], wanted: int) -> int | None:
    """How many leading rows it takes to show `wanted` of them. `None` if there are too few."""
    labelling = session.governor.settings.inspect == "label"
    for position, memory in enumerate(batch):
        wanted -= memory.rule.route is USE_NOW or (labelling and decide(memory).quotable)
        if wanted <= 0:
            return position + 1
    return None


def next_ask(call: Call, asked: int, wanted: int) -> int | None:
    """How many rows to ask for next. `None` at the bound, and in a trial, which never refills."""
    more = min(asked * 4, wanted + REFILL_ROWS)
    return more if more > asked and call.governor.settings.enforce else None


def present(
    session: Session, adapter: Adapter, rows: Sequence[Any], decisions: Sequence[Decision]
) -> list[Any | None]:
    """Each row as the caller may see it: as it is, masked, labelled, or `None`."""
    labelling = session.governor.settings.inspect == "label"
    shown: list[Any | None] = []
    for row, decision in zip(rows, decisions, strict=True):
        if decision.route is USE_NOW:
            masked = "masked" in decision.signals
            shown.append(adapter.rewrite(row, decision.text or "") if masked else row)
        elif labelling and decision.quotable:
            label = f"[inspect before use: {decision.reasons[0]}]"
            shown.append(adapter.rewrite(row, f"{label} {decision.text}"))
        else:
            shown.append(None)
    return shown


def rebuilt(adapter: Adapter, result: Any, rows: Sequence[Any], shown: Sequence[Any]) -> Any:
    """With nothing to change, the backend's own result."""
    return result if all(map(is_, rows, shown, strict=True)) else adapter.join(result, shown)
