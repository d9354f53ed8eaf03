"""The gate over HTTP and MCP, a Python client for it, and the review page."""

from importlib import import_module
from typing import TYPE_CHECKING

from memsieve.service.extras import needing

if TYPE_CHECKING:
    from memsieve.service.app import create_app
    from memsieve.service.client import (
        AsyncClient,
        Client,
        RequestRefusedError,
        ServiceError,
        ServiceTimeoutError,
        ServiceUnreachableError,
    )
    from memsieve.service.wire import Governed

__all__ = [
    "AsyncClient",
    "Client",
    "Governed",
    "RequestRefusedError",
    "ServiceError",
    "ServiceTimeoutError",
    "ServiceUnreachableError",
    "create_app",
]

if not TYPE_CHECKING:
    # Imported on first use: MCP needs none of these, and the client needs no FastAPI.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'memsieve.service' has no attribute {name!r}")
        with needing("server"):
            home = import_module(f"{__name__}.{'app' if name == 'create_app' else 'client'}")
        return getattr(home, name)
