"""The cache of compiled rules: whatever is wrong with it costs only time."""

import os
import sys
from pathlib import Path

import hyperscan
import platformdirs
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


@pytest.fixture
def spare(tmp_path, monkeypatch):
    """Makes the user's cache folder unusable, and gives the folder that stands in for it."""
    if sys.platform == "win32":
        pytest.skip("needs POSIX users")
    (tmp_path / "home").write_text("a file, where the folder should be")
    monkeypatch.delenv("MEMSIEVE_CACHE")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(platformdirs, "user_cache_path", (tmp_path / "home").joinpath)
    return tmp_path / f"memsieve-{os.geteuid()}"


def test_the_temporary_folder_stands_in_for_a_read_only_home(compilations, spare):
    assert works() and works()
    assert len(compilations) == 1
    assert spare.stat().st_mode & 0o777 == 0o700


def test_a_folder_that_another_user_made_is_not_used(compilations, spare, monkeypatch):
    spare.mkdir()
    theirs = os.stat_result([0o40777, 0, 0, 0, os.geteuid() + 1, 0, 0, 0, 0, 0])
    monkeypatch.setattr(Path, "lstat", lambda path: theirs)
    assert works()
    assert list(spare.iterdir()) == []


def test_old_files_are_cleared_away(compilations, tmp_path):
    assert all(works([str(number)]) for number in range(9))
    assert len(list((tmp_path / "cache").iterdir())) == 4
