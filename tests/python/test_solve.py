import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from numpy.testing import assert_allclose, assert_array_equal

import spargo

S = scipy.sparse.csr_array([[4.0, 1], [1, 3]])
DTYPES = [np.float32, np.float64, np.complex64, np.complex128]


def assert_solves(A, x, b, rtol=1e-8):
    assert x.shape == b.shape
    assert np.linalg.norm(A @ x - b) <= 1.1 * rtol * np.linalg.norm(b)


def test_host_data_on_each_device(device):
    A = spargo.read_matrix("gallery:poisson2d:6")
    b = np.arange(36.0)
    x, report = spargo.solve(A, b, device=device, method="cg", precond="jacobi", rtol=1e-10)
    assert_solves(A, x, b, 1e-10)
    assert report.converged and report.device.startswith(device)
    assert (report.method, report.precond) == ("cg", "jacobi")
    assert report.residual == pytest.approx(np.linalg.norm(b - A @ x), rel=1e-2, abs=1e-13)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_each_library_gets_its_own_kind_back(library, system, dtype, form):
    A, b = system(dtype=dtype)
    x, report = spargo.solve(library.matrix(A.asformat(form)), library.array(b))
    assert library.numpy(x).dtype == dtype
    assert report.device.startswith(library.device)
    assert_solves(A, library.numpy(x), b, 2e-5 if np.finfo(dtype).bits == 32 else 1e-8)


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_every_scipy_format(system, form, kind):
    A, b = system(12)
    assert_solves(A, spargo.solve(getattr(scipy.sparse, f"{form}_{kind}")(A), b)[0], b)


def test_dense_matrices_and_lists(library):
    assert_allclose(spargo.solve([[4, 1], [1, 3]], [6, 7])[0], [1, 2])
    x, _ = spargo.solve(library.array([[4, 1], [0, 3]]), library.array([6, 6]))
    assert_allclose(library.numpy(x), [1, 2])


@pytest.mark.parametrize("index", [np.int32, np.int64, np.uint16])
def test_index_widths_unsorted_entries_and_repeats(index):
    A = scipy.sparse.csr_array((2, 2))
    A.data, A.indices, A.indptr = np.array([1.0, 1, 3, 3, 1]), index([1, 0, 0, 1, 0]), index([0, 3, 5])
    assert_allclose(spargo.solve(A, [6, 7])[0], [1, 2])
    assert_array_equal(A.indices, [1, 0, 0, 1, 0])


def test_strided_and_read_only_arrays_are_read_as_they_are_meant(system):
    A, b = system()
    wanted = spargo.solve(A, b)[0]
    read_only = b.copy()
    read_only.flags.writeable = False
    unaligned = np.frombuffer(b"x" + b.tobytes(), offset=1)
    for given in (np.repeat(b, 3)[::3], b[::-1].copy()[::-1], read_only, b.astype(">f8"), unaligned):
        assert_array_equal(spargo.solve(A, given)[0], wanted)
    assert_solves(A, spargo.solve(A, np.broadcast_to(2.0, 40))[0], np.full(40, 2.0))
    odd = A.copy()
    odd.data, odd.indices = np.repeat(A.data, 2)[::2], np.repeat(A.indices, 2)[::2]
    odd.data.flags.writeable = odd.indptr.flags.writeable = False
    assert_array_equal(spargo.solve(odd, b)[0], wanted)


def test_columns_in_any_layout(library, system, random):
    A, _ = system()
    B = random(40, 6)
    solver = spargo.Solver(library.matrix(A))
    for given, wanted in [
        (library.array(B), B),
        (library.array(B.T).T, B),
        (library.array(B)[:, 1::2], B[:, 1::2]),
    ]:
        X, report = solver.solve(given)
        assert_solves(A, library.numpy(X), wanted)
        assert len(report.columns) == wanted.shape[1]
        assert report.iterations == max(each.iterations for each in report.columns)
    assert_solves(A, library.numpy(solver.solve(library.array(B)[:, 2])[0]), B[:, 2])
    X, report = solver.solve(library.array(B[:, :1]))
    assert X.shape == (40, 1) and len(report.columns) == 1


def test_the_types_of_a_and_b_mix(library, system, random):
    A, b = system()
    assert spargo.solve(A.astype(np.float32), b)[0].dtype == np.float64
    assert spargo.solve(A, b, dtype=np.float32)[0].dtype == np.float32
    B = random(40, 2, dtype=complex)
    assert_solves(A, library.numpy(spargo.Solver(library.matrix(A)).solve(library.array(B))[0]), B, 2e-8)


@pytest.mark.parametrize("mode", ["transposed", "adjoint"])
def test_modes(library, system, mode):
    A, b = system(dtype=complex)
    x, _ = spargo.solve(library.matrix(A), library.array(b), mode=mode)
    assert_solves(A.T if mode == "transposed" else A.T.conj(), library.numpy(x), b)


def test_a_guess_is_used_and_left_unchanged(library):
    A, b = library.matrix(S), library.array([6.0, 7])
    assert spargo.solve(A, b, library.array([1.0, 2]))[1].iterations == 0
    guess = library.array([5.0, 5])
    assert_allclose(library.numpy(spargo.solve(A, b, guess)[0]), [1, 2])
    assert_array_equal(library.numpy(guess), [5, 5])


def test_an_empty_system():
    x, report = spargo.solve(scipy.sparse.csr_array((0, 0)), [])
    assert x.shape == (0,) and report.converged


def test_a_failure_raises_with_its_report_unless_asked_not_to():
    A, b = spargo.read_matrix("gallery:poisson2d:20"), np.ones(400)
    with pytest.raises(spargo.NotConverged, match="max_iters") as caught:
        spargo.solve(A, b, method="cg", max_iters=3)
    x, report = spargo.solve(A, b, method="cg", max_iters=3, check=False, history=True)
    assert (report.converged, report.iterations, len(report.history)) == (False, 3, 4)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert copy.report.reason == "max_iters" and copy.report.attempts[0].method == "cg"
    assert_array_equal(copy.x, x)


@pytest.mark.parametrize(
    ("A", "b", "options", "message"),
    [
        (S, [1, 2, 3], {}, r"b has shape \(3,\)"),
        (S, np.ones((2, 0)), {}, r"b has shape \(2, 0\)"),
        (S, [1, np.nan], {}, "b holds NaN or Inf at position 1"),
        (S * np.inf, [1, 1], {}, "row 0, column 0"),
        (S[:1], [1], {}, "1 x 2"),
        (S, ["a", "b"], {}, "must be numbers"),
        (S, np.ones(2, np.longdouble), {}, "at most double"),
        (np.ones(2), [1, 1], {}, "two dimensions"),
        (S, [1, 1], {"x0": [1]}, r"x0 has shape \(1,\)"),
        (S, [1, 1], {"x0": [1j, 1]}, "x0 is complex"),
        (S * 1j, [1, 1], {"dtype": float}, "complex"),
        (S, [1, 1], {"method": "lu"}, "choose from"),
        (S, [1, 1], {"mode": "T"}, "choose from"),
        (S, [1, 1], {"device": "tpu"}, "no device 'tpu'"),
        (S, [1, 1], {"max_iters": 2.5}, "max_iters must be a whole number, and is 2.5"),
        (S, [1, 1], {"rtol": -1}, "rtol"),
        (S, [1, 1], {"ilut": {"fill": "much"}}, "ilut.fill must be a number"),
        (S, [1, 1], {"precond": np.eye(3)}, r"shape \(3, 3\)"),
        (lambda x: x[:1], [1, 1], {}, r"result has shape \(1,\)"),
        (lambda x: x * 1j, [1, 1], {}, "result is complex"),
    ],
)
def test_bad_input_is_named(A, b, options, message):
    with pytest.raises(spargo.Error, match=message):
        spargo.solve(A, b, **options)


def test_broken_structure_is_refused_with_its_position():
    A = S.copy()
    A.indices[3] = 7
    with pytest.raises(ValueError, match="position 3 has column 7"):
        spargo.solve(A, [1, 1])


@pytest.mark.parametrize("options", [{"tol": 1}, {"ilut": {"fil": 1}}, {"amg": 3}])
def test_unknown_options_are_type_errors(options):
    with pytest.raises(TypeError, match=next(iter(options))):
        spargo.solve(S, [1, 1], **options)


def test_options_reach_the_preconditioner(library):
    A = spargo.read_matrix("gallery:poisson2d:20")
    options = {"coarse_size": np.int64(10), "near_null_space": library.array(np.ones(400))}
    _, report = spargo.solve(library.matrix(A), library.array(np.ones(400)), precond="amg", amg=options)
    assert report.levels[0] == (400, A.nnz) and report.levels[-1].rows <= 10
    assert 1 < report.operator_complexity < 2


def test_a_null_space():
    A = scipy.sparse.csr_array([[1.0, -1, 0], [-1, 2, -1], [0, -1, 1]])
    assert_allclose(spargo.solve(A, [-1, 0, 1], null_space=np.ones(3))[0], [-1, 0, 1], atol=1e-7)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_update_takes_a_matrix_or_its_values(library, system, form):
    A, b = system()
    A = A.asformat(form)
    solver = spargo.Solver(library.matrix(A), precond="ilu0")
    before = solver.inverse()
    solver.update(library.matrix(2 * A))
    assert_solves(2 * A, library.numpy(solver.solve(library.array(b))[0]), b)
    solver.update(library.array(3 * A.data), reuse="everything")
    assert_solves(3 * A, library.numpy(solver.solve(library.array(b))[0]), b)
    assert_solves(A, before @ b, b)
    for other, message in [(A.T, "own pattern"), (A.data[1:], "shape"), (A * 1j, "complex")]:
        with pytest.raises(spargo.Error, match=message):
            solver.update(other)
    assert_solves(3 * A, solver.solve(b)[0], b)


def test_a_solver_keeps_its_own_copy_of_the_values():
    A = S.copy()
    solver = spargo.Solver(A, method="cg")
    A.data[:] = np.nan
    assert_allclose(solver.solve([6, 7])[0], [1, 2])


def test_functions_get_the_kind_of_b(library, system):
    A, b = system(dtype=complex)
    dense, seen = library.array(A.toarray()), []

    def product(x):
        seen.append(x)
        return dense @ x

    x, report = spargo.solve(product, library.array(b), precond=lambda r: r / dense.diagonal())
    assert_solves(A, library.numpy(x), b)
    assert report.precond == "custom" and report.device.startswith(library.device)
    assert not np.array_equal(library.numpy(seen[1]), library.numpy(seen[2]))

    operator = spargo.Operator(A.shape, product, lambda x: dense.conj().T @ x, complex)
    solver = spargo.Solver(operator, device=library.device)
    assert_solves(A.T, library.numpy(solver.solve(library.array(b), mode="transposed")[0]), b)
    solver.update(spargo.Operator(A.shape, lambda x: 2 * product(x), dtype=complex))
    gc.collect()
    assert_solves(2 * A, library.numpy(solver.solve(library.array(b))[0]), b)


def test_scipy_operators_and_matrices_serve_as_preconditioners(quick_device, system):
    A, b = system()
    factors = scipy.sparse.linalg.splu(A.tocsc())
    exact = scipy.sparse.linalg.LinearOperator(A.shape, factors.solve)
    assert spargo.solve(A, b, precond=exact, device=quick_device)[1].iterations == 1
    inverse = scipy.sparse.csr_array(np.linalg.inv(A.toarray()))
    x, report = spargo.solve(scipy.sparse.linalg.aslinearoperator(A), b, precond=inverse, device=quick_device)
    assert report.iterations == 1
    assert_solves(A, x, b)


def test_an_exception_in_a_function_reaches_the_caller_and_harms_nothing():
    calls = []

    def flaky(r):
        calls.append(r)
        if len(calls) == 2:
            raise KeyError("mine")
        return r

    solver = spargo.Solver(S, precond=flaky)
    with pytest.raises(KeyError, match="mine"):
        solver.solve([6, 7])
    assert_allclose(solver.solve([6, 7])[0], [1, 2])


def test_a_cycle_through_a_function_is_freed():
    class Model:
        def __init__(self):
            self.solver = spargo.Solver(S, precond=self.apply, monitor=self.apply)

        def apply(self, r):
            return r

    model = weakref.ref(Model())
    gc.collect()
    assert model() is None


@pytest.mark.parametrize("method", ["cg", "bicgstab", "minres"])
def test_a_callback_sees_each_iterate_and_a_monitor_stops(library, method):
    A, b = spargo.read_matrix("gallery:poisson2d:12"), np.ones(144)
    iterates, estimates = [], []

    def monitor(now):
        estimates.append(now.relative_residual)
        return now.iterations == 5

    options = {"method": method, "monitor": monitor, "callback": iterates.append, "check": False}
    _, report = spargo.solve(library.matrix(A), library.array(b), library.array(b / 3), **options)
    assert (report.reason, report.iterations) == ("stopped", 5)
    assert_allclose([np.linalg.norm(b - A @ library.numpy(x)) / 12 for x in iterates], estimates)


@pytest.mark.parametrize(
    "name", ["jacobi", "block-jacobi", "chebyshev", "ilu0", "ic0", "iluk", "ilut", "block-ilu", "amg"]
)
def test_preconditioners_work_in_scipy(quick_device, name, random):
    A, b = spargo.read_matrix("gallery:jump3d:8"), random(512)
    M = spargo.preconditioner(A, name, device=quick_device)
    assert isinstance(M, scipy.sparse.linalg.LinearOperator)
    x, info = scipy.sparse.linalg.bicgstab(A, b, M=M, rtol=1e-8, maxiter=100)
    assert info == 0
    assert_solves(A, x, b, 2e-8)
    u = random(512, 2)
    assert_allclose(u.T @ (M @ b), (M.H @ u).T @ b, rtol=1e-4)


def test_a_preconditioner_takes_its_options_and_names_a_failure(system):
    A, b = system()
    assert_solves(A, spargo.preconditioner(A, "ilut", drop=0, fill=100) @ b, b)
    with pytest.raises(spargo.Error, match="row 0"):
        spargo.preconditioner([[0, 1], [1, 0]], "jacobi")


@pytest.mark.parametrize("lower", [True, False])
def test_triangular_solves(library, system, random, lower):
    A, b = system(dtype=complex)
    part = (np.tril if lower else np.triu)(A.toarray())
    assert_solves(
        part, library.numpy(spargo.solve_triangular(library.matrix(A), library.array(b), lower=lower)), b
    )
    solver = spargo.TriangularSolver(library.matrix(A), lower=lower, unit_diagonal=True)
    B = random(40, 3)
    for scale, given in [(0.5, library.matrix(A.tocsc() / 2)), (0.25, library.array(A.tocsc().data / 4))]:
        solver.update(given)
        unit = scale * (part - np.diag(part.diagonal())) + np.eye(40)
        assert_solves(unit.conj().T, library.numpy(solver.solve(library.array(B), mode="adjoint")), B)
    assert_solves(unit, solver.inverse() @ b, b)
    with pytest.raises(spargo.Error, match="own pattern"):
        solver.update(A.T)


def test_products_with_a_rectangular_matrix(library, random):
    A = scipy.sparse.csr_array(random(5, 7) * (random(5, 7) > 0))
    matrix = spargo.SparseMatrix(library.matrix(A), device=library.device)
    assert (matrix.shape, matrix.nnz, matrix.dtype) == ((5, 7), A.nnz, np.float64)
    for x in (random(7), random(7, 3), random(7, dtype=complex)):
        assert_allclose(library.numpy(matrix @ library.array(x)), A @ x)
    assert_array_equal(matrix.with_values(2 * A.data).to_scipy().toarray(), 2 * A.toarray())


def test_tangents(library):
    solver = spargo.Solver(library.matrix(S), rtol=1e-12)
    x = library.array([1.0, 2])
    for dA in (library.array([1.0, 0, 0, 0]), library.matrix(scipy.sparse.coo_array([[1.0, 0], [0, 0]]))):
        assert_allclose(library.numpy(solver.tangent(x, dA)[0]), [-3 / 11, 1 / 11])
    assert_allclose(library.numpy(solver.tangent(x, dA, library.array([7.0, 7]))[0]), [1, 2])
    assert_allclose(library.numpy(solver.tangent(0 * x, db=library.array([6.0, 7]))[0]), [1, 2])


def test_gradients(library, system, random):
    A = scipy.sparse.coo_array(([4.0, 1, 2], ([1, 0, 0], [1, 1, 0])))
    gradient = spargo.Solver(library.matrix(A)).gradient(library.array([1.0, 2]), library.array([1.0, 0]))
    assert_allclose(library.numpy(gradient.b), [1 / 2, -1 / 8])
    assert_allclose(library.numpy(gradient.values), [1 / 4, -1, -1 / 2])

    # Reverse mode is the adjoint of forward mode.
    A, _ = system(dtype=complex)
    solver = spargo.Solver(A.tocsc(), device=library.device, rtol=1e-12)
    X, weights, dA = random(40, 3, dtype=complex), random(40, 3, dtype=complex), random(A.nnz, dtype=complex)
    values = library.numpy(solver.gradient(library.array(X), library.array(weights)).values)
    assert_allclose(np.vdot(values, dA), np.vdot(weights, solver.tangent(X, dA)[0]))


def test_reading_files(tmp_path):
    path = tmp_path / "ä.mtx"
    path.write_bytes(
        b"\xef\xbb\xbf%%MatrixMarket matrix coordinate real symmetric\r\n2 2 3\r\n1 1 4\r\n2 1 1\r\n2 2 3"
    )
    assert_array_equal(spargo.read_matrix(path).toarray(), S.toarray())
    path.write_bytes(b"%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 \xff\n")
    with pytest.raises(spargo.Error, match=r"ä\.mtx:3"):
        spargo.read_matrix(path)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda A, b: spargo.solve(A, A), "csr_array cannot be read as an array.*toarray"),
        (lambda A, b: spargo.solve("gallery:poisson2d:4", b), "str cannot be read"),
        (lambda A, b: spargo.solve(A, b, precond=lambda r: None), "NoneType cannot be read"),
        (lambda A, b: spargo.solve(A, b, precond=spargo.Solver(A)), r"inverse\(\)"),
        (lambda A, b: spargo.solve(A, b, precond=spargo.Solver(A).solve), r"inverse\(\)"),
        (lambda A, b: spargo.solve(A, b, precond=1j * A), "the preconditioner is complex"),
        (lambda A, b: spargo.preconditioner(A, "jacobi", omega=3), "'jacobi' is not one of"),
        (lambda A, b: spargo.Operator(40, abs), r"\(rows, columns\)"),
        (lambda A, b: spargo.Solver(A).gradient(b, b[1:]), "grad_x has shape"),
        (lambda A, b: spargo.Solver(A).update(np.ones((40, 40))), "own pattern, or a part of it"),
    ],
)
def test_a_mistake_is_named(system, mistake, words):
    with pytest.raises((spargo.Error, TypeError), match=words):
        mistake(*system())


def test_values_follow_the_latest_matrix_and_a_deep_copy_keeps_its_own():
    A = scipy.sparse.csr_array([[2.0, 1], [5, 3]])
    solver = spargo.Solver(A, max_iters=1e4)
    before = copy.deepcopy(solver)
    solver.update(A.tocsc())
    solver.update(2 * A.tocsc().data)
    assert_allclose(solver.solve([1, 1])[0], [1, -1.5])
    assert_allclose(before.solve([1, 1])[0], [2, -3])
    assert copy.deepcopy(spargo.Device("cpu")) == spargo.Device("cpu")


def test_room_to_spare_in_csr_arrays():
    A = scipy.sparse.csr_array(np.diag([1.0, 2]))
    A.indices, A.data = np.append(A.indices, 7), np.append(A.data, 7)
    assert_allclose(spargo.solve(A, [1, 1])[0], [1, 0.5])


def test_a_real_solver_judges_a_complex_b_as_a_whole():
    A = spargo.read_matrix("gallery:poisson2d:36")
    for b in np.full(1296, 1 + 1j), np.full(1296, 1 + 1e-12j):
        x, report = spargo.Solver(A, device="cpu", precond="jacobi", rtol=0, atol=1e-3).solve(b)
        assert report.residual == pytest.approx(np.linalg.norm(b - A @ x))
        assert report.residual <= 1e-3
        assert report.relative_residual == pytest.approx(report.residual / np.linalg.norm(b))

    floating = A - scipy.sparse.diags_array(A @ np.ones(1296))
    solver, b = spargo.Solver(floating, device="cpu", null_space="constant"), np.cos(np.arange(1296))
    assert solver.solve(b - b.mean() + 1e-14j)[1].converged
    assert solver.solve(b - b.mean() + 1e-3j, check=False)[1].reason == "inconsistent"


def test_atol_does_not_zero_small_derivatives():
    A, small = spargo.read_matrix("gallery:poisson2d:6"), np.full(36, 1e-9)
    solver = spargo.Solver(A, atol=1e-6, precond="jacobi")
    x, _ = solver.solve(np.ones(36))
    assert_allclose(A @ solver.tangent(x, db=small)[0], small, rtol=1e-6)
    assert_allclose(A @ solver.gradient(x, small).b, small, rtol=1e-6)


def test_a_gradient_ignores_the_part_of_the_loss_in_the_null_space():
    A, weights = spargo.read_matrix("gallery:poisson2d:6"), np.arange(36.0)
    A -= scipy.sparse.diags_array(A.sum(axis=1))
    solver = spargo.Solver(A, null_space="constant")
    x, _ = solver.solve(weights - weights.mean())
    assert_allclose(solver.gradient(x, weights).b, np.linalg.pinv(A.toarray()) @ weights, atol=1e-5)


def test_a_failure_on_rows_of_many_scales_advises_scaling():
    A = scipy.sparse.diags_array(np.logspace(0, 30, 400)) @ spargo.read_matrix("gallery:poisson2d:20")
    _, report = spargo.solve(A, np.ones(400), rtol=1e-10, check=False)
    assert not report.converged and "Divide each row" in report.message
