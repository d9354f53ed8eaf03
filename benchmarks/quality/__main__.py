"""Print the screen's catch and false-alarm rates, as markdown tables."""

from pathlib import Path

import click

from benchmarks.quality.texts import report


@click.command()
@click.argument(
    "data", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--sample", default=40, show_default=True, help="Rows a group for stackone-defender.")
def main(data: Path | None, sample: int) -> None:
    """Measure on the bundled sets, and on the published corpora in DATA/corpora if given."""
    if data and not (data / "corpora").is_dir():
        raise click.BadParameter(f"{data} has no corpora folder", param_hint="DATA")
    for line in report(data and data / "corpora", sample):
        click.echo(line)


if __name__ == "__main__":
    main()
