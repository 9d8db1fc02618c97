import inspect

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg as theirs
from numpy.testing import assert_allclose

import spargo
import spargo.scipy as ours

METHODS = ["cg", "bicgstab", "gmres", "minres"]
A = spargo.read_matrix("gallery:poisson2d:12")
b = np.cos(np.arange(144.0))


@pytest.mark.parametrize("name", [*METHODS, "spsolve", "spsolve_triangular"])
def test_the_signatures_are_scipys(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in found]

    assert parameters(ours) == parameters(theirs)


@pytest.mark.parametrize("name", METHODS)
def test_methods_give_what_scipy_gives(name):
    method, wanted = getattr(ours, name), theirs.spsolve(A, b)
    for matrix in (A, A.toarray(), theirs.aslinearoperator(A)):
        for M in (None, scipy.sparse.identity(144), spargo.preconditioner(A, "ic0")):
            x, info = method(matrix, b[:, None], np.ones((144, 1)), rtol=1e-10, M=M)
            assert info == 0
            assert_allclose(x, wanted, atol=1e-8)
    assert (
        method(A, b, rtol=1e-12, maxiter=2)[1] == getattr(theirs, name)(A, b, rtol=1e-12, maxiter=2)[1] == 2
    )
    assert not method(A, 0 * b, b)[0].any()
    assert method(A.astype(np.float32), b.astype(np.float32), rtol=1e-4)[0].dtype == np.float32


@pytest.mark.parametrize("name", ["cg", "bicgstab", "minres"])
def test_callbacks_get_scipys_iterates(name):
    found, wanted = [], []
    getattr(ours, name)(A, b, maxiter=6, callback=found.append)
    getattr(theirs, name)(A, b, maxiter=6, callback=lambda x: wanted.append(x.copy()))
    assert_allclose(found, wanted, atol=1e-10)


@pytest.mark.parametrize("kind", ["x", "pr_norm", "legacy"])
def test_gmres_callbacks(kind):
    found, wanted = [], []
    options = {"restart": 4, "maxiter": 3, "callback_type": kind, "rtol": 1e-12}
    x, info = ours.gmres(A, b, callback=found.append, **options)
    wanted_x, wanted_info = theirs.gmres(A, b, callback=lambda x: wanted.append(np.copy(x)), **options)
    assert_allclose(found, wanted, atol=1e-10)
    assert_allclose(x, wanted_x, atol=1e-10)
    assert info == wanted_info


def test_the_guess_mb_and_a_breakdown():
    inverse = spargo.Solver(A, method="direct").inverse()
    calls = []
    assert ours.cg(A, b, "Mb", M=inverse, callback=calls.append)[1] == 0 and not calls
    assert ours.cg(np.diag([1.0, -1]), [1, 1])[1] < 0


def test_minres_shifts_and_checks():
    for matrix in (A, A.toarray(), theirs.aslinearoperator(A)):
        x, info = ours.minres(matrix, b, shift=1.1, rtol=1e-10, check=True)
        assert info == 0
        assert_allclose(A @ x - 1.1 * x, b, atol=1e-8)
    with pytest.raises(ValueError, match="non-symmetric matrix"):
        ours.minres(scipy.sparse.tril(A), b, check=True)


@pytest.mark.parametrize("kind", [scipy.sparse.csc_matrix, scipy.sparse.csr_array])
@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_spsolve_gives_scipys_kinds_and_shapes(kind, system, random):
    matrix, vector = system()
    matrix, columns = kind(matrix), random(40, 3)
    for side in (
        vector,
        vector[:, None],
        columns,
        vector * 1j,
        np.arange(40),
        kind(columns),
        kind(vector[:, None]),
    ):
        found, wanted = ours.spsolve(matrix, side), theirs.spsolve(matrix, side)
        assert (type(found), found.shape, found.dtype) == (type(wanted), wanted.shape, wanted.dtype)
        assert abs(found - wanted).max() <= 1e-13 * abs(wanted).max()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_spsolve_is_as_accurate_as_lu_where_the_tolerance_cannot_be_met(dtype):
    n = 300 if dtype == np.float32 else 20_000
    line = scipy.sparse.diags_array(
        [-1.0, 2, -1], offsets=[-1, 0, 1], shape=(n, n), format="csc", dtype=dtype
    )
    side = np.full(n, 0.1, dtype)
    wanted = float(side[0]) * np.arange(1, n + 1) * np.arange(n, 0, -1) / 2
    error, theirs_error = (abs(module.spsolve(line, side) - wanted).max() for module in (ours, theirs))
    assert error <= 10 * theirs_error


def test_spsolve_warns_of_a_singular_matrix():
    with pytest.warns(theirs.MatrixRankWarning, match="singular"):
        assert np.isnan(ours.spsolve(scipy.sparse.csc_array([[1.0, 1], [1, 1]]), [1, 2])).all()


@pytest.mark.parametrize("unit", [False, True])
def test_spsolve_triangular(system, random, unit):
    matrix, _ = system()
    for lower, part in [
        (True, scipy.sparse.tril(matrix, format="csr")),
        (False, scipy.sparse.triu(matrix, format="csc")),
    ]:
        for side in (random(40), random(40, 1), random(40, 3)):
            options = {"lower": lower, "unit_diagonal": unit}
            assert_allclose(
                ours.spsolve_triangular(part, side, **options),
                theirs.spsolve_triangular(part, side, **options),
            )
    with pytest.raises(np.linalg.LinAlgError, match="row 1"):
        ours.spsolve_triangular(scipy.sparse.csr_array([[1.0, 0], [1, 0]]), [1, 1])


@pytest.mark.parametrize("size", [1e10, 1e30])
def test_spsolve_is_not_misled_by_penalty_rows(library, size):
    matrix, side = spargo.read_matrix("gallery:poisson2d:101").tolil(), np.ones(101**2)
    edge = np.arange(101)
    matrix[edge, edge] = side[edge] = size
    found = ours.spsolve(library.matrix(matrix.tocsr()), library.array(side))
    assert_allclose(library.numpy(found), theirs.spsolve(matrix.tocsc(), side), rtol=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("points", [12, 101])
def test_spsolve_does_not_depend_on_the_scale_of_the_rows(random, points):
    matrix = spargo.read_matrix(f"gallery:poisson2d:{points}")
    side = random(points**2) * (np.arange(points**2) % 7 > 0)
    wanted = theirs.spsolve(matrix, side)
    for scales in (10 ** (12 * random(points**2)), np.where(side == 0, 1e20, 1)):
        found = ours.spsolve(scipy.sparse.diags_array(scales) @ matrix, scales * side)
        assert_allclose(found, wanted, atol=1e-9 * abs(wanted).max())


@pytest.mark.filterwarnings("error")
def test_spsolve_takes_any_matrix_where_rounding_limits_it():
    line = scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(300, 300), format="csr")
    wanted = np.arange(1, 301) * np.arange(300, 0, -1) / 6
    for matrix in (
        scipy.sparse.csr_matrix(line).todense(),
        line.toarray().tolist(),
        spargo.SparseMatrix(line),
    ):
        for scale in (1, 1e160):
            assert_allclose(ours.spsolve(matrix, np.full(300, scale / 3)), scale * wanted)


@pytest.mark.parametrize("count", [0, 9])
def test_spsolve_with_no_or_many_columns(random, count):
    matrix, columns = spargo.read_matrix("gallery:poisson2d:101"), random(101**2, count)
    assert_allclose(matrix @ ours.spsolve(matrix, columns), columns, atol=1e-11)
    if count:
        with pytest.warns(theirs.MatrixRankWarning, match="singular"):
            ours.spsolve(scipy.sparse.diags_array(np.arange(101.0**2)), columns)
