"""Zep: `Zep` and `AsyncZep`, of zep-cloud 4 and of zep-python 2."""

from typing import Any

from memsieve.errors import InputError
from memsieve.wrappers.backend import Backend
from memsieve.wrappers.zep.cloud import Cloud
from memsieve.wrappers.zep.community import Community


def backend_for(client: Any) -> Backend | None:
    if not hasattr(client, "user"):
        return None  # A sub-client, such as `client.graph`.
    if hasattr(client, "memory"):
        return Community()
    if not hasattr(client.graph, "search_edges"):
        raise InputError(
            "govern() needs zep-cloud 4; pass an older version's results to Gate.admit_results"
        )
    return Cloud()
