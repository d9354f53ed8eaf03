"""Schemathesis drives a real server from its OpenAPI document."""

import subprocess
import sys

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


def test_no_request_gives_a_server_error_or_an_undocumented_answer(server, tmp_path):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    options = ["--checks", CHECKS, "--max-examples", "25", "--seed", "7", "--no-color"]
    phases = ["--phases", "coverage,fuzzing"]
    result = subprocess.run(
        [*command, *options, *phases], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Tested: 7" in result.stdout
