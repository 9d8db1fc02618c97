import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spargo
from spargo import Vector
from spargo._formula import FUNCTIONS


def test_a_formula_on_each_device(device, random):
    A = spargo.read_matrix("gallery:poisson2d:6")
    b, x = random(36), random(36)
    matrix, u, v = spargo.SparseMatrix(A, device=device), Vector(b, device=device), Vector(x, device=device)
    r = u - matrix @ v
    size = np.linalg.norm(r)
    v += size * np.sin(r) / (1.0 + abs(u))
    assert isinstance(size, spargo.Scalar) and v.device.startswith(device)
    assert float(size) == pytest.approx(np.linalg.norm(b - A @ x))
    assert_allclose(v, x + float(size) * np.sin(b - A @ x) / (1 + abs(b)))
    assert_allclose(r, b - A @ x)


def test_a_formula_is_one_pass_with_no_temporary(quick_device):
    x, y = (Vector(np.ones(100_000), device=quick_device) for _ in range(2))
    device = spargo.Device(quick_device)
    device.trim_memory()
    held = device.memory().held
    x += 2 * np.sin(y) / (1 + y * y)
    y[:] = x + 3 * y
    x[::2] = 0
    assert float((x * y - 1).sum()) < np.inf
    assert device.memory().held - held < 100_000


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_functions_are_those_of_numpy(quick_device, function, random):
    operands = [0.5 + random(20) / 3 for _ in range(function.nin)]
    result = function(*(Vector(each, device=quick_device) for each in operands))
    assert isinstance(result, Vector)
    assert_allclose(result, function(*operands), rtol=1e-14)


def test_operators_and_reductions(quick_device, random):
    a, z = random(30), random(30, dtype=complex)
    u, w = Vector(a, device=quick_device), Vector(z, device=quick_device)
    for formula in (
        lambda a, z: 2 - a / 3 + 4 / a * -a + 2**a + a**2,
        lambda a, z: np.float64(2) * z.conj() + z.real - z.imag * 1j,
        lambda a, z: np.where((a > 0) & ~(a >= 0.5) | (a == a.min()), z, 1),
        lambda a, z: np.arange(30.0) * a + a[3] - a[-1],
        lambda a, z: a * (np.vdot(z, a) + z @ z + np.dot(a, a) + np.sum(z) + a.mean() + np.max(a)),
        lambda a, z: a * np.linalg.norm(z, 1) / np.linalg.norm(z, np.inf),
    ):
        assert_allclose(formula(u, w), formula(a, z), rtol=1e-13)


def test_types(quick_device):
    whole = Vector([1, 2, 7], device=quick_device)
    single = whole.astype(np.float32)
    assert [each.dtype for each in (whole + 1, whole / 2, single * 2.5, single * 1j)] == [
        "i8",
        "f8",
        "f4",
        "c8",
    ]
    assert list(whole / 2) == [0.5, 1, 3.5]
    assert (whole.sum().item(), f"{single.mean():.2f}") == (10, "3.33")


def test_random_programs_act_as_numpy_does():
    generator = np.random.default_rng(2)
    arrays = [generator.uniform(-1, 1, 8) for _ in range(4)]
    vectors = [Vector(each, device="cpu") for each in arrays]
    statements = [
        "v[i] = 0.5 * v[j] - 0.25 * v[k]",
        "v[i] = np.sin(v[j])",
        "v[i] = v[j][::-1]",
        "v[i] += 0.5 * np.cos(v[j])",
        "v[i] *= np.cos(v[j].sum())",
        "v[i][:] = v[j]",
        "v[i][:] = np.cos(v[i] + v[j])",
        "v[i][2:6] = v[j][1:5] * 0.5",
        "v[i][k] = v[j][i]",
        "s = v[j][2]; v[j][:] = 0.3; v[i] = v[i] * s",
        "v[i] = v[j].copy()",
    ]
    for step in range(3000):
        statement = generator.choice(statements)
        i, j, k = generator.integers(4, size=3)
        for v in (arrays, vectors):
            exec(statement, {"np": np, "v": v, "i": i, "j": j, "k": k})
        if step % 10 == 0:
            assert_allclose(vectors[k], arrays[k], atol=1e-9, err_msg=statement)


def test_a_formula_that_grows_in_a_loop_stays_small():
    x, step = Vector.zeros(3, device="cpu"), Vector([1.0, 2, 3], device="cpu")
    for _ in range(2000):
        x = x + 0.5 * step
    assert_array_equal(x, [1000, 2000, 3000])


def test_memory_is_shared_only_when_asked(library):
    theirs = library.array([1.0, 2, 3])
    copied, shared = Vector(theirs, device=library.device), Vector(theirs, copy=False)
    shared *= 2
    assert_array_equal(library.numpy(theirs), [2, 4, 6])
    assert_array_equal(copied, [1, 2, 3])
    with pytest.raises(spargo.Error, match="contiguous"):
        Vector(theirs[::2], copy=False)

    module = getattr(library, "torch", getattr(library, "cupy", np))
    exported, formula = module.from_dlpack(copied[::2]), module.from_dlpack(copied + 1)
    copied *= 10
    del copied
    assert_array_equal(library.numpy(exported), [10, 30])
    assert_array_equal(library.numpy(formula), [2, 3, 4])


def test_tangents_pass_through_formulas_products_and_solves(quick_device, system, random):
    A, b = system()
    db = random(40, 3)
    matrix = spargo.SparseMatrix(A, device=quick_device)
    u = Vector(b, tangents=db, device=quick_device)
    spoilt = [Vector(np.full(3 * 96 + 40, np.nan), device=quick_device) for _ in range(20)]
    del spoilt  # The gaps between the next vectors' tangents now hold NaN.
    x, report = spargo.solve(matrix, np.exp(matrix @ u / 20), rtol=1e-12)
    assert (x.tangents, len(report.columns)) == (3, 4)
    wanted = np.linalg.solve(A.toarray(), np.exp(A @ b / 20)[:, None] * (A @ db) / 20)
    for k in range(3):
        assert_allclose(x.tangent(k), wanted[:, k], atol=1e-10)
    assert_allclose(float(u.norm().tangent(1)), b @ db[:, 1] / np.linalg.norm(b))
    assert (u.value.tangents, (u > 0).tangents, u.copy().tangents) == (0, 0, 3)


def test_a_solve_takes_views_and_gives_functions_vectors(quick_device):
    b = Vector(np.arange(1.0, 9), device=quick_device)
    x, _ = spargo.solve(lambda v: 2 * v + v[::-1], b[::2])
    assert isinstance(x, Vector)
    assert_allclose(2 * x + x[::-1], [1, 3, 5, 7], rtol=1e-7)


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("x + x[1:]", spargo.Error, "lengths differ: 3 and 2"),
        ("x[:] = x * 1j", spargo.Error, "complex"),
        ("x * 1j < x", spargo.Error, "no order"),
        ("(x * 1j).max()", spargo.Error, "no order"),
        ("x[3]", IndexError, "no entry 3"),
        ("x[:0].min()", spargo.Error, "no minimum"),
        ("bool(x)", spargo.Error, "neither"),
        ("x + 'a'", spargo.Error, "str cannot be read"),
        ("np.sort(x)", TypeError, "sort"),
        ("x.tangent(0)", IndexError, "no tangent"),
        ("x[:] = Vector(x, tangents=x)", spargo.Error, "tangents differ"),
        ("Vector(np.eye(2))", spargo.Error, "one dimension"),
        ("Vector.zeros(-1)", spargo.Error, "-1"),
        ("Vector([1], dtype=bool)", spargo.Error, "cannot hold bool"),
    ],
)
def test_misuse_is_named(statement, error, message):
    x = Vector([1.0, 2, 3], device="cpu")
    with pytest.raises(error, match=message):
        exec(statement, {"np": np, "x": x, "Vector": Vector})
    assert_array_equal(x, [1, 2, 3])


def test_copies_are_apart(quick_device):
    x = spargo.Vector([1.0, 2], device=quick_device)
    for each in (copy.copy(x), copy.deepcopy(x)):
        each += 1
        assert list(each) == [2, 3]
    assert list(x) == [1, 2]


def test_in_place_forms_write_through_and_keep_integers_whole(quick_device):
    x = spargo.Vector([1.0, 2], device=quick_device)
    view = x[:]
    x **= 2
    assert list(view) == [1, 4]
    assert np.array([x.sum(), x.max()]).dtype == np.float64
    assert (round(x.sum()), x.size, x.ndim) == (5, 2, 1)
    whole = spargo.Vector([1, 2], device=quick_device)
    with pytest.raises(spargo.Error, match="int64 cannot hold"):
        whole /= 2
    assert list(whole) == [1, 2]
