"""A loaded policy, and how it picks a rule."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from memsieve.schema import VOCABULARY, Labels, Route, Signal, Trust


class Particulars(NamedTuple):
    """What a rule can ask about a memory besides its labels and signals."""

    backend: str
    source: str | None
    tags: Sequence[str]
    age_days: float | None
    score: float | None


@dataclass(frozen=True, slots=True)
class Rule:
    """Every condition that is set must hold. A list holds when any of its values does."""

    name: str
    route: Route
    reason: str
    trust: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    requirement: tuple[str, ...] = ()
    hint: tuple[str, ...] = ()
    signals: tuple[Signal, ...] = ()
    backend: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    source_not: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    older_than_days: float | None = None
    score_below: float | None = None

    @property
    def asks_particulars(self) -> bool:
        limits = (self.older_than_days, self.score_below)
        return any((self.backend, self.source, self.source_not, self.tags)) or limits != (None,) * 2

    def fits(self, labels: Labels, signals: frozenset[Signal]) -> bool:
        wanted = (self.trust, self.scope, self.requirement, self.hint)
        return all(
            not values or label in values for values, label in zip(wanted, labels, strict=True)
        ) and not (self.signals and signals.isdisjoint(self.signals))

    def fits_particulars(self, memory: Particulars) -> bool:
        source = [memory.source or ""]
        return (
            (not self.backend or _any_like([memory.backend], self.backend))
            and (not self.source or _any_like(source, self.source))
            and not _any_like(source, self.source_not)
            and (not self.tags or _any_like(memory.tags, self.tags))
            and (self.older_than_days is None or _below(self.older_than_days, memory.age_days))
            and (self.score_below is None or _below(memory.score, self.score_below))
        )

    def covers_particulars(self, other: "Rule") -> bool:
        """Whether our particulars are sure to fit any memory that fits those of `other`."""
        globs = [
            (self.backend, other.backend),
            (self.source, other.source),
            (self.tags, other.tags),
        ]
        return (
            all(not ours or (theirs and _all_like(theirs, ours)) for ours, theirs in globs)
            and _all_like(self.source_not, other.source_not)
            and (
                self.older_than_days in (None, other.older_than_days)
                or _below(self.older_than_days, other.older_than_days)
            )
            and (
                self.score_below in (None, other.score_below)
                or _below(other.score_below, self.score_below)
            )
        )


def _any_like(values: Sequence[str], patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(value.lower(), glob.lower()) for value in values for glob in patterns)


def _all_like(values: Sequence[str], patterns: Sequence[str]) -> bool:
    return all(_any_like([value], patterns) for value in values)


def _below(low: float | None, high: float | None) -> bool:
    return low is not None and high is not None and low < high


def every_labels() -> Iterator[Labels]:
    return map(Labels._make, itertools.product(*VOCABULARY.values()))


class _Shortlists(dict[tuple[Labels, frozenset[Signal]], tuple[Rule, ...]]):
    """The rules that fit some labels and signals, in order. Each entry is worked out once."""

    MOST = 20_000

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules

    def __missing__(self, key: tuple[Labels, frozenset[Signal]]) -> tuple[Rule, ...]:
        if len(self) >= self.MOST:
            self.clear()
        self[key] = shortlist = tuple(rule for rule in self.rules if rule.fits(*key))
        return shortlist


@dataclass
class Policy:
    """The last rule has no conditions, so every memory gets a route."""

    name: str
    rules: tuple[Rule, ...]
    mask_secrets: bool = False
    patterns: Mapping[str, str] = field(default_factory=dict)
    allow: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.shortlists = _Shortlists(self.rules)
        self.asks_particulars = any(rule.asks_particulars for rule in self.rules)

    def admits(self, ceiling: Trust) -> bool:
        """Whether any memory trusted this much could be routed `use_now`."""
        return any(
            rule.route is Route.USE_NOW
            and self._reachable(rule, [it for it in every_labels() if it.trust == ceiling])
            for rule in self.rules
        )

    def can_match(self, rule: Rule) -> bool:
        return self._reachable(rule, list(every_labels()))

    def _reachable(self, rule: Rule, cases: Sequence[Labels]) -> bool:
        above = [it for it in self.rules[: self.rules.index(rule)] if it.covers_particulars(rule)]
        # More signals only let more rules match, so the fewest give the rule its best chance.
        fewest = [frozenset([signal]) for signal in rule.signals] or [frozenset()]
        return any(
            rule.fits(*case) and not any(other.fits(*case) for other in above)
            for case in itertools.product(cases, fewest)
        )
