"""spargo.factor against dense references, on seeded matrices of each kind, on each back end."""

import functools
import itertools

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import optimise_kernels
from numpy.testing import assert_allclose

import spargo
import spargo.scipy

optimise_kernels()

DTYPES = [np.float64, np.complex128, np.float32, np.complex64]
SHAPES = ["definite", "indefinite", "saddle", "symmetric", "general", "zero_diagonal", "reducible", "cyclic"]


@pytest.fixture
def factor(device):
    return functools.partial(spargo.factor, device=device)


def random_sparse(rng, rows, cols, per_row, dtype):
    count = int(per_row * rows)
    values = rng.normal(size=count) + (1j * rng.normal(size=count) if np.dtype(dtype).kind == "c" else 0)
    return sp.csr_array(
        (values, (rng.integers(rows, size=count), rng.integers(cols, size=count))), (rows, cols)
    )


def random_matrix(shape, rng, n, dtype):
    """Of that shape, and seldom near singular."""
    per_row = rng.choice([1, 3, 12])
    B = random_sparse(rng, n, n, per_row, dtype)
    signs = sp.diags_array(rng.choice([-1.0, 1.0], n) * rng.uniform(0.5, 1, n))
    shuffle = sp.eye_array(n, format="csr")[rng.permutation(n)]
    if shape == "saddle":
        C = random_sparse(rng, n // 3 + 1, n, per_row, dtype) + 3 * shuffle[: n // 3 + 1]
        return sp.block_array([[B @ B.conj().T + sp.eye_array(n), C.conj().T], [C, None]])
    return {
        "definite": lambda: B @ B.conj().T + 0.1 * sp.eye_array(n),
        "indefinite": lambda: B + B.conj().T + signs,
        "symmetric": lambda: B + B.T + signs,
        "general": lambda: B + signs,
        "zero_diagonal": lambda: sp.block_array([[None, B + signs], [(B + signs).conj().T, None]]),
        "reducible": lambda: shuffle @ (0.3 * sp.triu(B, -1) + signs) @ shuffle,
        "cyclic": lambda: 0.2 * B + shuffle,
    }[shape]()


def near(found, wanted, tolerance):
    assert np.abs(found - wanted).max(initial=0) <= tolerance * np.abs(wanted).max(initial=0)


def check_against_dense(A, F, rng):
    dense = A.toarray().astype(np.result_type(A.dtype, np.float64))
    n, inverse = len(dense), np.linalg.inv(dense)
    condition = np.linalg.norm(dense, 1) * np.linalg.norm(inverse, 1)
    epsilon = np.finfo(A.dtype).eps
    refined, rough = 4 * epsilon + 1e-14 * condition, max(3000 * epsilon, 1e-11) * condition
    for mode, matrix in {"plain": inverse, "transposed": inverse.T, "adjoint": inverse.conj().T}.items():
        for columns in [(), (3,), (37,)]:
            b = (
                random_sparse(rng, n, *(columns or [1]), 20, A.dtype)
                .toarray()
                .reshape(n, *columns)
                .astype(A.dtype)
            )
            near(F.solve(b, mode=mode), matrix @ b, refined)
            if not F.perturbed_pivots:
                near(F.solve(b, mode=mode, refine=False), matrix @ b, rough)

    sign, log_abs = np.linalg.slogdet(dense)
    assert_allclose(F.slogdet(), (sign, log_abs), atol=rough)
    if F.kind != "lu" and np.array_equal(dense, dense.conj().T):
        eigenvalues = np.linalg.eigvalsh(dense)
        assert F.inertia == ((eigenvalues > 0).sum(), (eigenvalues < 0).sum(), 0)
    assert condition / 10 - rough * condition <= F.condition() <= condition * (1 + rough)

    Z = F.selected_inverse().tocoo()
    assert Z.nnz == (abs(A.T) + sp.eye_array(n)).nnz
    assert np.abs(Z.data - inverse[Z.row, Z.col]).max() <= rough * np.abs(inverse).max()

    scaled = (F.row_scale[:, None] * dense * F.column_scale)[F.row_order][:, F.column_order]
    assert sp.triu(F.L, 1).nnz == sp.tril(F.U, -1).nnz == 0
    assert abs(F.L @ F.D @ F.U - scaled).max() <= 10 * n * epsilon * (abs(F.L) @ abs(F.D) @ abs(F.U)).max()
    half = F.solve_lower(b)
    near(F.L @ half, (F.row_scale[:, None] * b)[F.row_order], rough)
    near(F.solve_upper(np.linalg.solve(F.D.toarray(), half)), inverse @ b, rough)


@pytest.mark.parametrize(("shape", "dtype"), [*itertools.product(SHAPES, DTYPES)])
def test_everything_matches_a_dense_reference(factor, shape, dtype, seeds=range(4)):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        n = int(rng.integers(*[(2, 12), (12, 80), (80, 200), (200, 420)][seed % 4]))
        A = sp.csr_array(random_matrix(shape, rng, n, dtype), dtype=dtype)
        A.eliminate_zeros()
        ordering = [rng.permutation(A.shape[0]), "auto", "amd", "nd", "natural", "auto"][rng.integers(6)]
        F = factor(A, kind=str(rng.choice(["auto", "auto", "lu"])), ordering=ordering)
        check_against_dense(A, F, rng)


def grid(side):
    """The Laplacian of a square grid with free edges."""
    line = sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(side, side)).tolil()
    line[0, 0] = line[-1, -1] = 1
    return sp.csr_array(sp.kronsum(line, line))


def backward_error(A, x, b):
    return np.max(abs(b - A @ x) / (abs(A).sum(axis=1) * abs(x).max() + abs(b)))


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_and_columns_of_any_scale(factor, shape, seeds=range(3)):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        A = sp.csr_array(random_matrix(shape, rng, 150, np.float64))
        rows = 10 ** rng.uniform(-12, 12, A.shape[0])
        columns = rows if abs(A - A.T).max() < 1e-12 else 10 ** rng.uniform(-12, 12, A.shape[0])
        scaled = sp.csr_array(rows[:, None] * A * columns)
        F, x = factor(scaled), rng.normal(size=A.shape[0])
        assert F.zero_pivots == []
        near(F.solve(rows * (A @ x)) * columns, x, 1e-7)
        sign, log_abs = np.linalg.slogdet(A.toarray())
        assert_allclose(F.slogdet(), (sign, log_abs + np.log(rows * columns).sum()), atol=1e-6)


@pytest.mark.parametrize("dtype", DTYPES[:2])
@pytest.mark.parametrize("shape", ["definite", "indefinite", "general", "cyclic"])
def test_singular_matrices_solve_just_the_systems_that_have_a_solution(factor, shape, dtype, seeds=range(4)):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        n, lacking = int(rng.integers(5, 150)), int(rng.integers(1, 4))
        # Some rows and columns are repeated.
        spread = sp.eye_array(n, format="csr")[rng.permutation([*range(n), *rng.integers(n, size=lacking)])]
        A = sp.csr_array(spread @ random_matrix(shape, rng, n, dtype) @ spread.T)
        F, b = factor(A), A @ rng.normal(size=n + lacking)
        assert len(F.zero_pivots) == lacking
        assert F.slogdet() == (0, -np.inf) and F.condition() == np.inf
        assert F.kind == "lu" or F.inertia.zero == lacking
        near(A @ F.solve(b), b, 1e-9)
        with pytest.raises(spargo.Error, match=r"singular.*no solution"):
            F.solve(b + rng.normal(size=len(b)))
        with pytest.raises(spargo.Error, match="no inverse"):
            F.selected_inverse()


@pytest.mark.parametrize(
    ("matrix", "inertia", "determinant"),
    [
        ([[0, 1], [1, 0]], (1, 1, 0), -1),
        ([[1e-20, 1], [1, 1]], (1, 1, 0), -1),
        ([[2, 0, 1], [0, 2, 1], [1, 1, 0]], (2, 1, 0), -4),
        ([[1, 1], [1, 1]], (1, 0, 1), 0),
        ([[2, 0], [0, 0]], (1, 0, 1), 0),
        ([[2, 1e-17], [0, 2]], (2, 0, 0), 4),
        (np.zeros((0, 0)), (0, 0, 0), 1),
    ],
)
def test_known_inertias_and_determinants(factor, matrix, inertia, determinant):
    F = factor(sp.csr_array(np.array(matrix, float)))
    sign, log_abs = F.slogdet()
    assert F.inertia == inertia and sign * np.exp(log_abs) == pytest.approx(determinant)


@pytest.mark.parametrize("kind", ["auto", "ldl", "lu"])
def test_a_pure_neumann_problem(factor, device, kind):
    A, b = 0.37 * grid(120), np.cos(np.arange(14400.0))
    F = factor(A, kind=kind)
    assert len(F.zero_pivots) == 1
    near(A @ F.solve(b - b.mean()), b - b.mean(), 1e-8)
    with pytest.raises(spargo.Error, match="1 zero pivot"):
        F.solve(b - b.mean() + 1e-6)
    x, report = spargo.solve(A, b, method="direct", check=False, device=device)
    assert report.reason == "zero_pivot" and np.isfinite(x).all()


def test_a_tiny_true_pivot_still_gives_its_solution(factor):
    A = sp.csr_array([[1, 1], [1, 1 + 2.0**-47]])
    assert_allclose(factor(A).solve([0, 1]), [-(2.0**47), 2.0**47])


def test_large_fronts_with_many_delays(factor):
    rng = np.random.default_rng(0)
    B = grid(45) + sp.diags_array(rng.uniform(-8, 0, 2025))
    for A in [
        sp.block_array([[None, B], [B, 1e-9 * sp.eye_array(2025)]], format="csr"),
        grid(70) - 4 * sp.eye_array(4900) + 1e-7 * sp.eye_array(4900),
    ]:
        b = rng.normal(size=A.shape[0])
        for kind in ["ldl", "lu"]:
            assert backward_error(A, factor(A, kind=kind).solve(b), b) < 1e-13
    assert factor(sp.block_array([[None, B], [B, None]])).inertia == (2025, 2025, 0)


def test_perturbed_pivots_decide_nothing(factor):
    # Every unknown of the first half comes first, with a zero diagonal, so more are delayed than a front may.
    rng = np.random.default_rng(1)
    chain = sp.diags_array([0.3, 1, 0.3], offsets=[-1, 0, 1], shape=(400, 400))
    A = sp.block_array([[0 * chain + 1e-30 * chain, chain], [chain, None]], format="csr")
    F, b = factor(A, ordering="natural"), rng.normal(size=800)
    assert F.perturbed_pivots
    assert backward_error(A, F.solve(b), b) < 1e-13
    assert F.inertia == (400, 400, 0)
    assert_allclose(F.slogdet(), np.linalg.slogdet(A.toarray()))


def test_tiny_entries_of_x_are_right(factor):
    A, b = sp.csc_array(grid(100) + sp.eye_array(10000)), np.eye(1, 10000)[0]
    wanted = sp.linalg.splu(A).solve(b)
    assert wanted.min() < 1e-50
    assert_allclose(spargo.scipy.spsolve(A, b), wanted, rtol=1e-8)


def test_single_precision_factors_are_refined_or_replaced(factor):
    n = 20000
    A, i = (
        sp.diags_array([-1, 2, -1], offsets=[-1, 0, 1], shape=(n, n), dtype=np.float32),
        np.arange(1, n + 1),
    )
    b, wanted = np.ones(n, np.float32), i * (n + 1.0 - i) / 2
    near(factor(A, precision="single").solve(b), wanted, 1e-6)
    near(spargo.scipy.spsolve(A, b), wanted, 1e-6)
    near(spargo.solve(A, A @ b, method="direct")[0], b, 1e-6)
    A, b = spargo.read_matrix("gallery:cloud:12"), np.full(1728, 1e-200)
    F = factor(A, precision="single")
    assert backward_error(A, F.solve(b), b) < 1e-14 and backward_error(A, F.solve(b, refine=False), b) > 1e-10


@pytest.mark.parametrize("first", [True, False])
def test_a_dense_row_adds_only_itself(factor, first):
    A, ones = grid(60) + sp.eye_array(3600), sp.csr_array(np.ones((1, 3600)))
    blocks = [[[[4000.0]], ones], [ones.T, A]] if first else [[A, ones.T], [ones, [[4000.0]]]]
    for ordering in ["amd", "nd"]:
        alone = factor(A, ordering=ordering).entries
        assert factor(sp.block_array(blocks), ordering=ordering).entries < 1.1 * alone


def test_a_given_order_is_the_order_of_the_factors(factor):
    A, order = grid(9) + sp.eye_array(81), np.random.default_rng(0).permutation(81)
    F = factor(A, ordering=order)
    assert (F.kind, list(F.row_order)) == ("cholesky", list(order))
    assert_allclose(F.L.toarray(), np.linalg.cholesky(A.toarray()[order][:, order]), atol=1e-14)


@pytest.mark.parametrize("shape", SHAPES)
def test_refactoring_takes_values_that_need_other_pivots(factor, shape):
    rng = np.random.default_rng(5)
    for n in [6, 120]:
        A = sp.csr_array(random_matrix(shape, rng, n, np.float64))
        A.eliminate_zeros()
        A.sum_duplicates()
        F, before = factor(A), A.copy()
        old = F.inverse()
        for values in [2 * A.data, np.sin(1e3 * A.data.round(9)), rng.normal(size=A.nnz), A.data]:
            F.refactor(values)
            check_against_dense(sp.csr_array((values, A.indices, A.indptr)), F, rng)
        b = rng.normal(size=A.shape[0])
        near(before @ (old @ b), b, 1e-10)


def test_old_factors_precondition_a_changed_matrix(factor):
    A = grid(30) + sp.eye_array(900)
    _, report = spargo.solve(A + 0.01 * sp.eye_array(900), np.ones(900), precond=factor(A).inverse())
    assert report.iterations < 6


def test_any_device_and_a_complex_b(device):
    A = spargo.read_matrix("gallery:convdiff3d:5")
    F, b = spargo.factor(A, device=device), np.exp(1j * np.arange(250.0)).reshape(125, 2)
    assert F.device.startswith(device)
    near(A @ F.solve(b), b, 1e-13)
    F.refactor(2 * A)
    near(F.selected_inverse().diagonal(), np.linalg.inv(2 * A.toarray()).diagonal(), 1e-13)


def test_misuse_names_its_cause_and_loses_nothing(factor):
    A = sp.csr_array([[2.0, 1, 0], [1, -2, 0], [0, 0, 1]])
    for matrix, options, words in [
        (A, {"kind": "cholesky", "ordering": "natural"}, "not positive in row 1"),
        (sp.triu(A), {"kind": "ldl"}, "needs a symmetric"),
        (A, {"kind": "qr"}, "cholesky, ldl, lu"),
        (A, {"ordering": [0, 1, 1]}, "holds 1 twice"),
        (A, {"ordering": [0, 1, 3]}, "holds 3"),
        (A, {"ordering": [0, 1]}, "permutation of 3"),
        (A[:2], {}, "2 x 3"),
        (A * np.nan, {}, "row 0, column 0"),
    ]:
        with pytest.raises(spargo.Error, match=words):
            factor(matrix, **options)
    for matrix in [sp.triu(A), 1j * A]:
        with pytest.raises(spargo.Error, match="inertia"):
            _ = factor(matrix).inertia
    F = factor(abs(A), kind="cholesky")
    for bad, words in [(A, "not positive"), (np.ones((3, 3)), "own pattern"), (np.ones(2), "shape")]:
        with pytest.raises(spargo.Error, match=words):
            F.refactor(bad)
    with pytest.raises(spargo.Error, match="NaN or Inf at row 1"):
        F.solve([1, np.inf, 0])
    assert_allclose(F.solve([3, 3, 1]), 1)


def test_progress_is_shown_and_can_stop_the_work(factor):
    class Stop(Exception):
        pass

    def stop(share):
        assert 0 <= share <= 1
        raise Stop

    with pytest.raises(Stop):
        factor(spargo.read_matrix("gallery:poisson3d:60"), progress=stop)


def test_the_bits_depend_on_neither_threads_nor_simd(python, monkeypatch):
    program = """if True:
        import hashlib, numpy as np, scipy.sparse as sp, spargo
        A, digest = spargo.read_matrix("gallery:cloud:20"), hashlib.sha256()
        B = np.cos(np.arange(8000 * 5.0)).reshape(-1, 5)
        small, shift = A[:1500, :1500], sp.eye_array(1500) * A.diagonal().mean()
        general = small + 0.1j * sp.triu(small)
        for M in A, (small - shift).astype("f"), general, (small - 1j * shift).astype("F"):
            F, b = spargo.factor(M, ordering="nd"), B[: M.shape[0]]
            for part in F.solve(b, refine=False), F.solve(b[:, 0], refine=False), F.row_order:
                digest.update(part.tobytes())
        print(digest.hexdigest())"""
    found = set()
    for threads, simd in [("1", "avx512"), ("5", "avx2"), ("2", "baseline")]:
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        monkeypatch.setenv("SPARGO_SIMD", simd)
        done = python("-c", program)
        assert done.returncode == 0, done.stderr
        found.add(done.stdout)
    assert len(found) == 1


def test_zero_pivots_that_rounding_has_magnified_are_found(factor):
    rng = np.random.default_rng(0)
    for B in [np.array([[-4, 9, 6], [2, -3, -3], [3, 5, -5], [2, 4, 2]]), *rng.integers(-9, 10, (100, 6, 4))]:
        rows, rank = B.shape
        for kind in ["auto", "cholesky"]:
            assert factor(sp.csr_array(B @ B.T), kind).inertia == (rank, 0, rows - rank)


def test_a_matrix_that_is_singular_in_single_precision(factor):
    rng, edges = np.random.default_rng(0), sp.triu(grid(20), 1)
    weights = sp.csr_array((rng.uniform(0.1, 1, edges.nnz), edges.coords), (400, 400))
    A = sp.csr_array(sp.diags_array((weights + weights.T).sum(axis=1)) - weights - weights.T, dtype="f")
    F, b = factor(A), A @ rng.normal(size=400).astype("f")
    assert len(F.zero_pivots) == 1
    near(A @ F.solve(b), b, 1e-4)
    with pytest.raises(spargo.Error, match="no solution"):
        F.solve(b + 1)


@pytest.mark.parametrize("kind", ["ldl", "lu"])
def test_a_dense_constraint_beside_a_tiny_diagonal_causes_no_fill(factor, kind):
    row = sp.csr_array(np.random.default_rng(0).normal(size=(1, 2000)))
    assert factor(sp.block_array([[1e-9 * sp.eye_array(2000), row.T], [row, None]]), kind).entries < 40000


@pytest.mark.parametrize("kind", ["ldl", "lu"])
@pytest.mark.parametrize("diagonal", [1e-3, 1e-5, 1e-7])
def test_growth_does_not_spoil_an_inverse_or_a_determinant(factor, kind, diagonal):
    across, down = (sp.diags_array([-1.0, -1], offsets=[-1, 1], shape=(n, n)) for n in (16, 14))
    A = sp.csr_array(sp.kronsum(across, down) + diagonal * sp.eye_array(224))
    Z = factor(A, kind).selected_inverse().tocoo()
    near(Z.data, np.linalg.inv(A.toarray())[Z.coords], 1e-7)
    assert_allclose(factor(A, kind).slogdet(), np.linalg.slogdet(A.toarray()), atol=1e-8, rtol=0)


def test_the_lu_factors_of_a_singular_matrix_give_it_back(factor):
    F = factor(grid(12), "lu")
    scaled = (F.row_scale[:, None] * grid(12).toarray() * F.column_scale)[F.row_order][:, F.column_order]
    near((F.L @ F.U).toarray(), scaled, 1e-12)


def test_a_large_pattern_that_lacks_a_few_mirror_images(factor):
    rng, A = np.random.default_rng(0), grid(150) + sp.eye_array(22500)
    A = sp.csr_array(A + sp.csr_array((np.full(40, 1e-18), rng.integers(22500, size=(2, 40))), A.shape))
    F, b = factor(A), rng.normal(size=22500)
    assert F.kind == "cholesky" and backward_error(A, F.solve(b, refine=False), b) < 1e-14
