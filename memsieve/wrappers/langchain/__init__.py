"""LangChain: any retriever, and any vector store."""

from typing import Any, TypeVar, get_origin

from langchain_core.runnables import Runnable
from langchain_core.vectorstores import VectorStore

from memsieve.wrappers.backend import Backend
from memsieve.wrappers.langchain.retriever_backend import RetrieverBackend
from memsieve.wrappers.langchain.stores import StoreBackend


def backend_for(client: object) -> Backend | None:
    if isinstance(client, VectorStore):
        return StoreBackend(client)
    # A chain that ends in a retriever is one too. Each result is checked to be documents.
    if isinstance(client, Runnable):
        output = client.OutputType
        if (get_origin(output) or output) in (list, Any) or isinstance(output, TypeVar):
            return RetrieverBackend(client)
    return None
