"""A loaded policy, and how it picks a rule."""

import fnmatch
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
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

    @property
    def labels(self) -> frozenset[Labels]:
        """Every combination of labels that it fits."""
        return _labels_among(self.trust, self.scope, self.requirement, self.hint)

    def fits(self, labels: Labels, signals: frozenset[Signal]) -> bool:
        wanted = (self.trust, self.scope, self.requirement, self.hint)
        return self.fits_signals(signals) and all(
            not values or label in values for values, label in zip(wanted, labels, strict=True)
        )

    def fits_signals(self, signals: frozenset[Signal]) -> bool:
        return not self.signals or not signals.isdisjoint(self.signals)

    def fits_particulars(self, memory: Particulars) -> bool:
        source = memory.source or ""
        return bool(
            (not self.backend or _like(self.backend)(memory.backend))
            and (not self.source or _like(self.source)(source))
            and not (self.source_not and _like(self.source_not)(source))
            and (not self.tags or any(map(_like(self.tags), memory.tags)))
            and (self.older_than_days is None or _below(self.older_than_days, memory.age_days))
            and (self.score_below is None or _below(memory.score, self.score_below))
        )

    def covers_particulars(self, other: Rule) -> bool:
        """Whether our particulars are sure to fit any memory that fits those of `other`."""
        return (
            (not self.backend or _covers(self.backend, other.backend))
            and (not self.source or _covers(self.source, other.source))
            and (not self.tags or _covers(self.tags, other.tags))
            and (not self.source_not or _covers(other.source_not, self.source_not))
            and (
                self.older_than_days in (None, other.older_than_days)
                or _below(self.older_than_days, other.older_than_days)
            )
            and (
                self.score_below in (None, other.score_below)
                or _below(other.score_below, self.score_below)
            )
        )


@functools.lru_cache(maxsize=16_384)
def _like(globs: tuple[str, ...]) -> Callable[[str], object]:
    return re.compile("|".join(map(fnmatch.translate, globs)), re.IGNORECASE).match


def _covers(wide: tuple[str, ...], narrow: tuple[str, ...]) -> bool:
    """Whether whatever is like `narrow` is sure to be like `wide`."""
    if not wide or not narrow or not all(map(_like(wide), narrow)):
        return False
    # "web?" is like the text "web*", but not like all that this stands for.
    starred = tuple(glob for glob in wide if "?" not in glob and "[" not in glob)
    wild = [glob for glob in narrow if glob not in wide and re.search(r"[*?[]", glob)]
    return not wild or (bool(starred) and all(map(_like(starred), wild)))


def _below(low: float | None, high: float | None) -> bool:
    return low is not None and high is not None and low < high


def every_labels() -> Iterator[Labels]:
    return map(Labels._make, itertools.product(*VOCABULARY.values()))


@functools.lru_cache(maxsize=256)
def _labels_among(*wanted: tuple[str, ...]) -> frozenset[Labels]:
    choices = (values or every for values, every in zip(wanted, VOCABULARY.values(), strict=True))
    return frozenset(map(Labels._make, itertools.product(*choices)))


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
        self._reach: dict[str, set[Trust]] = {}

    def admits(self, ceiling: Trust) -> bool:
        """Whether any memory trusted this much could be routed `use_now`."""
        return any(ceiling in self.reach(it) for it in self.rules if it.route is Route.USE_NOW)

    def reach(self, rule: Rule) -> set[Trust]:
        """The levels of trust at which it can be the first to match. None, if it never can."""
        if rule.name not in self._reach:
            above = itertools.takewhile(lambda it: it is not rule, self.rules)
            covering = [it for it in above if it.covers_particulars(rule)]
            left: set[Labels] = set()
            # More signals only let more rules match, so the fewest give it its best chance.
            for signals in [frozenset([signal]) for signal in rule.signals] or [frozenset()]:
                taken = {it.labels for it in covering if it.fits_signals(signals)}
                left |= rule.labels.difference(*taken)
            self._reach[rule.name] = {labels.trust for labels in left}
        return self._reach[rule.name]
