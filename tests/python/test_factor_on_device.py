"""What only factors on a device do: where they stay, when they leave, and what the report says of it."""

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import optimise_kernels
from numpy.testing import assert_allclose

import spargo

optimise_kernels()


@pytest.fixture(params=["opencl", "cuda"])
def device(request):
    if not any(found.available and found.name.startswith(request.param) for found in spargo.devices()):
        pytest.skip(f"there is no {request.param} device")
    return request.param


def shuffled(A, seed=0):
    order = np.random.default_rng(seed).permutation(A.shape[0])
    return sp.csr_array(A)[order][:, order]


def staggered_stokes(side):
    """Each pressure has few neighbours, so an ordering takes many before all of theirs."""
    line = sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(side, side))
    step, eye = sp.diags_array([-1.0, 1], offsets=[-1, 0], shape=(side, side)), sp.eye_array(side)
    divergence = sp.hstack([sp.kron(eye, step), sp.kron(step, eye)])
    return shuffled(
        sp.block_array([[sp.block_diag([sp.kronsum(line, line)] * 2), divergence.T], [divergence, None]])
    )


def residual(A, x, b):
    return np.linalg.norm(b - A @ x) / np.linalg.norm(b)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("kind", ["cholesky", "ldl", "lu"])
def test_fronts_of_many_blocks_match_the_hosts(device, kind, dtype, random):
    A = shuffled(spargo.read_matrix("gallery:elasticity3d:9")).astype(dtype)
    twist = sp.csr_array((0.01 * abs(A.data) * random(A.nnz, dtype=dtype), A.indices, A.indptr))
    shift = sp.eye_array(A.shape[0]) * A.diagonal().mean()
    A = (
        A
        + {"cholesky": twist + twist.conj().T + shift, "ldl": twist + twist.T - shift / 3, "lu": twist}[kind]
    )
    F, on_host, B = spargo.factor(A, device=device), spargo.factor(A), random(A.shape[0], 35, dtype=dtype)
    assert (F.kind, F.device.partition(":")[0]) == (kind, device)
    for b in [B[:, 0], B]:
        for mode in ["plain", "transposed", "adjoint"]:
            x, wanted = F.solve(b, mode=mode, refine=False), on_host.solve(b, mode=mode)
            assert_allclose(x, wanted, atol=1e-8 * abs(wanted).max())
        assert spargo.factor(A, device=device).solve(b, mode="adjoint", refine=False).tobytes() == x.tobytes()
    wanted = on_host.selected_inverse()
    assert abs(F.selected_inverse() - wanted).max() < 1e-7 * abs(wanted).max()
    assert_allclose(F.slogdet(), on_host.slogdet())


@pytest.mark.parametrize("kind", ["ldl", "lu"])
def test_weak_rows_are_postponed_and_the_factors_stay(device, kind):
    A, b = staggered_stokes(40), np.cos(np.arange(4800.0))
    F = spargo.factor(A, kind, "amd", device=device)
    assert not F.perturbed_pivots and F.device.startswith(device)
    assert kind == "lu" or F.inertia == (3200, 1600, 0)
    assert F.entries < 3 * spargo.factor(A, kind, "amd").entries
    F.refactor(3 * A)
    assert residual(3 * A, F.solve(b, refine=False), b) < 1e-9 and F.device.startswith(device)


def test_the_report_names_the_place_and_the_matching(device):
    A, b = spargo.read_matrix("gallery:convdiff3d:8"), np.ones(512)
    note = spargo.solve(A, b, method="direct", device=device)[1].attempts[0].note
    assert f"ran on {device}" in note and "host" not in note
    rows_moved = A[np.random.default_rng(0).permutation(512)]
    x, report = spargo.solve(rows_moved, b, method="direct", device=device)
    assert f"ran on {device}" in report.attempts[0].note and "matching" in report.attempts[0].note
    assert residual(rows_moved, x, b) < 1e-12


def test_the_report_says_when_pivots_were_delayed_on_the_host(device):
    # The second row repeats the first, and a device cannot see that all of its column then vanishes.
    spread = sp.eye_array(400, format="csr")[[0, *range(400)]]
    A, b = spread @ spargo.read_matrix("gallery:poisson2d:20") @ spread.T, np.cos(np.arange(401.0))
    x, report = spargo.solve(A, A @ b, method="direct", direct={"ordering": "natural"}, device=device)
    assert "ran on the host" in report.attempts[0].note and "delay" in report.attempts[0].note
    assert residual(A, x, A @ b) < 1e-12


def test_a_singular_mesh_stays(device):
    A = shuffled(spargo.read_matrix("gallery:poisson2d:40"))
    A = sp.csr_array(A - sp.diags_array(A.sum(axis=1)))
    F, b = spargo.factor(A, device=device), A @ np.cos(np.arange(1600.0))
    assert residual(A, F.solve(b), b) < 1e-12
    with pytest.raises(spargo.Error, match="no solution"):
        F.solve(b + 1)
    assert F.inertia == (1599, 0, 1) and F.device.startswith(device)


def test_a_band_is_dissected(device):
    A = sp.diags_array([-1.0, 2.5, -1], offsets=[-1, 0, 1], shape=(3000, 3000))
    assert (spargo.factor(A).ordering, spargo.factor(A, device=device).ordering) == ("natural", "nd")


def test_each_librarys_arrays_stay_its_own(library, system, random):
    A, b = system(150)
    F, B = spargo.factor(library.matrix(A)), random(150, 3)
    assert F.device.startswith(library.device)
    assert_allclose(A @ library.numpy(F.solve(library.array(b))), b)
    F.refactor(library.array(2 * A.data))
    assert_allclose(2 * A.T @ library.numpy(F.solve(library.array(B), mode="transposed")), B)
    Z = F.selected_inverse()
    Z = library.numpy(Z.toarray() if hasattr(Z, "toarray") else Z.to_dense())
    assert_allclose(Z.diagonal(), np.linalg.inv(2 * A.toarray()).diagonal())


def test_a_solve_on_another_stream_is_in_order_with_it():
    cupy = pytest.importorskip("cupy")
    A = spargo.read_matrix("gallery:poisson3d:30")
    with cupy.cuda.Stream(non_blocking=True):
        F = spargo.factor(pytest.importorskip("cupyx.scipy.sparse").csr_matrix(A))
    with cupy.cuda.Stream(non_blocking=True):
        slow = cupy.ones((4000, 4000))
        b = cupy.ones(27000) * (slow @ slow)[0, 0]
        x = (F.solve(b, refine=False) / 4000).get()
    assert residual(A, x, np.ones(27000)) < 1e-11
