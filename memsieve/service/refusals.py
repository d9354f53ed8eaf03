"""Refusing a request: its cause in Aionis's error format, with none of its text."""

import logging
import re
import traceback
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import orjson

from memsieve.errors import InputError, LedgerError, MemsieveError, OwnershipError
from memsieve.schema import MAX_NESTING
from memsieve.service.wire import MAX_BODY_BYTES

logger = logging.getLogger("memsieve")

# A candidate's metadata starts at a body's fourth level.
MAX_DEPTH = MAX_NESTING + 3
MAX_CONTAINERS = 20_000
MAX_VALUES = 100_000

_MOST_ISSUES = 20
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_FIELD_NAME = re.compile(r"[A-Za-z_]{1,32}")


class Refusal(MemsieveError):
    def __init__(self, status: int, code: str, message: str, **more: Any) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"status": status, "error": code, "message": message, **more}


def invalid(errors: Iterable[Mapping[str, Any]]) -> Refusal:
    """From pydantic's errors, whose `input` is left out."""
    issues = [
        {"path": ".".join(map(_step, error["loc"])), "message": error["msg"]}
        for error in islice(errors, _MOST_ISSUES)
    ]
    message = ": ".join(filter(None, issues[0].values()))
    details = {"contract": "error_v1", "issues": issues}
    return Refusal(400, "invalid_request", message, details=details, issues=issues)


def _step(step: object) -> str:
    # The caller chooses an unknown key, so it is shown only if it looks like a misspelt field.
    return str(step) if isinstance(step, int) or _FIELD_NAME.fullmatch(str(step)) else "*"


def refusal_for(error: Exception) -> Refusal:
    """What the caller is told about any failure."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, InputError):
        return invalid([{"loc": (), "msg": str(error)}])
    if isinstance(error, OwnershipError):
        return Refusal(403, "forbidden", str(error))
    if isinstance(error, LedgerError):
        # Its message may name a host or a path, which only the operator needs.
        logger.error("%s", error)
        message = "the ledger cannot be reached or written, so the request was not confirmed"
        return Refusal(503, "ledger_unavailable", message)
    # Another library's message might quote a memory, so only its place is logged.
    place = "".join(traceback.format_tb(error.__traceback__))
    logger.error("a request raised %s\n%s", type(error).__name__, place)
    return Refusal(500, "internal_error", "the request failed; the server's log says where")


def read_json(body: bytes) -> Any:
    # A parser takes a second to build the million arrays that fit in a body, so count them first.
    if _is_crowded(body) and _is_crowded(_STRING.sub(b"", body, 2 * MAX_VALUES)):
        raise _too_complex()
    try:
        parsed = orjson.loads(body.removeprefix(BOM_UTF8))
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:
            raise _too_deep() from None
        raise InputError(f"the body is not JSON in UTF-8: {error}") from None
    check_shape(parsed)
    return parsed


def _is_crowded(json: bytes) -> bool:
    most = MAX_VALUES + MAX_CONTAINERS
    return len(json) > most and sum(map(json.count, b",[{")) > most


def check_shape(body: object) -> None:
    """Refuse parsed JSON that is too deep or has too many parts, before anything reads it."""
    level: list[Any] = [[body]]
    containers = values = 0
    for _ in range(MAX_DEPTH + 1):
        inside: list[Any] = []
        for node in level:
            inside += node.values() if type(node) is dict else node
        values += len(inside)
        if values <= MAX_VALUES:
            level = [node for node in inside if type(node) is dict or type(node) is list]
            containers += len(level)
        if values > MAX_VALUES or containers > MAX_CONTAINERS:
            raise _too_complex()
        if not level:
            return
    raise _too_deep()


def _too_complex() -> Refusal:
    limits = f"{MAX_CONTAINERS:,} objects and arrays, however nested, or {MAX_VALUES:,} values"
    return Refusal(400, "request_body_too_complex", f"the body has more than {limits}")


def _too_deep() -> Refusal:
    return Refusal(400, "request_nesting_too_deep", f"the body is nested over {MAX_DEPTH} deep")


def too_large() -> Refusal:
    return Refusal(413, "request_body_too_large", f"the body is over {MAX_BODY_BYTES >> 20} MiB")
