"""The HTTP application."""

import os
from collections.abc import Callable, Collection
from importlib.metadata import version
from typing import Any

import anyio
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from memsieve.ledger import Ledger
from memsieve.service.bodies import JsonRoute
from memsieve.service.door import REVIEW_PATH, Door, caller_of, json_response
from memsieve.service.governor import Governor
from memsieve.service.keys import KeyFile
from memsieve.service.memories import memory_routes
from memsieve.service.refusals import Refusal, invalid
from memsieve.service.review import review_routes
from memsieve.service.wire import (
    GOVERN_MEM0_PATH,
    GOVERN_PATH,
    Governed,
    GovernMem0Request,
    GovernOptions,
    GovernRequest,
    Problem,
)

# A body this small is judged in less time than it is worth handing to a thread.
_INLINE_BYTES = 16_384
_LARGE_BODIES_AT_ONCE = 4
_REFUSED: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Refused"},
    503: {"model": Problem, "description": "The ledger or the key file is unavailable"},
}


def create_app(
    ledger: Ledger,
    *,
    keys: str | os.PathLike[str] | None = None,
    reviewer_key: str | None = None,
    hosts: Collection[str] = (),
) -> FastAPI:
    """Serves the ledger, and governs by its policy.

    Without `keys`, the path of a key file, it serves this machine only, and `reviewer_key` opens
    the review page. `hosts` are the server's names besides loopback's; "*" is any.
    """
    key_file = None if keys is None else KeyFile(keys)
    if key_file:
        key_file.live()
    app = FastAPI(
        title="memsieve",
        version=version("memsieve"),
        responses=_REFUSED,
        redirect_slashes=False,
        # FastAPI's documentation pages load scripts from elsewhere.
        docs=None,
        # Its telemetry logs failed validations, whose input is memory text.
        telemetry={"logs": False},
        exception_handlers={RequestValidationError: _on_invalid, HTTPException: _on_http_error},
    )
    app.add_middleware(Door, key_file, reviewer_key, hosts)
    app.include_router(_govern_routes(Governor(ledger.gate.policy)))
    app.include_router(memory_routes(ledger))
    app.include_router(review_routes(ledger))

    @app.get("/healthz")
    def health() -> dict[str, str]:
        """Whether the server is up and can read its ledger."""
        ledger.checkpoint()
        return {"status": "ok"}

    _document_keys(app)
    return app


def _govern_routes(governor: Governor) -> APIRouter:
    router = APIRouter(route_class=JsonRoute)
    # Its own threads, so that a stalled ledger cannot hold up requests that need none.
    limiter = anyio.CapacityLimiter(_LARGE_BODIES_AT_ONCE)

    async def answer(
        govern: Callable[..., object], body: GovernOptions, request: Request
    ) -> Response:
        caller = caller_of(request)
        if not caller.keyed and not body.tenant_id:
            body.tenant_id = request.headers.get("x-tenant-id", "")

        def work() -> Response:
            return json_response(govern(body, caller))

        if len(await request.body()) <= _INLINE_BYTES:
            return work()
        return await anyio.to_thread.run_sync(work, limiter=limiter)

    @router.post(GOVERN_PATH, response_model=Governed)
    async def govern_memory(body: GovernRequest, request: Request) -> Response:
        """Route candidates that carry their own labels. Nothing is stored."""
        return await answer(governor.govern, body, request)

    @router.post(GOVERN_MEM0_PATH, response_model=Governed)
    async def govern_mem0_search_results(body: GovernMem0Request, request: Request) -> Response:
        """Route Mem0's rows. Their metadata can lower a route and never raise one."""
        return await answer(governor.govern_mem0, body, request)

    return router


def _document_keys(app: FastAPI) -> None:
    """The door checks keys before any route, so FastAPI cannot know of them."""
    describe = app.openapi

    def describe_with_keys() -> dict[str, Any]:
        document = describe()
        document["components"]["securitySchemes"] = {
            "bearer": {"type": "http", "scheme": "bearer"},
            "apiKey": {"type": "apiKey", "in": "header", "name": "x-api-key"},
        }
        document["security"] = [{"bearer": []}, {"apiKey": []}, {}]
        return document

    app.openapi = describe_with_keys  # type: ignore[method-assign]


async def _on_invalid(request: Request, error: RequestValidationError) -> Response:
    # Each location starts with "body" or "query".
    refusal = invalid({**problem, "loc": problem["loc"][1:]} for problem in error.errors())
    return json_response(refusal.body, refusal.status)


async def _on_http_error(request: Request, error: HTTPException) -> Response:
    code = error.detail.lower().replace(" ", "_")
    message = f"{error.detail}. /openapi.json has the routes, and {REVIEW_PATH} is the review page."
    response = json_response(Refusal(error.status_code, code, message).body, error.status_code)
    response.headers.update(error.headers or {})
    return response
