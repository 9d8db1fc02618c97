from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

from ._arrays import applied, library_of
from ._matrix import as_matrix, renewed
from ._options import Mode

if TYPE_CHECKING:
    from ._linear_operator import NativeOperator


class TriangularSolver:
    """Solves with one triangle of a square matrix, and ignores the entries of the other.

    Args:
        A: A SciPy, CuPy or PyTorch matrix, or a `SparseMatrix`.
        lower: Which triangle.
        unit_diagonal: Takes the diagonal as ones. Otherwise a zero there raises `Error`, with its row.
        device: By default where A is.
        dtype: By default that of A, with integers as float64.
    """

    def __init__(
        self,
        A: Any,
        *,
        lower: bool = True,
        unit_diagonal: bool = False,
        device: object = None,
        dtype: Any = None,
    ) -> None:
        self._matrix = as_matrix(A, None, device, dtype, "cpu")
        self._analysed = self._matrix._operator
        self._kind = bool(lower), bool(unit_diagonal)
        self._inverse = self._matrix._operator.triangle(*self._kind)

    def solve(self, b: Any, *, mode: Mode = "plain") -> Any:
        """Gives x, of b's kind and shape. With arrays on a GPU it does not wait."""
        return applied(self._inverse, b, mode, "b")

    def update(self, A: Any) -> None:
        """Takes a matrix on the same pattern or a part of it, or only its values, and keeps the analysis."""
        matrix = renewed(self._matrix, A)
        analysed = self._analysed.with_values_of(matrix._operator)
        self._inverse = analysed.triangle(*self._kind)
        self._matrix, self._analysed = matrix, analysed

    def __deepcopy__(self, memo: object) -> TriangularSolver:
        return copy.copy(self)

    def inverse(self) -> NativeOperator:
        """The triangle's inverse, with the present values, as a SciPy ``LinearOperator``."""
        from ._linear_operator import NativeOperator

        return NativeOperator(self._inverse, None)


def solve_triangular(
    A: Any,
    b: Any,
    *,
    lower: bool = True,
    unit_diagonal: bool = False,
    mode: Mode = "plain",
    device: object = None,
) -> Any:
    """Gives x, of b's kind and shape, from one triangle of A. See `TriangularSolver` for the rest."""
    matrix = as_matrix(A, library_of(b).array(b), device, None, "cpu")
    return TriangularSolver(matrix, lower=lower, unit_diagonal=unit_diagonal).solve(b, mode=mode)
