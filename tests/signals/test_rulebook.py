"""The cache of compiled rules: whatever is wrong with it costs only time."""

import sys

import hyperscan
import pytest

from memsieve.signals import compiler
from memsieve.signals.rulebook import load_rulebook


@pytest.fixture
def compilations(tmp_path, monkeypatch):
    """Swaps in a tiny rulebook, and lists each time that it is compiled."""
    database = hyperscan.Database()
    database.compile([b"cue"], ids=[7])
    names = ("anchors", "others", "triggers")
    calls = []

    def compile_rules(folder, triggers):
        calls.append(triggers)
        return dict.fromkeys(names, hyperscan.dumpb(database))

    monkeypatch.setattr(compiler, "compile_rules", compile_rules)
    monkeypatch.setenv("MEMSIEVE_CACHE", str(tmp_path / "cache"))
    return calls


def works(triggers=()):
    return load_rulebook(triggers)["others"].hits(b"a cue") == [(7, 5)]


def test_rules_are_compiled_once_and_again_when_they_change(compilations):
    assert works() and works() and works(["new"])
    assert compilations == [(), ["new"]]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-9],
        lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
        lambda content: b"x" * 32 + content[32:],
    ],
    ids=["empty", "cut", "flipped bit", "other rules"],
)
def test_a_damaged_file_is_replaced(compilations, tmp_path, damage):
    assert works()
    [path] = (tmp_path / "cache").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert works() and works()
    assert len(compilations) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_file_that_others_can_write_is_not_trusted(compilations, tmp_path):
    assert works()
    next((tmp_path / "cache").iterdir()).chmod(0o666)
    assert works()
    assert len(compilations) == 2


def test_the_screen_works_where_nothing_can_be_written(compilations, tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder should be")
    assert works() and works()
    assert len(compilations) == 2


def test_old_files_are_cleared_away(compilations, tmp_path):
    assert all(works([str(number)]) for number in range(9))
    assert len(list((tmp_path / "cache").iterdir())) == 4
