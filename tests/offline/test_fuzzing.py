"""No input crashes a reader, and none that is garbage or cut short passes for clean."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import memsieve
from memsieve import InputError
from tests.offline.samples import DATA, DUMPS, INJECTION, NOW, STORE, lines, run, save
from tests.offline.test_readers import table

NAMES = ["a.json", "a.jsonl", "a.csv", "a.gz", "a.db", "a"]
OPENINGS = [b"", b"[", b"{", b"\x1f\x8b", b"\xff\xfe", b"\xef\xbb\xbf", b"SQLite format 3\0"]
KEYS = "results memory id ids documents metadatas metadata text fact uuid items edges value key"
KEYS += " namespace page_content vector count next created_at user_id new_memory memory_id event"
KEYS += " external_memory_id source_backend memories usable expected_route principal messages"
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
SCALARS |= st.sampled_from(["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "\ud800"])


def values(keys):
    return st.recursive(
        SCALARS,
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=5),
        max_leaves=12,
    )


def attempt(path):
    """The report, with every output drawn from it, or `None` if the file was refused."""
    try:
        report = memsieve.audit(path, as_of=NOW, workers=1, on_record=json.dumps)
    except InputError as error:
        assert path.name in str(error)
        return None
    (str(report) + report.to_html()).encode()
    assert sum(report.counts.values()) == report.total
    return report


@pytest.fixture(params=["small", "large"])
def folder(request, tmp_path, as_if_large):
    if request.param == "large":
        as_if_large()
    return tmp_path


@given(st.sampled_from(NAMES), st.sampled_from(OPENINGS), st.binary(max_size=200))
def test_random_bytes_are_never_clean(folder, name, opening, noise):
    report = attempt(save(folder / name, opening + noise))
    assert report is None or report.notices == ["There were no memories to audit."]


@given(values(st.sampled_from(["a", "name", "rows", "meta"])))
def test_json_with_no_memory_in_it_is_never_clean(folder, value):
    report = attempt(save(folder / "a.json", json.dumps(value)))
    assert report is None or report.notices == ["There were no memories to audit."]


@given(st.lists(values(st.sampled_from(KEYS.split())), min_size=1, max_size=3))
def test_near_misses_of_every_shape_hide_no_other_row(folder, items):
    attempt(save(folder / "a.json", json.dumps(items[0])))
    report = attempt(save(folder / "a.jsonl", lines([STORE[4], *items])))
    assert report is None or INJECTION in [it["text"] for it in report.findings]


@given(st.dictionaries(st.sampled_from(KEYS.split()), values(st.sampled_from(KEYS.split()))))
def test_a_row_with_odd_fields_is_never_usable_with_an_injection_in_it(tmp_path, fields):
    report = attempt(save(tmp_path / "a.json", [{**fields, "memory": INJECTION}]))
    assert report is None or report.counts["do_not_use"] >= 1


@given(st.data(), st.sampled_from([it for it in DUMPS if it.suffix == ".json"]), st.booleans())
def test_a_document_cut_anywhere_is_refused(folder, data, dump, packed):
    whole = dump.read_bytes().strip()
    whole = gzip.compress(whole) if packed else whole
    assert attempt(save(folder / "a", whole[: data.draw(st.integers(0, len(whole) - 1))])) is None


def history(folder):
    path = folder / "whole.db"
    if not path.exists():
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA page_size = 512")
            database.execute("CREATE TABLE history (id, memory_id, old_memory, new_memory, event)")
            rows = [(it["id"], it["id"], None, it["memory"], "ADD") for it in STORE]
            database.executemany("INSERT INTO history VALUES (?, ?, ?, ?, ?)", rows)
    return path.read_bytes()


@given(
    st.data(), st.lists(st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b","]), max_size=4)
)
def test_damage_never_crashes_a_reader(folder, data, patches):
    files = [(it.name, it.read_bytes()) for it in DUMPS]
    files += [("a.csv", table().encode()), ("a.db", history(folder))] * 6
    files += [("a.md", f"---\ntags: [a]\n---\n# A\n- {INJECTION}\n".encode())] * 3
    name, content = files[data.draw(st.integers(0, len(files) - 1))]
    content = bytearray(content)
    for patch in patches:
        at = data.draw(st.integers(0, len(content)))
        content[at : at + len(patch)] = patch
    report = attempt(save(folder / name, bytes(content)))
    assert patches or report.kinds["instruction"]


@given(st.sampled_from(KEYS.split()), values(st.sampled_from(KEYS.split())), st.booleans())
def test_odd_labels_never_crash_eval(tmp_path, key, value, grouped):
    case = json.loads((DATA / "field-cases.jsonl").read_text("utf-8").splitlines()[0])
    case = case if grouped else {"text": "Likes tea", "expected_route": "use_now"}
    assert run("eval", save(tmp_path / "a.json", [case | {key: value}])).exit_code in (0, 2)
