"""Runs the application on a socket, until the process is told to stop."""

import signal
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from memsieve.errors import InputError

MAX_HEADER_BYTES = 64 * 1024


class _BoundedHeaders(HttpToolsProtocol):
    """httptools gathers a URL or headers without end, in quadratic time, before any key is seen."""

    _unfinished = 0

    def data_received(self, data: bytes | memoryview) -> None:
        self._unfinished += len(data)
        super().data_received(data)
        if self._unfinished > MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"the URL and headers are over {MAX_HEADER_BYTES >> 10} KiB")

    def on_headers_complete(self) -> None:
        self._unfinished = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0
        super().on_body(body)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # asyncio sets this only on sockets that it made. Without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Returns on SIGTERM too, so that the caller can close the ledger and leave it in one file."""
    config = uvicorn.Config(
        app, http=_BoundedHeaders, ws="none", log_level="warning", proxy_headers=False
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
