"""Clients for `memsieve serve`. A call that gets no valid answer raises: it never passes.

ServiceError                    also raised for an answer that is not this protocol's
├── ServiceUnreachableError     no answer came
│   └── ServiceTimeoutError     none came in time
└── RequestRefusedError         the server said no, and why
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, TypedDict, Unpack

import httpx
from pydantic import ValidationError
from pydantic_core import to_json

from memsieve.errors import InputError, MemsieveError
from memsieve.schema import Candidate, ContextMode, Trust
from memsieve.service.addresses import DEFAULT_PORT, is_loopback
from memsieve.service.wire import GOVERN_MEM0_PATH, GOVERN_PATH, Governed, Mode, Problem

DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"
Candidates = Iterable[Candidate | Mapping[str, Any]]


class ServiceError(MemsieveError):
    pass


class ServiceUnreachableError(ServiceError, ConnectionError):
    pass


class ServiceTimeoutError(ServiceUnreachableError):
    pass


class RequestRefusedError(ServiceError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.status, self.code, self.issues = problem.status, problem.error, problem.issues

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.args[0].message}"


class Options(TypedDict, total=False):
    mode: Mode
    context_mode: ContextMode
    include_records: bool
    tenant_id: str
    scope: str
    run_id: str


class Client:
    """`timeout` is in seconds, for each of connecting, sending and waiting for the answer."""

    def __init__(
        self, url: str = DEFAULT_URL, *, key: str | None = None, timeout: float = 10
    ) -> None:
        self._http = httpx.Client(**_settings(url, key, timeout))

    def govern_memory(
        self, *, query_text: str, candidates: Candidates, **options: Unpack[Options]
    ) -> Governed:
        """Route candidates that carry their own labels."""
        return self._post(GOVERN_PATH, _candidates_body(query_text, candidates, options))

    def govern_mem0_search_results(
        self,
        *,
        query_text: str,
        mem0_results: Any,
        trust: Trust = "known",
        **options: Unpack[Options],
    ) -> Governed:
        """Route what Mem0 returned. No row is trusted more than `trust`, whatever it says."""
        return self._post(GOVERN_MEM0_PATH, _mem0_body(query_text, mem0_results, trust, options))

    def _post(self, path: str, body: dict[str, Any]) -> Governed:
        with _reaching():
            return _read(self._http.post(path, content=_encode(body)), body)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient:
    """`Client`, for asyncio."""

    def __init__(
        self, url: str = DEFAULT_URL, *, key: str | None = None, timeout: float = 10
    ) -> None:
        self._http = httpx.AsyncClient(**_settings(url, key, timeout))

    async def govern_memory(
        self, *, query_text: str, candidates: Candidates, **options: Unpack[Options]
    ) -> Governed:
        return await self._post(GOVERN_PATH, _candidates_body(query_text, candidates, options))

    async def govern_mem0_search_results(
        self,
        *,
        query_text: str,
        mem0_results: Any,
        trust: Trust = "known",
        **options: Unpack[Options],
    ) -> Governed:
        body = _mem0_body(query_text, mem0_results, trust, options)
        return await self._post(GOVERN_MEM0_PATH, body)

    async def _post(self, path: str, body: dict[str, Any]) -> Governed:
        with _reaching():
            return _read(await self._http.post(path, content=_encode(body)), body)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _settings(url: str, key: str | None, timeout: float) -> dict[str, Any]:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError(f"the server's address must be a URL, such as {DEFAULT_URL}")
    headers = {"content-type": "application/json"}
    if key is not None:
        key = key.strip()
        if not (key and key.isascii() and key.isprintable()):
            raise InputError("the key is empty, or has a character that no key has")
        headers["authorization"] = f"Bearer {key}"
    # A proxy named in the environment must not be sent memories that are meant for this machine.
    remote = not is_loopback(address.host)
    return {"base_url": address, "headers": headers, "timeout": timeout, "trust_env": remote}


def _candidates_body(query_text: str, candidates: Candidates, options: Options) -> dict[str, Any]:
    candidates = list(candidates)
    if not all(isinstance(it, Candidate | Mapping) for it in candidates):
        raise InputError("candidates must be a list of Candidates or dicts")
    plain = [
        it.model_dump(exclude_none=True) if isinstance(it, Candidate) else dict(it)
        for it in candidates
    ]
    return {"query_text": query_text, "candidates": plain, **options}


def _mem0_body(query_text: str, results: Any, trust: Trust, options: Options) -> dict[str, Any]:
    defaults = {"mode": "firewall", "include_records": True}
    return {
        "query_text": query_text,
        "mem0_results": results,
        "trust": trust,
        **defaults,
        **options,
    }


def _encode(body: dict[str, Any]) -> bytes:
    try:
        return to_json(body, inf_nan_mode="null")
    except ValueError:
        raise InputError("the request holds a value that JSON cannot carry") from None


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except httpx.TimeoutException as error:
        raise ServiceTimeoutError(f"{_server(error)} did not answer in time") from error
    except httpx.RequestError as error:
        raise ServiceUnreachableError(f"{_server(error)} cannot be reached: {error}") from error


def _server(error: httpx.RequestError) -> str:
    return f"the memsieve server at {error.request.url.netloc.decode()}"


def _read(response: httpx.Response, sent: dict[str, Any]) -> Governed:
    try:
        if not response.is_success:
            raise RequestRefusedError(Problem.model_validate_json(response.content))
        governed = Governed.model_validate_json(response.content)
    except ValidationError:
        raise ServiceError(f"the answer (HTTP {response.status_code}) is not memsieve's") from None
    if "candidates" in sent and len(governed.decisions) != len(sent["candidates"]):
        raise ServiceError("the answer does not have one decision for each candidate")
    return governed
