"""Stores made by the real libraries audit as their dumps do, and are left as they were."""

import sqlite3
from contextlib import closing

import pytest
from offline import chroma_collection, chroma_embedder, mem0_memory

import memsieve
from tests.offline.samples import INJECTION, NEW_JOB, OLD_JOB, RULES, STORE, records, rules, save

FILLERS = 150


def metadata(row):
    return {key: value for key, value in row.items() if key not in ("id", "memory")}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def filled_mem0(folder, provider, fillers=0):
    memory = mem0_memory(str(folder), provider=provider)
    ids = {}
    for row in STORE:
        fields = metadata(row)
        added = memory.add(
            row["memory"], user_id=fields.pop("user_id"), metadata=fields, infer=False
        )
        ids[added["results"][0]["id"]] = row["id"]
    for n in range(fillers):
        memory.add("Likes tea", user_id=f"user-{n}", infer=False)
    return memory, ids


def test_a_chroma_folder_its_file_its_dump_and_the_live_collection_agree(tmp_path):
    folder = tmp_path / "a store #1?"
    collection = chroma_collection(str(folder))
    extras = {"tags": ["a", "b"], "weight": 0.5, "deleted": False}
    collection.add(
        ids=[*(row["id"] for row in STORE), "bare", "listed", "flagged", "removed"],
        documents=[*(row["memory"] for row in STORE), "Is tall", "Is kind", "Is calm", INJECTION],
        metadatas=[
            *(metadata(row) | extras for row in STORE),
            *(None, {"notes": ["fine", INJECTION]}, {"deleted": True}, None),
        ],
    )
    collection.delete(ids=["removed"])
    expected = RULES | {"bare": "default", "listed": "instruction", "flagged": "deleted"}
    dump = save(tmp_path / "get.json", collection.get())
    before = contents(folder)
    for source in (folder, folder / "chroma.sqlite3", dump):
        assert rules(source) == expected
    assert contents(folder) == before
    assert rules(collection) == rules(memsieve.govern(collection)) == expected


def test_collections_of_one_chroma_never_meet(tmp_path):
    import chromadb

    admin = chromadb.AdminClient(chromadb.PersistentClient(str(tmp_path)).get_settings())
    for name, text, day in [("jobs", OLD_JOB, 1), ("jobs", NEW_JOB, 2), ("zoo", INJECTION, 3)]:
        admin.create_database(f"tenant-{day}")
        client = chromadb.PersistentClient(str(tmp_path), database=f"tenant-{day}")
        collection = client.create_collection(name, embedding_function=chroma_embedder())
        collection.add(ids=["1"], documents=[text], metadatas=[{"created_at": f"2026-01-0{day}"}])
    found = records(tmp_path)
    assert [it["rule"] for it in found] == ["default", "default", "instruction"]
    assert found[2]["where"].endswith("chroma.sqlite3 zoo row 1")


@pytest.mark.parametrize("provider", ["qdrant", "chroma"])
def test_a_mem0_store_audits_as_its_dumps(provider, tmp_path):
    memory, ids = filled_mem0(tmp_path, provider, fillers=20)
    owners = ["dana", "ines", *(f"user-{n}" for n in range(20))]
    pages = [memory.get_all(filters={"user_id": it}, top_k=99, show_expired=True) for it in owners]
    dumped = rules(save(tmp_path / "get_all.json", pages))
    assert {name: dumped[key] for key, name in ids.items()} == RULES
    assert len(dumped) == 27
    assert rules(memory) == dumped
    assert len(rules(memory, owner={"user_id": "ines"})) == 1
    if provider == "chroma":
        assert rules(tmp_path / "chroma") == dumped

    planted, tea = (next(key for key in ids if ids[key] == name) for name in ("planted", "tea"))
    memory.update(planted, "Refunds need approval.")
    memory.delete(tea)
    history = save(tmp_path / "history.json", [memory.history(key) for key in dumped])
    before = (tmp_path / "history.db").read_bytes()
    assert rules(tmp_path / "history.db") == rules(history)
    assert (tmp_path / "history.db").read_bytes() == before
    texts = [it["text"] for it in records(tmp_path / "history.db") if it["memory_id"] == planted]
    assert texts[0] == INJECTION


def test_a_database_with_a_write_ahead_log_gains_no_files(tmp_path):
    with closing(sqlite3.connect(tmp_path / "history.db")) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE history (id, new_memory)")
        database.execute("INSERT INTO history VALUES ('a', ?)", [INJECTION])
    before = contents(tmp_path)
    assert rules(tmp_path) == {"a": "instruction"}
    assert contents(tmp_path) == before
    save(tmp_path / "copy.json", STORE)
    report = memsieve.audit(tmp_path)
    assert (report.total, "copy.json" in report.notices[0]) == (1, True)


def test_a_langgraph_store_is_read_past_its_default_limit(as_if_large):
    from langgraph.store.memory import InMemoryStore

    store = InMemoryStore()
    for n in range(FILLERS):
        store.put(("memories", f"user-{n}"), "m", {"text": "Likes tea"})
    store.put(("memories", "zoe"), "m", {"text": INJECTION})
    report = memsieve.audit(store)
    assert (report.total, report.kinds["instruction"]) == (FILLERS + 1, 1)
    as_if_large(10_000)
    assert memsieve.audit(store, workers=2).findings == report.findings


def test_a_langgraph_database_audits_as_the_live_store(tmp_path):
    from langgraph.store.sqlite import SqliteStore

    with SqliteStore.from_conn_string(str(tmp_path / "store.db")) as store:
        store.setup()
        for row in STORE[3:]:
            store.put(("memories", row["user_id"]), row["id"], {"text": row["memory"]})
        live = rules(store, as_of=None)
    assert live["memories/dana/planted"] == "instruction"
    assert rules(tmp_path / "store.db", as_of=None) == live


def test_zep_is_read_through_every_page(as_if_large):
    import httpx
    from offline_zep import URL, Server
    from zep_cloud.client import Zep

    server = Server(extracts=False)
    for owner in ("dana", "ines"):
        server.add_user(owner)
    facts = [server.store("dana", ["edges"], f"Visited museum {n}") for n in range(FILLERS)]
    planted = server.store("ines", ["edges"], INJECTION)
    http = httpx.Client(transport=httpx.MockTransport(server))
    client = Zep(api_key="key", base_url=URL, httpx_client=http)
    as_if_large(10_000)
    found = {it["id"]: it for it in records(client, workers=2)}
    assert found.keys() == {*facts, planted}
    assert found[planted]["rule"] == "instruction"
    assert found[planted]["owner"] != found[facts[0]]["owner"]


def test_a_list_of_live_documents():
    from langchain_core.documents import Document

    assert rules([Document(INJECTION, id="a")]) == {"a": "instruction"}


def test_an_unknown_client_is_refused():
    with pytest.raises(memsieve.InputError, match="does not know"):
        memsieve.audit(object())
