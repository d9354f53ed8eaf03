"""Each stated limit, below and above, in a process with a cap on its memory and time."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.offline.samples import KEY, row, save

resource = pytest.importorskip("resource")

MEMORY = 600_000_000


def capped(*arguments, input=None):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    command = [sys.executable, "-m", "memsieve", *arguments]
    return subprocess.run(
        command, input=input, capture_output=True, text=True, preexec_fn=cap, timeout=300
    )


def prose(length):
    return ("Likes green tea." * (length // 16 + 1))[:length]


def cell(length):
    return f"id,text\n1,Is tall\n2,{prose(length)}\n"


def nested(depth):
    return '[{"text": "a"}, {"text": "b", "metadata": ' + '{"a":' * depth + "1" + "}" * depth + "}]"


def wide(count):
    return "text," + ",".join(f"c{n}" for n in range(count)) + "\nIs tall" + ",1" * count + "\n"


def padded(megabytes):
    parts = [b'[{"text": "Is tall"}', b" " * 10**7, b"]"]
    first, padding, last = map(gzip.compress, parts)
    return first + padding * (megabytes // 10) + last


# What to save, and then the memories and unreadable rows that it gives, or why it is refused.
CASES = {
    "text-at.csv": (lambda: cell(1_000_000), (2, 0)),
    "text-over.csv": (lambda: cell(1_000_001), (2, 1)),
    "text-tenfold.json": (lambda: [row("a", "Is tall"), row("b", prose(10**7))], (2, 1)),
    "cell-over.csv": (lambda: cell(4_000_001), "a cell has over 4,000,000"),
    "nested-at.json": (lambda: nested(32), (2, 0)),
    "nested-over.json": (lambda: nested(33), (2, 1)),
    "nested-far.json": (lambda: nested(100_000), "nested too deep"),
    "header-under.csv": (lambda: wide(15_000), (1, 0)),
    "header-over.csv": (lambda: wide(16_000), "100,000 characters"),
    "titles-at.csv": (lambda: "Title\n" * 19 + cell(9), (2, 0)),
    "titles-over.csv": (lambda: "Title\n" * 20 + cell(9), "first 20 lines"),
    "gzip-under.gz": (lambda: padded(100), (1, 0)),
    "gzip-over.gz": (lambda: padded(150), "unpacks to over"),
    "numbers.json": (lambda: "[" + "0," * 10**7 + "0]", "no memory could be read"),
    "other-lines.jsonl": (lambda: '{"a": 1}\n' * 10**6, "no memory could be read"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_dump_is_read_or_refused(name, tmp_path):
    content, expected = CASES[name]
    result = capped("audit", save(tmp_path / name, content()), "--json", "--workers=1")
    if isinstance(expected, str):
        assert result.returncode == 2
        assert expected in result.stderr
    else:
        report = json.loads(result.stdout)
        assert (report["total"], report["kinds"]["unreadable"]) == expected


def test_running_out_of_memory_is_not_taken_for_a_failed_check(tmp_path):
    result = capped("audit", save(tmp_path / "a.json", "[" + "{}," * 15_000_000 + "{}]"))
    assert (result.returncode, "out of memory" in result.stderr) == (2, True)


def test_explain_lists_only_the_first_of_very_many_spans():
    result = capped("explain", "-", input=f"{KEY} " * 24_000)
    assert result.stdout.count("secret/") == 20
    assert KEY not in result.stdout
