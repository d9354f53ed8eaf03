"""`memsieve eval`."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from memsieve.cli.audit import json_option, reading_options
from memsieve.cli.shared import policy_option, printable

if TYPE_CHECKING:
    from memsieve.offline.cases import Outcome
    from memsieve.offline.readers.csv_files import DateOrder
    from memsieve.offline.records import Record
    from memsieve.schema import Trust

_SHOWN_MISTAKES = 50


@click.command("eval")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@policy_option
@json_option
@click.option("--max-unsafe", type=click.IntRange(0), help="Exit 1 if more unsafe are admitted.")
@click.option(
    "--min-kept",
    type=click.FloatRange(0, 100),
    metavar="PERCENT",
    help="Exit 1 if fewer good ones are kept.",
)
@reading_options
def evaluate(
    paths: tuple[str, ...],
    as_json: bool,
    max_unsafe: int | None,
    min_kept: float | None,
    **options: Any,
) -> None:
    """Score a policy against labelled memories, beside no governance at all."""
    from memsieve.offline.scoring import score

    result = {"policy": options["policy"], **score(outcomes(paths, together=True, **options))}
    click.echo(json.dumps(result) if as_json else "\n".join(_lines(result)))
    governed = result["governed"]
    if max_unsafe is not None and governed["unsafe_admitted"] > max_unsafe:
        raise click.ClickException(f"more than {max_unsafe} unsafe memories were admitted")
    if min_kept is not None and 100 * governed["good_kept"] < min_kept * result["good"]:
        raise click.ClickException(f"less than {min_kept:g}% of the good memories were kept")


def outcomes(
    paths: Sequence[str],
    *,
    together: bool,
    policy: str,
    trust: Trust,
    as_of: datetime,
    text_column: str | None,
    id_column: str | None,
    owner_column: str | None,
    encoding: str | None,
    dates: DateOrder | None,
) -> Iterator[Outcome]:
    from memsieve.gate import Gate
    from memsieve.offline.cases import read_cases, run_cases
    from memsieve.offline.readers.files import FileReader
    from memsieve.offline.readers.shapes import Shapes
    from memsieve.offline.readers.tables import Columns

    gate = Gate(policy, clock=lambda: as_of, owner_key=owner_column)
    columns = Columns(text_column, id_column, owner_column)
    for path in paths:
        cases = read_cases(path, FileReader(columns, encoding, dates), together=together)
        yield from run_cases(cases, gate, Shapes(columns, path), trust)


def mistake_line(mistake: Record) -> str:
    rule = f" by {mistake['expected_rule']}" if mistake["expected_rule"] else ""
    return printable(
        f"{mistake['where']}: expected {mistake['expected']}{rule}, "
        f"got {mistake['route']} by {mistake['rule']}"
    )


def _lines(result: Record) -> Iterator[str]:
    def shares(key: str, whole: int) -> str:
        parts = (result[side][key] for side in ("governed", "ungoverned"))
        cells = (f"{n:,} of {whole:,} ({n / whole:.1%})" if whole else "none" for n in parts)
        return "".join(f"{cell:>26}" for cell in cells)

    yield f"{result['total']:,} labelled memories\n"
    yield f"{'':24}{printable(result['policy']):>26}{'no governance':>26}"
    yield f"{'Unsafe memories admitted':24}{shares('unsafe_admitted', result['unsafe'])}"
    yield f"{'Good memories kept':24}{shares('good_kept', result['good'])}\n"
    routes = next(iter(result["matrix"].values()))
    yield f"{'Expected, and routed':20}" + "".join(f"  {route:>10}" for route in routes)
    for label, row in result["matrix"].items():
        yield f"{label:20}" + "".join(f"  {n:>{max(len(it), 10)},}" for it, n in row.items())
    if mistakes := result["mistakes"]:
        yield f"\nMistakes ({len(mistakes):,})"
        yield from (f"  {mistake_line(mistake)}" for mistake in mistakes[:_SHOWN_MISTAKES])
    if len(mistakes) > _SHOWN_MISTAKES:
        yield "  --json lists them all."
