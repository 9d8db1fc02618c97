"""Sparse solves that PyTorch can differentiate, in reverse and forward mode and to any order."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np
import torch

from ._arrays import MODES, copy_like
from ._batch import BatchSolver
from ._errors import Error, NotConverged, warn_if_failed
from ._factorization import Kind
from ._matrix import Entries, SparseMatrix, entries_of
from ._operator import is_operator
from ._options import Options
from ._solver import Solver, is_good_adjoint, solver_for
from ._torch_batch import batch_on, solve_each, split_batched, suits_a_batch
from ._torch_slogdet import Determinant, LogDeterminant

__all__ = ["slogdet", "solve"]


@dataclass
class _System:
    """One call's matrix. It is set up when the values are first seen, and then serves all derivatives."""

    source: Any
    options: Options
    check: bool
    positions: list[torch.Tensor] = field(default_factory=list)
    """The row and the column of each stored value."""
    solver: Solver | None = None
    is_derivative: bool = False

    def set_up(self, values: torch.Tensor | None, b: torch.Tensor) -> Solver:
        if self.solver:
            return self.solver
        A = self.source
        if isinstance(A, Solver):
            solver = copy.copy(A)
            if values is not None:
                solver.update(values)
        else:
            if values is not None:
                A = (
                    A.with_values(values)
                    if isinstance(A, SparseMatrix)
                    else entries_of(A)._replace(values=values)
                )
            solver = solver_for(A, b, None, None, self.options)
        if values is not None and solver._matrix and not self.positions:
            self.positions += [copy_like(b, part) for part in solver._matrix._pattern.positions()]
        self.solver = solver
        return solver


class _Solve(torch.autograd.Function):  # type: ignore[misc]
    """x from A x = b, or from Aᴴ x = b."""

    @staticmethod
    def forward(values: torch.Tensor | None, b: torch.Tensor, system: _System, adjoint: bool) -> torch.Tensor:
        solver = system.set_up(values, b)
        try:
            if system.is_derivative:
                x, report = solver._solve_for_derivative(b, MODES["adjoint" if adjoint else "plain"], False)
            else:
                x, report = solver.solve(b, check=False)
        except Error:
            if not system.is_derivative or b.isfinite().all():
                raise
            return torch.full_like(b, torch.nan)  # Loss scaling counts on seeing an overflow.
        if report.converged or report.at_precision or (adjoint and is_good_adjoint(report)):
            return x
        if system.check:
            raise NotConverged(report, x)
        if system.is_derivative:
            warn_if_failed(report, "a derivative")
        return x

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], x: torch.Tensor) -> None:
        values, b, system, ctx.adjoint = inputs
        ctx.system = replace(system, is_derivative=True)
        ctx.b_is_real = not b.is_complex()
        ctx.save_for_backward(values, x)
        ctx.save_for_forward(values, x)

    @staticmethod
    def backward(ctx: Any, of_x: torch.Tensor) -> tuple[Any, ...]:
        values, x = ctx.saved_tensors
        of_b = _Solve.apply(values, of_x, ctx.system, not ctx.adjoint)
        of_values = None
        if ctx.needs_input_grad[0]:
            rows, cols = ctx.system.positions
            left, right = (x, of_b) if ctx.adjoint else (of_b, x)
            # A column at a time, so that nothing is larger than the values.
            of_values = -sum(
                u[rows] * v[cols].conj() for u, v in zip(_columns(left), _columns(right), strict=True)
            )
            of_values = of_values if values.is_complex() else of_values.real
        return of_values, of_b.real if ctx.b_is_real else of_b, None, None

    @staticmethod
    def jvp(ctx: Any, d_values: torch.Tensor | None, db: torch.Tensor | None, *_: None) -> torch.Tensor:
        values, x = ctx.saved_tensors
        side = torch.zeros_like(x) if db is None else db
        if d_values is not None:
            rows, cols = ctx.system.positions
            if ctx.adjoint:
                rows, cols, d_values = cols, rows, d_values.conj()
            # Unlike index_add, this sums in a fixed order on a GPU.
            changes = [
                torch.zeros_like(u).index_put((rows,), d_values * u[cols], accumulate=True)
                for u in _columns(x)
            ]
            side = side - torch.stack(changes, 1).reshape(x.shape)
        return _Solve.apply(values, side, ctx.system, ctx.adjoint)

    @staticmethod
    def vmap(
        info: Any,
        dims: tuple[int | None, ...],
        values: torch.Tensor,
        b: torch.Tensor,
        system: _System,
        adjoint: bool,
    ) -> tuple[torch.Tensor, int]:
        if dims[0] is None:
            sides = b.movedim(dims[1], -1)
            x = _Solve.apply(values, sides.flatten(1), system, adjoint)
            return x.reshape(sides.shape), sides.ndim - 1
        if (
            b.ndim == 1 + (dims[1] is not None)
            and not adjoint
            and suits_a_batch(system.source, system.options)
        ):
            sides = b if dims[1] is None else b.movedim(dims[1], 0)
            batch = batch_on(system.source, system.options, system.check)
            x = solve_each(batch, values.movedim(dims[0], 0), sides)
            if not system.positions:
                system.positions += batch.positions(b)
            return x, 0
        sides = [b] * info.batch_size if dims[1] is None else b.unbind(dims[1])
        each = zip(values.unbind(dims[0]), sides, strict=True)
        return torch.stack(
            [_Solve.apply(v, side, replace(system, solver=None), adjoint) for v, side in each]
        ), 0


def _columns(x: torch.Tensor) -> tuple[torch.Tensor, ...]:
    return (x,) if x.ndim == 1 else x.unbind(1)


def solve(
    A: Any,
    b: torch.Tensor,
    values: torch.Tensor | None = None,
    *,
    check: bool = True,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Gives x from A x = b, with derivatives for b and for the matrix's stored values.

    Each derivative costs one more solve with the same set-up, and no iteration is recorded. A solve that is
    as accurate as its precision allows does not raise, even if that misses the tolerance.

    Args:
        A: A tensor, any other matrix, or a `spargo.Solver`. A solver brings its options and all that
            it knows of the pattern, which saves time in a loop, and is itself left unchanged.
            For a batch that is a `spargo.BatchSolver`.
        b: A vector, or columns, on the CPU or CUDA. For a batch its last dimension is the rows.
        values: Replaces the stored values of A, in their order. PyTorch's forward mode and ``torch.func``
            need this, since they cannot follow a sparse tensor.
            Leading dimensions here or in A make a batch, with `spargo.BatchOptions`.
        check: False lets a solve fail, also for a derivative, and does not raise `spargo.NotConverged`.
            A derivative then warns.
        **options: See `spargo.Options`.
    """
    if not isinstance(b, torch.Tensor) or not isinstance(values, torch.Tensor | None):
        raise TypeError("b and values must be tensors")
    if isinstance(A, Solver | BatchSolver) and options:
        raise Error("a Solver has its own options, so none can be given here")
    if isinstance(A, torch.Tensor) and A.ndim > 2 and values is None:
        A, values = split_batched(A)
    if values is not None and values.ndim > 1 and not isinstance(A, Solver) and not is_operator(A):
        return solve_each(
            batch_on(A.detach() if isinstance(A, torch.Tensor) else A, options, check), values, b
        )
    if isinstance(A, BatchSolver):
        raise Error("a BatchSolver needs values with a leading dimension")
    A, values = _pattern_and_values(A, values)
    return _Solve.apply(values, b, _System(A, options, check), False)


def _pattern_and_values(A: Any, values: torch.Tensor | None) -> tuple[Any, torch.Tensor | None]:
    """The values are None where they need no derivative, and are A's own."""
    if values is not None and values.ndim != 1:
        raise Error(
            f"values must have one dimension, and has shape {tuple(values.shape)}; "
            f"a batch takes a matrix or a BatchSolver"
        )
    if is_operator(A):
        if values is not None:
            raise Error("an operator has no stored values")
    elif isinstance(A, torch.Tensor) and values is None:
        if A.layout == torch.strided and A.ndim == 2:  # Its zeros have derivatives too.
            rows, cols = np.indices(A.shape).reshape(2, -1)
            values = A.flatten()
            A = Entries("coo", tuple(A.shape), rows, cols, values)
        elif A.requires_grad:
            values = entries_of(A).values
    elif isinstance(A, torch.Tensor) and A.requires_grad:
        A = A.detach()
    return A, values


def slogdet(
    A: Any, values: torch.Tensor | None = None, *, kind: Kind = "auto", ordering: Any = "auto"
) -> tuple[torch.Tensor, torch.Tensor]:
    """The sign of A's determinant and the logarithm of its magnitude, with first derivatives.

    The gradient is the selected inverse, which costs about two more factorisations.

    Args:
        A: A tensor, or any other matrix. A `spargo.SparseMatrix` keeps its ordering from call to call.
        values: As for `solve`.
        kind: As for `spargo.factor`.
        ordering: As for `spargo.factor`.
    """
    if not isinstance(values, torch.Tensor | None):
        raise TypeError("values must be a tensor")
    if is_operator(A) or isinstance(A, Solver):
        raise Error("a determinant needs a matrix with stored entries")
    A, values = _pattern_and_values(A, values)
    if values is None:
        A = entries_of(A.to_scipy() if isinstance(A, SparseMatrix) else A)
        values = torch.as_tensor(A.values)
    sign, log_abs = LogDeterminant.apply(values, Determinant(A, {"kind": kind, "ordering": ordering}))
    return sign, log_abs
