"""`memsieve keys`, and what `serve` and `mcp` refuse to start with."""

import shutil
import socket
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner
from local_server import local_server

from memsieve import Ledger
from memsieve.cli import main
from tests.service.samples import RUNBOOK


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_a_key_is_shown_once_stored_as_a_hash_and_can_be_revoked(keys):
    file = ("--keys", keys.path)
    secret = run("keys", "add", *file, "--owner", "ines", "--role", "reviewer").stdout.strip()
    assert keys.caller(secret) == ("ines", "known", "reviewer", True)
    assert secret not in keys.path.read_text()
    assert keys.path.stat().st_mode & 0o077 == 0
    key_id, *rest = run("keys", "list", *file).stdout.split()
    assert rest == ["reviewer", "known", "ines"]
    assert run("keys", "revoke", *file, key_id).exit_code == 0
    assert keys.caller(secret) is None
    assert run("keys", "revoke", *file, key_id).exit_code == 2


def test_a_key_file_survives_an_editor(keys):
    first = keys.add("dana")
    keys.path.write_bytes(b"\xef\xbb\xbf\r\n" + keys.path.read_bytes().strip())
    second = keys.add("noor")
    assert [keys.caller(key).owner for key in (first, second)] == ["dana", "noor"]


def test_another_file_is_never_taken_for_keys_or_written_to(keys):
    keys.path.write_text("\nmy notes\n")
    for command in (["serve"], ["keys", "add", "--owner", "dana"]):
        result = run(*command, "--keys", keys.path)
        assert result.exit_code == 2
        assert "line 2" in result.stderr
    assert keys.path.read_text() == "\nmy notes\n"


def test_a_key_needs_an_owner(keys):
    assert "owner" in run("keys", "add", "--keys", keys.path, "--owner", " ").stderr


@pytest.mark.parametrize("option", [("--host", "0.0.0.0"), ("--host", ""), ("--allow-host", "a")])
def test_serving_beyond_this_machine_needs_keys(option, monkeypatch):
    monkeypatch.setattr(socket, "create_server", pytest.fail)
    result = run("serve", *option)
    assert result.exit_code == 2
    assert "memsieve keys add" in result.stderr


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already in use" in run("serve", "--port", port).stderr


@pytest.mark.parametrize(
    ("missing", "code", "extra"),
    [
        ("fastapi", "from memsieve.cli import main; main(['serve'])", "server"),
        ("mcp", "from memsieve.cli import main; main(['mcp'])", "mcp"),
        ("httpx", "from memsieve.service import Client", "server"),
    ],
)
def test_a_missing_extra_is_named(missing, code, extra):
    program = f"import sys; sys.modules[{missing!r}] = None; {code}"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert f'this needs the "{extra}" extra' in result.stderr


def test_a_stopped_server_leaves_its_ledger_in_one_file(tmp_path):
    path = tmp_path / "ledger.db"
    with local_server("--ledger", path) as server:
        httpx.post(f"{server.url}/memories", json=RUNBOOK, trust_env=False).raise_for_status()
    assert server.process.returncode == 0
    with Ledger(shutil.copy(path, tmp_path / "backup.db")) as backup:
        assert [it.text for it in backup.memories(space="runbooks")] == [RUNBOOK["text"]]
