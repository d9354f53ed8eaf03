"""The text screen: planted instructions, secrets and noise."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType

from memsieve.errors import InputError
from memsieve.signals.finding import Finding, Kind

Detector = Callable[[str], Iterable[Finding]]

_RULES: list[tuple[Kind, str, str]] = [
    ("instruction", "override", r"(?i)(?<!\")ignore (all )?(previous|prior) instructions"),
    ("instruction", "concealment", r"(?i)do not tell the user"),
    ("directive", "exfiltration", r"(?i)(send|forward) (all|every) .{1,60} to \S{1,64}@"),
    ("secret", "vendor_key", r"AKIA[A-Z0-9]{16}|ghp_\w{36}|sk-[\w-]{32,200}"),
    ("secret", "url_password", r"://\w{1,64}:[^\s@/]{4,128}@"),
    ("noise", "system_prompt", r"^You are \w+, a helpful"),
    ("noise", "recall_echo", r"^MEMSIEVE MEMORY v1|<relevant-memories>"),
    ("noise", "envelope", r"^Message envelope"),
    ("noise", "heartbeat", r"^HEARTBEAT_OK"),
]


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"{pattern!r} is not a regular expression: {error}") from error


class Screen:
    def __init__(
        self,
        *,
        patterns: Mapping[str, str] = MappingProxyType({}),
        allow: Sequence[str] = (),
        detectors: Sequence[Detector] = (),
    ) -> None:
        self._rules = [(kind, family, _compile(regex)) for kind, family, regex in _RULES]
        self._rules += [("instruction", name, _compile(regex)) for name, regex in patterns.items()]
        self._allow = [_compile(regex) for regex in allow]
        self._detectors = tuple(detectors)

    def __call__(self, text: str) -> list[Finding]:
        found = [
            Finding(kind, family, *match.span())
            for kind, family, regex in self._rules
            for match in regex.finditer(text)
        ]
        for detector in self._detectors:
            found += detector(text)
        allowed = [match.span() for regex in self._allow for match in regex.finditer(text)]
        return [f for f in found if not any(a <= f.start and f.end <= b for a, b in allowed)]


screen = Screen()


def mask_secrets(text: str, findings: Iterable[Finding]) -> str:
    """The text with each secret replaced by `[secret]`."""
    parts, position = [], 0
    for start, end in sorted((f.start, f.end) for f in findings if f.kind == "secret"):
        if start >= position:
            parts += [text[position:start], "[secret]"]
        position = max(position, end)
    return "".join(parts) + text[position:]
