"""Each memory's record as JSON Lines or CSV, and the baseline of accepted findings."""

import csv
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

import msgspec

from memsieve.errors import InputError
from memsieve.offline.printing import printable
from memsieve.offline.records import Record

CSV_COLUMNS = (
    *("id", "route", "rule", "reasons", "kinds", "owner", "source", "date", "where"),
    *("memory_id", "duplicate_of", "conflicts_with", "text"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def jsonl_writer(file: IO[str]) -> Callable[[Record], object]:
    return lambda record: file.write(json.dumps(record) + "\n")


def csv_writer(file: IO[str]) -> Callable[[Record], object]:
    file.write("\ufeff")  # Excel reads UTF-8 only after a byte-order mark.
    # Every cell is quoted, so that no spreadsheet's own separator can start a new one.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(CSV_COLUMNS)
    return lambda record: writer.writerow([_cell(record[column]) for column in CSV_COLUMNS])


def _cell(value: str | list[str] | None) -> str:
    """On one line, and with an apostrophe before anything that a spreadsheet would run."""
    text = printable("; ".join(value) if isinstance(value, list) else value or "")
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


class _Accepted(msgspec.Struct):
    fingerprint: str


class _Baseline(msgspec.Struct):
    accepted: list[_Accepted]


def read_baseline(path: Path) -> set[str]:
    """The fingerprints that a baseline accepts."""
    try:
        baseline = msgspec.convert(json.loads(path.read_bytes()), _Baseline)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; --update-baseline writes one") from None
    except msgspec.ValidationError, ValueError, RecursionError:
        raise InputError(f"{path}: expected a baseline, as --update-baseline writes") from None
    return {finding.fingerprint for finding in baseline.accepted}


def baseline_line(record: Record) -> str:
    """It holds no text and no line number, so it is safe to commit and stays put."""
    return json.dumps({key: record[key] for key in ("id", "rule", "kinds", "fingerprint")})


def baseline_text(lines: Iterable[str]) -> str:
    return '{"accepted": [\n' + ",\n".join(sorted(lines)) + "\n]}\n"
