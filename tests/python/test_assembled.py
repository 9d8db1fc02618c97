"""Systems and arguments as SciPy, scikit-fem and JAX users have them."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import LinearOperator

import spargo

S, b = sp.csr_array([[4.0, 1], [1, 3]]), np.array([6.0, 7])


def unsorted(format, system):
    A = sp.coo_array(system()[0])
    order = np.random.default_rng(0).permutation(A.nnz)
    A = sp.coo_array((A.data[order], (A.row[order], A.col[order])))
    if format == "coo":
        return A
    major, minor = (A.row, A.col) if format == "csr" else (A.col, A.row)
    order = np.argsort(major, kind="stable")
    starts = np.r_[0, np.cumsum(np.bincount(major))]
    return getattr(sp, f"{format}_array")((A.data[order], minor[order], starts))


@pytest.mark.parametrize("boundary", ["enforce", "penalize"])
def test_scikit_fems_boundary_conditions(quick_device, boundary):
    fem = pytest.importorskip("skfem")
    from skfem.models.poisson import laplace

    basis = fem.Basis(fem.MeshTri.init_circle(4), fem.ElementTriP2())
    field, fixed = 1 + basis.doflocs[0] * basis.doflocs[1], basis.get_dofs()
    for coefficient in (1e-12, 1, 1e11):
        K = coefficient * laplace.assemble(basis)
        A, f = getattr(fem, boundary)(K, basis.zeros(), x=field, D=fixed)
        x, report = spargo.solve(A, f, device=quick_device, precond="amg")
        assert report.method == "cg"
        assert_allclose(x, field, rtol=1e-5)


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_values_after_scipy_has_sorted_the_matrix_in_place(system, format):
    A, side = unsorted(format, system), np.ones(40)
    solver, triangle, earlier = spargo.Solver(A), spargo.TriangularSolver(A), A.data.copy()
    solver.update(3 * A.data)
    x, _ = solver.solve(side)
    assert_allclose(3 * (A @ x), side, rtol=1e-6)

    A.sum_duplicates()
    for call in (solver.update, triangle.update, lambda values: solver.tangent(x, values)):
        for values in (2 * A.data, earlier):
            with pytest.raises(spargo.Error, match="reordered in place"):
                call(values)
    with pytest.warns(RuntimeWarning, match="reordered in place"):
        solver.gradient(x, side)
    A.data *= 2
    solver.update(A.data)
    assert_allclose(A @ solver.solve(side)[0], side, rtol=1e-6)
    solver.update(2 * A.data)
    assert_allclose(2 * (A @ solver.solve(side)[0]), side, rtol=1e-6)


def test_index_arrays_may_be_put_to_another_use(system):
    A = unsorted("coo", system)
    dense, solver = A.toarray(), spargo.Solver(A)
    A.col[:] = 0
    solver.update(2 * A.data)
    assert_allclose(2 * dense @ solver.solve(np.ones(40))[0], 1, rtol=1e-6)


def test_an_update_on_a_part_of_the_pattern(system, device):
    A, side = system()
    solver, triangle = spargo.Solver(A, device=device), spargo.TriangularSolver(A, device=device)
    lower = sp.csr_array(sp.tril(A))
    for update, now in [(lower, lower), (2 * lower.data, 2 * lower), (A, A)]:
        solver.update(update)
        triangle.update(update)
        x, _ = solver.solve(side)
        assert_allclose(now @ x, side, atol=1e-7)
        assert_allclose(sp.tril(now) @ triangle.solve(side), side)
        assert solver.gradient(x, side).values.shape == (now.nnz,)


def test_only_scipys_methods_trust_the_plain_residual():
    A, side = sp.csr_array([[1e10, 0, 0], [-1, 4, -1], [0, -1, 4]]), np.array([1e10, 4, 10])
    assert_allclose(spargo.solve(A, side, method="bicgstab", precond="none")[0], [1, 2, 3])
    x, info = spargo.scipy.gmres(A, side)
    assert info == 0 and abs(x[2]) < 1e-3
    with pytest.warns(RuntimeWarning, match="x may be wrong") as heard:
        _, report = spargo.solve(A, side, method="cg", max_iters=1)
    assert report.converged and report.warning in str(report) and heard[0].filename == __file__


def test_the_waiver_and_the_symmetry_in_python_and_the_command(command):
    A = spargo.read_matrix("gallery:poisson2d:100").astype(np.float32)
    _, report = spargo.solve(A, np.ones((10_000, 2), np.float32), device="cpu", symmetry="hermitian")
    assert report.relative_residual > 1e-5 and report.error_estimate < 1e-4 and "settled" in str(report)
    assert pickle.loads(pickle.dumps(report)) == report
    done = command("solve", "gallery:poisson2d:100", "--precision", "single", "--device", "cpu")
    assert done.returncode == 0 and "settled" in done.stdout
    done = command("solve", "gallery:convdiff3d:3", "--symmetry", "symmetric")
    assert done.returncode == 2 and "symmetry is symmetric" in done.stderr
    with pytest.raises(spargo.Error, match="choose from auto, general"):
        spargo.Solver(S, symmetry="spd")


def test_a_failed_inverse_or_derivative_warns():
    solver, side = spargo.Solver(sp.csr_array(np.ones((2, 2))), method="direct"), np.array([1.0, 0])
    for work in (
        lambda: solver.inverse() @ side,
        lambda: solver.tangent(side, db=side, check=False),
        lambda: solver.gradient(side, side, check=False),
        lambda: solver.solve(spargo.Vector(0 * side, device="cpu", tangents=side), check=False),
    ):
        with pytest.warns(RuntimeWarning, match="did not converge"):
            work()


def test_arguments_that_scipy_takes():
    class Calls(list):
        __call__ = list.append

    for method in (spargo.scipy.cg, spargo.scipy.bicgstab, spargo.scipy.gmres, spargo.scipy.minres):
        calls = Calls()
        x, info = method(S, b, maxiter=np.inf, callback=calls)
        assert_allclose(x, [1, 2])
        assert info == 0 and calls
        with pytest.warns(PendingDeprecationWarning):
            inverse = np.matrix(S.toarray()).I
        assert_allclose(method(S, b, x0="Mb", M=inverse, maxiter=0)[0], [1, 2])
    assert_array_equal(spargo.scipy.cg(S, b, atol=np.inf)[0], [0, 0])
    calls = Calls()
    spargo.solve(S, b, max_iters=np.inf, monitor=calls)
    assert calls


@pytest.mark.parametrize("factor", [1, 1j])
def test_an_operator_with_no_dtype(factor):
    class Bare:
        shape = (2, 2)

        def matvec(self, x):
            return factor * (S @ x)

    class Subclass(LinearOperator):
        _matvec = Bare.matvec

    for A in (Bare(), Subclass(None, (2, 2))):
        assert_allclose(factor * spargo.scipy.gmres(A, b)[0], [1, 2])
        assert_allclose(factor * spargo.Solver(A).solve(b)[0], [1, 2])


def test_the_constant_as_the_null_space():
    A = sp.csr_array([[1.0, -1], [-1, 1]])
    assert_allclose(spargo.solve(A, [2.0, -2], null_space="constant")[0], [1, -1])
    with pytest.raises(spargo.Error, match='or "constant"'):
        spargo.Solver(A, null_space="ones")


def test_dlpack_gives_a_copy_where_that_is_asked_for(quick_device):
    vector = spargo.Vector([1.0, 2], device=quick_device)
    for library in [np] if quick_device == "cpu" else [pytest.importorskip("cupy")]:
        copy = library.from_dlpack(vector, copy=True)
        vector += 1
        assert copy.tolist() == [1, 2]
    assert np.from_dlpack(vector, device="cpu", copy=True).tolist() == [2, 3]


def test_jax_matrices(python):
    pytest.importorskip("jax")
    done = python(
        "-c",
        """
import os; os.environ["JAX_PLATFORMS"] = "cpu"
import numpy as np, spargo
from jax.experimental import sparse
dense, b = np.array([[4.0, 1], [0, 3]]), np.array([6.0, 6])
for A in sparse.BCOO.fromdense(dense, nse=5), sparse.BCSR.fromdense(dense):
    assert np.allclose(spargo.solve(A, b)[0], [1, 2])
for A, side in (sparse.BCOO.fromdense(dense, n_batch=1), b), (dense, sparse.BCOO.fromdense(b)):
    try:
        spargo.solve(A, side)
    except spargo.Error as error:
        print("JAX" in str(error))
""",
    )
    assert done.stdout == "True\nTrue\n", done.stderr
