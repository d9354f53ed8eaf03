"""Takes a govern request to the gate, within what the operator and the caller's key allow."""

from collections.abc import Callable
from typing import Any

from memsieve.adapters.mem0 import MEM0
from memsieve.errors import InputError
from memsieve.gate import Gate
from memsieve.gate.assessment import Assessment
from memsieve.gate.ownership import read_principal
from memsieve.policies import BUILT_IN, Policy, load_policy
from memsieve.schema import STRICTNESS
from memsieve.service import aionis
from memsieve.service.keys import Caller
from memsieve.service.refusals import Refusal
from memsieve.service.wire import (
    MAX_CANDIDATES,
    MAX_ID_CHARACTERS,
    GovernMem0Request,
    GovernOptions,
    GovernRequest,
    Mode,
)


class Governor:
    def __init__(self, policy: Policy) -> None:
        self.gate = Gate(policy)
        self._gates = {mode: self._gates_for(mode) for mode in BUILT_IN}
        # The screen loads its rules on first use, which no request should wait for.
        self.gate.reader.rows([{"memory": "The server is starting."}], MEM0, "known")

    def _gates_for(self, mode: str) -> list[Gate]:
        """A request's mode can add to the operator's policy, and never take from it."""
        policy = self.gate.policy
        if policy.name in BUILT_IN and policy is load_policy(policy.name):
            return [Gate(max(mode, policy.name, key=BUILT_IN.index))]
        return [self.gate] if mode == "standard" else [self.gate, Gate(mode)]

    def govern(self, request: GovernRequest, caller: Caller) -> dict[str, Any]:
        return self._answer(request, caller, lambda it: it.reader.candidates(request.candidates))

    def govern_mem0(self, request: GovernMem0Request, caller: Caller) -> dict[str, Any]:
        rows = MEM0.split(request.mem0_results)
        if len(rows) > MAX_CANDIDATES:
            raise InputError(f"mem0_results has more than {MAX_CANDIDATES} rows")
        return self._answer(request, caller, lambda it: it.reader.rows(rows, MEM0, request.trust))

    def _answer(
        self, request: GovernOptions, caller: Caller, read: Callable[[Gate], list[Assessment]]
    ) -> dict[str, Any]:
        if caller.keyed and caller.owner:
            if request.tenant_id not in (None, caller.owner):
                raise Refusal(403, "tenant_forbidden", "tenant_id is not this key's owner")
            request.tenant_id = caller.owner
            request.scope = request.scope or f"{caller.owner}/default"
        batch = self._judge(request.mode, caller, read)
        for at, memory in enumerate(batch):
            if len(memory.id) > MAX_ID_CHARACTERS:
                raise InputError(f"the id of row {at} has over {MAX_ID_CHARACTERS:,} characters")
        admission = self.gate.conclude(batch, request.query_text)
        admission.context_mode = request.context_mode
        return aionis.response(request, admission, [it.candidate.metadata for it in batch])

    def _judge(
        self, mode: Mode, caller: Caller, read: Callable[[Gate], list[Assessment]]
    ) -> list[Assessment]:
        allowed = read_principal(caller.owner) if caller.owner else None
        batches = []
        for gate in self._gates[mode]:
            batch = read(gate)
            if caller.trust != "trusted":
                for memory in batch:
                    memory.lower("trust", caller.trust)
            gate.judge(batch, allowed)
            batches.append(batch)
        if len(batches) == 1:
            return batches[0]
        return [max(same, key=_strictness) for same in zip(*batches, strict=True)]


def _strictness(memory: Assessment) -> int:
    return STRICTNESS[memory.rule.route]
