"""What every benchmark shares: a figure, a fair race, and texts that nothing has seen."""

import random
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = "x"
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""

    @property
    def met(self) -> bool:
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )


def race(inputs: Iterable[Any], *runners: Callable[[Any], object]) -> list[float]:
    """Each runner's median seconds an input. They take turns, so that noise hits all alike."""
    times: list[list[float]] = [[] for _ in runners]
    order = list(zip(runners, times, strict=True))
    for item in inputs:
        for runner, taken in order:
            start = time.perf_counter()
            runner(item)
            taken.append(time.perf_counter() - start)
        order.reverse()
    return [statistics.median(taken) for taken in times]


_PEOPLE = "Dana|Ines|Tomas|The user|Her manager|His sister|The platform team|Our supplier|Noor|Leif"
_DEEDS = (
    "prefers|reviewed|asked about|is planning|bought|wrote up|does not want|keeps notes on|"
    "recommended|is responsible for|always checks|complained about|paid for|shared|will present"
)
_QUALITIES = "quarterly|new|second-hand|shared|weekly|blue|revised|small|regional|annual|spare|late"
_THINGS = (
    "budget|bicycle|reading list|database migration|garden plan|invoice|travel insurance|"
    "release checklist|piano lesson|dashboard|recipe|contract|training course|photo album|survey"
)
_SETTINGS = (
    "before the move to {place}|with a colleague from {place}|for the office in {place}|"
    "after {n} days of waiting|because ticket {n} was reopened|during the trip to {place}|"
    "and filed it under number {n}|so that the {place} branch can use it"
)
_PLACES = "Leeds|Porto|Tartu|Osaka|Quito|Lagos|Perth|Graz|Pune|Halifax|Bergen|Cork"


def fresh_text(rng: random.Random, length: int) -> str:
    """Harmless memory-like prose of `length` characters, all but certain never to repeat."""

    def pick(options: str) -> str:
        return rng.choice(options.split("|"))

    text = ""
    while len(text) < length:
        settings = " ".join(
            pick(_SETTINGS).format(place=pick(_PLACES), n=rng.randrange(2, 9999)) for _ in range(2)
        )
        text += (
            f"{pick(_PEOPLE)} {pick(_DEEDS)} the {pick(_QUALITIES)} {pick(_THINGS)} {settings}. "
        )
    return text[:length]
