"""Batches that PyTorch can differentiate. The tensors here have a row for each system."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from ._arrays import copy_like
from ._batch import BatchOptions, BatchSolver, batch_for
from ._errors import Error, NotConverged, warn
from ._matrix import Entries, SparseMatrix, entries_of

MOST_ROWS_FOR_VMAP = 10_000


@dataclass
class Batch:
    """One call's pattern. It is analysed when the values are first seen, and then serves all derivatives."""

    source: Any
    options: Any
    check: bool
    solver: BatchSolver | None = None
    is_derivative: bool = False

    def set_up(self, values: torch.Tensor, b: torch.Tensor) -> BatchSolver:
        if isinstance(self.source, BatchSolver):
            self.solver = self.source
        elif not self.solver:
            A = self.source
            if isinstance(A, Entries) and len(values):  # Its own may be a tensor that only vmap can read.
                A = A._replace(values=values.abs().nan_to_num().amax(0).cpu())
            self.solver = batch_for(A, values, b, None, None, self.options)
        return self.solver

    def positions(self, like: torch.Tensor) -> list[torch.Tensor]:
        """The row and the column of each stored value."""
        assert self.solver
        # They go by way of NumPy, since torch.func hides the memory of a new tensor.
        parts = self.solver._matrix._pattern.positions()
        return [torch.as_tensor(copy_like(np.empty(0), part), device=like.device) for part in parts]


def joined(tensor: torch.Tensor, dim: int | None, count: int) -> torch.Tensor:
    """With vmap's dimension as more systems."""
    return (tensor.expand(count, *tensor.shape) if dim is None else tensor.movedim(dim, 0)).flatten(0, 1)


class SolveBatch(torch.autograd.Function):  # type: ignore[misc]
    """x from A x = b, or from Aᴴ x = b."""

    @staticmethod
    def forward(values: torch.Tensor, b: torch.Tensor, batch: Batch, adjoint: bool) -> torch.Tensor:
        x, reports = batch.set_up(values, b).solve(
            b, values=values, mode="adjoint" if adjoint else "plain", check=False
        )
        failed = ~reports.converged
        if batch.is_derivative and failed.any():  # Loss scaling counts on seeing an overflow.
            overflowed = reports.reason == "not_finite"
            x[torch.from_numpy(overflowed)] = torch.nan
            failed &= ~overflowed
        if failed.any() and batch.check:
            raise NotConverged(reports, x)
        if failed.any() and batch.is_derivative:
            warn(f"For a derivative, only {reports}.")
        return x.detach()  # Autograd would take it for a view.

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], x: torch.Tensor) -> None:
        values, b, batch, ctx.adjoint = inputs
        ctx.batch = replace(batch, is_derivative=True)
        ctx.b_is_real = not b.is_complex()
        ctx.save_for_backward(values, x)
        ctx.save_for_forward(values, x)

    @staticmethod
    def backward(ctx: Any, of_x: torch.Tensor) -> tuple[Any, ...]:
        values, x = ctx.saved_tensors
        of_b = SolveBatch.apply(values, of_x, ctx.batch, not ctx.adjoint)
        of_values = None
        if ctx.needs_input_grad[0]:
            of_values = OnPattern.apply(*((x, of_b) if ctx.adjoint else (of_b, x)), ctx.batch)
            of_values = of_values if values.is_complex() else of_values.real
        return of_values, of_b.real if ctx.b_is_real else of_b, None, None

    @staticmethod
    def jvp(ctx: Any, d_values: torch.Tensor | None, db: torch.Tensor | None, *_: None) -> torch.Tensor:
        values, x = ctx.saved_tensors
        side = torch.zeros_like(x) if db is None else db
        if d_values is not None:
            side = side - times(ctx.batch, d_values, x, ctx.adjoint)
        return SolveBatch.apply(values, side, ctx.batch, ctx.adjoint)

    @staticmethod
    def vmap(
        info: Any,
        dims: tuple[int | None, ...],
        values: torch.Tensor,
        b: torch.Tensor,
        batch: Batch,
        adjoint: bool,
    ) -> tuple[torch.Tensor, int]:
        count = info.batch_size
        x = SolveBatch.apply(joined(values, dims[0], count), joined(b, dims[1], count), batch, adjoint)
        return x.unflatten(0, (count, -1)), 0


def times(batch: Batch, values: torch.Tensor, x: torch.Tensor, adjoint: bool) -> torch.Tensor:
    """A x or Aᴴ x. Unlike index_add, this sums in a fixed order on a GPU."""
    rows, cols = batch.positions(x)
    if adjoint:
        rows, cols, values = cols, rows, values.conj()
    terms = (values * x[:, cols]).T
    return terms.new_zeros(x.T.shape).index_put((rows,), terms, accumulate=True).T


class OnPattern(torch.autograd.Function):  # type: ignore[misc]
    """−uᵢ conj(vⱼ) for each stored entry, in one pass."""

    @staticmethod
    def forward(u: torch.Tensor, v: torch.Tensor, batch: Batch) -> torch.Tensor:
        assert batch.solver
        return batch.solver._gradient(u, v).detach()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], _: torch.Tensor) -> None:
        u, v, ctx.batch = inputs
        ctx.save_for_backward(u, v)
        ctx.save_for_forward(u, v)

    @staticmethod
    def backward(ctx: Any, of_result: torch.Tensor) -> tuple[Any, ...]:
        u, v = ctx.saved_tensors
        return -times(ctx.batch, of_result, v, False), -times(ctx.batch, of_result, u, True), None

    @staticmethod
    def jvp(ctx: Any, du: torch.Tensor, dv: torch.Tensor, _: None) -> torch.Tensor:
        u, v = ctx.saved_tensors
        return OnPattern.apply(du, v, ctx.batch) + OnPattern.apply(u, dv, ctx.batch)

    @staticmethod
    def vmap(
        info: Any, dims: tuple[int | None, ...], u: torch.Tensor, v: torch.Tensor, batch: Batch
    ) -> tuple[torch.Tensor, int]:
        count = info.batch_size
        return OnPattern.apply(joined(u, dims[0], count), joined(v, dims[1], count), batch).unflatten(
            0, (count, -1)
        ), 0


def suits_a_batch(A: Any, options: Any) -> bool:
    """Whether vmap over the values may take the place of a loop."""
    names = options.get("method", "auto"), options.get("precond", "auto")
    has_names = names[0] in ("auto", "direct", "cg", "bicgstab") and names[1] in ("auto", "jacobi", "ilu0")
    is_matrix = isinstance(A, Entries | SparseMatrix | torch.Tensor) or hasattr(A, "tocoo")
    return (
        is_matrix
        and A.shape[0] <= MOST_ROWS_FOR_VMAP
        and has_names
        and set(options) <= set(BatchOptions.__annotations__)
    )


def split_batched(A: torch.Tensor) -> tuple[Entries, torch.Tensor]:
    """The pattern and the values of a tensor with leading batch dimensions."""
    shape = tuple(A.shape[-2:])
    if A.layout == torch.strided:
        rows, cols = np.indices(shape).reshape(2, -1)
        return Entries("coo", shape, rows, cols, None), A.flatten(-2)
    if A.layout != torch.sparse_csr:
        raise Error("a tensor with batch dimensions must be dense or in CSR")
    starts, columns = A.crow_indices().flatten(0, -2), A.col_indices().flatten(0, -2)
    if (starts != starts[0]).any() or (columns != columns[0]).any():
        raise Error(
            "the matrices of a batch must have the same pattern; store zeros where one lacks an entry"
        )
    return Entries("csr", shape, starts[0], columns[0], None), A.values()


def batch_on(A: Any, options: Any, check: bool) -> Batch:
    if unknown := set(options) - set(BatchOptions.__annotations__):
        raise Error(
            f"a batch has no option '{min(unknown)}'; choose from {', '.join(BatchOptions.__annotations__)}"
        )
    return Batch(A if isinstance(A, SparseMatrix | BatchSolver) else entries_of(A), options, check)


def solve_each(batch: Batch, values: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """The leading dimensions of the values and of b are broadcast."""
    try:
        leading = torch.broadcast_shapes(values.shape[:-1], b.shape[:-1])
    except RuntimeError:
        raise Error(
            f"the leading dimensions differ: values is {tuple(values.shape)}, and b is {tuple(b.shape)}"
        ) from None
    values, b = (each.expand(*leading, -1).flatten(0, -2) for each in (values, b))
    return SolveBatch.apply(values, b, batch, False).unflatten(0, leading)
