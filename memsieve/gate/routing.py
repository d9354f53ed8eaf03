"""Looks up each assessment's rule in the policy table."""

from collections.abc import Sequence
from datetime import datetime

from memsieve.gate.assessment import Assessment
from memsieve.policies import Policy, Rule
from memsieve.policies.loader import LOCKED
from memsieve.policies.table import Particulars
from memsieve.schema import STRICTNESS, Labels, Route

APPROVED = Rule("approved", Route.USE_NOW, "a reviewer approved it")


class Router:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def route(self, batch: Sequence[Assessment], now: datetime) -> None:
        shortlists, particular = self.policy.shortlists, self.policy.asks_particulars
        for memory in batch:
            if particular or memory.approved or memory.labels is not memory.given:
                memory.rule = self._deciding_rule(memory, now)
            else:
                memory.rule = shortlists[memory.labels, memory.signals][0]

    def obstacles(self, memory: Assessment, now: datetime) -> list[Rule]:
        """Every rule between the memory and `use_now`, in order: what an approval sets aside."""
        rules = (
            *self._matching(memory, memory.labels, now),
            *self._matching(memory, memory.given, now),
        )
        return [rule for rule in dict.fromkeys(rules) if rule.route is not Route.USE_NOW]

    def _deciding_rule(self, memory: Assessment, now: datetime) -> Rule:
        # Routing the operator's labels too means that, in any table, a row's own can only lower it.
        rules = [self._first(memory, labels, now) for labels in (memory.labels, memory.given)]
        return max(rules, key=lambda rule: STRICTNESS[rule.route])

    def _first(self, memory: Assessment, labels: Labels, now: datetime) -> Rule:
        for position, rule in enumerate(self._matching(memory, labels, now)):
            if rule.name not in memory.approved or rule.name in LOCKED:
                return APPROVED if position and rule.route is Route.USE_NOW else rule
        return APPROVED

    def _matching(self, memory: Assessment, labels: Labels, now: datetime) -> list[Rule]:
        """The rules that fit, as far as the first that admits."""
        written = memory.dated or memory.written_at
        particulars = Particulars(
            memory.candidate.source_backend,
            memory.source,
            memory.tags,
            (now - written).total_seconds() / 86_400 if written else None,
            memory.score,
        )
        matching = []
        for rule in self.policy.shortlists[labels, memory.signals]:
            if not rule.asks_particulars or rule.fits_particulars(particulars):
                matching.append(rule)
                if rule.route is Route.USE_NOW:
                    break
        return matching
