"""Options have one name in Python, in a config file and as flags, at any depth."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import spargo

NESTED = {
    "precond": "schwarz",
    "schwarz": {
        "size": 400,
        "overlap": 2,
        "inner": {
            "precond": "amg",
            "amg": {
                "coarse_size": 300,
                "coarse_solver": {"precond": "ilut", "ilut": {"match": False, "fill": 2}},
            },
        },
    },
}


def flags_of(options, prefix="-"):
    for name, value in options.items():
        flag = f"{prefix}-{name.replace('_', '-')}"
        yield from flags_of(value, flag) if isinstance(value, dict) else [f"{flag}={str(value).lower()}"]


def test_nested_options_are_the_same_everywhere(command, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(NESTED))
    solve = ["solve", "gallery:poisson2d:40", "--json", "--history", "--device", "cpu"]
    stored, flagged = (
        json.loads(command(*solve, *more).stdout) for more in (["--config", "config.json"], flags_of(NESTED))
    )
    _, report = spargo.solve(
        spargo.read_matrix("gallery:poisson2d:40"), np.ones(1600), history=True, device="cpu", **NESTED
    )
    assert stored["history"] == flagged["history"] == report.history
    assert "On the coarsest level: ilut, applied once" in report.attempts[0].note

    changed = json.loads(
        command(*solve, "--config", "config.json", "--schwarz-inner-amg-coarse-solver-precond", "ic0").stdout
    )
    assert "On the coarsest level: ic0" in changed["attempts"][0]["note"]


def test_each_keyword_has_its_flag(command):
    flags = set(re.findall(r"^  (--[\w-]+)", command("solve", "--help").stdout, re.MULTILINE))
    own = {"--x0", "--dA", "--db", "--dx", "--device", "--precision", "--report", "--config", "--json"}
    assert flags - own == {"--" + re.sub("[._]", "-", option.name) for option in spargo._core.options()}
    groups = {option.name.partition(".")[0] for option in spargo._core.options()}
    assert set(spargo.Options.__annotations__) == groups | {"monitor", "callback"}


@pytest.mark.parametrize(
    ("inner", "error", "text"),
    [
        ("direct", TypeError, "schwarz.inner must be a dict"),
        ({"metod": "direct"}, TypeError, "'schwarz.inner.metod'"),
        ({"monitor": print}, TypeError, "'schwarz.inner.monitor'"),
        ({"ilut": {"fil": 2}}, TypeError, "schwarz.inner.ilut has no option 'fil'"),
        ({"max_iters": 2.5}, ValueError, "schwarz.inner.max_iters must be a whole number"),
        ({"precond": print}, ValueError, "schwarz.inner.precond must be a string"),
        ({"ilut": {"fill": 0}}, ValueError, "in schwarz.inner: ilut.fill"),
        ({"null_space": np.ones(2)}, ValueError, "schwarz.inner cannot take null_space"),
    ],
)
def test_bad_inner_options(inner, error, text):
    with pytest.raises(error, match=text):
        spargo.solve(np.eye(2), np.ones(2), precond="schwarz", schwarz={"inner": inner})


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (["--schwarz-inner", "direct"], "--schwarz-inner-method"),
        (["--schwarz-inner-metod", "direct"], "--schwarz-inner-metod"),
        (["--schwarz-inner-restart", "0"], "in schwarz.inner: restart"),
        (["--schwarz-inner-null-space", "constant"], "schwarz.inner.null_space cannot be given"),
        (["--config", "config.json"], "schwarz.inner must be an object"),
    ],
)
def test_bad_inner_flags(command, tmp_path, words, text):
    (tmp_path / "config.json").write_text('{"schwarz": {"inner": "direct"}}')
    done = command("solve", "gallery:poisson2d:4", *words)
    assert done.returncode == 2 and text in done.stderr


def test_the_reference_is_up_to_date(python):
    pytest.importorskip("tree_sitter_cpp")
    done = python(Path(__file__).parents[2] / "scripts/write_reference.py", "--check")
    assert (done.returncode, done.stderr) == (0, "")


def test_nested_solvers_that_cannot_work_say_why():
    A, b = spargo.read_matrix("gallery:poisson2d:30"), np.ones(900)
    with pytest.raises(spargo.Error, match=r"schwarz\.inner\.max_iters must be at least 1"):
        spargo.solve(A, b, precond="schwarz", schwarz={"inner": {"max_iters": 0}})
    with pytest.raises(spargo.NotConverged, match="needs a symmetric preconditioner"):
        spargo.solve(A, b, method="minres", precond="schwarz", schwarz={"variant": "restricted"}, max_iters=5)


def test_a_coarse_solver_keeps_the_sign_of_the_cycle():
    A, amg = -spargo.read_matrix("gallery:poisson2d:40"), {"coarse_solver": {"precond": "jacobi"}}
    assert spargo.solve(A, np.ones(1600), method="minres", precond="amg", amg=amg)[1].converged
