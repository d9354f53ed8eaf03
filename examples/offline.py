"""A real Mem0 that needs no network and no API key, for the examples, tests and benchmarks.

Only the two models are stand-ins. The embedder hashes words, and the LLM "extracts" whatever
you put in `memory.llm.facts`.
"""

import atexit
import json
import logging
import os
import re
import shutil
import tempfile
import zlib
from unittest.mock import patch

DIMENSIONS = 256
SCRATCH = tempfile.mkdtemp(prefix="memsieve-")
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)

# The backends read these once, when they are imported.
os.environ.update(MEM0_TELEMETRY="False", ANONYMIZED_TELEMETRY="False", MEM0_DIR=SCRATCH)
logging.getLogger("mem0").setLevel(logging.ERROR)


def embed(text):
    # The constant first component keeps every score above Mem0's threshold.
    vector = [1.0] + [0.0] * (DIMENSIONS - 1)
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    length = sum(x * x for x in vector) ** 0.5
    return [x / length for x in vector]


class WordEmbedder:
    def embed(self, text, memory_action=None):
        return embed(text)

    def embed_batch(self, texts, memory_action=None):
        return [embed(text) for text in texts]


class ScriptedLLM:
    def __init__(self):
        self.facts = []
        self.prompts = []

    def generate_response(self, messages, **options):
        self.prompts.append(messages[-1]["content"])
        return json.dumps({"memory": [{"text": fact} for fact in self.facts]})


def mem0_memory(folder=None, *, asynchronous=False, provider="qdrant"):
    """An empty `mem0.Memory` or `AsyncMemory`, on local Qdrant or Chroma."""
    import mem0

    folder = folder or tempfile.mkdtemp(dir=SCRATCH)
    store = {"path": f"{folder}/{provider}"}
    if provider == "qdrant":
        store |= {"embedding_model_dims": DIMENSIONS, "on_disk": True}
    config = {
        "history_db_path": f"{folder}/history.db",
        "vector_store": {"provider": provider, "config": store},
    }
    with (
        patch("mem0.utils.factory.EmbedderFactory.create", return_value=WordEmbedder()),
        patch("mem0.utils.factory.LlmFactory.create", return_value=ScriptedLLM()),
    ):
        memory = (mem0.AsyncMemory if asynchronous else mem0.Memory).from_config(config)
    if provider == "qdrant":
        atexit.register(memory.vector_store.client.close)  # Local Qdrant locks its folder.
    return memory


def chroma_embedder():
    """The word embedder, as Chroma takes it. Chroma's own downloads a model."""
    import chromadb

    class Words(chromadb.EmbeddingFunction):
        def __init__(self):
            pass

        def __call__(self, input):
            return [embed(text) for text in input]

        @staticmethod
        def name():
            return "words"

        @staticmethod
        def build_from_config(config):
            return Words()

        def get_config(self):
            return {}

    return Words()


def chroma_collection(folder=None):
    """An empty collection of an embedded Chroma."""
    import chromadb

    client = chromadb.PersistentClient(folder or tempfile.mkdtemp(dir=SCRATCH))
    return client.get_or_create_collection("notes", embedding_function=chroma_embedder())


def langchain_embeddings():
    """The word embedder, as LangChain and LangGraph take it."""
    from langchain_core.embeddings import Embeddings

    class Words(Embeddings):
        def embed_documents(self, texts):
            return [embed(text) for text in texts]

        def embed_query(self, text):
            return embed(text)

    return Words()


def qdrant_store(folder=None):
    """An empty LangChain vector store on local Qdrant."""
    from langchain_qdrant import QdrantVectorStore

    store = QdrantVectorStore.construct_instance(
        langchain_embeddings(),
        client_options={"path": str(folder)} if folder else {"location": ":memory:"},
        collection_name="notes",
    )
    atexit.register(store.client.close)
    return store
