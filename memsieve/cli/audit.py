"""`memsieve audit`."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from memsieve.cli.shared import policy_option, printable, trust_option
from memsieve.errors import InputError

if TYPE_CHECKING:
    from memsieve.offline.records import Record

Command = Callable[..., None]
_FILE = click.Path(dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def _moment(context: click.Context, option: click.Parameter, value: str | None) -> datetime:
    from memsieve.offline.runner import read_clock

    return read_clock(value)


def reading_options(command: Command) -> Command:
    """How to read and judge a dump. Each is named as `memsieve.audit` names it."""
    options = [
        trust_option,
        click.option(
            "--as-of", metavar="DATE", callback=_moment, help="The clock.  [default: now]"
        ),
        click.option("--text", "text_column", metavar="COLUMN", help="Where a row's text is."),
        click.option("--id", "id_column", metavar="COLUMN", help="Where a row's id is."),
        click.option("--owner", "owner_column", metavar="COLUMN", help="Where a row's owner is."),
        click.option("--encoding", metavar="NAME", help="Such as cp1252, if it is not Unicode."),
        click.option(
            "--dates",
            type=click.Choice(["day-first", "month-first"]),
            help="How to read 01/02/2026 in a CSV file.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@policy_option
@json_option
@click.option("--html", type=_FILE, help="Write a self-contained report.")
@click.option("--output", "-o", type=_FILE, help="Write every memory's route, as .jsonl or .csv.")
@click.option(
    "--fail-on",
    metavar="WHAT",
    multiple=True,
    help="Exit 1 on a finding of a kind (instruction, secret, ...), on a route or a stricter one "
    "(inspect_before_use, do_not_use), or on any. Separate several with commas.",
)
@click.option("--baseline", type=_FILE, help="Findings that have been accepted.")
@click.option("--update-baseline", is_flag=True, help="Accept every present finding.")
@click.option("--show", type=click.IntRange(0), default=50, help="Findings to list.  [default: 50]")
@reading_options
@click.option("--workers", type=click.IntRange(1), help="Processes.  [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
def audit(
    paths: tuple[str, ...],
    as_json: bool,
    html: Path | None,
    output: Path | None,
    fail_on: tuple[str, ...],
    baseline: Path | None,
    update_baseline: bool,
    show: int,
    **options: Any,
) -> None:
    """Report what is in an agent's memory, without changing it.

    PATH is a dump in JSON, JSON Lines or CSV (gzipped or not), a Chroma folder, Mem0's
    history.db, a LangGraph SQLite store, a markdown file or folder, or "-" for
    standard input.
    """
    from memsieve.offline import runner
    from memsieve.offline.report import check_conditions
    from memsieve.offline.reports import exports
    from memsieve.offline.reports.terminal import plural, summary

    conditions = [name.strip().replace("-", "_") for names in fail_on for name in names.split(",")]
    check_conditions(conditions)
    if update_baseline and not baseline:
        raise click.UsageError("--update-baseline needs --baseline FILE")
    if output and output.suffix.lower() not in (".csv", ".jsonl", ".ndjson"):
        raise click.UsageError("--output takes a file that ends in .jsonl or .csv")
    _check_apart(paths, [html, output, baseline], options["text_column"])
    accepted = exports.read_baseline(baseline) if baseline and not update_baseline else set()
    to_accept: set[str] = set()

    with ExitStack() as stack:
        writers = []
        if output:
            writer = exports.csv_writer if output.suffix.lower() == ".csv" else exports.jsonl_writer
            writers.append(writer(stack.enter_context(_replacing(output))))
        page = html and stack.enter_context(_replacing(html))

        def on_record(record: Record) -> None:
            for write in writers:
                write(record)
            if update_baseline and record["fingerprint"]:
                to_accept.add(exports.baseline_line(record))

        with _progress_bar() as on_progress:
            report = runner.audit(
                *paths,
                accepted=accepted,
                on_record=on_record if output or update_baseline else None,
                on_progress=on_progress,
                **options,
            )
        if page:
            page.write(report.to_html())
        if baseline and update_baseline:
            stack.enter_context(_replacing(baseline)).write(exports.baseline_text(to_accept))

    document = report.to_dict()
    click.echo(json.dumps(document) if as_json else "\n".join(summary(document, show)))
    for notice in report.notices:
        click.echo(f"Note: {printable(notice)}", err=as_json)
    if update_baseline:
        click.echo(
            f"{baseline} now accepts {plural(len(to_accept), 'finding', 'findings')}.", err=True
        )
    elif failing := report.failing(*conditions):
        found = plural(failing, "finding meets", "findings meet")
        click.echo(f"Failed: {found} --fail-on {','.join(conditions)}.", err=True)
        raise SystemExit(1)


def _check_apart(inputs: Sequence[str], outputs: Sequence[Path | None], text: str | None) -> None:
    from memsieve.offline.readers.files import FileReader
    from memsieve.offline.readers.tables import Columns

    would_read = FileReader(Columns(text)).would_read
    taken = set()
    for path in filter(None, outputs):
        if path.resolve() in taken or any(would_read(Path(name), path) for name in inputs):
            raise InputError(f"{path} is also an input or another output; choose another name")
        taken.add(path.resolve())


@contextmanager
def _replacing(path: Path) -> Iterator[IO[str]]:
    """A file that takes the place of `path` only if the audit succeeds."""
    special = path.exists() and not path.is_file()
    draft = path if special else path.with_name(f".{path.name}.draft")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        if not special:
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if not special:
            draft.unlink(missing_ok=True)


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], object]]:
    """It appears after a second, and only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from tqdm import tqdm

    shape = "auditing {percentage:3.0f}% |{bar}| {elapsed}, about {remaining} to go"
    with tqdm(total=1000, delay=1, leave=False, bar_format=shape, miniters=0) as bar:
        yield lambda done: bar.update(int(1000 * done) - bar.n)
