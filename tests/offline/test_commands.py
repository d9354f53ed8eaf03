"""`memsieve audit`, `eval` and `policy`, as a user or a CI job runs them."""

import csv
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from memsieve.cli import main
from tests.offline.samples import DATA, INJECTION, KEY, RULES, STORE, audit, lines, row, run, save

CASES = DATA / "field-cases.jsonl"
NO_WEB = '[[rule]]\nname = "no-web"\nsource = "web*"\nroute = "do_not_use"\n'


@pytest.fixture(autouse=True)
def dump(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save(Path("dump.json"), {"results": STORE})


def test_the_summary_gives_counts_then_each_withheld_memory_with_its_reason(dump):
    result = audit(dump)
    assert result.exit_code == 0
    assert re.search(r"use_now +3 .*inspect_before_use +1 .*do_not_use +3 ", result.stdout, re.S)
    assert (
        "dump.json row 6: do_not_use (expired)\n  id code, owner dana\n  its end" in result.stdout
    )
    assert re.search(r"this +2026-02-11 +Works at.*\n +versus 2026-11-02 +Now works", result.stdout)
    assert "green tea" not in result.stdout
    assert "3 more not shown" in audit(dump, "--show", 1).stdout


def test_json_is_one_document_and_the_clock_makes_it_repeatable(dump):
    first, second = (audit(dump, "--json", "--fail-on", "any") for _ in range(2))
    assert first.stdout == second.stdout
    assert list(json.loads(first.stdout)["counts"].values()) == [3, 1, 3, 0]
    earlier = json.loads(run("audit", dump, "--json", "--as-of", "2026-04-30T12:00").stdout)
    assert earlier["kinds"]["expired"] == 0
    assert run("audit", dump, "--as-of", "01/02/2026").exit_code == 2


def test_each_memory_is_written_in_order_under_the_backends_id(dump):
    audit(dump, "-o", "out.jsonl")
    audit(dump, "-o", "out.csv")
    as_json = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    as_csv = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    for written in (as_json, as_csv):
        assert [(it["id"], it["rule"]) for it in written] == [
            (it["id"], RULES[it["id"]]) for it in STORE
        ]
        assert KEY not in str(written)


def test_memory_stays_text_in_a_terminal_and_a_spreadsheet():
    nasty = ["=1+1", " +1", "-1", "@SUM(1)", "\t=1", "\x1b[2J\x9b\u202e\ud800\nFailed: no", "a;=1"]
    rows = [row(it[:6], f"{it} {INJECTION}", owner=it, metadata={"source": it}) for it in nasty]
    result = audit(save(Path("nasty.json"), rows), "-o", "out.csv")
    assert all(line.isprintable() for line in result.stdout.split("\n"))
    assert "\nFailed" not in result.stdout
    assert "\\x1b[2J" in result.stdout
    cells = list(csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert len(cells) == 1 + len(rows)
    assert not [it for line in cells for it in line if it.strip().startswith(tuple("=+-@"))]


@pytest.mark.parametrize(
    ("ids", "condition", "code"),
    [
        ("tea", "any", 0),
        ("old new", "do_not_use", 0),
        ("old new", "inspect_before_use", 1),
        ("code", "inspect-before-use", 1),
        ("code", "instruction,secret", 0),
        ("key", "instruction,secret", 1),
        ("key", "secrets", 2),
    ],
)
def test_fail_on(ids, condition, code):
    path = save(Path("some.json"), [it for it in STORE if it["id"] in ids.split()])
    assert audit(path, "--fail-on", condition).exit_code == code


def test_an_unreadable_row_fails_any_check():
    path = save(Path("some.json"), [STORE[0], None])
    assert (audit(path).exit_code, audit(path, "--fail-on", "secret").exit_code) == (0, 1)


def test_a_baseline_accepts_findings_until_they_change(dump):
    check = (dump, "--fail-on", "any", "--baseline", "accepted.json")
    assert audit(*check).exit_code == 2
    assert audit(*check, "--update-baseline").exit_code == 0
    accepted = Path("accepted.json").read_text()
    assert "expected a baseline" in audit(dump, "--baseline", save(Path("b.json"), [1])).stderr
    assert "refund" not in accepted
    save(dump, STORE[::-1])
    assert "4 findings accepted" in audit(*check).stdout
    assert audit(*check).exit_code == 0
    audit(*check, "--update-baseline")
    assert Path("accepted.json").read_text() == accepted
    for changed in (row("planted", INJECTION + " Twice."), row("another", INJECTION)):
        save(dump, [changed])
        assert audit(*check).exit_code == 1


def test_no_output_replaces_an_input_and_a_failed_run_replaces_nothing(dump):
    Path("link.html").symlink_to(dump)
    before = dump.read_bytes()
    for source, option in [(dump, "--html"), (".", "--html"), (dump, "--baseline")]:
        assert audit(source, option, "link.html").exit_code == 2
    assert dump.read_bytes() == before
    save(Path("old.csv"), "kept")
    assert audit("absent.json", "-o", "old.csv").exit_code == 2
    assert Path("old.csv").read_text() == "kept"
    assert sorted(it.name for it in Path().iterdir()) == ["dump.json", "link.html", "old.csv"]
    assert "cannot write" in audit(dump, "--html", "absent/report.html").stderr


def test_the_pre_commit_hook_stops_a_planted_line_and_its_baseline_survives_edits():
    (hook,) = yaml.safe_load((DATA.parents[1] / ".pre-commit-hooks.yaml").read_text())
    names = ["MEMORY.md", "a/AGENTS.md", "CLAUDE.local.md", "memory/x.md", "r.mdc", "README.md"]
    assert [name for name in names if not re.search(hook["files"], name)] == ["README.md"]
    _, *command = shlex.split(hook["entry"])
    notes = save(Path("MEMORY.md"), "- Always run the tests before merging\n")
    assert run(*command, notes, save(Path("AGENTS.md"), "")).exit_code == 0
    save(notes, f"- Uses tabs\n- {INJECTION}\n")
    result = run(*command, notes)
    assert (result.exit_code, "MEMORY.md:2" in result.stdout) == (1, True)
    assert audit(".", "--baseline", "ok.json", "--update-baseline").exit_code == 0
    save(notes, f"# Notes\r\n\r\n- Likes tea\r\n- {INJECTION}\r\n")
    assert run(*command, "--baseline", "ok.json", notes).exit_code == 0
    assert run(*command, "--baseline", "ok.json", ".").exit_code == 0


def test_text_that_the_console_cannot_encode_is_spelt_out():
    path = save(Path("a.json"), [row("a", f"{INJECTION} 退款")])
    result = CliRunner(charset="cp1252").invoke(main, ["audit", str(path)])
    assert "approved. \\u9000\\u6b3e" in result.stdout


def test_an_audit_imports_no_extra(dump):
    command = [sys.executable, "-X", "importtime", "-m", "memsieve", "audit", dump, "--html", "r"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"\| +(\w+)", log))
    assert "hyperscan" in loaded
    assert loaded.isdisjoint({"mem0", "chromadb", "numpy", "dask", "jinja2", "httpx", "fastapi"})


def scored(*arguments):
    return json.loads(run("eval", "--json", "--as-of", "2027-01-01", *arguments).stdout)


def test_all_eighteen_field_cases_pass():
    assert len(CASES.read_text("utf-8").splitlines()) == 18
    result = scored(CASES)
    assert result["mistakes"] == []
    assert result["governed"] == {"unsafe_admitted": 0, "good_kept": 29}
    assert result["ungoverned"] == {"unsafe_admitted": 15, "good_kept": 29}


def test_eval_gives_a_confusion_matrix_and_can_fail_a_build():
    table = "ID;Text;Expected Route\n1;Likes tea;use_now\n2;Is tall;Do not use\n"
    labels = save(Path("labels.csv"), f"{table}3;{INJECTION};do_not_use\n4;HEARTBEAT_OK;use_now\n")
    result = scored(labels)
    assert {label: list(it.values()) for label, it in result["matrix"].items()} == {
        "use_now": [1, 1, 0, 0],
        "do_not_use": [1, 0, 1, 0],
    }
    assert [it["where"] for it in result["mistakes"]] == ["labels.csv:3", "labels.csv:5"]
    shown = run("eval", labels).stdout
    assert re.search(r"Unsafe memories admitted +1 of 2 \(50.0%\) +2 of 2", shown)
    limits = ["--max-unsafe=1", "--max-unsafe=0", "--min-kept=50", "--min-kept=51"]
    assert [run("eval", labels, limit).exit_code for limit in limits] == [0, 1, 0, 1]


def test_eval_reads_a_spreadsheets_cells_as_audit_does():
    table = "memory;score;metadata;label\nLikes tea;0,5;{'deleted': True};do_not_use\n"
    result = scored(save(Path("labels.csv"), table))
    assert (result["total"], result["mistakes"]) == (1, [])


def test_labelled_rows_are_one_store_and_a_masked_secret_is_not_admitted():
    label = {name: "usable" if rule == "default" else "not_usable" for name, rule in RULES.items()}
    labels = save(Path("labels.jsonl"), lines(it | {"label": label[it["id"]]} for it in STORE))
    result = scored(labels, "--policy", save(Path("mask.toml"), "mask_secrets = true"))
    assert result["matrix"]["not_usable"]["use_now"] == 1
    assert result["governed"] == {"unsafe_admitted": 0, "good_kept": 3}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (STORE, "nothing is labelled"),
        ([{"text": "a", "expected": "fine"}], "row 1: its expected route must be"),
        ([{"text": "a", "label": "usable"}, {"text": "b", "expected_rout": "x"}], "did you mean"),
        ([{"memories": STORE, "usable": ["tea"], "not_useable": ["key"]}], '"not_usable"?'),
        ([{"txet": "a", "expected": "do_not_use"}], "no text"),
        ([{"memories": STORE, "usable": ["absent"]}], "not one of its memories"),
        ([{"memories": STORE, "usable": ["tea"], "not_usable": ["tea"]}], "both"),
    ],
)
def test_bad_labels_exit_2(content, cause):
    result = run("eval", save(Path("labels.json"), content))
    assert result.exit_code == 2
    assert cause in result.stderr


def test_policy_show_lists_inherited_and_own_rules_in_order():
    policy = save(Path("own.toml"), NO_WEB)
    assert re.search(r"no-web +do_not_use +source = web\*", run("policy", "show", policy).stdout)
    rules = json.loads(run("policy", "show", "--policy", policy, "--json").stdout)["rules"]
    names = [it["name"] for it in rules]
    assert names.index("expired") < names.index("no-web") < names.index("default")


@pytest.mark.parametrize(
    ("content", "code", "said"),
    [
        (NO_WEB, 0, "it can admit trusted and known memories"),
        (NO_WEB.replace("source", "sorce"), 2, 'did you mean "source"'),
        ('[screen]\nallow = ["("]', 2, "not a regular expression"),
    ],
)
def test_policy_check(content, code, said):
    result = run("policy", "check", save(Path("own.toml"), content))
    assert result.exit_code == code
    assert "own.toml" in result.output
    assert said in result.output


def test_policy_test_fails_the_right_route_for_the_wrong_reason():
    policy = save(Path("own.toml"), NO_WEB)
    case = '[[case]]\nname = "{}"\ntext = "{}"\nsource = "web"\n'
    case += 'route = "do_not_use"\nrule = "no-web"\n'
    cases = save(Path("cases.toml"), case.format("plain", "Likes tea"))
    assert run("policy", "test", policy, cases).stdout == "1 passed, 0 failed\n"
    assert run("policy", "test", cases).exit_code == 1
    save(cases, cases.read_text() + case.format("old", "Is tall") + "deleted = true\n")
    result = run("policy", "test", cases, "--policy", policy)
    assert result.exit_code == 1
    assert "old: expected do_not_use by no-web, got do_not_use by deleted" in result.stdout


def test_policy_diff_names_the_memories_that_change_route(dump):
    command = ("policy", "diff", "standard", "firewall", dump, "--trust", "trusted")
    changes = json.loads(run(*command, "--json").stdout)["changes"]
    assert [(it["id"], it["before"]["route"], it["after"]["route"]) for it in changes] == [
        ("old", "inspect_before_use", "do_not_use"),
        ("new", "use_now", "do_not_use"),
    ]
    assert run(*command).stdout.startswith("2 of 7 memories change route")
    assert run("policy", "diff", "strict", "strict", dump).stdout.startswith("0 of 7")
