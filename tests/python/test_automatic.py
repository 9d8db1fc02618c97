"""The automatic choice, and what a Solver learns."""

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import assembled, systems
from numpy.testing import assert_array_equal

import spargo


def tried(report):
    return [f"{attempt.method}+{attempt.precond}" for attempt in report.attempts]


def solved(solver, A, b):
    x, report = solver.solve(b)
    assert np.linalg.norm(b - A @ x) < 1.01e-8 * np.linalg.norm(b)
    return report


@pytest.mark.parametrize("name", systems().SYSTEMS)
def test_each_system_is_solved_with_few_detours(quick_device, name):
    system = assembled(name, 5000, seed=3)
    for hints in [{}, system.hints][: 1 + bool(system.hints)]:
        report = solved(spargo.Solver(system.A, device=quick_device, rtol=1e-8, **hints), system.A, system.b)
        assert len(report.attempts) <= 3, report


@pytest.mark.parametrize(
    ("name", "plan"),
    [
        ("heat3d", "cg+amg"),
        ("stokes3d", "gmres+schur"),
        ("transport3d", "gmres+amg"),
        ("acoustics2d", "direct+none"),
        ("circuit", "direct+none"),
        ("kkt", "direct+none"),
    ],
)
def test_properties_decide_on_the_cpu(name, plan):
    system = assembled(name, 30000)
    assert tried(spargo.solve(system.A, system.b, device="cpu")[1]) == [plan]


def test_hints_choose_their_preconditioner():
    system = assembled("eddy3d", 30000)
    assert tried(spargo.solve(system.A, system.b, device="cpu", **system.hints)[1]) == ["cg+ams"]


def test_a_slow_plan_is_left_at_the_same_iteration_whoever_watches():
    system = assembled("eddy3d", 12000)
    x, report = spargo.solve(system.A, system.b, device="cpu")
    assert tried(report) == ["cg+jacobi", "direct+none"]
    assert "predicted to be cheaper" in report.attempts[0].note
    watched, again = spargo.solve(system.A, system.b, device="cpu", callback=lambda _: None)
    assert again.iterations == report.iterations
    assert_array_equal(watched, x)


def test_a_solver_remembers_what_worked_until_the_matrix_is_another():
    system = assembled("eddy3d", 12000)
    A, b = system.A, system.b
    solver = spargo.Solver(A, device="cpu")
    assert len(solved(solver, A, b).attempts) == 2
    assert solver.method == "direct"
    assert tried(solved(solver, A, b)) == ["direct+none"]
    solver.update(2 * A.data)
    assert tried(solved(solver, 2 * A, b)) == ["direct+none"]
    solver.update(A.data, reuse="nothing")
    assert len(solved(solver, A, b).attempts) == 2
    easy = A + sp.diags_array(10 * A.diagonal())
    solver.update(easy)
    assert tried(solved(solver, easy, b)) == ["cg+jacobi"]


def test_repeated_solves_move_to_factors_unless_the_plan_is_named(quick_device):
    system = assembled("heat2d", 30000)
    paths = []
    for options in {}, {"method": "cg"}, {"precond": "amg"}:
        solver = spargo.Solver(system.A, device=quick_device, **options)
        paths.append([solved(solver, system.A, system.b).method for _ in range(60)])
    assert paths[0][:2] == ["cg"] * 2
    assert paths[0][-1] == "direct"
    assert paths[1] == paths[2] == ["cg"] * 60


def test_many_columns_count_at_once(random):
    system = assembled("heat2d", 30000)
    _, report = spargo.solve(system.A, random(len(system.b), 32), device="cpu")
    assert [each.method for each in report.columns] == ["cg"] + 31 * ["direct"]
    assert report.columns[1].attempts[0].why.startswith("earlier solves")


@pytest.mark.parametrize(("name", "rows"), [("heat3d", 30000), ("eddy3d", 60000)])
def test_a_set_up_is_kept_only_while_the_values_drift(name, rows):
    system = assembled(name, rows)
    A, b = system.A, system.b
    solver, named = spargo.Solver(A, device="cpu"), spargo.Solver(A, device="cpu", method="direct")
    solved(solver, A, b)
    for factor, is_kept in (1.01, True), (1.02, True), (5, False), (5.05, True):
        for each in solver, named:
            each.update(factor * A.data)
        assert ("is kept" in solved(solver, factor * A, b).attempts[0].why) == is_kept
    assert solved(named, factor * A, b).iterations == 1
    # The caller gets the preconditioner of the present values.
    fresh = spargo.Solver(factor * A, device="cpu", method=solver.method, precond=solver.precond)
    wanted = fresh.preconditioner() @ b
    assert np.linalg.norm(solver.preconditioner() @ b - wanted) < 1e-3 * np.linalg.norm(wanted)


def test_a_kept_set_up_that_no_longer_fits_gives_way():
    system = assembled("eddy3d", 60000)
    A, b = system.A.copy(), system.b
    solver = spargo.Solver(A, device="cpu")
    solved(solver, A, b)
    rng, counts = np.random.default_rng(0), []
    for _ in range(3):
        scale = rng.uniform(0.95, 1.05, len(b))
        A.data *= np.repeat(scale, np.diff(A.indptr)) * scale[A.indices]
        solver.update(A.data)
        counts.append(len(solved(solver, A, b).attempts))
    assert counts[:2] == [2, 1]  # After a failure it waits before it keeps one again.
