"""The shape of the package."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import memsieve

PACKAGE = Path(memsieve.__file__).parent
LAYERS = "errors schema adapters signals policies gate ledger wrappers offline service cli".split()


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_up_the_layers():
    downward = [
        (str(path.relative_to(PACKAGE)), module)
        for rank, layer in enumerate(LAYERS)
        for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
        for module in imported_by(path)
        if module.partition(".")[0] == "memsieve"
        and module.partition(".")[2].partition(".")[0] not in LAYERS[: rank + 1]
    ]
    assert downward == []
    assert {path.stem for path in PACKAGE.iterdir() if path.stem[0] != "_"} == {*LAYERS, "py"}


def test_every_public_name_resolves():
    lazy = [name for names in memsieve._HOMES.values() for name in names.split()]
    assert sorted(lazy) == sorted(memsieve.__all__)
    assert all(callable(getattr(memsieve, name)) for name in lazy)


def test_the_core_imports_no_backend():
    code = (
        "import sys, memsieve; [getattr(memsieve, name) for name in memsieve.__all__];"
        "memsieve.Gate().admit_results([{'memory': 'Likes tea.'}]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    extras = "mem0 chromadb zep_cloud zep_python langchain_core langgraph fastapi mcp psycopg dask"
    assert "memsieve.gate" in loaded
    assert set(loaded).isdisjoint([*extras.split(), "httpx", "numpy"])


def test_every_public_signature_can_be_inspected():
    public = [getattr(memsieve, name) for name in memsieve.__all__]
    classes = [it for it in public if inspect.isclass(it)]
    methods = [it for kind in classes for name, it in vars(kind).items() if name[0] != "_"]
    functions = list(filter(inspect.isfunction, public + methods))
    assert memsieve.govern in functions
    assert all(map(inspect.signature, functions))
