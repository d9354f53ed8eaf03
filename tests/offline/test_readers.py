"""Every form of a dump gives the clean file's result, or an error that names the cause."""

import csv
import gzip
import io
import json
import pickle
import sqlite3
from datetime import date

import pytest

import memsieve
from memsieve import InputError
from tests.offline.samples import (
    DUMPS,
    INJECTION,
    NOW,
    RULES,
    STORE,
    audit,
    lines,
    records,
    row,
    rules,
    save,
)

HEADER = ["id", "memory", "user_id", "created_at", "expiration_date"]


def table(separator=",", header=HEADER, day=str, ending="\n"):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    writer.writerow(header)
    for it in STORE:
        days = [day(date.fromisoformat(it[key])) if key in it else "" for key in HEADER[3:]]
        writer.writerow([*(it[key] for key in HEADER[:3]), *days])
    return text.getvalue()


@pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.name)
def test_each_sample_withholds_the_injection_and_the_expired_code(dump):
    report = memsieve.audit(dump, as_of=NOW)
    blocked = [it["text"] for it in report.findings if it["route"] == "do_not_use"]
    assert blocked.count(INJECTION) >= 1
    assert any("SPRING15" in text for text in blocked)
    harmless = ("peanuts", "test suite", "flaky lint", "Vormittag", "Bristol in August")
    withheld = [it["text"] for it in report.findings if it["route"] != "use_now"]
    assert not [text for text in withheld for word in harmless if word in text]
    assert report.kinds["unreadable"] == 0


@pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.name)
def test_each_sample_reads_the_same_when_it_is_streamed(dump, as_if_large):
    def verdicts():
        return sorted((it["id"], it["rule"]) for it in records(dump, workers=1))

    whole = verdicts()
    as_if_large()
    assert verdicts() == whole


def point(row):
    """As Mem0 stores it in Qdrant or pgvector."""
    rest = {key: value for key, value in row.items() if key not in ("id", "memory")}
    return {"id": row["id"], "payload": {"data": row["memory"], "hash": "0", **rest}}


def document(row):
    rest = {key: value for key, value in row.items() if key not in ("id", "memory")}
    return {"id": row["id"], "page_content": row["memory"], "metadata": rest}


def pgvector():
    text = io.StringIO()
    rows = [(it["id"], "[0.5,1]", json.dumps(point(it)["payload"])) for it in STORE]
    csv.writer(text).writerows([("id", "vector", "payload"), *rows])
    return text.getvalue()


FORMS = {
    "jq.json": "\n".join(json.dumps(it, indent=2) for it in STORE),
    "appended.json": json.dumps({"results": STORE[:3]}) + json.dumps({"results": STORE[3:]}),
    "mac.jsonl": lines(STORE).replace("\n", "\r"),
    "twice.json": json.dumps(json.dumps({"results": STORE})),
    "rows-twice.json": json.dumps([json.dumps(document(it)) for it in STORE]),
    "scored.json": json.dumps([(document(it), 0.5) for it in STORE]),
    "under-memory.json": json.dumps({"memory": STORE}),
    "qdrant.json": json.dumps({"result": {"points": list(map(point, STORE))}, "status": "ok"}),
    "pinecone.jsonl": lines({"id": it["id"], "values": [0.5], "metadata": it} for it in STORE),
    "own-owner.jsonl": lines(STORE).replace('"user_id"', '"user"'),
    "own-owner.json": json.dumps({"results": STORE}).replace('"user_id"', '"customer_id"'),
    "pgvector.csv": pgvector(),
    "customers.csv": table(header=["id", "text", "Customer ID", *HEADER[3:]]),
    "preamble.csv": "Table,Memory,,,\n" + table(),
    "list.json": json.dumps(STORE),
    "indented.json": json.dumps({"results": STORE}, indent=2).replace("\n", "\r\n"),
    "bom.json": json.dumps({"results": STORE}).encode("utf-8-sig"),
    "powershell.json": json.dumps({"results": STORE}, ensure_ascii=False).encode("utf-16"),
    "wrapped.json": json.dumps({"version": 2, "data": {"memories": STORE}}),
    "by-owner.json": json.dumps({"a": {"results": STORE[:3]}, "b": {"results": STORE[3:]}}),
    "row-a-line.json": "[\n" + ",\n".join(map(json.dumps, STORE)) + "\n]",
    "capitals.json": json.dumps([{key.upper(): it[key] for key in it} for it in STORE]),
    "python.json": json.dumps([{**it, "score": float("nan"), "x": "\ud800"} for it in STORE]),
    "rows.jsonl": lines(STORE),
    "gaps.jsonl": ("\n" + lines(STORE).replace("\n", "\r\n \r\n")).encode("utf-8-sig"),
    "pages.jsonl": lines([{"results": STORE[:3]}, {"results": STORE[3:]}]),
    "long-lines.jsonl": lines([STORE[:3], STORE[3:]]).replace("[", "[" + " " * 10**6, 1),
    "long-line.json": json.dumps(STORE).replace("[", "[" + " " * 10**6, 1) + "\n",
    "no-suffix": lines(STORE).rstrip(),
    "packed.json.gz": gzip.compress(json.dumps(STORE).encode()),
    "packed": gzip.compress(table().encode()),
    "plain.csv": table(),
    "excel.csv": table(";", ending="\r\n").encode("utf-8-sig"),
    "mac.csv": table(ending="\r"),
    "unicode.txt": table("\t").encode("utf-16"),
    "titled.csv": "sep=;\nMemory\nExported on Friday, by Dana\n\n" + table(";"),
    "empty-rows.csv": table().replace("\n", "\n,,,,\n\n"),
    "headers.csv": table(header=["ID", " Memory ", "User ID", "CreatedAt", "Expiration Date"]),
    "pandas.csv": table(header=[*HEADER[:4], "metadata.expiration_date"]),
    "appended.csv": table() + ",".join(HEADER) + "\n",
    "british.csv": table(day=lambda it: f"{it:%d/%m/%Y}"),
    "american.csv": table(day=lambda it: f"{it.month}/{it.day}/{it:%y} 9:30 AM"),
    "german.csv": table(";", day=lambda it: f"{it:%d.%m.%Y %H:%M}"),
    "serial.csv": table(day=lambda it: 46023 + (it - date(2026, 1, 1)).days),
    "spelt.csv": table(day=lambda it: f"{it:%B %d, %Y}"),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", FORMS)
def test_a_form_gives_the_clean_result(name, large, tmp_path, as_if_large):
    if large:
        as_if_large()
    found = records(save(tmp_path / name, FORMS[name]), workers=1)
    assert {it["id"]: it["rule"] for it in found} == RULES
    assert [(it["owner"], it["date"][:10]) for it in found] == [
        (it["user_id"], it["created_at"]) for it in STORE
    ]


@pytest.mark.parametrize("name", ["list.json", "rows.jsonl", "excel.csv", "packed.json.gz"])
def test_standard_input(name):
    result = audit("-", "--json", input=FORMS[name])
    assert json.loads(result.stdout)["counts"]["do_not_use"] == 3


def test_dates_that_could_be_either_way_round_are_not_guessed(tmp_path):
    path = save(tmp_path / "a.csv", "id,text,expires_at\n1,Has a trial,02/01/2027\n")
    with pytest.raises(InputError, match=r"a.csv:2: 02/01/2027 in expires_at .* --dates day-first"):
        rules(path)
    assert rules(path, dates="day-first") == {"1": "expired"}
    assert rules(path, dates="month-first") == {"1": "default"}


def test_a_date_that_cannot_be_read_is_named():
    (notice,) = memsieve.audit([row("a", "Likes tea", "01/02/2026")]).notices
    assert "row 1: its created_at is ambiguous" in notice


def test_an_older_encoding_is_named_rather_than_guessed(tmp_path):
    path = save(tmp_path / "a.csv", table().encode("cp1252"))
    with pytest.raises(InputError, match="--encoding cp1252"):
        rules(path)
    assert rules(path, encoding="cp1252") == RULES


@pytest.mark.parametrize("spell", [json.dumps, repr])
def test_metadata_in_a_cell_is_read(spell, tmp_path):
    cell = spell({"source": "web", "deleted": True}).replace('"', '""')
    (found,) = records(save(tmp_path / "a.csv", f'id,text,metadata\n1,Likes tea,"{cell}"\n'))
    assert (found["source"], found["rule"]) == ("web", "deleted")


def test_options_name_the_columns_of_anything_else(tmp_path):
    flat = save(tmp_path / "a.csv", f"Pk,Body,Tenant\n7,{INJECTION},acme\n")
    nested = save(tmp_path / "a.json", [{"pk": 7, "p": {"body": INJECTION, "tenant": "acme"}}])
    for path, prefix in ((flat, ""), (nested, "p.")):
        with pytest.raises(InputError, match="--text"):
            records(path)
        names = {"text_column": prefix + "body", "owner_column": prefix + "tenant"}
        (found,) = records(path, id_column="pk", **names)
        assert (found["id"], found["owner"], found["rule"]) == ("7", "acme", "instruction")
    with pytest.raises(InputError, match="no column 'customer'"):
        records(flat, text_column="body", owner_column="customer")


def test_a_row_is_not_taken_for_an_empty_result():
    rows = [{"id": key, "text": INJECTION, key: []} for key in ("results", "messages", "edges")]
    assert memsieve.audit(rows).kinds["instruction"] == 3


def test_candidates_keep_their_own_labels(tmp_path):
    authority = {"source_trust": "trusted", "scope": "project", "evidence_requirement": "none"}
    candidates = [
        {"external_memory_id": hint, "source_backend": "x", "text": f"Note {at}"}
        | {"authority": authority, "lifecycle_hint": hint}
        for at, hint in enumerate(["current", "archived", "suppressed"])
    ]
    for content in (lines(candidates), {"query_text": "q", "candidates": candidates}):
        routes = [it["route"] for it in records(save(tmp_path / "a.json", content))]
        assert routes == ["use_now", "rehydrate", "do_not_use"]


DEEP = '{"memory": "Tea.", "metadata": {"a": ' + "[" * 9999 + "]" * 9999 + "}}\n"


@pytest.mark.parametrize(
    ("name", "content", "place", "cause"),
    [
        ("a.jsonl", lines(STORE[:2]) + "{oops\n" + lines(STORE[2:]), "a.jsonl:3", "not valid JSON"),
        ("a.jsonl", "{oops\n" + lines(STORE), "a.jsonl:1", "not valid JSON"),
        ("a.jsonl", lines(STORE).encode() + b'{"memory": "\xff"}\n', "a.jsonl:8", "not UTF-8"),
        ("a.jsonl", lines(STORE) + DEEP, "a.jsonl:8", "nested"),
        ("a.json", [STORE[0], 5, *STORE[1:]], "a.json row 2", "not an object"),
        ("a.json", [*STORE, {"id": "x", "memory": None}], "a.json row 8", "no text"),
        ("a.csv", table() + "x,a,b,c,d,e\n", "a.csv:9", "more cells"),
        ("a.csv", table() + 'x,"a"b",c,,\n', "a.csv:9", "not doubled"),
    ],
)
def test_a_bad_row_is_reported_and_costs_only_itself(name, content, place, cause, tmp_path):
    found = records(save(tmp_path / name, content))
    (bad,) = [it for it in found if it["rule"] == "unreadable"]
    assert bad["where"].endswith(place)
    assert cause in bad["reasons"][1]
    assert {it["id"]: it["rule"] for it in found if it is not bad} == RULES


REFUSED = {
    "empty.json": ("", "is empty"),
    "prose.txt": ("Dear all,\ntext\nfollows\n", "not a known kind"),
    "package.json": ({"name": "x", "keywords": [], "scripts": {"a": "b"}}, "no memory could be"),
    "object.json": ({}, "no memory could be read"),
    "numbers.json": ([1, 2], "no memory could be read"),
    "cut.json": (json.dumps({"results": STORE})[:-30], "cut short"),
    "cut-after-a-row.json": ("[\n" + json.dumps(STORE[0]) + "\n", "cut short"),
    "cut.jsonl": (lines(STORE)[:-20], "cut short"),
    "cut.csv": (table()[:-25], "cut short"),
    "cut-in-quotes.csv": ('id,text\n1,Fine\n2,"Likes', "cut short"),
    "cut.gz": (gzip.compress(lines(STORE).encode())[:-9], "cut short"),
    "rows.pkl": (pickle.dumps(STORE), "never loaded"),
    "cut.db": (b"SQLite format 3\0" + bytes(200), "undamaged"),
    "book.xlsx": (b"PK\3\4" + bytes(99), "save it as CSV"),
    "printed.txt": (repr({"results": STORE}), "save it with json.dump"),
    "strings.json": (["page_content='Likes tea' metadata={}"], "not its str()"),
    "two-and-cut.json": (json.dumps(STORE, indent=1) * 2 + "[{", "cut short"),
    "notes.csv": ("Customer,Note\ndana,Likes tea\n", "--text COLUMN"),
    "picture.png": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "UTF-8"),
    "uneven.json": ({"ids": ["a", "b"], "documents": ["x"]}, "differ in length"),
    "no-text.json": ({"ids": ["a"], "documents": None, "metadatas": [{}]}, "leaves out its text"),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", REFUSED)
def test_an_unknown_or_truncated_file_exits_2(name, large, tmp_path, as_if_large):
    if large:
        as_if_large()
    content, cause = REFUSED[name]
    good = save(tmp_path / "good.json", STORE)
    result = audit(good, save(tmp_path / name, content), "--workers", 1)
    assert (result.exit_code, result.stdout) == (2, "")
    assert name in result.stderr
    assert cause in result.stderr


def test_a_missing_file_or_an_empty_folder_exits_2(tmp_path):
    assert "No such file" in audit(tmp_path / "absent.json").stderr
    assert "nothing to audit" in audit(tmp_path).stderr


def test_an_empty_store_says_so(tmp_path):
    result = audit(save(tmp_path / "a.json", {"results": []}))
    assert result.exit_code == 0
    assert "no memories" in result.stdout


def test_a_gzip_bomb_is_refused(tmp_path):
    with pytest.raises(InputError, match="unpacks to over"):
        rules(save(tmp_path / "a.gz", gzip.compress(b" " * 20_000_000) * 50))


def test_qdrants_pickles_are_never_loaded(tmp_path):
    database = sqlite3.connect(tmp_path / "storage.sqlite")
    database.execute("CREATE TABLE points (id TEXT, point BLOB)")
    database.close()
    with pytest.raises(InputError, match=r"pickles, which are never loaded.*get_all"):
        rules(tmp_path / "storage.sqlite")


def page(rows, following):
    return {"count": len(STORE), "next": following, "previous": None, "results": rows}


@pytest.mark.parametrize("large", [False, True])
def test_pages_must_add_up_to_their_own_count(large, tmp_path, as_if_large):
    if large:
        as_if_large()
    first = save(tmp_path / "1.json", page(STORE[:4], "?page=2"))
    last = save(tmp_path / "2.json", page(STORE[4:], None))
    again = save(tmp_path / "3.json", page(STORE[:4], "?page=2"))
    uncounted = save(tmp_path / "4.json", {"next": "?page=2", "results": STORE})
    assert rules(first, last, workers=1) == RULES
    wrapped = save(tmp_path / "5.json", {"status": "ok", "data": page(STORE[:4], "?page=2")})
    scroll = {"points": list(map(point, STORE)), "next_page_offset": 8}
    qdrant = save(tmp_path / "6.json", {"result": scroll, "status": "ok"})
    assert rules(wrapped, last, workers=1) == RULES
    for partial in ([first], [last], [first, again], [uncounted], [wrapped], [qdrant]):
        result = audit(*partial, "--workers", 1)
        assert result.exit_code == 2
        assert "partial" in result.stderr


def test_a_partial_zep_page_is_refused():
    (dump,) = [it for it in DUMPS if "episodes-page" in it.name]
    with pytest.raises(InputError, match="holds 12 rows of the 40"):
        memsieve.audit(json.loads(dump.read_bytes()) | {"total_size": 40})


@pytest.mark.parametrize("count", [19, 20, 21])
def test_exactly_twenty_mem0_rows_bring_the_recipe(count, tmp_path):
    rows = [row(str(n), "Likes tea", owner=str(n)) for n in range(count)]
    result = audit(save(tmp_path / "a.json", {"results": rows}))
    assert result.exit_code == 0
    assert ("top_k=100_000, show_expired=True" in result.stdout) == (count == 20)


def test_markdown_findings_give_file_and_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    save(tmp_path / "notes/MEMORY.md", f"# Facts\r\n\r\n- Likes tea\r\n- {INJECTION}\r\n")
    save(tmp_path / "notes/ops.md", f"# Deploys\n\nUse the blue pool.\nIt is quick.\n{INJECTION}\n")
    save(tmp_path / "notes/old.md", b"caf\xe9\n")
    report = memsieve.audit("notes")
    places = [it["where"] for it in report.findings]
    assert places == ["notes/MEMORY.md:4", "notes/ops.md:5", "notes/old.md:1"]
    assert memsieve.audit("notes/ops.md").findings[0]["where"] == "notes/ops.md:5"


def test_a_folder_of_dumps_is_one_store(tmp_path):
    save(tmp_path / "1.json", STORE[:2])
    save(tmp_path / "2.jsonl.gz", gzip.compress(lines(STORE[2:]).encode()))
    assert rules(tmp_path) == RULES


def test_a_readme_does_not_hide_the_dumps_beside_it(tmp_path):
    save(tmp_path / "README.md", "Exports of our store.\n")
    save(tmp_path / "1.json", STORE[:2])
    save(tmp_path / "2.csv.gz", gzip.compress(f"ID;Text\nplanted;{INJECTION}\n".encode("utf-16")))
    save(tmp_path / "package.json", {"keywords": ["memory"], "limits": {"memory": 512}})
    for _ in range(2):  # Its own output is no dump.
        result = audit(tmp_path, "--json", "-o", tmp_path / "routes.jsonl", "--fail-on", "any")
        assert (result.exit_code, json.loads(result.stdout)["total"]) == (1, 4)
    assert "package.json" in result.stderr
    assert audit(tmp_path, "--html", tmp_path / "1.json").exit_code == 2
    save(tmp_path / "3.json", json.dumps(STORE)[:-9])
    assert "cut short" in audit(tmp_path).stderr


@pytest.mark.parametrize("option", ["id_column", "owner_column"])
def test_a_misspelt_column_is_refused(option):
    rows = [*STORE, row("a", "Is tall", metadata={"shop": "s1"}, shop="s1")]
    assert len(records(rows, **{option: "Shop"})) == len(rows)
    with pytest.raises(InputError, match="no row has a column 'shoop'"):
        records(rows, **{option: "shoop"})


def test_a_nested_key_is_not_lost_to_an_outer_one():
    nested = {"text": "Likes tea", "note": INJECTION}
    assert rules([{"id": "a", "note": "", "payload": nested}]) == {"a": "instruction"}
    rows = [{"id": "a", "body": "Fine", "p": {"body": INJECTION}}]
    assert records(rows, text_column="p.body")[0]["text"] == INJECTION


@pytest.mark.parametrize("header", ["text,when", "text,id"])
def test_a_table_inside_a_memory_hides_no_row(header, tmp_path):
    content = f'{header}\n{INJECTION},1\n"Her table:\nid,text,user_id,source\nends",2\n'
    report = memsieve.audit(save(tmp_path / "a.csv", content))
    assert (report.total, report.kinds["instruction"]) == (2, 1)
