"""A retriever's read. Its parts are judged first, and all are reported as one read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from memsieve.adapters.langchain import LANGCHAIN
from memsieve.gate import Assessment
from memsieve.gate.admission import decide
from memsieve.schema import Route
from memsieve.wrappers import reads
from memsieve.wrappers.call import Call
from memsieve.wrappers.langchain.relevance import hushed


class _Judged(NamedTuple):
    document: Any
    memory: Assessment
    by_a_part: bool = False
    """A part withheld it, and has recorded that under its own store's name."""

    @property
    def is_withheld(self) -> bool:
        return self.memory.rule.route is not Route.USE_NOW


class Read:
    """Its two handlers take `grouped`: whether several of the `k` matches can be one document."""

    def __init__(self) -> None:
        self._in_parts: dict[str, _Judged] = {}
        """By the digest of the document as a part gave it, or would have."""

    async def part(self, call: Call, *, grouped: bool) -> Any:
        result, judged = await self._found(call, grouped)
        shown = _shown(call, judged)
        for it, document in zip(judged, shown, strict=True):
            rewritten = document is not None and document is not it.document
            digest = (call.assess([document])[0] if rewritten else it.memory).digest
            self._in_parts[digest] = it._replace(by_a_part=it.is_withheld)
        return _rebuilt(result, shown)

    async def whole(self, call: Call, *, grouped: bool) -> Any:
        result, judged = await self._found(call, grouped)
        withheld = [it for it in self._in_parts.values() if it.by_a_part]
        batch = dict.fromkeys(it.memory for it in (*judged, *withheld))
        await call.report(list(batch), call.query_text, record=False)
        return _rebuilt(result, _shown(call, judged))

    async def _found(self, call: Call, grouped: bool) -> tuple[Any, list[_Judged]]:
        with hushed():
            result, judged = await self._refilled(call, grouped)
        if store := call.governor.store:
            await call.ledger(store.record, [it.memory for it in judged if not it.by_a_part])
        return result, judged

    async def _refilled(self, call: Call, grouped: bool) -> tuple[Any, list[_Judged]]:
        """As many usable documents as the bare retriever gives documents."""
        result, asked = await call.forward(), call.get("k")
        judged = await self._judged(call, result)
        if asked is None or not (wanted := min(asked, len(judged))):
            return result, judged
        k = asked
        while (end := reads.enough(call, [it.memory for it in judged], wanted)) is None:
            exhausted = len(judged) < asked and not grouped
            if exhausted or not (more := reads.next_ask(call, asked, k)):
                break
            result, asked = await call.forward(k=more), more
            judged = await self._judged(call, result)
        return result, judged[:end] if asked > k else judged

    async def _judged(self, call: Call, result: Any) -> list[_Judged]:
        documents = LANGCHAIN.split(result)
        judged = list(map(_Judged, documents, call.assess(documents), strict=True))
        if self._in_parts:
            judged = [self._continued(call, it) for it in judged]
        await call.judge([it.memory for it in judged if not it.by_a_part], call.allowed)
        return judged

    def _continued(self, call: Call, fresh: _Judged) -> _Judged:
        """A document that comes as a part gave it keeps what that part's store has on record."""
        earlier = self._in_parts.get(fresh.memory.digest)
        if earlier is None or earlier.by_a_part:
            return earlier or fresh
        if "masked" in earlier.memory.signals:
            fresh = _Judged(earlier.document, call.assess([earlier.document])[0])
        fresh.memory.approved = earlier.memory.approved
        fresh.memory.written_at = earlier.memory.written_at
        fresh.memory.settled_with = earlier.memory.settled_with
        return fresh


def _shown(call: Call, judged: Sequence[_Judged]) -> list[Any]:
    decisions = [decide(it.memory) for it in judged]
    return reads.present(call, LANGCHAIN, [it.document for it in judged], decisions)


def _rebuilt(result: Any, shown: list[Any]) -> Any:
    documents = LANGCHAIN.split(result)
    surplus = [None] * (len(documents) - len(shown))
    return reads.rebuilt(LANGCHAIN, result, documents, shown + surplus)
