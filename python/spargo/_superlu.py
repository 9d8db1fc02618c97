"""SciPy's interface to SuperLU, on spargo's factors."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

from . import _core
from ._arrays import ON_HOST, DType, copy_like, library_of
from ._errors import Error, SingularMatrix
from ._factorization import Factorization
from ._matrix import SparseMatrix, as_matrix, entries_of, to_scipy
from ._options import Mode
from ._triangular import TriangularSolver

MODES: dict[str, Mode] = {"N": "plain", "T": "transposed", "H": "adjoint"}
ORDERINGS = ("NATURAL", "MMD_ATA", "MMD_AT_PLUS_A", "COLAMD")
SINGULAR = "Factor is exactly singular"


class SingularFactor(SingularMatrix, RuntimeError):
    """SciPy raises a RuntimeError for it."""


class SuperLU:
    """LU factors with the attributes of SciPy's, from `splu` or `spilu`.

    Row i of A is row ``perm_r[i]`` of ``L @ U``, and column j is column ``perm_c[j]``.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        dtype: DType,
        nnz: int,
        solve: Callable[[Any, Mode], Any],
        copy_out: Callable[[], tuple[Any, Any, Any, Any]],
    ) -> None:
        self.shape, self.nnz = shape, nnz
        self._dtype, self._solve, self._parts = dtype, solve, functools.cache(copy_out)

    def solve(self, rhs: Any, trans: str = "N") -> Any:
        """Gives x from A x = rhs; with "T" or "H", from Aᵀ or Aᴴ."""
        if trans not in MODES:
            raise Error("trans must be N, T, or H")
        library = library_of(rhs)
        b = library.array(rhs)
        if library.dtype(b).kind == "c" and self._dtype.kind != "c":
            raise TypeError(
                f"Cannot cast array data from {library.dtype(b)} to {self._dtype}, the factors' type"
            )
        if len(b.shape) not in (1, 2):
            raise Error(f"object too deep for desired array: rhs has shape {tuple(b.shape)}")
        if b.shape[0] != self.shape[0]:
            raise Error(
                f"b is of incompatible size: it has {b.shape[0]} rows, and the matrix {self.shape[0]}"
            )
        return np.empty(b.shape, self._dtype) if 0 in b.shape else self._solve(b, MODES[trans])

    @property
    def L(self) -> Any:
        """With ones on its diagonal, as a ``csc_array``."""
        return self._parts()[0]

    @property
    def U(self) -> Any:
        """As a ``csc_array``."""
        return self._parts()[1]

    @property
    def perm_r(self) -> Any:
        """The row of ``L @ U`` for each row of A."""
        return np.asarray(OwnedArray(self._parts()[2], self))

    @property
    def perm_c(self) -> Any:
        """The same for the columns."""
        return np.asarray(OwnedArray(self._parts()[3], self))


class OwnedArray:
    """The base of a view, which keeps the factors alive as SciPy's views do."""

    def __init__(self, array: Any, owner: SuperLU) -> None:
        self.array, self.owner, self.__array_interface__ = array, owner, array.__array_interface__


def square_matrix(A: Any) -> SparseMatrix:
    source = A if isinstance(A, SparseMatrix) else entries_of(A)
    if source.shape[0] != source.shape[1]:
        raise Error(f"can only factor square matrices, and this one is {source.shape[0]} x {source.shape[1]}")
    return as_matrix(source, None, None, None, "cpu")


def keeps_order(permc_spec: Any, options: dict[str, Any] | None) -> bool:
    name = (options or {}).get("ColPerm", permc_spec) or "COLAMD"
    if str(name).upper() not in ORDERINGS:
        raise Error(f"there is no permc_spec {name!r}; choose from {', '.join(ORDERINGS)}")
    return str(name).upper() == "NATURAL"


def places(order: Any) -> Any:
    return np.argsort(order).astype(np.int32)


def splu(
    A: Any,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: dict[str, Any] | None = None,
) -> SuperLU:
    """Factors A. Solves are refined, and use Cholesky or LDL where A allows.

    An exactly singular matrix raises a RuntimeError. "NATURAL" keeps the order as far as stable pivots allow,
    and any other `permc_spec` leaves the choice to the library. The other arguments have no effect.
    """
    matrix = square_matrix(A)
    ordering = "natural" if keeps_order(permc_spec, options) else "auto"
    factors = Factorization(matrix, ordering=ordering)
    if factors.zero_pivots and factors._factors.is_exactly_singular():
        raise SingularFactor(
            f"{SINGULAR}: the pivot of row {factors.zero_pivots[0]} (counting from 0) is zero"
        )

    def copy_out() -> tuple[Any, Any, Any, Any]:
        lu = factors if factors.kind == "lu" else Factorization(matrix, "lu", ordering)
        rows, columns = lu.row_scale[lu.row_order], lu.column_scale[lu.column_order]
        L, U = (rescaled(lu.L, 1 / rows, rows), rescaled(lu.U, 1 / rows, 1 / columns))
        return L, U, places(lu.row_order), places(lu.column_order)

    nnz = factors.entries * (1 if factors.kind == "lu" else 2)
    return SuperLU(matrix.shape, matrix.dtype, nnz, lambda b, mode: factors.solve(b, mode=mode), copy_out)


def rescaled(triangle: Any, rows: Any, columns: Any) -> Any:
    diagonal = scipy.sparse.diags_array
    return scipy.sparse.csc_array(diagonal(rows) @ triangle @ diagonal(columns), dtype=triangle.dtype)


def spilu(
    A: Any,
    drop_tol: float | None = None,
    fill_factor: float | None = None,
    drop_rule: Any = None,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: dict[str, Any] | None = None,
) -> SuperLU:
    """Incomplete factors by the preconditioner ``ilut``.

    By default `drop_tol` is 1e-4 and `fill_factor` 10. `permc_spec` is as for `splu`.
    The other arguments have no effect.
    """
    given = square_matrix(A).to_scipy()
    settings = {
        "ilut.drop": (options or {}).get("ILU_DropTol", 1e-4 if drop_tol is None else drop_tol),
        "ilut.fill": (options or {}).get("ILU_FillFactor", 10 if fill_factor is None else fill_factor),
        "ilut.reorder": not keeps_order(permc_spec, options),
    }
    # ILUT matches by moving columns, and SuperLU by moving rows. So it gets Aᵀ, whose U is L with the pivots.
    try:
        both, *orders = _core.threshold_factors(SparseMatrix(given.T, device="cpu")._operator, settings)
    except SingularMatrix:
        raise SingularFactor(f"{SINGULAR}: no order of the rows gives a diagonal with no zero") from None
    columns, rows = (copy_like(ON_HOST, order) for order in orders)
    packed, ones = to_scipy(both).T, np.ones(len(rows))
    pivots = packed.diagonal()
    identity = scipy.sparse.eye_array(len(rows), dtype=packed.dtype)
    L = rescaled(scipy.sparse.tril(packed, -1), ones, 1 / pivots) + identity
    U = rescaled(scipy.sparse.triu(packed, 1) + identity, pivots, ones)
    lower, upper = TriangularSolver(L, device="cpu"), TriangularSolver(U, lower=False, device="cpu")
    perm_r, perm_c = places(rows), places(columns)

    def solve(b: Any, mode: Mode) -> Any:
        if mode == "plain":
            return upper.solve(lower.solve(b[rows]))[perm_c]
        return lower.solve(upper.solve(b[columns], mode=mode), mode=mode)[perm_r]

    return SuperLU(given.shape, given.dtype, L.nnz + U.nnz, solve, lambda: (L.tocsc(), U, perm_r, perm_c))


def factorized(A: Any) -> Callable[[Any], Any]:
    """A function that solves with A, which is factored once, as by `splu`."""
    return splu(A).solve
