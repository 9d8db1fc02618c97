import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import spargo

torch = pytest.importorskip("torch")
solve = spargo.torch.solve


@pytest.mark.parametrize("columns", [(), (2,)])
@pytest.mark.parametrize("dtypes", [(float, float), (complex, complex), (float, complex), (complex, float)])
def test_gradcheck_in_both_modes_and_twice(tensors, system, random, dtypes, columns):
    A, _ = system(4, dtypes[0])
    A = A.tocsc()
    inputs = (
        tensors.array(A.data).requires_grad_(),
        tensors.array(random(4, *columns, dtype=dtypes[1])).requires_grad_(),
    )
    pattern = tensors.matrix(A)

    def solution(values, b):
        return solve(pattern, b, values, rtol=1e-13)

    assert torch.autograd.gradcheck(solution, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(solution, inputs, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_sparse_tensor_gets_its_gradient(tensors, form):
    A = tensors.matrix(scipy.sparse.csr_array([[2.0, 1], [0, 4]]).asformat(form)).requires_grad_()
    b = tensors.array([4.0, 8]).requires_grad_()
    of_A, of_b = torch.autograd.grad(solve(A, b)[0], (A, b))
    assert_allclose(tensors.numpy(of_b), [1 / 2, -1 / 8])
    assert_allclose(tensors.numpy(of_A.to_dense()), [[-1 / 2, -1], [0, 1 / 4]])


def test_repeated_entries_in_any_order(tensors, random):
    A = scipy.sparse.coo_array((np.array([3.0, 1, 2, 1, 2]), ([1, 0, 0, 1, 0], [1, 1, 0, 1, 0])))
    values, b = tensors.array(A.data).requires_grad_(), tensors.array(random(2))
    assert torch.autograd.gradcheck(lambda v: solve(A, b, v, rtol=1e-13), values, check_forward_ad=True)
    made = lambda v: torch.sparse_coo_tensor(tensors.array([A.row, A.col]), v, check_invariants=True)  # noqa: E731
    assert torch.autograd.gradcheck(lambda v: solve(made(v), b, rtol=1e-13), values)


def test_two_solves_on_one_solver_each_keep_their_values(tensors, system):
    A, b = system(12)
    solver = spargo.Solver(A, device=tensors.device, precond="ilu0", rtol=1e-13)
    values, side = tensors.array(A.data).requires_grad_(), tensors.array(b)
    (solve(solver, side, values) + solve(solver, side, 2 * values)).sum().backward()
    x = np.linalg.solve(A.toarray(), b)
    assert_allclose(tensors.numpy(values.grad), 1.5 * solver.gradient(x, np.ones(12)).values, atol=1e-12)
    assert_allclose(solver.solve(b)[0], x)


def test_a_constant_matrix_or_operator(tensors, system):
    A, b = system(5)
    dense = tensors.array(A.toarray())
    operator = spargo.Operator(A.shape, lambda x: dense @ x, lambda x: dense.T @ x)
    for matrix in (A, spargo.SparseMatrix(A, device=tensors.device), operator):
        side = tensors.array(b).requires_grad_()
        assert torch.autograd.gradcheck(
            lambda b, A=matrix: solve(A, b, rtol=1e-13), side, check_forward_ad=True
        )


def test_torch_func_agrees_with_a_dense_solve(tensors, system):
    A, b = system(4)
    A = A.tocoo()
    values, side = tensors.array(A.data), tensors.array(b)
    places = tensors.array(A.row), tensors.array(A.col)
    pattern = tensors.matrix(A)

    def ours(v, b):
        return solve(pattern, b, v, rtol=1e-13)

    def dense(v, b):
        return torch.linalg.solve(v.new_zeros(4, 4).index_put(places, v), b)

    for transform in (torch.func.jacrev, torch.func.jacfwd):
        torch.testing.assert_close(
            transform(ours, (0, 1))(values, side), transform(dense, (0, 1))(values, side)
        )
    batch = torch.stack([values, 2 * values + 0.1])
    found, wanted = (
        torch.vmap(torch.func.grad(lambda v, f=f: f(v, side).square().sum()))(batch) for f in (ours, dense)
    )
    torch.testing.assert_close(found, wanted)


def test_a_gradient_is_never_dropped_quietly(tensors):
    with pytest.raises(spargo.Error, match=r"spargo\.torch\.solve"):
        spargo.solve(np.eye(2), tensors.array([1.0, 2]).requires_grad_())


def test_a_failure_raises(tensors):
    A, b = spargo.read_matrix("gallery:poisson2d:10"), tensors.array(np.ones(100))
    with pytest.raises(spargo.NotConverged):
        solve(A, b, method="cg", max_iters=1)
    assert solve(A, b, method="cg", max_iters=1, check=False).isfinite().all()


def test_lazy_conjugates_and_half_precision(tensors):
    b = tensors.array([1 + 2j, 3j])
    assert_allclose(tensors.numpy(solve(np.eye(2), b.conj())), [1 - 2j, -3j])
    assert_allclose(tensors.numpy(solve(np.eye(2), b.conj().imag)), [-2, -3])
    assert_allclose(tensors.numpy(solve(np.eye(2), b.real.bfloat16())), [1, 0])


def test_a_dense_matrix_has_derivatives_at_its_zeros(tensors):
    A, b = tensors.array([[2.0, 0], [1, 4]]), tensors.array([4.0, 8])
    for transform in (torch.func.jacrev, torch.func.jacfwd):
        torch.testing.assert_close(
            transform(solve, (0, 1))(A, b), transform(torch.linalg.solve, (0, 1))(A, b)
        )


def test_torch_func_with_a_constant_sparse_tensor(tensors):
    A, b = tensors.array([[2.0, 1], [0, 4]]), tensors.array([4.0, 8])
    for matrix in (A.to_sparse(), A.to_sparse_csr()):
        found = torch.func.grad(lambda b, A=matrix: solve(A, b)[0])(b)
        assert_allclose(tensors.numpy(found), [1 / 2, -1 / 8])


def test_single_precision_is_taken_as_far_as_it_goes(tensors):
    A = spargo.read_matrix("gallery:poisson2d:64")
    b = tensors.array(np.ones(4096, np.float32))
    with pytest.raises(spargo.NotConverged, match="single precision"):
        spargo.solve(A, b, dtype=torch.float32, rtol=1e-5)
    x = solve(A.astype(np.float32), b, rtol=1e-5)
    assert_allclose(tensors.numpy(x), spargo.solve(A, np.ones(4096))[0], 1e-3)


def test_an_overflow_in_a_derivative_passes_through(tensors):
    b = tensors.array([1.0, 2]).requires_grad_()
    (solve(np.eye(2), b) * torch.inf).sum().backward()
    assert b.grad.isnan().all()
    with pytest.raises(spargo.Error, match="b holds NaN"):
        solve(np.eye(2), b * torch.inf)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_slogdet_and_its_derivatives_are_the_dense_ones(dtype, tensors):
    generator = torch.Generator().manual_seed(0)
    pattern = scipy.sparse.coo_array((np.ones(9), ([0, 1, 2, 3, 4, 0, 2, 4, 4], [1, 2, 0, 4, 3, 3, 2, 0, 0])))
    values = torch.randn(9, dtype=dtype, generator=generator).to(tensors.device).requires_grad_()
    places = tuple(tensors.array(each).long() for each in pattern.coords)

    def dense(given):
        return torch.linalg.slogdet(
            torch.zeros(5, 5, dtype=dtype, device=tensors.device).index_put(places, given, accumulate=True)
        )

    def ours(given):
        return spargo.torch.slogdet(pattern, given)

    torch.testing.assert_close(ours(values), tuple(dense(values)))
    assert torch.autograd.gradcheck(ours, values, check_forward_ad=True)
    batch = torch.stack([values, 2 * values]).detach()
    torch.testing.assert_close(torch.func.vmap(ours)(batch), tuple(torch.func.vmap(dense)(batch)))
    slopes = [torch.func.vmap(torch.func.grad(lambda v, f=f: f(v)[1]))(batch) for f in (ours, dense)]
    torch.testing.assert_close(*slopes)
    (first,) = torch.autograd.grad(ours(values)[1], values, create_graph=True)
    with pytest.raises(NotImplementedError, match="only first derivatives"):
        first.abs().sum().backward()


def test_slogdet_takes_a_sparse_tensor():
    A = torch.tensor([[2.0, 1], [0, -4]], dtype=torch.float64).to_sparse().requires_grad_()
    sign, log_abs = spargo.torch.slogdet(A)
    log_abs.backward()
    assert (sign.item(), log_abs.exp().item()) == pytest.approx((-1, 8))
    assert A.grad.to_dense().tolist() == [[0.5, 0], [0, -0.25]]


def test_atol_does_not_zero_a_small_gradient(tensors):
    A = spargo.read_matrix("gallery:poisson2d:6")
    b = tensors.array(np.ones(36)).requires_grad_()
    (1e-9 * solve(A, b, atol=1e-6, precond="jacobi").sum()).backward()
    assert_allclose(A.T @ tensors.numpy(b.grad), 1e-9, rtol=1e-6)
