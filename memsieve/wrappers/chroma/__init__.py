"""Chroma: collections, and clients, which hand out wrapped collections. Sync and async."""

from chromadb.api import AsyncClientAPI, ClientAPI
from chromadb.api.models.CollectionCommon import CollectionCommon

from memsieve.wrappers.backend import Backend
from memsieve.wrappers.chroma.backends import ClientBackend, CollectionBackend


def backend_for(client: object) -> Backend | None:
    if isinstance(client, CollectionCommon):
        return CollectionBackend()
    return ClientBackend() if isinstance(client, ClientAPI | AsyncClientAPI) else None
