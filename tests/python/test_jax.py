"""spargo.jax, against JAX's dense routines. It runs on JAX's default device."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import spargo

jax = pytest.importorskip("jax")
jax.config.update("jax_enable_x64", True)

import jax.numpy as jnp  # noqa: E402
from jax.experimental.sparse import BCOO, BCSR  # noqa: E402

from spargo import _jax_calls  # noqa: E402
from spargo.jax import clear_cache, slogdet, solve  # noqa: E402

N = 9
both_types = pytest.mark.parametrize("dtype", [np.float64, np.complex128])


def system(dtype=np.float64, seed=1):
    """In no order, with repeats, and with rows of very different sizes."""
    random = np.random.default_rng(seed)

    def numbers(*shape):
        return random.normal(size=shape) + (1j * random.normal(size=shape) if dtype == np.complex128 else 0)

    rows, cols = (np.concatenate([random.integers(N, size=25), np.arange(N)]) for _ in range(2))
    values = (numbers(25 + N) + 6 * (np.arange(25 + N) >= 25)) * 10.0 ** (rows % 3 - 1)
    return sp.coo_array((values, (rows, cols)), shape=(N, N)), numbers(N)


def dense(A, values):
    return jnp.zeros(A.shape, values.dtype).at[A.row, A.col].add(values)


def agree(ours, theirs):
    for own, their in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        assert own.shape == their.shape
        assert_allclose(own, their, rtol=1e-6, atol=1e-7 * np.abs(their).max())


@pytest.mark.parametrize(
    "convert",
    [
        lambda A: BCOO.fromdense(A.toarray(), nse=60),
        lambda A: BCSR.fromdense(A.toarray(), nse=60),
        lambda A: BCOO.fromdense(A.toarray(), index_dtype=np.uint8),
        lambda A: jnp.asarray(A.toarray()),
    ],
)
def test_traced_matrices(convert):
    A, b = system()
    B = np.column_stack([b, b**2])
    agree(jax.jit(solve)(convert(A), B), np.linalg.solve(A.toarray(), B))
    agree(jax.jit(slogdet)(convert(A)), tuple(np.linalg.slogdet(A.toarray())))


@pytest.mark.parametrize("convert", [sp.coo_array, sp.csr_array, sp.csc_array, spargo.SparseMatrix])
def test_other_matrices(convert):
    A, b = system()
    given, x = convert(A), np.linalg.solve(A.toarray(), b)
    agree(solve(given, b), x)
    agree(solve(given, b, 2 * (given if sp.issparse(given) else A).data), x / 2)


TRANSFORMS = {
    "grad": lambda f: jax.grad(lambda *a: jnp.abs(f(*a)).sum(), (0, 1)),
    "jvp": lambda f: lambda *a: jax.jvp(f, a, tuple(jnp.cos(each) for each in a)),
    "vmap of b": lambda f: lambda v, b: jax.vmap(f, (None, 1))(v, jnp.outer(b, jnp.arange(3))),
    "vmap of values": lambda f: lambda v, b: jax.vmap(f, (0, None))(jnp.stack([v, v + 0.01]), b),
}


@both_types
@pytest.mark.parametrize(
    "names",
    [
        *([name] for name in TRANSFORMS),
        ["grad", "jvp"],
        ["grad", "vmap of values"],
        ["vmap of values", "grad"],
        ["vmap of b", "vmap of values"],
        ["vmap of values", "vmap of b"],
    ],
    ids=", then ".join,
)
def test_transforms_of_a_solve(dtype, names):
    A, b = system(dtype)

    def transformed(f):
        for name in names:
            f = TRANSFORMS[name](f)
        return jax.jit(f)(jnp.asarray(A.data), jnp.asarray(b))

    agree(
        transformed(lambda v, b: solve(A, b, v, rtol=1e-13)),
        transformed(lambda v, b: jnp.linalg.solve(dense(A, v), b)),
    )


def test_a_hessian_and_the_gradient_of_a_padded_matrix():
    A, b = system()
    agree(
        jax.hessian(lambda v: solve(A, b, v, rtol=1e-13)[0])(A.data),
        jax.hessian(lambda v: jnp.linalg.solve(dense(A, v), b)[0])(A.data),
    )
    for M in (kind.fromdense(A.toarray(), nse=60) for kind in (BCOO, BCSR)):
        pattern = jax.tree.leaves(M)[1:]

        def matrix(v, M=M, pattern=pattern):
            return type(M)((v, *pattern), shape=M.shape)

        agree(
            jax.grad(lambda v: solve(matrix(v), b)[0])(M.data),
            jax.grad(lambda v: jnp.linalg.solve(matrix(v).todense(), b)[0])(M.data),
        )


@both_types
@pytest.mark.parametrize("name", ["grad", "jvp", "vmap of values"])
def test_transforms_of_a_determinant(dtype, name):
    A, b = system(dtype)
    ours = TRANSFORMS[name](lambda v, _: sum(slogdet(A, v)))
    theirs = TRANSFORMS[name](lambda v, _: sum(jnp.linalg.slogdet(dense(A, v))))
    agree(jax.jit(ours)(A.data, b), jax.jit(theirs)(A.data, b))


def test_a_determinant_of_a_singular_matrix_and_no_second_derivative():
    ones = jnp.ones((2, 2))
    assert slogdet(ones) == (0, -np.inf)
    assert jnp.isnan(jax.grad(lambda M: slogdet(M)[1])(ones)).all()
    with pytest.raises(NotImplementedError, match="first derivatives"):
        jax.hessian(lambda M: slogdet(M)[1])(jnp.eye(2))


def test_a_loop_analyses_once_and_keeps_a_constant_matrix(monkeypatch):
    calls = []
    for name in ("made_anew", "updated"):
        own = getattr(_jax_calls, name)
        monkeypatch.setattr(_jax_calls, name, lambda *a, own=own: calls.append(own.__name__) or own(*a))
    A, b = system()

    def steps(inverse):
        def step(x, t):
            return inverse(jnp.asarray(A.data), inverse(t * A.data, x)), None

        return jax.jit(lambda b: jax.lax.scan(step, b, jnp.arange(2.0, 7.0))[0])(b)

    clear_cache()
    agree(
        steps(lambda v, x: solve(A, x, v, rtol=1e-13)), steps(lambda v, x: jnp.linalg.solve(dense(A, v), x))
    )
    assert calls == ["made_anew"] + ["updated"] * 5


def test_another_pattern_of_the_same_size_is_not_taken_for_the_first():
    for seed in (1, 2, 1):
        A, b = system(seed=seed)
        agree(solve(A, b), np.linalg.solve(A.toarray(), b))


def test_types_and_options_that_are_arrays():
    A = spargo.read_matrix("gallery:poisson2d:8")
    b = np.arange(64)
    assert solve(A.astype(np.float32), b.astype(np.float32)).dtype == np.float32
    agree(A @ solve(A.astype(int), 1j * b, rtol=1e-12), 1j * b)
    free = A - sp.diags_array(A.sum(axis=1))
    agree(free @ solve(free, b - b.mean(), null_space=np.ones(64), rtol=1e-12), b - b.mean())


def test_failures():
    A, b = spargo.read_matrix("gallery:poisson2d:8"), np.ones(64)
    rough = {"precond": "none", "max_iters": 2}
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="max_iters"):
        solve(A, b, **rough).block_until_ready()
    assert 0 < np.linalg.norm(A @ solve(A, b, check=False, **rough) - b) < 16
    assert jnp.isnan(solve(A, b, np.nan * A.data)).all()
    assert jnp.isnan(solve(A, np.column_stack([b, np.inf * b]))).all(axis=0).tolist() == [False, True]


def test_bad_arguments():
    A, b = system()
    with pytest.raises(TypeError, match="no option 'tol'"):
        solve(A, b, tol=1)
    for call, message in [
        (lambda: solve(A, b[1:]), "b has shape"),
        (lambda: jax.eval_shape(lambda: solve(A, b, method="qr")), "choose from"),
        (lambda: solve(A, b, A.data[1:]), "values has shape"),
        (lambda: solve(A.tocsr()[1:], b), "square"),
        (lambda: solve(spargo.Solver(A), b), "stored entries"),
        (lambda: solve(BCOO.fromdense(A.toarray(), n_batch=1), b), "two sparse dimensions"),
        (lambda: jax.jit(lambda rtol: solve(A, b, rtol=rtol))(1e-3), "cannot be traced"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_atol_does_not_zero_a_small_gradient():
    A = spargo.read_matrix("gallery:poisson2d:6")
    slopes = jax.grad(lambda b: 1e-9 * solve(A, b, atol=1e-6, precond="jacobi").sum())(jnp.ones(36))
    agree(A.T @ slopes, np.full(36, 1e-9))


def test_a_gradient_with_a_null_space():
    A = spargo.read_matrix("gallery:poisson2d:6")
    A, weights = A - sp.diags_array(A.sum(axis=1)), np.arange(36.0)
    slopes = jax.grad(lambda b: weights @ solve(A, b - b.mean(), null_space=np.ones(36)))(weights**2)
    agree(slopes, np.linalg.pinv(A.toarray()) @ weights)
