"""The proxy. It lets through what its table classifies, and nothing else."""

import inspect
import logging
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, Self

import wrapt

from memsieve.errors import OwnershipError, UngovernedError, WriteHeldError
from memsieve.wrappers.backend import BYPASS, Handler, Table
from memsieve.wrappers.call import Call, run_now
from memsieve.wrappers.governor import Governor
from memsieve.wrappers.settling import settle

logger = logging.getLogger("memsieve")


def intercept(
    governor: Governor,
    handler: Handler,
    method: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
) -> Any:
    """Run a handler in place of a bare method. If that is async, so is the result."""
    call = Call(governor, method, args, kwargs)
    work = _enforce(call, handler) if governor.settings.enforce else _observe(call, handler)
    return work if call.asynchronous else run_now(work)


async def _enforce(call: Call, handler: Handler) -> Any:
    if call.governor.settings.require_principal and not call.principal:
        raise OwnershipError("this client needs a principal: make the call inside as_principal()")
    await settle(call)
    result = await handler(call)
    if call.held and call.governor.settings.on_hold == "raise":
        raise WriteHeldError(
            f"{len(call.held)} item(s) were held for review; the rest were written", call.held
        )
    return result


async def _observe(call: Call, handler: Handler) -> Any:
    """A trial: the caller gets the bare call's result, whatever the handler then does with it."""
    call.outcome.append(await call.forward())
    try:
        await _enforce(call, handler)
    except Exception as error:
        logger.error("could not judge a call (%s); it went through unjudged", type(error).__name__)
    return call.outcome[0]


def attribute(target: Any, name: str, governor: Governor, table: Table) -> Any:
    """What a wrapper gives for `target.name`."""
    kind, handler, inner_table = table.get(name, BYPASS)
    if handler:
        return wrapt.FunctionWrapper(
            getattr(target, name),
            lambda method, _, args, kwargs: intercept(governor, handler, method, args, kwargs),
        )
    if inner_table is not None:
        return Governed(getattr(target, name), governor, inner_table)
    if kind == "neutral" or not governor.settings.enforce:
        return getattr(target, name)
    if inspect.getattr_static(target, name, BYPASS) is BYPASS:
        raise AttributeError(f"{type(target).__name__!r} object has no attribute {name!r}")
    raise refusal(target, name)


def refusal(target: object, name: str) -> UngovernedError:
    return UngovernedError(
        f"{type(target).__name__}.{name} would go around the gate, so the wrapper refuses it. "
        "To use it on purpose, ungoverned, reach the bare client with memsieve.unwrap(client)"
    )


class Governed(wrapt.BaseObjectProxy[Any]):
    """Passes `isinstance` checks for the client that it wraps."""

    def __init__(self, client: Any, governor: Governor, table: Table) -> None:
        super().__init__(client)
        self._self_governor = governor
        self._self_table = table

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name.endswith("__"):
            return getattr(self.__wrapped__, name)
        return attribute(self.__wrapped__, name, self._self_governor, self._self_table)

    def __copy__(self) -> Self:
        return type(self)(self.__wrapped__, self._self_governor, self._self_table)

    def __enter__(self) -> Self:
        self.__wrapped__.__enter__()
        return self

    async def __aenter__(self) -> Self:
        await self.__wrapped__.__aenter__()
        return self

    def __getitem__(self, key: Any) -> NoReturn:
        raise refusal(self.__wrapped__, "__getitem__")

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise refusal(self.__wrapped__, "__setitem__")

    def __delitem__(self, key: Any) -> NoReturn:
        raise refusal(self.__wrapped__, "__delitem__")

    def __repr__(self) -> str:
        return f"<governed {type(self.__wrapped__).__name__}>"

    __str__ = __repr__

    def __format__(self, spec: str) -> str:
        return format(repr(self), spec)
