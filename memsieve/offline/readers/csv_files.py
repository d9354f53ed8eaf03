"""CSV as spreadsheets save it: any usual separator, titles above the header, dates in any order."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import chain, islice
from typing import IO, Any, Literal, NamedTuple

from memsieve.errors import InputError
from memsieve.gate.labels import USUAL_KEYS, fold
from memsieve.offline.readers.chunks import Broken, Chunk, Origin, chunked
from memsieve.offline.readers.tables import TEXT_NAMES, Columns, Table, layout_of

DateOrder = Literal["day-first", "month-first"]

SUFFIXES = (".csv", ".tsv")
_SEPARATORS = ",;\t|"
_TITLE_LINES = 20
_LONGEST_HEADER = 100_000
_LONGEST_CELL = 4_000_000
_USUAL_COLUMNS = {fold(key) for keys in USUAL_KEYS.values() for key in keys.split()}
_DATE_COLUMNS = {
    fold(key)
    for name in ("created_at", "updated_at", "expires_at")
    for key in USUAL_KEYS[name].split()
}
_NUMERIC_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)\b")
# A spreadsheet's count of days, from 1954 to 2173, as it saves a date that has lost its format.
_SERIAL_DATE = re.compile(r"[2-9]\d{4}([.,]\d+)?")
_SERIAL_START = datetime(1899, 12, 30)


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def read_csv(
    file: IO[bytes], name: str, size: int, columns: Columns, dates: DateOrder | None
) -> Iterator[Chunk]:
    """`file` is UTF-8, and is read from where it stands."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    start = file.tell()
    text = io.TextIOWrapper(file, "utf-8", newline="")

    def rows() -> Iterator[tuple[int, Any]]:
        text.seek(start)
        return _rows(text, name, header)

    try:
        header = _header(text, name, columns)
        dated = [column for column in header.names if fold(column) in _DATE_COLUMNS]
        day_first = dates == "day-first" if dates else _is_day_first(rows, dated, name)
        sized = ((line, _with_iso_dates(row, dated, day_first), _size(row)) for line, row in rows())
        yield from chunked(Origin(name, "line"), sized, lambda: file.tell() / size, Table(columns))
    except UnicodeError:
        raise InputError(
            f"{name}: expected a dump in UTF-8. If it is text in another encoding, name that: "
            "Excel on Windows needs --encoding cp1252"
        ) from None


def _header(text: IO[str], name: str, columns: Columns) -> Header:
    """The first line with two names that we know, or else the likeliest with one."""
    doubtful: list[Header] = []
    quotes = 0
    named = columns.text or name.lower().removesuffix(".gz").endswith(SUFFIXES)
    for number in range(1, _TITLE_LINES + 1):
        line = text.readline(_LONGEST_HEADER + 1)
        if len(line) > _LONGEST_HEADER:
            break
        headers = [Header(number, it, _names(line, it, columns)) for it in _SEPARATORS]
        header = max(headers, key=lambda it: _known_names(it, columns))
        # A memory may hold a table of its own, which must not hide the rows above it.
        known = 0 if doubtful and quotes % 2 else _known_names(header, columns)
        if known > 1:
            return _checked(header, name, columns)
        if known and (number == 1 or named):  # Any prose may have the word "text" somewhere.
            doubtful.append(header)
        quotes += line.count('"')
    if doubtful:
        return _checked(max(doubtful, key=lambda it: sum(map(bool, it.names)) > 1), name, columns)
    wanted = columns.text or f"one of {', '.join(TEXT_NAMES)} (or pass --text COLUMN)"
    others = "not a known kind of dump. Expected JSON, a database, a .md file, or CSV"
    raise InputError(
        f"{name}: {'no text column. Expected CSV' if named else others} whose header names "
        f"{wanted}, in its first {_TITLE_LINES} lines and {_LONGEST_HEADER:,} characters"
    )


def _names(line: str, separator: str, columns: Columns) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    # pandas names the columns of a flattened object `metadata.source`.
    return [it if it in columns else it.removeprefix("metadata.") for it in map(str.strip, cells)]


def _known_names(header: Header, columns: Columns) -> int:
    """None counts unless one of them holds the text."""
    layout = layout_of(tuple(header.names), columns)
    if not layout.text and "payload" not in header.names:
        return 0
    known = {*chain(*layout), *(it for it in header.names if fold(it) in _USUAL_COLUMNS)}
    return len(known) + ("payload" in header.names)


def _checked(header: Header, name: str, columns: Columns) -> Header:
    if missing := columns.missing_from([dict.fromkeys(header.names)]):
        raise InputError(f"{name}:{header.line}: the header has no column {min(missing)!r}")
    seen = {""}
    for at, column in enumerate(header.names):
        if column in seen:
            header.names[at] = f"column {at + 1}"  # Still screened, under a name of its own.
        seen.add(column)
    return header


def _rows(text: IO[str], name: str, header: Header) -> Iterator[tuple[int, Any]]:
    last = ""

    def lines() -> Iterator[str]:
        nonlocal last
        for line in islice(text, header.line, None):
            yield (last := line)

    reader = csv.reader(lines(), delimiter=header.separator, skipinitialspace=True, strict=True)
    while True:
        line = header.line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                cause = f"a cell has over {_LONGEST_CELL:,} characters, or a quote is never closed"
                raise InputError(f"{name}:{line}: {cause}") from None
            if "expected after" not in str(error):
                cause = f"a quote is never closed, or the file is cut short ({error})"
                raise InputError(f"{name}:{line}: {cause}") from None
            yield line, Broken("a quote inside a quoted cell is not doubled")
            continue
        cells = [cell.strip() for cell in cells]
        if not any(cells) or cells == header.names:
            continue
        if len(cells) < len(header.names) and not last.endswith(("\n", "\r")):
            expected = f"expected {len(header.names)} cells"
            raise InputError(f"{name}:{line}: the file is cut short; {expected}")
        if any(cells[len(header.names) :]):
            yield line, Broken("it has more cells than the header; quote text with a separator")
        else:
            yield line, {key: cell or None for key, cell in zip(header.names, cells, strict=False)}


def _size(row: Any) -> int:
    return sum(map(len, filter(None, row.values()))) if isinstance(row, dict) else 0


def _is_day_first(
    rows: Callable[[], Iterator[tuple[int, Any]]], dated: Sequence[str], name: str
) -> bool:
    """One date that can be read only one way settles the order for the whole file."""
    doubt = None
    for line, row in rows() if dated else ():
        for column in dated if isinstance(row, dict) else ():
            if match := _NUMERIC_DATE.match(row.get(column) or ""):
                first, second = int(match[1]), int(match[3])
                if (first > 12) != (second > 12):
                    return first > 12
                if first != second and first <= 12 and doubt is None:
                    doubt = f"{name}:{line}: {match[0]} in {column} may be day or month first"
    if doubt:
        raise InputError(f"{doubt}; pass --dates day-first or --dates month-first")
    return False


def _with_iso_dates(row: Any, dated: Sequence[str], day_first: bool) -> Any:
    for column in dated if isinstance(row, dict) else ():
        value = row.get(column) or ""
        if match := _NUMERIC_DATE.match(value):
            day, month = map(int, match.group(1, 3) if day_first else match.group(3, 1))
            year = int(match[4]) + (2000 if len(match[4]) == 2 else 0)
            try:
                iso = date(year, month, day)
            except ValueError:
                order = "day" if day_first else "month"
                return Broken(f"its date {match[0]} is not {order} first, as the others are")
            row[column] = f"{iso}{value[match.end() :]}"
        elif _SERIAL_DATE.fullmatch(value):
            moment = _SERIAL_START + timedelta(days=float(value.replace(",", ".")))
            row[column] = (moment.date() if value.isdigit() else moment).isoformat()
    return row
