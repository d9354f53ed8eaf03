"""`govern`, and the calls that read through what it returns."""

import asyncio
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Literal, Protocol, overload

from memsieve.adapters import Adapter
from memsieve.adapters.base import Description
from memsieve.errors import InputError
from memsieve.gate import Admission, Gate, Principal, TrustSource, as_principal
from memsieve.gate.labels import Keys
from memsieve.gate.ownership import read_principal
from memsieve.gate.reading import check_trust
from memsieve.ledger import Ledger
from memsieve.policies import PolicySource
from memsieve.schema import ContextMode
from memsieve.signals.finding import Finding
from memsieve.wrappers.backend import Backend, Owner
from memsieve.wrappers.call import Session, listener, run_now
from memsieve.wrappers.custom import CustomBackend, Kind
from memsieve.wrappers.governor import Governor, Settings, find_governor, governor_of

if TYPE_CHECKING:
    from memsieve.wrappers.markdown import Folder


# The package that a client's class comes from, and our module whose `backend_for` knows it.
_MODULES = {
    "mem0": "mem0",
    "chromadb": "chroma",
    "zep_cloud": "zep",
    "zep_python": "zep",
    "langchain_core": "langchain",
    "langgraph": "langgraph",
    "pathlib": "markdown",
    "memsieve": "markdown",
}


class _Govern[**Options](Protocol):
    """For type checkers: a path gives a `Folder`, and any other client keeps its own type."""

    @overload
    def __call__(self, client: Path, /, *_: Options.args, **options: Options.kwargs) -> Folder: ...
    @overload
    def __call__[Client](
        self, client: Client, /, *_: Options.args, **options: Options.kwargs
    ) -> Client: ...


def _overloaded[**Options](function: Callable[Concatenate[Any, Options], Any]) -> _Govern[Options]:
    return function


@_overloaded
def govern[Client](
    client: Client,
    *,
    policy: PolicySource = "standard",
    trust: TrustSource = "known",
    principal: Principal | None = None,
    require_principal: bool = False,
    ledger: Ledger | str | os.PathLike[str] | Literal[True] | None = True,
    on_admission: Callable[[Admission], object] | None = None,
    inspect: Literal["drop", "label"] = "drop",
    on_hold: Literal["continue", "raise"] = "continue",
    enforce: bool = True,
    record_all: bool = False,
    store: str | None = None,
    to_candidate: Callable[[Any], Description] | None = None,
    methods: Mapping[str, Kind] | None = None,
    clock: Callable[[], datetime] | None = None,
    context_mode: ContextMode = "standard",
    max_prompt_chars: int | None = None,
    owner_key: str | None = None,
    namespaces: Sequence[Sequence[str]] | None = None,
    keys: Keys | None = None,
    detectors: Sequence[Callable[[str], Iterable[Finding]]] = (),
) -> Client:
    """Wrap a client, so that reads return only usable memories and writes are screened.

    `ledger` is a path, a URL or a `Ledger`. By default it is `MEMSIEVE_LEDGER`, or else
    `.memsieve/ledger.db`; `None` keeps no state. docs/backends.md describes every option.
    """
    if find_governor(client):
        raise InputError("this client is governed already; wrap memsieve.unwrap(client) instead")
    check_trust(trust)
    _check_choice("inspect", inspect, ("drop", "label"))
    _check_choice("on_hold", on_hold, ("continue", "raise"))
    # A setting that came out as `None` or "" must not turn the gate off.
    if not isinstance(enforce, bool):
        raise InputError("enforce must be True or False")
    if on_admission is not None and not callable(on_admission):
        raise InputError("on_admission must be a function that takes an Admission")
    if isinstance(client, type):
        raise InputError(f"govern takes a client, not its class: pass {client.__name__}(...)")
    if methods and not to_candidate:
        raise InputError("methods= is for a custom store, which needs to_candidate= too")
    backend = CustomBackend(client, to_candidate, methods) if to_candidate else _backend_for(client)
    gate = Gate(
        policy,
        clock=clock,
        context_mode=context_mode,
        max_prompt_chars=max_prompt_chars,
        owner_key=owner_key,
        keys=keys,
        detectors=detectors,
    )
    if not callable(trust) and not gate.policy.admits(trust):
        warnings.warn(
            f'policy "{gate.policy.name}" admits nothing from a store with trust="{trust}", so '
            "every read will be empty; pass a higher trust=, or a function that rates each row",
            stacklevel=2,
        )
    allowed = None if principal is None else read_principal(principal)
    if ledger is not None and not isinstance(ledger, Ledger):
        ledger = Ledger(None if ledger is True else ledger, policy=gate.policy, clock=clock)
    settings = Settings(
        gate,
        trust,
        allowed,
        ledger,
        on_admission,
        inspect,
        on_hold,
        enforce,
        record_all,
        namespaces,
        require_principal,
    )
    governed: Client = backend.wrap(Governor(client, backend, settings, store))
    return governed


def unwrap[Client](client: Client) -> Client:
    """The bare client. Nothing that it does is governed."""
    bare: Client = getattr(client, "__wrapped__", governor_of(client).client)
    return bare


def recall(
    client: object,
    query: str,
    /,
    *args: Any,
    principal: Principal | None = None,
    context_mode: ContextMode | None = None,
    max_prompt_chars: int | None = None,
    **options: Any,
) -> Admission:
    """Search, and give the decision on every row found. Other arguments go to the search."""
    governed = client if find_governor(client) else govern(client)
    governor = governor_of(governed)
    if governor.backend.is_async(governor.client):
        raise InputError("this client is async; use await memsieve.arecall(...)")
    with _listening(principal) as heard:
        governor.backend.search(governed, query, *args, **options)
    return _outermost(heard, query).prompted(context_mode, max_prompt_chars)


async def arecall(
    client: object,
    query: str,
    /,
    *args: Any,
    principal: Principal | None = None,
    context_mode: ContextMode | None = None,
    max_prompt_chars: int | None = None,
    **options: Any,
) -> Admission:
    """`recall`, for async code. A sync client is searched in a thread."""
    governed = client if find_governor(client) else await asyncio.to_thread(lambda: govern(client))
    governor = governor_of(governed)
    backend = governor.backend
    search = backend.search if backend.is_async(governor.client) else backend.asearch
    with _listening(principal) as heard:
        await search(governed, query, *args, **options)
    return _outermost(heard, query).prompted(context_mode, max_prompt_chars)


def stored_rows(client: object, owner: Owner | None = None) -> tuple[Adapter, Iterator[Any]]:
    """Every raw row of a store, ungoverned, with the adapter that reads them. For audits."""
    governor = find_governor(client) or governor_of(govern(client, ledger=None))
    if governor.backend.is_async(governor.client):
        raise InputError("an audit needs the store's sync client")

    def rows() -> Iterator[Any]:
        pages = governor.backend.scan(Session(governor, asynchronous=False), owner or {})

        async def next_page() -> Sequence[Any] | None:
            return await anext(pages, None)

        while (page := run_now(next_page())) is not None:
            yield from page

    return governor.backend.adapter, rows()


def _backend_for(client: object) -> Backend:
    for kind in type(client).__mro__:
        if module := _MODULES.get(kind.__module__.partition(".")[0]):
            backend: Backend | None = import_module(f"{__package__}.{module}").backend_for(client)
            if backend:
                return backend
    raise InputError(
        f"memsieve does not know a {type(client).__name__}. It wraps Mem0, Zep, Chroma, LangChain "
        "and LangGraph clients, and a Path to markdown; for another store, pass to_candidate="
    )


def _check_choice(option: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{option} must be one of {', '.join(choices)}")


@contextmanager
def _listening(principal: Principal | None) -> Iterator[list[Admission]]:
    heard: list[Admission] = []
    token = listener.set(heard)
    try:
        with nullcontext() if principal is None else as_principal(principal):
            yield heard
    finally:
        listener.reset(token)


def _outermost(heard: list[Admission], query: str) -> Admission:
    if not heard:
        raise InputError("the search could not be judged; see the memsieve logger")
    # A retriever may itself use wrapped clients. The outermost call reports last.
    heard[-1].query_text = query
    return heard[-1]
