"""spargo.scipy's factors, by SciPy's own tests where those are installed, and by some more."""

import inspect

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
from numpy.testing import assert_allclose

import spargo
import spargo.scipy as ours

theirs = pytest.importorskip("scipy.sparse.linalg._dsolve.tests.test_linsolve")


def cases_of(suite):
    # The last wants NaN from spsolve for a singular system that has a solution.
    left_out = ("with_umfpack", "sorted_indices_flag", "bug_8278", "natural_permc", "test_singular_matrix")
    return [(suite, name) for name in dir(suite) if name.startswith("test") and not name.endswith(left_out)]


@pytest.fixture
def patched(monkeypatch):
    for name in ["splu", "spilu", "factorized", "SuperLU"]:
        monkeypatch.setattr(theirs, name, getattr(ours, name))


@pytest.mark.parametrize(("suite", "name"), cases_of(theirs.TestSplu) + cases_of(theirs.TestFactorized))
def test_scipys_own(patched, suite, name):
    case = suite()
    case.setup_method()
    getattr(case, name)()


def test_scipys_own_for_the_natural_order():
    theirs.TestSplu().test_natural_permc(ours.splu, 1e-7)
    theirs.TestSplu().test_natural_permc(ours.spilu, 1e-1)


@pytest.mark.parametrize("name", ["splu", "spilu", "factorized"])
def test_the_arguments_are_scipys(name):
    ours_, scipys = (
        inspect.signature(getattr(each, name)).parameters for each in (ours, scipy.sparse.linalg)
    )
    assert list(ours_) == list(scipys)


@pytest.mark.parametrize("factor", [ours.splu, lambda A: ours.spilu(A, drop_tol=0, fill_factor=100)])
def test_the_factors_multiply_back(factor):
    rng, A = np.random.default_rng(0), spargo.read_matrix("gallery:poisson2d:9")
    for matrix in [
        A,
        A - 0.5 * sp.eye_array(81),
        sp.csr_array(A[rng.permutation(81)] * rng.uniform(1, 1e6, 81)),
    ]:
        lu = factor(matrix)
        assert_allclose(
            (lu.L @ lu.U).toarray()[lu.perm_r][:, lu.perm_c], matrix.toarray(), atol=1e-9 * abs(matrix).max()
        )
        assert_allclose(lu.L.diagonal(), 1)
        assert (lu.L.format, lu.shape) == ("csc", (81, 81))


def test_only_an_exactly_singular_matrix_raises():
    with pytest.raises(RuntimeError, match="exactly singular"):
        ours.splu(sp.csc_array([[1.0, 1], [1, 1]]))
    assert_allclose(ours.splu(sp.csc_array([[1, 1], [1, 1 + 2.0**-50]])).solve([1, 1]), [1, 0])


def test_a_sparse_b_is_never_dense_as_a_whole(monkeypatch):
    monkeypatch.setattr(ours, "_DENSE_ENTRIES", 6000)
    A = sp.csr_array(sp.block_diag([sp.csr_array([[2, -1], [-1, 2]])] * 150))
    X = ours.spsolve(A, sp.eye_array(300))
    assert (X.format, X.nnz) == ("csr", 600)
    assert abs(A @ X - sp.eye_array(300)).max() < 1e-15
