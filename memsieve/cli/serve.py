"""`memsieve serve`."""

import logging

import click

from memsieve.cli.shared import ledger_option, policy_option
from memsieve.errors import InputError
from memsieve.service.addresses import DEFAULT_PORT, is_loopback
from memsieve.service.extras import needing


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs --keys.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True)
@click.option(
    "--keys",
    envvar="MEMSIEVE_KEYS",
    show_envvar=True,
    metavar="FILE",
    help="A file from `memsieve keys add`. Every request then needs a key.",
)
@click.option(
    "--allow-host",
    "hosts",
    multiple=True,
    metavar="NAME",
    help="A name that clients call this server by, such as a proxy's. Needs --keys.",
)
@ledger_option
@policy_option
def serve(
    host: str, port: int, keys: str | None, hosts: tuple[str, ...], ledger: str | None, policy: str
) -> None:
    """Serve the gate, the ledger and the review page over HTTP."""
    local = is_loopback(host)
    if keys is None and (hosts or not local):
        raise InputError(
            "without keys only this machine is served: make one with "
            "`memsieve keys add --keys FILE --owner NAME`, and pass --keys FILE"
        )
    with needing("server"):
        from memsieve.service.app import create_app
        from memsieve.service.listening import listen, run
    from memsieve.ledger import Ledger
    from memsieve.service.keys import new_secret

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    reviewer_key = new_secret() if keys is None else None
    # On a network it may go by any name, and it is the keys that keep strangers out.
    names = hosts if hosts or local else ["*"]
    with listen(host, port) as listener, Ledger(ledger, policy=policy) as opened:
        app = create_app(opened, keys=keys, reviewer_key=reviewer_key, hosts=names)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        click.echo(f"Serving on {url}")
        click.echo(f"Review at {url}/review, with any user name and a reviewer's key as password")
        if reviewer_key:
            click.echo(f"Reviewer's key, until this server stops: {reviewer_key}")
        click.echo(f"The ledger is {opened.location}", err=True)
        run(app, listener)
