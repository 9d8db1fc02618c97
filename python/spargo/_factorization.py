from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._arrays import MODES, ON_HOST, DType, chosen, copy_like, mapped
from ._errors import Error
from ._matrix import SparseMatrix, as_matrix, matrix_like, renewed, sample_of, to_scipy
from ._operator import is_operator
from ._options import Mode

if TYPE_CHECKING:
    from ._linear_operator import NativeOperator

Kind = Literal["auto", "cholesky", "ldl", "lu"]
Precision = Literal["auto", "single", "double"]


class Inertia(NamedTuple):
    """The numbers of a Hermitian matrix's eigenvalues of each sign."""

    positive: int
    negative: int
    zero: int


class Copies:
    """What is copied out of one set of factors, at its first use."""

    def __init__(self, factors: _core.Factorization) -> None:
        self.factors = factors

    @functools.cached_property
    def matrices(self) -> list[Any]:
        return [to_scipy(each) for each in self.factors.matrices()]

    @functools.cached_property
    def order(self) -> list[Any]:
        return [copy_like(ON_HOST, each) for each in self.factors.order()]


class Factorization:
    """The Cholesky, LDL or LU factors of a square matrix, from `factor`. Many threads may solve at once.

    ``L @ D @ U`` is ``(row_scale[:, None] * A * column_scale)[row_order][:, column_order]``.
    """

    def __init__(
        self,
        A: Any,
        kind: Kind = "auto",
        ordering: Any = "auto",
        *,
        precision: Precision = "auto",
        device: object = None,
        dtype: Any = None,
        progress: Callable[[float], object] | None = None,
    ) -> None:
        if is_operator(A):
            raise Error("only a matrix can be factored, and an operator has no stored entries")
        if progress is not None and not callable(progress):
            raise TypeError(f"progress must be a function, and is {progress!r}")
        self._matrix: SparseMatrix = as_matrix(A, None, device, dtype, "cpu")
        self._like = sample_of(A)
        names = {
            "kind": kind,
            "precision": precision,
            "ordering": ordering if isinstance(ordering, str) else "auto",
        }
        options = {f"direct.{name}": value for name, value in names.items() if value != "auto"}
        permutation = None if isinstance(ordering, str) else as_permutation(ordering, self.shape[0])
        self._copies = Copies(
            _core.Factorization.make(self._matrix._operator, options, permutation, progress)
        )

    @property
    def _factors(self) -> _core.Factorization:
        return self._copies.factors

    def solve(self, b: Any, *, mode: Mode = "plain", refine: bool = True) -> Any:
        """Gives x, of b's kind and shape. It raises where refinement fails, as for a b with no solution.

        Args:
            b: A vector, or columns.
            mode: "transposed" or "adjoint" solves with Aᵀ or Aᴴ.
            refine: False makes one pass through the factors, and checks nothing.
        """
        factors, core_mode = self._factors, chosen(mode, MODES, "mode")
        return self._mapped(b, lambda given, x, _: factors.solve(given, x, core_mode, bool(refine)))

    def solve_lower(self, b: Any) -> Any:
        """``L⁻¹ (row_scale * b)[row_order]``. With Cholesky it whitens a b whose covariance is A."""
        return self._mapped(b, lambda given, x, _: self._factors.solve_half(True, given, x))

    def solve_upper(self, b: Any) -> Any:
        """``U⁻¹ b``, in the order and scale of x. With Cholesky, white noise gets the covariance A⁻¹."""
        return self._mapped(b, lambda given, x, _: self._factors.solve_half(False, given, x))

    def _mapped(self, b: Any, work: Callable[[_core.Array, _core.Array, DType], None]) -> Any:
        return mapped(self._matrix._operator, b, "b", _core.Mode.plain, work)[0]

    def refactor(self, A: Any) -> None:
        """Takes new values on the same pattern, with no new analysis. After an error the old factors stay.

        Args:
            A: A matrix, which may lack some of the entries; or only values, in the order of the latest
                matrix's ``data``.
        """
        matrix = renewed(self._matrix, A)
        self._copies, self._matrix = Copies(self._factors.refactored(matrix._operator)), matrix

    def slogdet(self) -> tuple[Any, float]:
        """The determinant's sign, and the logarithm of its magnitude. A singular matrix gives 0 and −∞."""
        sign, log_abs = self._factors.slogdet()
        return sign if self.dtype.kind == "c" else sign.real, log_abs

    @property
    def inertia(self) -> Inertia:
        """It raises for LU, and for a complex symmetric matrix."""
        return Inertia(*self._factors.inertia())

    def condition(self) -> float:
        """An estimate of the condition number in the 1-norm, from a few solves."""
        return self._factors.condition()

    def selected_inverse(self) -> Any:
        """A⁻¹ on the pattern of Aᵀ and the diagonal, in CSR: CuPy's or PyTorch's as A was, else SciPy's."""
        return matrix_like(self._like, self._factors.selected_inverse())

    def inverse(self) -> NativeOperator:
        """A SciPy ``LinearOperator`` that solves with the present factors, and can be a `precond`."""
        from ._linear_operator import NativeOperator

        return NativeOperator(self._factors.inverse(), copy.copy(self))

    @property
    def kind(self) -> str:
        """Which was made: "cholesky", "ldl" or "lu"."""
        return self._factors.kind

    @property
    def ordering(self) -> str:
        """Which was taken: "amd", "nd", or "natural", which also stands for a permutation that was given."""
        return self._factors.ordering

    @property
    def entries(self) -> int:
        """The numbers that the factors store."""
        return self._factors.entries

    @property
    def zero_pivots(self) -> list[int]:
        """The rows whose pivots were at rounding level after scaling."""
        return self._factors.zero_pivots

    @property
    def perturbed_pivots(self) -> list[int]:
        """The rows whose pivots were raised. Only a solve with no refinement depends on them."""
        return self._factors.perturbed_pivots

    @property
    def L(self) -> Any:
        """Lower triangular, as a ``csr_array``. It has ones on its diagonal, but for Cholesky."""
        return self._copies.matrices[0]

    @property
    def D(self) -> Any:
        """For LDL it has blocks of one or two rows. Otherwise it is the identity."""
        return self._copies.matrices[1]

    @property
    def U(self) -> Any:
        """Upper triangular. For Cholesky and LDL it is Lᴴ, or Lᵀ for a complex symmetric matrix."""
        return self._copies.matrices[2]

    @property
    def row_order(self) -> Any:
        """The row of A for each row of L."""
        return self._copies.order[0]

    @property
    def column_order(self) -> Any:
        """The column of A for each column of U."""
        return self._copies.order[1]

    @property
    def row_scale(self) -> Any:
        """A power of two for each row of A. For Cholesky all are 1."""
        return self._copies.order[2]

    @property
    def column_scale(self) -> Any:
        """The same for each column."""
        return self._copies.order[3]

    @property
    def shape(self) -> tuple[int, int]:
        """That of the matrix."""
        return self._matrix.shape

    @property
    def dtype(self) -> DType:
        """That of the matrix, and of what a solve gives."""
        return self._matrix.dtype

    @property
    def device(self) -> str:
        """Where the factors are: on A's device, unless they needed the host's memory or its pivoting."""
        return self._factors.device.name

    def __deepcopy__(self, memo: object) -> Factorization:
        return copy.copy(self)  # Factors never change: refactor makes others.

    def __repr__(self) -> str:
        made = f"{self.kind} in {self.ordering} order, {self.entries} entries"
        return f"<spargo.Factorization of {self.shape[0]} rows of {self.dtype}: {made}>"


def as_permutation(ordering: Any, rows: int) -> Any:
    permutation = np.asarray(ordering)
    if permutation.shape != (rows,) or (rows > 0 and permutation.dtype.kind not in "iu"):
        raise Error(
            f"ordering must be auto, amd, nd, natural or a permutation of {rows} whole numbers, "
            f"and has shape {permutation.shape} and type {permutation.dtype}"
        )
    return np.ascontiguousarray(permutation, np.int64)


def factor(
    A: Any,
    kind: Kind = "auto",
    ordering: Any = "auto",
    *,
    precision: Precision = "auto",
    device: object = None,
    dtype: Any = None,
    progress: Callable[[float], object] | None = None,
) -> Factorization:
    """Factors a square matrix on its device. A singular one is no error: see `zero_pivots`.

    Args:
        A: A SciPy, CuPy, PyTorch or JAX matrix with both triangles, or a `SparseMatrix`.
        kind: By default Cholesky where A is positive definite, LDL where it is symmetric, and else LU.
        ordering: "amd", "nd", "natural", or the rows in the order of their elimination.
        precision: Of the factors; by default that of A. Solves are refined to that of A all the same.
        device: By default that of A.
        dtype: By default that of A, with integers as float64.
        progress: Called some times a second with the share of the operations that are done.
    """
    return Factorization(
        A, kind, ordering, precision=precision, device=device, dtype=dtype, progress=progress
    )
