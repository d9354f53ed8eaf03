"""The review page. The door lets only a reviewer reach it."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from memsieve.errors import InputError, LedgerError
from memsieve.ledger import Ledger, UnknownIdError
from memsieve.ledger.views import ItemKind
from memsieve.service.chain_status import ChainStatus
from memsieve.service.door import REVIEW_PATH, caller_of
from memsieve.service.highlight import highlighted, visible
from memsieve.service.refusals import refusal_for

PAGE_SIZE = 20
PAGE_CHARACTERS = 200_000

Verdict = Literal["approve", "reject", "settle"]
Count = Annotated[int, Query(ge=0)]

_PAGES = Path(__file__).with_name("pages")
_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",
}


def _link(path: str = "", **query: object) -> str:
    stated = urlencode({name: value for name, value in query.items() if value})
    return f"{REVIEW_PATH}{path}{stated and '?'}{stated}"


_templates = Environment(
    loader=FileSystemLoader(_PAGES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    visible=visible, highlighted=highlighted, time=lambda at: f"{at:%Y-%m-%d %H:%M:%S} UTC"
)
_templates.globals.update(link=_link, size=PAGE_SIZE)


def _page(name: str, request: Request, status: int = 200, **values: Any) -> Response:
    html = _templates.get_template(name).render(reviewer=caller_of(request).owner, **values)
    return HTMLResponse(html, status, _HEADERS)


class _PageRoute(APIRoute):
    """A route whose failures are pages too."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            try:
                return await handler(request)
            except InputError as error:
                status, message = 404 if isinstance(error, UnknownIdError) else 409, str(error)
            except LedgerError as error:
                status, message = 503, str(refusal_for(error))
            return _page("problem.html", request, status, message=message, chain=None)

        return handle


def review_routes(ledger: Ledger) -> APIRouter:
    router = APIRouter(prefix=REVIEW_PATH, route_class=_PageRoute, include_in_schema=False)
    review, chain = ledger.review, ChainStatus(ledger)

    @router.get("")
    def queue(
        request: Request,
        kind: ItemKind | None = None,
        offset: Count = 0,
        done: Verdict | None = None,
        id: str = "",
    ) -> Response:
        items, more = review.page(kind, offset=offset, limit=PAGE_SIZE, characters=PAGE_CHARACTERS)
        view: dict[str, Any] = {
            "kind": kind,
            "offset": offset,
            "more": more,
            "done": done,
            "id": id,
        }
        return _page("queue.html", request, items=items, chain=chain.recent(), **view)

    @router.get("/memory")
    def memory(request: Request, id: str) -> Response:
        id = id.strip()
        history = review.history(id)
        try:
            item = review.item(id)
        except UnknownIdError:  # It was erased, and only its history is left.
            item = None
        return _page("memory.html", request, item=item, entries=history, chain=chain.recent())

    @router.get("/chain")
    def whole_chain(request: Request) -> Response:
        return _page("chain.html", request, chain=chain.fresh(), entries=review.log(50)[::-1])

    @router.post("/{verdict}")
    def give(
        request: Request,
        verdict: Verdict,
        id: str,
        keep: str = "",
        kind: ItemKind | None = None,
        offset: Count = 0,
        at: Count = 0,
    ) -> Response:
        reviewer = caller_of(request).owner or ""
        if verdict == "settle":
            review.settle(id, keep=keep, reviewer=reviewer)
        else:
            (review.approve if verdict == "approve" else review.reject)(id, reviewer=reviewer)
        back = _link(kind=kind, offset=offset, done=verdict, id=id)
        return RedirectResponse(f"{back}#item-{at}", 303)

    @router.get("/static/{name}")
    def static(name: Literal["review.css", "review.js"]) -> Response:
        return FileResponse(_PAGES / name)

    return router
