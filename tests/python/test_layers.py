"""Each folder of the library includes only those above it, and the front ends only the facade."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
LAYERS = [
    "core",
    "device",
    "kernels",
    "expression",
    "vector",
    "graph",
    "sparse",
    "ranks",
    "direct",
    "precond",
    "krylov",
    "solver",
    "batch",
    "dual",
    "io",
    "mpi",
    "api",
]


def sources(folder):
    paths = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".hpp")]
    assert paths
    return paths


def included_folders(path):
    return set(re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE))


def test_the_library_is_in_layers():
    assert {folder.name for folder in (ROOT / "src").iterdir()} == set(LAYERS)
    for depth, layer in enumerate(LAYERS):
        for path in sources(f"src/{layer}"):
            assert included_folders(path) <= set(LAYERS[: depth + 1]), path


def test_the_front_ends_stand_on_the_facade():
    for path in sources("cli") + sources("python/src") + sources("c") + sources("petsc"):
        assert included_folders(path) <= {"api"}, path
        assert not re.search(r"\bdetail\b|api/conversions", path.read_text()), path
    assert "spargo_cli" not in (ROOT / "python/CMakeLists.txt").read_text()
