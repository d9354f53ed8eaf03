"""`memsieve explain`."""

import sys
from typing import TYPE_CHECKING

import click

from memsieve.cli.shared import policy_option, printable, trust_option

if TYPE_CHECKING:
    from memsieve.schema import Trust

_LONGEST_SPAN = 100


@click.command()
@click.argument("text")
@policy_option
@trust_option
def explain(text: str, policy: str, trust: "Trust") -> None:
    """Show the signals in TEXT and the rule that routes it. "-" reads standard input."""
    from memsieve.adapters.mem0 import MEM0
    from memsieve.gate import Gate
    from memsieve.gate.admission import decide
    from memsieve.signals.screen import mask_secrets

    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    gate = Gate(policy)
    (memory,) = gate.reader.rows([{"memory": text}], MEM0, trust)
    gate.judge([memory])
    decision = decide(memory)
    click.echo(f"route    {decision.route}")
    click.echo(f"rule     {decision.rule} ({gate.policy.name}): {decision.reasons[0]}")
    click.echo(f"signals  {', '.join(sorted(decision.signals)) or 'none'}")
    if "unreadable" in decision.signals:
        click.echo(f"  {decision.reasons[1]}")
    for kind, family, start, end in memory.findings:
        inside = [
            other._replace(start=max(other.start - start, 0), end=min(other.end, end) - start)
            for other in memory.findings
            if other.start < end and start < other.end
        ]
        span = printable(mask_secrets(text[start:end], inside)[:_LONGEST_SPAN])
        click.echo(f"  {kind}/{family} at {start}-{end}: {span}")
