"""Speed on published text, which has more cues than the benchmarks' own: `... speed DATA`."""

import logging
from pathlib import Path

import click
from agent_memory_guard.scan import scan

import memsieve
from benchmarks.gate import candidate
from benchmarks.harness import race
from benchmarks.quality.texts import read_rows

SOURCES = {
    "Personal facts": "persona-chat.jsonl",
    "Wikipedia": "wikipedia-passages.jsonl",
    "E-mail": "llmail-emails.jsonl",
    "Coding agents' rules": "cursorrules.jsonl.gz",
}


def pieces(text, length):
    return [text[at : at + length] for at in range(0, len(text) - length, length)][:2000]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data):
    """How many times faster `screen` is than the peer's scan, and `admit`'s share of its time."""
    logging.getLogger("memsieve").setLevel(logging.ERROR)
    gate = memsieve.Gate()
    click.echo("| Text | `screen`, 100 characters | 1,000 | 20,000 | `admit` of ten |")
    click.echo("| --- | --- | --- | --- | --- |")
    for name, file in SOURCES.items():
        text = " ".join(row["text"] for row in read_rows(data / "corpora" / file))
        screens = [race(pieces(text, n), scan, memsieve.screen) for n in (100, 1000, 20_000)]
        batches = [list(map(candidate, pieces(it, 100))) for it in pieces(text, 1001)]
        admit = race(batches, gate.admit, lambda batch: [scan(it["text"]) for it in batch])
        ratios = [f"{theirs / ours:.1f}x" for theirs, ours in screens]
        click.echo(f"| {name} | {' | '.join(ratios)} | {admit[0] / admit[1]:.2f}x |")


if __name__ == "__main__":
    main()
