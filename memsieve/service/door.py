"""What every HTTP request passes first: where it comes from, and whose it is."""

import functools
import logging
import re
import secrets
from base64 import b64decode
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

import orjson
from fastapi import Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memsieve.errors import InputError
from memsieve.ledger.validation import check_name
from memsieve.service.addresses import is_loopback
from memsieve.service.keys import KEY_PREFIX, Caller, KeyFile
from memsieve.service.refusals import Refusal, refusal_for

logger = logging.getLogger("memsieve")

VISITOR_HEADER = "x-cain-visitor"
REVIEW_PATH = "/review"

_OPEN_PATHS = ("/healthz", "/openapi.json")
_FORWARDED = ("forwarded", "x-forwarded-for", "x-real-ip")
_REQUEST_ID = re.compile(r"[!-~]{1,200}")
_ALWAYS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]

Headers = Mapping[str, str]


@functools.lru_cache(maxsize=256)
def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _stated_name(host: str) -> str:
    """An operator may give a name with its scheme or port."""
    bare_ipv6 = host.count(":") > 1 and "/" not in host and "[" not in host
    return host.lower() if bare_ipv6 else _host_name(host.rpartition("://")[2]) or host


def json_response(body: object, status: int = 200) -> Response:
    return Response(orjson.dumps(body), status, media_type="application/json")


class Door:
    """ASGI middleware. It refuses strangers before their body is read, and words every failure."""

    def __init__(
        self,
        app: ASGIApp,
        keys: KeyFile | None,
        reviewer_key: str | None,
        hosts: Collection[str],
    ) -> None:
        self.app, self.keys, self.reviewer_key = app, keys, reviewer_key
        self.hosts = {_stated_name(host) for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        headers = {
            key.decode("latin-1"): value.decode("latin-1") for key, value in scope["headers"]
        }
        request_id = headers.get("x-request-id", "")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = secrets.token_hex(16)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                ours = [(b"x-request-id", request_id.encode()), *_ALWAYS]
                message["headers"] = [*message["headers"], *ours]
            await send(message)

        path = scope["path"].removeprefix(scope.get("root_path", ""))
        reviewing = path.startswith(REVIEW_PATH)
        try:
            self._check_origin(scope, headers)
            if path not in _OPEN_PATHS:
                scope["caller"] = self._reviewer(headers) if reviewing else self._agent(headers)
            await self.app(scope, receive, send_with_headers)
        except Exception as error:
            refusal = refusal_for(error)
            response = json_response(refusal.body, refusal.status)
            if refusal.status == 401:
                scheme = 'Basic realm="memsieve review"' if reviewing else "Bearer"
                response.headers["www-authenticate"] = scheme
            await response(scope, receive, send_with_headers)
        return None

    def _check_origin(self, scope: Scope, headers: Headers) -> None:
        """A page on another site can name this server, or make its own name resolve to it."""
        host = headers.get("host", "")
        name = _host_name(host)
        if not (is_loopback(name) or name in self.hosts or "*" in self.hosts):
            message = "the Host header is not a name of this server; --allow-host adds one"
            raise Refusal(403, "host_forbidden", message)
        origin = headers.get("origin")
        # Following a link from elsewhere only shows a page to the person who clicked.
        linked = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        if (origin is not None and origin.partition("://")[2] != host) or (
            headers.get("sec-fetch-site") in ("cross-site", "same-site") and not linked
        ):
            raise Refusal(403, "origin_forbidden", "other web pages may not call this server")
        peer = scope.get("client")
        # A proxy or a tunnel on this machine makes every stranger look local.
        remote = (peer and not is_loopback(peer[0])) or not headers.keys().isdisjoint(_FORWARDED)
        if remote and not self.keys:
            message = "without keys, only this machine is served, and through no proxy"
            raise Refusal(403, "keys_required", message)

    def _agent(self, headers: Headers) -> Caller:
        secret = _bearer(headers)
        if self.keys:
            return self._holder(secret)
        # Ignoring the keys would give all their holders one owner's memories.
        if secret.startswith(KEY_PREFIX) and not self._is_local_reviewer(secret):
            raise Refusal(401, "unauthorized", "this server has no keys: start it with --keys")
        if VISITOR_HEADER not in headers:
            return Caller(None, "trusted")
        visitor = headers[VISITOR_HEADER].encode("latin-1").decode("utf-8", "surrogateescape")
        check_name("the X-CAIN-Visitor header", visitor)
        return Caller(visitor, "trusted")

    def _reviewer(self, headers: Headers) -> Caller:
        # A browser sends a Basic password to this origin only. It would send a cookie to any port.
        secret = _password(headers) or _bearer(headers)
        if self._is_local_reviewer(secret):
            return Caller("local reviewer", "trusted", "reviewer", keyed=True)
        caller = self._holder(secret)
        if caller.role != "reviewer":
            raise Refusal(403, "role_forbidden", "reviewing takes a reviewer's key")
        return caller

    def _is_local_reviewer(self, secret: str) -> bool:
        key = self.reviewer_key or ""
        return bool(key) and secrets.compare_digest(secret.encode(), key.encode())

    def _holder(self, secret: str) -> Caller:
        try:
            caller = self.keys and self.keys.caller(secret)
        except InputError as error:
            logger.error("%s", error)
            raise Refusal(503, "keys_unavailable", "the server cannot read its keys") from error
        if not caller:
            details = {"required_header": "authorization or x-api-key"}
            raise Refusal(401, "unauthorized", "this needs a valid key", details=details)
        return caller


def _bearer(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else headers.get("x-api-key", "")


def _password(headers: Headers) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    try:
        return b64decode(token).decode().partition(":")[2] if scheme.lower() == "basic" else None
    except ValueError:
        return None


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller
