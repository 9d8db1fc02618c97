"""The solvers of ``scipy.sparse.linalg``, with its signatures and return values.

Convergence of the Krylov methods is judged by a recomputed ‖b − Ax‖ alone. NaN or Inf in A or b
raises a ValueError.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import MatrixRankWarning, aslinearoperator

from . import _core
from ._arrays import library_of, mapped
from ._errors import Error, SingularMatrix, SingularTriangle
from ._matrix import SparseMatrix, as_matrix, common_dtype, entries_of
from ._operator import is_operator
from ._options import Options, iteration_cap
from ._report import Report
from ._solver import solver_for
from ._superlu import SuperLU, factorized, spilu, splu
from ._triangular import solve_triangular

__all__ = [
    "MatrixRankWarning",
    "SuperLU",
    "bicgstab",
    "cg",
    "factorized",
    "gmres",
    "minres",
    "spilu",
    "splu",
    "spsolve",
    "spsolve_triangular",
]

Callback = Callable[[Any], object] | None

_MOST_RESTART = 1000
_DENSE_ENTRIES = 2**20  # The most of a sparse b that are made dense at a time.


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solves A x = b until each row's residual is near its rounding, with factors in double precision.

    A large matrix whose factors would be dear gets iterations first, which count only if as accurate.
    A sparse b with several columns gives a sparse x. Where there is no solution it warns with
    `MatrixRankWarning`, and x is NaN. `permc_spec` and `use_umfpack` have no effect.
    """
    is_sparse = scipy.sparse.issparse(b) and b.ndim == 2 and b.shape[1] != 1
    if not is_sparse:
        b = library_of(b).array(b.toarray() if scipy.sparse.issparse(b) else b)
        b = b[:, 0] if b.ndim == 2 and b.shape[1] == 1 else b
    source = A if isinstance(A, SparseMatrix) else entries_of(A)
    sample = np.empty(0, b.dtype) if is_sparse else b
    dtype = common_dtype(source.dtype, sample, None)
    # The type says at what level a pivot is rounding error. The work is in double all the same.
    inner = (
        None if source is A else np.result_type(common_dtype(source.dtype, None, None), np.finfo(dtype).dtype)
    )
    matrix = as_matrix(source, sample, None, inner, None)._operator
    if b.ndim not in (1, 2) or b.shape[0] != matrix.shape[0]:
        raise Error(f"b has shape {tuple(b.shape)}, and the matrix has {matrix.shape[0]} rows")
    solver = _core.ExactSolver.make(matrix, b.shape[1] if b.ndim == 2 else 1)
    failures = []

    def solved(columns: Any) -> Any:
        library = library_of(columns)
        x = library.result(columns, len(columns), dtype, library.device(columns))
        try:
            if 0 not in x.shape:
                x[...] = mapped(
                    matrix, columns, "b", _core.Mode.plain, lambda given, y, _: solver.solve(given, y)
                )[0]
        except SingularMatrix as failure:
            failures.append(failure)
            x[...] = np.nan
        return x

    x = _by_panels(solved, b, A) if is_sparse else solved(b)
    if failures:
        warnings.warn(f"Matrix is singular or nearly so: {failures[0]}", MatrixRankWarning, stacklevel=2)
    return x


def _by_panels(solved: Callable[[Any], Any], b: Any, A: Any) -> Any:
    """The answer for a sparse b, in the class and the format of A."""
    kind = scipy.sparse.csc_matrix if isinstance(A, scipy.sparse.spmatrix) else scipy.sparse.csc_array
    b, width = scipy.sparse.csc_array(b), max(_DENSE_ENTRIES // max(b.shape[0], 1), 8)
    panels = [
        kind(solved(b[:, first : first + width].toarray("F")))
        for first in range(0, max(b.shape[1], 1), width)
    ]
    return scipy.sparse.hstack(panels, format="csr" if getattr(A, "format", None) == "csr" else "csc")


def spsolve_triangular(
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Any:
    """Solves A x = b with one triangle of A. A zero on the diagonal raises ``LinAlgError``.

    Neither A nor b is ever overwritten.
    """
    try:
        return solve_triangular(A, b, lower=lower, unit_diagonal=unit_diagonal)
    except SingularTriangle as error:
        raise np.linalg.LinAlgError(str(error)) from None


def _vector(x: Any) -> Any:
    x = library_of(x).array(x)
    if len(x.shape) == 2 and x.shape[1] != 1:
        raise Error(f"this takes one vector, and the array has shape {tuple(x.shape)}")
    return x[:, 0] if len(x.shape) == 2 else x


def _guess(b: Any, x0: Any, M: Any) -> Any:
    if isinstance(x0, str) and x0 == "Mb":
        if M is None:
            return b
        return M.matvec(b) if hasattr(M, "matvec") else (np.asarray(M) if isinstance(M, np.matrix) else M) @ b
    return None if x0 is None else _vector(x0)


def _info(report: Report, limit: int) -> int:
    if report.converged:
        return 0
    return max(limit, 1) if report.reason in ("max_iters", "stagnated") else -1


def _iterate(A: Any, b: Any, x0: Any, M: Any, options: Options) -> tuple[Any, Report]:
    options["precond"] = "none" if M is None else M
    return solver_for(A, b, None, None, options, rows_as_given=True).solve(b, _guess(b, x0, M), check=False)


def _krylov(
    method: str,
    A: Any,
    b: Any,
    x0: Any,
    rtol: float,
    atol: float,
    maxiter: int | None,
    M: Any,
    callback: Callback,
) -> tuple[Any, int]:
    b = _vector(b)
    limit = len(b) * (5 if method == "minres" else 10) if maxiter is None else iteration_cap(maxiter)
    options = Options(method=method, rtol=rtol, atol=atol, max_iters=limit, callback=callback)
    x, report = _iterate(A, b, x0, M, options)
    return x, _info(report, report.iterations)


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Any, int]:
    """Conjugate gradients, for a Hermitian definite A.

    Gives x and info: 0 if converged, the iterations if the tolerance was missed, and -1 after a breakdown.
    """
    return _krylov("cg", A, b, x0, rtol, atol, maxiter, M, callback)


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Any, int]:
    """BiCGStab, for any A. Gives x and info, as `cg` does."""
    return _krylov("bicgstab", A, b, x0, rtol, atol, maxiter, M, callback)


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: str | None = None,
) -> tuple[Any, int]:
    """Restarted GMRES, for any A. Gives x and info, as `cg` does; `maxiter` counts restart cycles.

    The callback gets x after each cycle for the type "x", and the relative residual after each iteration for
    "pr_norm". "legacy", the default with a callback, does so too and makes `maxiter` count iterations.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise Error(f"there is no callback_type {callback_type!r}; choose from x, pr_norm, legacy")
    kind = None if callback is None else callback_type or "legacy"
    b = _vector(b)
    cycles = 10 * len(b) if maxiter is None else iteration_cap(maxiter)
    restart = max(min(20 if restart is None else int(restart), len(b), _MOST_RESTART), 1)
    limit = cycles if kind == "legacy" else iteration_cap(cycles * restart)
    options = Options(method="gmres", rtol=rtol, atol=atol, restart=restart, max_iters=limit)
    if callback is not None and kind == "x" and cycles > 0:
        options |= {"precond": "none" if M is None else M, "max_iters": restart}
        solver, x = solver_for(A, b, None, None, options, rows_as_given=True), _guess(b, x0, M)
        residual = np.inf
        for _ in range(cycles):
            x, report = solver.solve(b, x, check=False)
            if report.iterations > 0:
                callback(x)
            if report.reason != "max_iters" or report.residual >= residual:
                break
            residual = report.residual
        return x, _info(report, cycles)
    if callback is not None:
        notify = callback

        def monitor(now: Any) -> None:
            notify(now.relative_residual)

        options["monitor"] = monitor
    x, report = _iterate(A, b, x0, M, options)
    return x, _info(report, cycles)


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Any, int]:
    """MINRES, for (A − shift I) x = b with a Hermitian A. Gives x and info, as `cg` does.

    `check` raises for an A or M that is not Hermitian, and `show` prints the outcome.
    """
    for name, operator in (("matrix", A), ("preconditioner", M)):
        if check and operator is not None and not _looks_hermitian(aslinearoperator(operator)):
            raise Error(f"non-symmetric {name}")
    if shift:
        identity = scipy.sparse.identity(A.shape[0], getattr(A, "dtype", None) or np.float64)
        A = (
            aslinearoperator(A) - shift * aslinearoperator(identity)
            if is_operator(A)
            else A - shift * identity
        )
    x, info = _krylov("minres", A, b, x0, rtol, 0.0, maxiter, M, callback)
    if show:
        print(f"minres: info {info}")
    return x, info


def _looks_hermitian(A: Any) -> bool:
    u, v = np.random.default_rng(0).standard_normal((2, A.shape[0]))
    Au, Av = A @ u, A @ v
    size = np.linalg.norm(u) * np.linalg.norm(Av)
    return bool(abs(np.vdot(u, Av) - np.vdot(Au, v)) <= np.finfo(np.float32).eps * 100 * size)
