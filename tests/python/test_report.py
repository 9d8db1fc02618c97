"""What a report says of scales, time and memory, and a notebook's view of it."""

import pickle
import re

import numpy as np
import pytest
import scipy.sparse as sp

import spargo


def test_the_scales_of_the_rows(quick_device):
    A = sp.diags_array([0, 2e-7, -3, 9.9, 1, 5e30j])
    _, report = spargo.solve(A, np.ones(6), check=False, device=quick_device, method="gmres", precond="none")
    scales, rows = zip(*report.row_scales, strict=True)
    assert scales == pytest.approx((0, 1e-7, 1, 1e30), abs=0) and rows == (1, 1, 3, 1)
    assert "Empty rows, which make the matrix singular: 1" in report._repr_html_()
    assert spargo.solve(np.eye(2), np.ones(2))[1].row_scales == []
    assert spargo.solve(np.eye(2), np.ones(2), history=True)[1].row_scales == [(1, 2)]


def test_time_and_memory_add_up():
    A = spargo.read_matrix("gallery:poisson3d:20")
    solver = spargo.Solver(A, method="direct")
    _, report = solver.solve(np.ones(8000))
    (cost,) = report.costs
    assert 0 < cost.setup_seconds <= report.setup_seconds
    assert 0 < cost.solve_seconds <= report.solve_seconds
    assert 4 * spargo.factor(A).entries < cost.bytes < report.bytes_in_use <= report.peak_bytes
    solver.update(A, "everything")
    assert solver.solve(np.ones(8000))[1].costs[0].setup_seconds == 0


@pytest.mark.parametrize("history", [False, True])
@pytest.mark.parametrize("columns", [(), (20,)])
def test_the_view_draws_each_attempt(history, columns):
    A = spargo.read_matrix("gallery:poisson2d:12") - 3 * sp.eye_array(144)
    _, report = spargo.solve(A, np.ones((144, *columns)), precond="jacobi", history=history)
    view = pickle.loads(pickle.dumps(report))._repr_html_()
    lines = re.findall(r'<polyline points="([^"]*)"', view)
    drawn = [
        each for column in (report.columns or [report])[:16] for each in column.attempts if each.iterations
    ]
    assert [len(line.split()) for line in lines] == [history * (each.iterations + 1) for each in drawn]
    assert not re.search(r"\bnan\b|\binf\b|<script", view)
    rules = re.findall(r"(?:^|[};] *)([^{};]+)\{", view.split("style>")[1], re.MULTILINE)
    assert all(rule.strip().startswith((".spargo", "@media")) for rule in rules)


def test_the_view_of_a_solve_with_nothing_to_do_and_of_an_operator():
    assert "already met" in spargo.solve(np.eye(2), np.zeros(2))[1]._repr_html_()
    assert "Converged" in spargo.solve(lambda x: 2 * x, np.ones(2), precond=lambda r: r)[1]._repr_html_()
