"""Reads a request's JSON body, within limits on its size, its time and how many are held."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from memsieve.errors import InputError
from memsieve.service.refusals import Refusal, read_json, too_large
from memsieve.service.wire import MAX_BODY_BYTES

_SMALL_BODY_BYTES = 256 * 1024
_LARGE_BODIES_HELD = 8
_UPLOAD_SECONDS = 60
"""For a large body, so that a stalled sender cannot keep its turn."""


class JsonRoute(APIRoute):
    """A route whose body is bounded JSON. FastAPI then validates what was read here."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        turns = asyncio.Semaphore(_LARGE_BODIES_HELD)

        async def read_then_handle(request: Request, patience: float | None = None) -> Response:
            request._body = body = await _read_body(request, patience)
            request._json = read_json(body)
            return await handler(request)

        async def handle(request: Request) -> Response:
            if _declared_size(request) <= _SMALL_BODY_BYTES:
                return await read_then_handle(request)
            # The rest wait unread, so that memory does not grow with the number of callers.
            async with turns:
                return await read_then_handle(request, _UPLOAD_SECONDS)

        return handle if self.body_field else handler


def _declared_size(request: Request) -> int:
    """Refuses what the headers already rule out. A body in chunks may be of any size."""
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise Refusal(415, "unsupported_media_type", "Content-Type must be application/json")
    declared = request.headers.get("content-length", "")
    size = int(declared) if declared.isdecimal() else MAX_BODY_BYTES
    if size > MAX_BODY_BYTES:
        raise too_large()
    return size


async def _read_body(request: Request, patience: float | None) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(patience):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large()
    except TimeoutError:
        raise Refusal(408, "request_timeout", f"the body took over {patience} seconds") from None
    except ClientDisconnect:
        raise InputError("the connection closed before the body ended") from None
    return bytes(body)
