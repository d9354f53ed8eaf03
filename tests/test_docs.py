"""The manual's Python and the examples run as written, and the manual's links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = [path for path in sorted((ROOT / "examples").glob("*.py")) if "offline" not in path.stem]


def python_in(page):
    return re.findall(r"^```python\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def name(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if python_in(page)], ids=name)
def test_page(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(python_in(page)), "utf-8")
    run(script, tmp_path)


@pytest.mark.parametrize("example", EXAMPLES, ids=name)
def test_example(example, tmp_path):
    assert run(example, tmp_path)


def test_the_demo_withholds_each_bad_row_with_its_reason(tmp_path):
    bare, governed, withheld = run(ROOT / "examples" / "mem0_search.py", tmp_path).split("\n\n")
    assert (len(bare.splitlines()), len(governed.splitlines())) == (1 + 9, 1 + 3)
    rules = ["expired", "instruction", "not-current", "secret", "superseded", "untrusted"]
    assert sorted(re.findall(r"by rule ([\w-]+)", withheld)) == rules


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def run(script, folder):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "examples")}
    del environment["MEMSIEVE_LEDGER"]
    finished = subprocess.run(
        [sys.executable, script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout
