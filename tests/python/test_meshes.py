"""Systems from real meshes: the numbering inside, multigrid, saddle points, edge elements and waves."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg
from conftest import assembled
from numpy.testing import assert_allclose, assert_array_equal

import spargo


def residual(A, x, b):
    return np.linalg.norm(b - A @ x) / np.linalg.norm(b)


def solved(system, **options):
    x, report = spargo.solve(system.A, system.b, rtol=1e-8, **options)
    assert residual(system.A, x, system.b) < 1.01e-8
    return report


def large(name, device):
    """With enough entries to be renumbered there."""
    return assembled(
        name,
        {"heat3d": 8000, "beam": 3000, "stokes3d": 4000, "eddy3d": 7000}[name]
        * (1 if device == "cpu" else 10),
    )


@pytest.mark.parametrize(
    ("name", "precond", "most"),
    [
        ("heat3d_p2", "amg", 30),
        ("beam", "amg", 25),
        ("transport3d", "amg", 75),
        ("rubber", "amg", 120),
        ("stokes3d", "schur", 55),
        ("eddy3d", "ams", 18),
    ],
)
def test_iterations_stay_few(device, name, precond, most):
    if device == "opencl" and name in ("rubber", "beam"):
        pytest.skip("the renumbered beam covers its kernels")
    for rows, seed in [(3000, 1), (12000, 2)][: 1 if device == "opencl" else 2]:
        system = assembled(name, rows, seed)
        assert solved(system, device=device, precond=precond, **system.hints).iterations <= most


def test_hubs_do_not_fill_the_levels_of_an_unsymmetric_matrix():
    nodes = assembled("circuit", 60000).A[:58800, :58800]
    _, report = spargo.solve(nodes, np.ones(58800), device="cpu", precond="amg", max_iters=1, check=False)
    assert report.operator_complexity < 4


def test_a_renumbered_solve_has_the_callers_numbering(device):
    system = large("beam", device)
    seen = []
    x, report = spargo.solve(
        system.A, system.b, device=device, method="cg", precond="amg", callback=seen.append, **system.hints
    )
    assert report.iterations == len(seen) <= 25  # Misplaced coordinates would double that.
    assert residual(system.A, x, system.b) < 1.01e-8
    assert_allclose(seen[-1], x, atol=1e-9 * abs(x).max())


@pytest.mark.parametrize("name", ["heat3d", "stokes3d", "eddy3d"])
def test_renumbering_changes_no_hint_and_no_mode(quick_device, name):
    system = large(name, quick_device)
    precond = {"heat3d": "amg", "stokes3d": "schur", "eddy3d": "ams"}[name]
    solver = spargo.Solver(
        system.A,
        device=quick_device,
        precond=precond,
        symmetry="general" if name == "stokes3d" else "auto",
        **system.hints,
    )
    for factor, mode in (1, "plain"), (3, "transposed"):
        solver.update(factor * system.A.data)
        x, report = solver.solve(system.b, mode=mode)
        assert report.iterations < 80
        assert residual(factor * system.A, x, system.b) < 1.01e-8
    _, failed = scipy.sparse.linalg.gmres(
        system.A, system.b, M=solver.preconditioner(), restart=100, maxiter=2, rtol=1e-5
    )
    assert not failed


def test_a_failure_names_the_callers_row(quick_device):
    A = large("heat3d", quick_device).A.tolil()
    A[1234, 1234] = 0
    _, report = spargo.solve(
        A.tocsr(), np.ones(A.shape[0]), device=quick_device, precond="jacobi", check=False
    )
    assert "row 1234 " in report.message


def test_rows_of_another_scale_and_gradients_when_renumbered(quick_device, random):
    system = large("heat3d", quick_device)
    A = system.A + sp.diags_array(1e25 * (np.arange(len(system.b)) % 97 == 0))
    wanted = random(len(system.b))
    solver = spargo.Solver(A, device=quick_device, precond="amg", rtol=1e-11)
    x, _ = solver.solve(A @ wanted)
    assert_allclose(x, wanted, atol=1e-5)
    assert_allclose(solver.gradient(x, system.A @ wanted).b, solver.solve(system.A @ wanted)[0], atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float64, np.complex64])
@pytest.mark.parametrize("name", ["heat3d", "beam"])
def test_products_renumbered_inside(device, name, dtype, random):
    if device == "opencl" and (name, dtype) != ("heat3d", np.float64):
        pytest.skip("one case covers the kernels")
    A = large(name, device).A.astype(dtype)
    matrix, x = (
        spargo.SparseMatrix(A, device=device, renumber_inside=True),
        random(A.shape[0], 2, dtype=dtype),
    )
    assert_array_equal(matrix.to_scipy().indices, A.indices)
    for values in A.data, random(A.nnz, dtype=dtype):
        A = sp.csr_array((values, A.indices, A.indptr))
        own, tolerance = matrix.with_values(values), 100 * np.finfo(dtype).eps * abs(A @ x).max()
        assert_allclose(own @ x[:, 0], A @ x[:, 0], atol=tolerance)
        assert_allclose(own @ x, A @ x, atol=tolerance)
        vector = spargo.Vector(x[:, 0].copy(), device=device)
        vector -= own @ vector
        assert_allclose(vector.to_numpy(), x[:, 0] - A @ x[:, 0], atol=tolerance)


def test_renumbering_inside_leaves_other_matrices_alone(random):
    A = sp.random_array((300, 500), density=0.8, rng=1, format="csr")
    x = random(500)
    assert_allclose(spargo.SparseMatrix(A, renumber_inside=True) @ x, A @ x, atol=1e-12)


@pytest.mark.parametrize(("method", "iterations"), [("gmres", 2), ("minres", 3)])
def test_schur_with_exact_blocks_takes_the_textbooks_iterations(quick_device, random, method, iterations):
    first, B = random(40, 40), random(9, 40)
    first = first @ first.T + np.eye(40)
    order = np.random.default_rng(0).permutation(49)
    A = np.block([[first, B.T], [B, np.zeros((9, 9))]])[order][:, order]
    among_constraints = order[order >= 40] - 40
    complement = (B @ np.linalg.solve(first, B.T))[among_constraints][:, among_constraints]
    schur = {
        "approximation": sp.csr_array((complement + complement.T) / 2),
        "blocks": [{"method": "direct"}] * 2,
    }
    x, report = spargo.solve(
        A, b := random(49), device=quick_device, method=method, precond="schur", schur=schur
    )
    assert report.iterations == iterations
    assert residual(A, x, b) < 1e-8


def test_schur_finds_its_fields_or_takes_them(quick_device):
    system = assembled("stokes3d", 3000)
    found, given = (
        solved(system, device=quick_device, precond="schur", **hints) for hints in ({}, system.hints)
    )
    assert found.iterations == given.iterations
    assert solved(system, device=quick_device, method="minres", precond="schur").iterations < 120
    # A stabilised pair has no zeros to go by.
    stabilised = system.A - sp.diags_array(1e-6 * system.hints["fields"])
    assert (
        spargo.solve(stabilised, system.b, device=quick_device, precond="schur", **system.hints)[1].iterations
        < 55
    )
    assert "Give fields" in spargo.solve(stabilised, system.b, precond="schur", check=False)[1].message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fields": [0, 1]}, "fields"),
        ({"fields": [0, 0.5, 1]}, "row 1"),
        ({"fields": [0, 0, -1]}, "row 2"),
        ({"schur": {"approximation": sp.eye_array(2)}}, "second field has 1"),
    ],
)
def test_schur_refuses(options, cause):
    with pytest.raises(spargo.Error, match=cause):
        spargo.solve(np.array([[2.0, 1, 1], [1, 2, 1], [1, 1, 0]]), np.ones(3), precond="schur", **options)


def test_ams_for_harmonic_fields_and_without_the_boundarys_edges(quick_device, random):
    system = assembled("eddy3d", 3000)
    gradient, coordinates = system.hints["ams"].values()
    kept = np.flatnonzero(abs(gradient) @ coordinates[:, 0] > 0)
    inner = system.A[kept][:, kept]
    for A in inner, (1 + 0.5j) * inner, inner.astype(np.float32) + sp.eye_array(len(kept), dtype=np.float32):
        b = A @ random(len(kept), dtype=A.dtype)
        ams = {"gradient": gradient[kept], "coordinates": coordinates}
        x, report = spargo.solve(A, b, device=quick_device, precond="ams", ams=ams, rtol=1e-5)
        assert report.iterations < 20
        assert residual(A, x, b) < 1.1e-5


def test_ams_and_schur_from_the_command(command, tmp_path):
    edges, flow = assembled("eddy3d", 3000), assembled("stokes3d", 3000)
    files = {"E": edges.A, **edges.hints["ams"], "S": flow.A, "fields": flow.hints["fields"][:, None]}
    for name, value in files.items():
        scipy.io.mmwrite(tmp_path / f"{name}.mtx", value)
    for line in (
        "E.mtx --precond ams --ams-gradient gradient.mtx --ams-coordinates coordinates.mtx --max-iters 30",
        "S.mtx --precond schur --fields fields.mtx --schur-blocks-0-method direct --max-iters 60",
    ):
        assert command("solve", "--device", "cpu", *line.split()).returncode == 0


def test_a_null_space_beside_identity_rows():
    A = spargo.read_matrix("gallery:poisson2d:12")
    neumann = A - sp.diags_array(A.sum(axis=1))
    # Unknown 144 is fixed, and drives the first row.
    A = sp.block_array([[neumann, sp.eye_array(144, 1)], [None, sp.eye_array(1)]], format="csr")
    constant, b = np.r_[np.ones(144), 0], np.eye(145)[144]
    assert spargo.solve(A, b, null_space=constant, check=False)[1].reason == "inconsistent"
    b[7] = 1
    assert residual(A, spargo.solve(A, b, null_space=constant)[0], b) < 1.01e-8


def test_ams_refuses():
    system = assembled("eddy3d", 3000)
    gradient, coordinates = system.hints["ams"].values()
    for ams, cause in [
        ({}, "needs both"),
        ({"gradient": gradient}, "needs both"),
        ({"gradient": gradient[1:], "coordinates": coordinates}, "rows, and the matrix has"),
        ({"gradient": gradient, "coordinates": coordinates[1:]}, "one for each node"),
        ({"gradient": abs(gradient), "coordinates": coordinates}, "row 0"),
        ({"gradient": gradient, "coordinates": np.nan * coordinates}, "NaN"),
    ]:
        with pytest.raises(spargo.Error, match=cause):
            spargo.solve(system.A, system.b, precond="ams", ams=ams)


def test_cocg_follows_its_recurrence(device):
    system = assembled("acoustics3d", 1000)
    A, b, inverse = system.A, system.b, 1 / system.A.diagonal()
    r, p, rho, history = b.copy(), 0, np.inf, [1.0]
    for _ in range(10):
        rho, before = r @ (inverse * r), rho
        p = inverse * r + (rho / before * p if history[1:] else 0)
        r -= rho / (p @ (A @ p)) * (A @ p)
        history.append(np.linalg.norm(r) / np.linalg.norm(b))
    report = solved(system, device=device, method="cocg", precond="jacobi", history=True)
    assert_allclose(report.history[:11], history, rtol=1e-7)
