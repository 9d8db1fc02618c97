"""The manual's Python, its commands and its excerpts. tests/docs has its C++."""

import doctest
import importlib.util
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import spargo

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def steady(output):
    """Without the times, and the digits that rounding decides."""
    return re.sub(r"[\d.e+]+ m?s\b|\d\.\d+e-\d+", "#", output)


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, flags):
        return steady(want) == steady(got)


@every_page
def test_python(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, missing = {}, []
    for language, _, code in blocks(page):
        needed = re.findall(r"^import (torch|cupy|jax)$", code, re.MULTILINE)
        if absent := [module for module in needed if not importlib.util.find_spec(module)]:
            missing += absent
        elif language == "python":
            exec(code, names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert doctest.DocTestRunner(Checker()).run(test, clear_globs=False).failed == 0
            names = test.globs
    if missing:
        pytest.skip(f"all ran but a block that needs {missing[0]}")


@every_page
def test_commands(page, tmp_path, command, monkeypatch):
    monkeypatch.setenv("SPARGO_DEVICE", "cpu")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")  # The predicted memory counts the threads.
    A = spargo.read_matrix("gallery:elasticity3d:2")
    for name in ("A", "K", "dA0", "dA1"):
        scipy.io.mmwrite(tmp_path / f"{name}.mtx", A)
    for name, columns in [
        ("b", np.ones((24, 1))),
        ("db", np.ones((24, 2))),
        ("nodes", np.indices((2, 2, 2)).reshape(3, 8).T),
    ]:
        scipy.io.mmwrite(tmp_path / f"{name}.mtx", columns)
    for language, _, text in blocks(page):
        if language == "console":
            for session in text.split("$ spargo ")[1:]:
                line, _, output = session.partition("\n")
                assert steady(command(*shlex.split(line)).stdout) == steady(output)
        for line in re.findall(r"^spargo (.*)", text, re.MULTILINE) if language == "sh" else []:
            assert command(*shlex.split(line)).returncode == 0
        if language == "json":
            (tmp_path / "config.json").write_text(text)
            assert command("solve", "A.mtx", "--config", "config.json").returncode == 0


@every_page
def test_excerpts_and_links(page):
    for _, source, code in blocks(page):
        assert not source or code in (ROOT / source).read_text()
    for path, anchor in re.findall(
        r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    ):
        if path.startswith("https://"):
            continue
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
        ]


def test_the_conductivity_example(python, tmp_path):
    pytest.importorskip("torch")
    pytest.importorskip("matplotlib")
    done = python(ROOT / "examples/conductivity.py", "--cells", "24", "--steps", "30", "--device", "cpu")
    assert int(re.search(r"is (\d+)%", done.stdout)[1]) < 60
    assert (tmp_path / "conductivity.png").read_bytes().startswith(b"\x89PNG")


def test_the_chemistry_example(python):
    done = python(ROOT / "examples/chemistry.py", "--side", "10", "--device", "cpu")
    most_left, change = map(float, re.search(r"to (\S+)\.\n.* by (\S+)\.", done.stdout).groups())
    assert abs(most_left - 0.617) < 0.02  # Robertson's own rates leave that at t = 100.
    assert change < 1e-9
