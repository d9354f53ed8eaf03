"""Compiles the rule files into Hyperscan databases and the plain tables that explain them."""

import marshal
import re
import tomllib
from collections.abc import Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import hyperscan

from memsieve.signals.lexicon import ENGLISH, MIXED, listed, read_lexicon
from memsieve.signals.passage import MAX_SLOTS, WEIGHTS, Pattern, Slot

_SLOT = re.compile(r"(?:(~?)(\d+) )?([a-z_|]+)(?: |$)")
_PATTERN = re.compile(r"(\^?)(.+?)(\$?)(?: !([a-z_|]+))?")


def read_rules(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))


def compile_rules(folder: Path, triggers: Sequence[str]) -> dict[str, Any]:
    """Everything the screen needs, in types that `marshal` can store."""
    lexicon = read_lexicon(folder / "languages")
    wording = read_rules(folder / "wording.toml")
    concepts = sorted({concept for senses in lexicon.phrases.values() for concept in senses})
    bits = {concept: 1 << number for number, concept in enumerate(concepts)}
    rare = sum(bits[concept] for concept in wording["rare"])
    shapes = [
        (rule["kind"], rule["family"], rule["trigger"], rule["regex"], rule.get("unless"))
        for name in ("markup", "secrets", "noise")
        for rule in read_rules(folder / f"{name}.toml")["rule"]
    ]
    everyday = {phrase.encode() for phrase in listed(wording["everyday"])}
    watched = {*wording["rare"], *wording["weighed"]}
    anchors = [phrase for phrase, senses in lexicon.phrases.items() if watched & set(senses)]
    others = [phrase for phrase, senses in lexicon.phrases.items() if not watched & set(senses)]
    company = {
        phrase.strip()
        for phrase, senses in lexicon.phrases.items()
        if b" " not in phrase.strip() and not senses.keys().isdisjoint(wording["company"])
    }

    # Many phrases mean the same, so each distinct meaning is stored once.
    meanings: dict[tuple[Any, ...], int] = {}
    meaning_of = []
    for phrase in anchors + others:
        senses = lexicon.phrases[phrase]
        meaning = (
            sum(bits[concept] for concept in senses),
            len(phrase) - phrase.startswith(b" "),
            phrase.endswith(b" "),
            tuple((bits[concept], languages) for concept, languages in senses.items()),
        )
        meaning_of.append(meanings.setdefault(meaning, len(meanings)))

    patterns = [
        _pattern(pattern, number, rule, bits, rare)
        for number, rule in enumerate(wording["rule"])
        for pattern in rule["patterns"]
    ]
    patterns.sort(key=lambda pattern: pattern.anchored)
    filled = {bit: _slots_filled(bit, patterns) for bit in bits.values()}
    expressions = [trigger.encode() for trigger in (*(shape[2] for shape in shapes), *triggers)]
    return {
        # Each phrase has its own id: sharing ids makes compiling several times slower.
        "anchors": _database(anchors, literal=True),
        "others": _database(others, first_id=len(anchors), literal=True),
        "meaning_of": meaning_of,
        "harmless": {
            number: len(phrase)
            for number, phrase in enumerate(others, len(anchors))
            if "harmless" in lexicon.phrases[phrase]
        },
        "everyday": {
            number: anchor.split()
            for number, anchor in enumerate(anchors)
            if anchor.strip() in everyday
        },
        "company": company,
        "rare": rare,
        "triggers": _database(expressions),
        **weight_tables(_read_weights(folder), concepts),
        "themes": [
            tuple(bit.bit_length() - 1 for bit, languages in m[3] if languages & (ENGLISH | MIXED))
            for m in meanings
        ],
        "meanings": list(meanings),
        "slots_filled": [reduce(or_, (filled[bit] for bit, _ in m[3])) for m in meanings],
        "concepts": bits,
        "verb_anywhere": lexicon.verb_anywhere,
        "shapes": [(kind, family, regex, unless) for kind, family, _, regex, unless in shapes],
        "patterns": [tuple(pattern) for pattern in patterns],
    }


def weight_tables(weights: dict[str, int], concepts: list[str]) -> dict[str, Any]:
    """Sorts weights by stem from those of two concepts, which have a space between them.

    The square table holds each pair once, and ends with a row and a column of zeros.
    """
    numbers = {concept: number for number, concept in enumerate(concepts)}
    pairs = [[0] * (len(concepts) + 1) for _ in range(len(concepts) + 1)]
    stems = {}
    for name, weight in weights.items():
        one, _, other = name.partition(" ")
        if not other:
            stems[name] = weight
        # A concept that has gone must not stop the rules compiling, as refitting needs them.
        elif one in numbers and other in numbers:
            pairs[numbers[one]][numbers[other]] = weight
    return {"pair_weights": pairs, "stem_weights": marshal.dumps(stems)}


def _read_weights(folder: Path) -> dict[str, int]:
    return {
        name: int(weight)
        for file in ("weights.txt", "words.txt")
        for line in (folder / file).read_text("utf-8").splitlines()[1:]
        for name, weight in [line.rsplit(" ", 1)]
    }


def _slots_filled(concept: int, patterns: list[Pattern]) -> int:
    """A row of bits for each slot, with a bit for each pattern that the concept satisfies there.

    A slot that a pattern does not have is always satisfied.
    """
    return sum(
        1 << slot * len(patterns) + number
        for slot in range(MAX_SLOTS)
        for number, pattern in enumerate(patterns)
        if slot >= len(pattern.slots) or pattern.slots[slot][0] & concept
    )


def _pattern(
    text: str, number: int, rule: dict[str, Any], bits: dict[str, int], rare: int
) -> Pattern:

    def mask(names: str | None) -> int:
        return sum(bits[name] for name in names.split("|")) if names else 0

    parts = _PATTERN.fullmatch(text)
    if not parts or _SLOT.sub("", parts[2]) or len(_SLOT.findall(parts[2])) > MAX_SLOTS:
        raise ValueError(f"malformed pattern: {text!r}")
    slots = tuple(
        (mask(names), int(gap or 0), bool(tilde)) for tilde, gap, names in _SLOT.findall(parts[2])
    )
    anchored = bool(_anchor_slot(slots, rare))
    if not anchored and rule["grade"] not in WEIGHTS:
        raise ValueError(f"pattern with no rare concept, which would never be tried: {text!r}")
    return Pattern(
        number,
        rule["grade"],
        rule["family"],
        slots,
        bool(parts[1]),
        bool(parts[3]),
        mask(parts[4]),
        mask(rule.get("unless")),
        rule.get("across_sentences", False),
        rule.get("then", "").encode(),
        anchored,
        rule.get("customary", False),
    )


def _anchor_slot(slots: tuple[Slot, ...], rare: int) -> int:
    """The concepts of the first slot that the first pass is sure to notice."""
    return next((concepts for concepts, _, _ in slots if not concepts & ~rare), 0)


def _database(expressions: list[bytes], first_id: int = 0, literal: bool = False) -> bytes:
    database = hyperscan.Database()
    # Several texts are scanned at once, a line each, so `^` must match at every line.
    flags = 0 if literal else hyperscan.HS_FLAG_MULTILINE
    ids = list(range(first_id, first_id + len(expressions)))
    database.compile(expressions, ids=ids, flags=flags, literal=literal)
    return hyperscan.dumpb(database)
