"""Solves as accurately as LU would, by whichever method suits the matrix.

A small ‖b − Ax‖ is not enough for that: a few large rows, such as penalty boundary conditions, hide the rest.
So each row's residual is held against its own size, ‖row‖₁ max|x| + |b|.
"""

import functools
from typing import Any

import numpy as np
import scipy.sparse

from ._arrays import applied, borrowed, copy_like
from ._errors import NotConverged
from ._matrix import SparseMatrix
from ._solver import Solver

# In units of the precision: a row's residual that is accepted, and one that is not worth correcting.
ACCEPTED, NOISE = 1000, 100
MOST_ROUNDS = 10
# From this many columns on, factors are used where they cost at most this many products for each.
MANY_COLUMNS, PRODUCTS = 8, 200


class ExactSolver:
    def __init__(self, matrix: SparseMatrix, rtol: float, columns: int) -> None:
        self.matrix, self.rtol, self.columns = matrix, rtol, columns
        self.solver = Solver(matrix, rtol=rtol)
        may_pay = columns >= MANY_COLUMNS and matrix.device == "cpu" and self.solver.method != "direct"
        if may_pay and matrix._operator.multiplications_to_factor() <= PRODUCTS * columns * matrix.nnz:
            self.solver = Solver(matrix, method="direct", rtol=rtol**0.5)  # One step, and then the check.

    @functools.cached_property
    def row_sizes(self) -> Any:
        ones = np.ones(self.matrix.shape[0])
        return applied(self.matrix._operator.magnitudes(), ones, "plain")

    def row_sizes_like(self, b: Any) -> Any:
        return copy_like(b, borrowed(self.row_sizes, self.row_sizes.dtype, "sizes", self.row_sizes.shape))

    @functools.cached_property
    def evened(self) -> "ExactSolver":
        A = scipy.sparse.diags_array(1 / self.row_sizes) @ self.matrix.to_scipy()
        matrix = SparseMatrix(A, device=self.matrix.device, dtype=self.matrix.dtype)
        return ExactSolver(matrix, self.rtol, self.columns)

    def solve(self, b: Any) -> Any:
        """For one vector. Raises NotConverged."""
        try:
            return self.refined(b)
        except NotConverged:
            # The rounding in one large row can exceed all of b. Scaling comes last, as it spoils symmetry.
            if not 0 < self.row_sizes.min() < self.row_sizes.max() / ACCEPTED:
                raise
        return self.evened.refined(b / self.row_sizes_like(b))

    def refined(self, b: Any) -> Any:
        x, first = self.solver.solve(b, check=False)
        is_factored = all(attempt.method == "direct" for attempt in first.attempts)
        if is_factored and first.relative_residual <= self.rtol:
            return x
        sizes, epsilon = self.row_sizes_like(b), float(np.finfo(self.matrix.dtype).eps)
        report = first
        for _ in range(MOST_ROUNDS):
            # With a huge x, even a singular system leaves no more than rounding.
            if report.relative_residual >= 0.5:
                break
            residual = b - self.matrix @ x
            rounding = sizes * (epsilon * abs(x).max()) + epsilon * abs(b)
            if not (abs(residual) > ACCEPTED * rounding).any():
                return x
            step, report = self.solver.solve(residual * (abs(residual) > NOISE * rounding), check=False)
            x += step
        raise NotConverged(report if first.converged else first, x)
