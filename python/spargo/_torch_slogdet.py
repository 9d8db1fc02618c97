from typing import Any

import torch

from ._arrays import library_of
from ._factorization import Factorization
from ._matrix import SparseMatrix, as_matrix, entries_of


class Determinant:
    """One call's matrix. It is factored when the values are first seen."""

    def __init__(self, source: Any, options: dict[str, Any]) -> None:
        self.source, self.options = source, options
        self.members: list[Determinant] = []
        """Under vmap, one for each set of values."""

    def fresh(self) -> "Determinant":
        return Determinant(self.source, self.options)

    def factor(self, values: torch.Tensor) -> None:
        A = self.source
        given = (
            A.with_values(values) if isinstance(A, SparseMatrix) else entries_of(A)._replace(values=values)
        )
        self.matrix = as_matrix(given, None, None, None, "cpu")
        self.factors = Factorization(self.matrix, **self.options)

    def slopes(self, like: torch.Tensor) -> torch.Tensor:
        """The derivative of log det A for each stored value. A singular matrix has none."""
        pattern, dtype, library = self.matrix._pattern, self.matrix.dtype, library_of(like)
        device = library.device(like)
        slopes = library.empty(like, (pattern.given_entries,), dtype, device)
        if self.factors.zero_pivots:
            return slopes.fill_(torch.nan)
        pattern.slopes(self.factors._factors.selected_inverse(), library.borrow(slopes, dtype, device))
        return slopes


class Slopes(torch.autograd.Function):  # type: ignore[misc]
    """A function of its own, so that a second derivative is refused, and not taken for zero."""

    @staticmethod
    def forward(values: torch.Tensor, determinant: Determinant) -> torch.Tensor:
        return determinant.slopes(values)

    @staticmethod
    def setup_context(*_: Any) -> None:
        pass

    @staticmethod
    def backward(*_: Any) -> None:
        raise NotImplementedError("spargo.torch.slogdet has only first derivatives")

    jvp = backward

    @staticmethod
    def vmap(
        _: Any, dims: tuple[int, None], values: torch.Tensor, determinant: Determinant
    ) -> tuple[Any, int]:
        each = zip(values.unbind(dims[0]), determinant.members, strict=True)
        return torch.stack([Slopes.apply(own, member) for own, member in each]), 0


class LogDeterminant(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(values: torch.Tensor, determinant: Determinant) -> tuple[torch.Tensor, torch.Tensor]:
        determinant.factor(values)
        sign, log_abs = determinant.factors.slogdet()
        dtype = getattr(torch, determinant.factors.dtype.name)
        return values.new_tensor(sign, dtype=dtype), values.new_tensor(log_abs, dtype=dtype.to_real())

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[torch.Tensor, torch.Tensor]) -> None:
        values, ctx.determinant = inputs
        ctx.save_for_backward(values, output[0])
        ctx.save_for_forward(values, output[0])

    @staticmethod
    def backward(ctx: Any, of_sign: torch.Tensor, of_log: torch.Tensor) -> tuple[torch.Tensor, None]:
        values, sign = ctx.saved_tensors
        weight = of_log + 1j * (of_sign * sign.conj()).imag if sign.is_complex() else of_log
        return weight * Slopes.apply(values, ctx.determinant).conj(), None

    @staticmethod
    def jvp(ctx: Any, d_values: torch.Tensor, _: None) -> tuple[torch.Tensor, torch.Tensor]:
        values, sign = ctx.saved_tensors
        trace = (Slopes.apply(values, ctx.determinant) * d_values).sum()
        if not sign.is_complex():
            return torch.zeros_like(trace), trace
        return 1j * trace.imag * sign, trace.real.clone()

    @staticmethod
    def vmap(
        _: Any, dims: tuple[int, None], values: torch.Tensor, determinant: Determinant
    ) -> tuple[Any, ...]:
        determinant.members = [determinant.fresh() for _ in range(values.shape[dims[0]])]
        each = map(LogDeterminant.apply, values.unbind(dims[0]), determinant.members)
        return tuple(torch.stack(part) for part in zip(*each, strict=True)), (0, 0)
