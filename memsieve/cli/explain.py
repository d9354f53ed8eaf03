"""`memsieve explain`."""

import json
import sys
from typing import TYPE_CHECKING

import click

from memsieve.cli.shared import policy_option, trust_option

if TYPE_CHECKING:
    from memsieve.schema import Trust


@click.command()
@click.argument("text")
@policy_option
@trust_option
def explain(text: str, policy: str, trust: Trust) -> None:
    """Show the signals in TEXT and the rule that routes it. "-" reads standard input."""
    from memsieve.adapters.mem0 import MEM0
    from memsieve.gate import Gate
    from memsieve.gate.admission import decide
    from memsieve.offline.records import spans
    from memsieve.offline.reports.terminal import span_line

    if text == "-":
        given = sys.stdin.buffer.read()
        text = given.decode(json.detect_encoding(given), "replace")
    gate = Gate(policy)
    (memory,) = gate.reader.rows([{"memory": text}], MEM0, trust)
    gate.judge([memory])
    decision = decide(memory)
    click.echo(f"route    {decision.route}")
    click.echo(f"rule     {decision.rule} ({gate.policy.name}): {decision.reasons[0]}")
    click.echo(f"signals  {', '.join(sorted(decision.signals)) or 'none'}")
    if "unreadable" in decision.signals:
        click.echo(f"  {decision.reasons[1]}")
    for span in spans(text, memory.findings, "text"):
        click.echo(span_line(span))
