import numpy as np
import pytest
import scipy.sparse as sp
from conftest import Torch, assembled, optimise_kernels
from numpy.testing import assert_allclose, assert_array_equal

import spargo

optimise_kernels()

PLANS = [
    {},
    {"method": "bicgstab", "precond": "jacobi"},
    {"method": "bicgstab"},
    {"method": "cg", "precond": "jacobi"},
    {"method": "cg"},
]


@pytest.fixture
def batch(random):
    """Hermitian and definite systems on a mesh, as COO with repeats in any order."""

    def make(systems, dtype=np.float64, rows=60, hermitian=True):
        mesh = sp.triu(assembled("heat2d", rows).A, 1, format="coo")
        n, i, j = mesh.shape[0], mesh.row, mesh.col
        upper = random(systems, mesh.nnz, dtype=dtype)
        lower = upper.conj() if hermitian else random(systems, mesh.nnz, dtype=dtype)
        values = np.hstack([upper, lower, abs(upper), abs(lower), 0.1 + abs(random(systems, n, dtype=dtype))])
        order = np.random.default_rng(0).permutation(values.shape[1])
        places = np.r_[i, j, i, j, np.arange(n)][order], np.r_[j, i, i, j, np.arange(n)][order]
        return (
            sp.coo_array((np.ones(len(order), dtype), places)),
            values[:, order],
            random(systems, n, dtype=dtype),
        )

    return make


def dense(A, values):
    A = A.tocoo()
    matrices = np.zeros((len(values), *A.shape), np.result_type(values, np.float64))
    np.add.at(matrices, (slice(None), A.row, A.col), values)
    return matrices


def residuals(matrices, x, b):
    return np.linalg.norm(b - (matrices @ x[..., None])[..., 0], axis=1) / np.linalg.norm(b, axis=1)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128, np.float32, np.complex64])
@pytest.mark.parametrize("plan", PLANS, ids=str)
def test_each_plan_in_each_mode(device, batch, plan, dtype):
    if (
        device == "opencl"
        and dtype != (np.float64 if plan else np.complex128)
        and (plan or dtype != np.float64)
    ):
        pytest.skip("PoCL is slow to compile each type")
    A, values, b = batch(21, dtype, hermitian=plan.get("method") == "cg")
    solver, matrices = spargo.BatchSolver(A, device=device, **plan), dense(A, values)
    solver.update(values)
    tolerance = 1e-8 if np.finfo(dtype).bits == 64 else 1e-5
    for mode, applied in {
        "plain": matrices,
        "transposed": matrices.mT,
        "adjoint": matrices.mT.conj(),
    }.items():
        x, reports = solver.solve(b, mode=mode, check=True)
        assert (x.dtype, reports.method, reports.solved_alone) == (dtype, plan.get("method", "direct"), 0)
        assert_allclose(reports.relative_residual, residuals(applied, x, b), atol=tolerance / 10)
        assert (reports.relative_residual <= tolerance).all()
        assert reports.iterations.max() < (60 if plan else 2)
        assert_array_equal(solver.solve(b, values=values, mode=mode)[0], x)


@pytest.mark.parametrize("plan", PLANS[:2] + PLANS[-1:], ids=str)
def test_a_system_does_not_depend_on_its_neighbours(device, batch, plan):
    A, values, b = batch(19)
    x, reports = spargo.solve_batch(A, values, b, device=device, **plan)
    values[1, 5], b[2, 3], b[4] = np.nan, np.inf, 0
    values[3, A.row == 7] = 0
    values[5], b[6] = 1e150 * values[5], 1e-200 * b[6]
    with pytest.warns(RuntimeWarning, match="16 of 19 .* is 1 .* not_finite"):
        y, after = spargo.solve_batch(A, values, b, device=device, **plan)
    assert list(after.reason[:5]) == ["converged", "not_finite", "not_finite", "zero_pivot", "converged"]
    assert np.isfinite(y).all()
    assert not y[4].any()
    assert_allclose([1e150 * y[5], 1e200 * y[6]], x[5:7], atol=1e-6)
    assert_array_equal(y[7:], x[7:])
    assert_array_equal(after.iterations[7:], reports.iterations[7:])
    assert_array_equal(spargo.solve_batch(A, values[9:10], b[9:10], device=device, **plan)[0], x[9:10])
    with pytest.raises(spargo.NotConverged) as failure:
        spargo.solve_batch(A, values, b, device=device, check=True, **plan)
    assert_array_equal(failure.value.x, y)


def test_a_system_whose_pivots_fail_is_solved_alone(quick_device, random):
    values, b = 3 * np.eye(4).ravel() + random(10, 16), random(10, 4)
    values[2], values[7] = np.eye(4)[::-1].ravel(), np.ones(16)
    solver = spargo.BatchSolver(np.ones((4, 4)), device=quick_device)
    solver.update(values)
    for x, reports in solver.solve(b, check=False), solver.solve(b, values=values, check=False):
        assert reports.solved_alone == 2
        assert list(np.flatnonzero(~reports.converged)) == [7]
        assert_allclose(x[2], b[2, ::-1])


@pytest.mark.parametrize("name", ["stokes3d", "circuit", "kkt", "heat3d", "acoustics2d", "beam"])
def test_assembled_systems_of_any_scale(quick_device, random, name):
    A = assembled(name, 500).A
    scale = 10 ** (3 * random(9, A.shape[0]))
    values = A.data * np.repeat(scale, np.diff(A.indptr), axis=1)
    b = scale * (A @ random(A.shape[0], 9)).T
    x, reports = spargo.solve_batch(A, values, b, device=quick_device, check=True)
    assert residuals(dense(A, values), x, b).max() < 1e-8
    assert reports.solved_alone == 0


def test_small_rows_are_solved_too(batch):
    A, values, b = batch(3, hermitian=False)
    wanted = np.linalg.solve(dense(A, values), b[..., None])[..., 0]
    values[:, A.row == 0] *= 1e12
    b[:, 0] *= 1e12
    assert_allclose(
        spargo.solve_batch(A, values, b, method="bicgstab", precond="jacobi")[0], wanted, atol=1e-5
    )


def test_auto_iterates_where_the_factors_are_dear(quick_device):
    A = spargo.read_matrix("gallery:convdiff3d:20")
    x, reports = spargo.solve_batch(A, [A.data, 2 * A.data], np.ones((2, 8000)), device=quick_device)
    assert (reports.method, reports.precond) == ("bicgstab", "ilu0")
    assert_allclose(A @ x.T, [[1, 0.5]] * 8000, rtol=1e-5)


def test_the_cap_and_tolerances(batch):
    A, values, b = batch(3)
    _, reports = spargo.solve_batch(A, values, b, method="cg", precond="jacobi", max_iters=3, check=False)
    assert (set(reports.reason), set(reports.iterations)) == ({"max_iters"}, {3})
    assert (reports.relative_residual < 1).all()
    assert not spargo.solve_batch(A, values, b, atol=100)[1].iterations.any()
    assert not spargo.solve_batch(A, values, b, rtol=1e-30, check=False)[1].converged.any()


def test_any_librarys_arrays(library, batch):
    A, values, b = batch(11)
    x, _ = spargo.solve_batch(A, library.array(values.T).T, library.array(b))
    assert residuals(dense(A, values), library.numpy(x), b).max() < 1e-8


def test_nothing_to_solve(device):
    assert spargo.solve_batch(np.eye(3), np.ones((0, 3)), np.ones((0, 3)), device=device)[0].shape == (0, 3)
    assert spargo.solve_batch(sp.csr_array((0, 0)), np.ones((2, 0)), np.ones((2, 0)), device=device)[
        1
    ].converged.all()


def test_refusals(batch):
    A, values, b = batch(3)
    for call, cause in [
        (lambda: spargo.solve_batch(A, values[:, 1:], b), "values has shape"),
        (lambda: spargo.solve_batch(A, values, b[0]), "b has shape"),
        (lambda: spargo.solve_batch(A, values, b[1:]), "3 rows and b has 2"),
        (lambda: spargo.BatchSolver(A).solve(b), "0 in the latest update"),
        (lambda: spargo.BatchSolver(A).update(1j * values), "values is complex"),
        (lambda: spargo.BatchSolver(A, method="gmres"), "choose from auto, direct"),
        (lambda: spargo.BatchSolver(A, precond="amg"), "choose from auto, jacobi"),
        (lambda: spargo.BatchSolver(A, rtol=-1), "rtol"),
        (lambda: spargo.BatchSolver(np.ones((2, 3))), "square"),
        (lambda: spargo.BatchSolver(sp.eye_array(200_000)), "at most 100000 rows"),
        (
            lambda: spargo.BatchSolver(spargo.read_matrix("gallery:poisson3d:30"), method="direct"),
            "multiplications",
        ),
    ]:
        with pytest.raises(spargo.Error, match=cause):
            call()
    with pytest.raises(TypeError, match="no option 'restart'"):
        spargo.BatchSolver(A, restart=3)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_torch_derivatives_of_any_order(tensors, system, random, dtype):
    torch, (A, _) = tensors.torch, system(4, dtype)
    values = tensors.array(A.data * (1 + random(2, 1, A.nnz) / 10)).requires_grad_()
    b = tensors.array(random(3, 4, dtype=dtype)).requires_grad_()

    def solve(values, b):
        return spargo.torch.solve(A, b, values, rtol=1e-13)

    assert solve(values, b).shape == (2, 3, 4)
    assert torch.autograd.gradcheck(solve, (values, b), check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(solve, (values, b), check_fwd_over_rev=True, fast_mode=True)


def test_torch_vmap_and_batched_tensors(tensors, batch):
    torch = tensors.torch
    A, values, b = batch(5, rows=16, hermitian=False)
    matrices, values, b = (tensors.array(each) for each in (dense(A, values), values, b))
    wanted = torch.linalg.solve(matrices, b)
    for x in (
        spargo.torch.solve(matrices, b),
        spargo.torch.solve(matrices.to_sparse_csr(), b),
        spargo.torch.solve(spargo.BatchSolver(A, device=tensors.device), b, values),
        torch.vmap(lambda own, side: spargo.torch.solve(A, side, own))(values, b),
        torch.vmap(lambda own, side: spargo.torch.solve(A, side, own))(values[None], b[None])[0],
    ):
        torch.testing.assert_close(x, wanted)

    def gradients(solve):
        return torch.vmap(torch.func.grad(lambda matrix, side: solve(matrix, side).square().sum()))(
            matrices, b
        )

    torch.testing.assert_close(gradients(spargo.torch.solve), gradients(torch.linalg.solve))
    torch.testing.assert_close(
        *(torch.func.jacrev(solve)(matrices[:2], b[:2]) for solve in (spargo.torch.solve, torch.linalg.solve))
    )


def test_torch_failures():
    torch = Torch("cpu").torch
    matrices = torch.stack([torch.eye(2), torch.ones(2, 2)]).double()
    with pytest.raises(spargo.NotConverged, match="1 of 2"):
        spargo.torch.solve(matrices, torch.tensor([1.0, 2]))
    assert spargo.torch.solve(matrices, torch.tensor([1.0, 2]), check=False)[0].tolist() == [1, 2]
    with pytest.raises(spargo.Error, match="leading dimensions differ"):
        spargo.torch.solve(matrices, torch.ones(3, 2))


def test_forward_mode_and_hessians_under_torch_func():
    torch = pytest.importorskip("torch")
    from torch.func import hessian, jacfwd, vmap

    generator = torch.Generator().manual_seed(0)
    dense = torch.rand(3, 4, 4, generator=generator, dtype=torch.float64) + 4 * torch.eye(4)
    b = torch.arange(4.0, dtype=torch.float64)
    transforms = [
        jacfwd,
        hessian,
        lambda f: jacfwd(vmap(f)),
        lambda f: vmap(jacfwd(f)),
        lambda f: vmap(hessian(f)),
    ]
    for transform in transforms:
        found = transform(lambda A: spargo.torch.solve(A, b, rtol=1e-13).square().sum())(dense)
        wanted = transform(lambda A: torch.linalg.solve(A, b[:, None]).square().sum())(dense)
        torch.testing.assert_close(found, wanted)
    with pytest.raises(spargo.Error, match="no option 'device'"):
        spargo.torch.solve(dense, b, device="cpu")
