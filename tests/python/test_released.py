"""Programs and files that were written for each release still work. tests/released holds them, unchanged."""

import importlib.util
import json
import re
import runpy
from pathlib import Path

import pytest

import spargo

RELEASED = Path(__file__).parents[1] / "released"
today = runpy.run_path(RELEASED / "interface.py")
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def each(pattern):
    paths = sorted(RELEASED.glob(f"*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(RELEASED)))


def takes_the_same_calls(old, new):
    positional = [parameter for parameter in old if parameter[1] in POSITIONAL]
    added = [parameter for parameter in new if parameter not in old]
    return (
        new[: len(positional)] == positional
        and all(parameter in new for parameter in old)
        and all(default is not None or kind.startswith("VAR_") for _, kind, default in added)
    )


def test_the_check_of_signatures_notices_a_break():
    def calls(old, new):
        return takes_the_same_calls(today["parameters"](old), today["parameters"](new))

    assert calls(lambda a, b=1: 0, lambda a, b=1, c=2, *, d=3: 0)
    for broken in (lambda a: 0, lambda a, b=2: 0, lambda a, c=2, b=1: 0, lambda a, b=1, *, d: 0):
        assert not calls(lambda a, b=1: 0, broken)


@each("interface.json")
@pytest.mark.parametrize("module", today["MODULES"])
def test_python_signatures(path, module):
    pytest.importorskip(module)
    names = today["python_names"](module)
    for name, old in json.loads(path.read_text())["python"][module].items():
        assert name in names
        assert set(old.get("bases", [])) <= set(names[name].get("bases", [])), name
        assert takes_the_same_calls(old.get("parameters", []), names[name].get("parameters", [])), name


@each("interface.json")
def test_flags_and_json_keys(path):
    interface = json.loads(path.read_text())
    for command, flags in interface["flags"].items():
        assert set(flags) <= set(today["flags"](command))
    for line, keys in interface["json"].items():
        assert set(keys) <= set(today["printed_keys"](line))


@each("config.json")
def test_a_config_file_and_the_same_settings_as_flags_and_keywords(path, command):
    config = json.loads(re.sub(r"//.*", "", path.read_text()))
    flat = {key: value for key, value in config.items() if not isinstance(value, dict)}
    for group in config.keys() - flat.keys():
        flat |= {f"{group}-{key}": value for key, value in config[group].items()}
    flags = [
        f"--{key.replace('_', '-')}=" + re.sub(r'[]["\s]', "", json.dumps(value))
        for key, value in flat.items()
        if value is not None and key != "precond"
    ]
    keywords = {key: value for key, value in config.items() if key != "precision"}
    A = spargo.read_matrix("gallery:elasticity3d:3")
    for precond in ("block-jacobi", "chebyshev", "ilu0", "ic0", "iluk", "ilut", "block-ilu", "amg"):
        solve = ["solve", "gallery:elasticity3d:3", "--json", "--precond", precond]
        stored, flagged = (json.loads(command(*solve, *more).stdout) for more in (["--config", path], flags))
        _, report = spargo.solve(A, [1.0] * 81, **keywords | {"precond": precond})
        assert stored["converged"] and stored["relative_residual"] <= 1e-9
        assert stored["history"] == flagged["history"] == report.history


@each("manual/*.py")
def test_the_manuals_programs(path, tmp_path, monkeypatch):
    if "import torch" in path.read_text() and not importlib.util.find_spec("torch"):
        pytest.skip("it needs PyTorch")
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(path)
    assert names["report"].converged if "report" in names else names["info"] == 0


@each("examples/conductivity.py")
def test_the_conductivity_example(path, python):
    pytest.importorskip("torch")
    pytest.importorskip("matplotlib")
    done = python(path, "--cells", "16", "--steps", "10", "--device", "cpu")
    before, after = map(float, re.search(r"from ([\d.]+)% to ([\d.]+)%", done.stdout).groups())
    assert after < before / 2
