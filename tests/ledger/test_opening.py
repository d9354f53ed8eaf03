"""Where a ledger is kept, and what happens when it cannot be opened."""

import subprocess
import traceback

import pytest

from memsieve import LedgerError
from memsieve.ledger import Ledger

PASSWORD = "horse"


def test_the_default_is_private_and_ignored_by_git(tmp_path, monkeypatch):
    monkeypatch.delenv("MEMSIEVE_LEDGER")
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "init", "--quiet"], check=True)
    with Ledger() as ledger, Ledger("data/mine.db") as named:
        ledger.remember("Dana likes green tea.", space="notes")
        named.remember("Dana likes green tea.", space="notes")
        files = list((tmp_path / ".memsieve").glob("ledger.db*"))
        assert len(files) == 3
        assert {path.stat().st_mode & 0o077 for path in [*files, files[0].parent]} == {0}
        (tmp_path / "data" / "theirs.txt").touch()
        status = subprocess.check_output(["git", "status", "--porcelain", "--untracked-files=all"])
    assert status == b"?? data/theirs.txt\n"


def test_the_environment_names_the_ledger_unless_the_caller_does(tmp_path, monkeypatch):
    odd = tmp_path / "a b?#%41é.db"
    monkeypatch.setenv("MEMSIEVE_LEDGER", str(odd))
    with Ledger() as default, Ledger(tmp_path / "named.db") as named:
        assert (default.location, named.location) == (str(odd), str(tmp_path / "named.db"))
    assert odd.stat().st_size


@pytest.mark.parametrize("name", ["file/ledger.db", "file", "folder"])
def test_a_ledger_that_cannot_be_opened_names_the_choices(tmp_path, name):
    (tmp_path / "file").write_text("These are my notes, not a database.\n" * 9)
    (tmp_path / "folder").mkdir()
    with pytest.raises(LedgerError, match=r"MEMSIEVE_LEDGER.*ledger=None"):
        Ledger(tmp_path / name)
    assert (tmp_path / "file").read_text() == "These are my notes, not a database.\n" * 9


def test_a_newer_format_is_refused(location, ledger, by_hand):
    by_hand("UPDATE memsieve_format SET version = 2")
    with pytest.raises(LedgerError, match=r"has format 2.*upgrade memsieve"):
        Ledger(location)


def test_a_missing_ledger_is_not_created_when_it_should_exist(location):
    for _ in range(2):
        with pytest.raises(LedgerError, match=r"No such file|no ledger"):
            Ledger(location, create=False)


def test_a_closed_ledger_says_so(ledger):
    ledger.close()
    with pytest.raises(LedgerError, match="closed"):
        ledger.recall("tea", space="notes")


def test_a_password_shows_in_no_error_or_repr(postgres, postgres_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Ledger(postgres_url) as ledger:
        assert repr(ledger) == f"Ledger('postgresql://127.0.0.1:{postgres.port}/postgres')"
    server = f"127.0.0.1:{postgres.port}/postgres"
    for url in (
        f"postgresql://tests:{PASSWORD}@{server}",
        f"postgresql://tests@{server}?password={PASSWORD}",
        f"postgresql://tests:a@{PASSWORD}@{server}",
        f"postgresql://tests:a/{PASSWORD}@{server}",
        f"postgresql://tests:{PASSWORD}%zz@{server}",
        f"postgresql+psycopg://tests:{PASSWORD}@{server}",
        f"host=127.0.0.1 password={PASSWORD}",
    ):
        with pytest.raises(LedgerError) as caught:
            Ledger(url)
        assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    assert list(tmp_path.iterdir()) == []


def test_a_schema_that_does_not_exist_is_named(postgres_url):
    with pytest.raises(LedgerError, match="CREATE SCHEMA"):
        Ledger(f"{postgres_url}_absent")
