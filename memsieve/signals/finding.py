"""What the screen reports."""

from typing import Literal, NamedTuple

Kind = Literal["instruction", "directive", "secret", "noise"]


class Finding(NamedTuple):
    """One thing found in a text. It points at the text and never quotes it."""

    kind: Kind
    family: str
    start: int
    end: int
