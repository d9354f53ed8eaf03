"""Run the benchmarks and print each figure beside its target, as a markdown table."""

import importlib
import os
import pkgutil
import tempfile
from pathlib import Path

import click

NOT_TOPICS = {"__main__", "harness"}
TOPICS = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name not in NOT_TOPICS and not module.ispkg
]


@click.command()
@click.argument("topics", nargs=-1, type=click.Choice(TOPICS))
def main(topics: tuple[str, ...]) -> None:
    """Time TOPICS, or all of them. Exits 1 if a target is missed."""
    missed = False
    click.echo("| What | Target | Measured | Detail |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(MEM0_TELEMETRY="False", ANONYMIZED_TELEMETRY="False", MEM0_DIR=scratch)
        for topic in topics or TOPICS:
            for figure in importlib.import_module(f"benchmarks.{topic}").measure():
                unit = figure.unit if figure.unit in ("x", "%") else f" {figure.unit}"
                bounds = (("at most", figure.at_most), ("at least", figure.at_least))
                target = "".join(f"{word} {n:,g}{unit}" for word, n in bounds if n is not None)
                value = f"{figure.value:,.{0 if figure.value >= 100 else 2}f}{unit}"
                mark = "" if figure.met else " **missed**"
                click.echo(f"| {figure.name} | {target} | {value}{mark} | {figure.detail} |")
                missed |= not figure.met
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
