from __future__ import annotations

import copy
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Unpack

from . import _core
from ._arrays import DTYPES, MODES, DType, borrowed, check_fits, chosen, library_of, mapped
from ._devices import placed
from ._errors import Error, NotConverged, warn, warn_if_failed
from ._keywords import GROUPS
from ._matrix import REORDERED, SparseMatrix, as_matrix, common_dtype, entries_of, renewed
from ._operator import Operator, dtype_of_operator, from_functions, is_operator, takes_only_numpy
from ._options import Mode, Options, flattened, watching, with_arrays_borrowed
from ._report import Report, report_from
from ._vector import Vector

if TYPE_CHECKING:
    from ._linear_operator import NativeOperator

REUSES = {reuse.name: reuse for reuse in _core.Reuse}


@dataclass(frozen=True)
class Gradient:
    """The derivatives of a real loss. For a complex number that is ∂/∂re + i ∂/∂im."""

    b: Any
    """λ, from Aᴴ λ = ∂loss/∂x."""
    values: Any
    """−λᵢ conj(xⱼ) for each stored entry, in the latest matrix's order. None for an operator."""
    report: Report


class Solver:
    """The set-up for solving with one square matrix, for many right-hand sides or changing values.

    Many threads may solve at once.

    Args:
        A: A SciPy, CuPy, PyTorch or JAX matrix, a `SparseMatrix`, a ``LinearOperator`` or an `Operator`.
        device: By default that of A. For a matrix on the host it is a GPU from 2 million entries on.
        dtype: What it solves in. By default that of A, with integers as float64.
        **options: See `Options`.
    """

    def __init__(
        self, A: Any, *, device: object = None, dtype: Any = None, **options: Unpack[Options]
    ) -> None:
        self._set_up(A, device, dtype, None, options)

    def _set_up(
        self, A: Any, device: object, dtype: Any, b: Any, options: Options, rows_as_given: bool = False
    ) -> None:
        """`b`, where it is known, has a say in the device and the type.

        With `rows_as_given`, as in SciPy's methods, no row is eliminated and only ‖b − Ax‖ is tested.
        """
        settings = flattened(options)
        precond = settings.get("precond")
        self._kept: dict[str, list[Any]] = {"matrix": [], "precond": []}
        self._matrix: SparseMatrix | None = None
        if is_operator(A):
            if not hasattr(A, "shape"):
                raise Error("a function has no shape; give it one with spargo.Operator(shape, function)")
            if A.shape[0] != A.shape[1]:
                raise Error(
                    f"the operator is {A.shape[0]} x {A.shape[1]}, and only a square one can be solved"
                )
            own = common_dtype(dtype_of_operator(A, b), b, dtype)
            target = placed(device, library_of(b).device(b), device_of(A) or device_of(precond) or "cpu")
            self._operator = adopted(A, A.shape[0], own, target, self._kept["matrix"])
        else:
            self._matrix = as_matrix(A, b, device, dtype, device_of(precond))
            self._operator = self._matrix._operator

        custom = None
        if precond is not None and not isinstance(precond, str):
            del settings["precond"]
            custom = adopted(precond, self.shape[0], self.dtype, self._operator.device, self._kept["precond"])
        monitor, callback = settings.pop("monitor", None), settings.pop("callback", None)
        self._watch = None if monitor is None and callback is None else watching(monitor, callback)
        settings = with_arrays_borrowed(settings, self.shape[0])
        watch = self._watch and weakref.proxy(self._watch)
        self._solver = _core.Solver.make(self._operator, custom, settings, watch, rows_as_given)

    @property
    def shape(self) -> tuple[int, int]:
        """That of the matrix."""
        return self._operator.shape

    @property
    def dtype(self) -> DType:
        """What it solves in."""
        return DTYPES[self._operator.type]

    @property
    def device(self) -> str:
        """The name of its device."""
        return self._operator.device.name

    @property
    def method(self) -> str:
        """The method that a solve will start with."""
        return self._solver.method

    @property
    def precond(self) -> str:
        """The preconditioner that a solve will start with."""
        return self._solver.precond

    def solve(
        self, b: Any, x0: Any = None, *, mode: Mode = "plain", check: bool = True
    ) -> tuple[Any, Report]:
        """Gives x, of b's kind and shape, and a report.

        Args:
            b: A vector, or columns. The tangents of a `Vector` give x its tangents.
            x0: The first guess; by default zero. It is not changed.
            mode: "transposed" or "adjoint" solves with Aᵀ or Aᴴ.
            check: False returns the best x of a failed solve, and does not raise `NotConverged`.
        """
        solver, _kept = self._solver, self._kept  # Another thread may update meanwhile.
        return solved(solver.solve, self._operator, b, x0, chosen(mode, MODES, "mode"), check)

    def _solve_for_derivative(self, b: Any, mode: _core.Mode, check: bool) -> tuple[Any, Report]:
        """Its scale is not that of the right-hand side, so it is solved to rtol whatever atol is."""
        solver, _kept = self._solver, self._kept
        return solved(solver.solve, self._operator, b, None, mode, check, is_derivative=True)

    def update(self, A: Any, reuse: Literal["nothing", "structure", "everything"] = "structure") -> None:
        """Takes new values on the same pattern.

        Args:
            A: A matrix, which may lack some of the entries; or only values, in the order of the latest
                matrix's ``data``, which saves checking the pattern.
            reuse: "structure" redoes the preconditioner's numbers; "everything" keeps the old ones.
        """
        core_reuse = chosen(reuse, REUSES, "reuse")
        if is_operator(A) != (self._matrix is None):
            raise Error("update needs a matrix for a matrix, and an operator for an operator")
        if self._matrix:
            matrix = renewed(self._matrix, A)
            self._solver = self._solver.updated(matrix._operator, core_reuse)
            self._matrix, self._operator = matrix, matrix._operator
            return
        kept: list[Any] = []
        operator = adopted(A, self.shape[0], self.dtype, self._operator.device, kept)
        self._solver = self._solver.updated(operator, core_reuse)
        self._operator, self._kept = operator, self._kept | {"matrix": kept}

    def preconditioner(self) -> NativeOperator:
        """The present preconditioner, as a SciPy ``LinearOperator``."""
        from ._linear_operator import NativeOperator

        return NativeOperator(self._solver.preconditioner(), copy.copy(self))

    def inverse(self) -> NativeOperator:
        """A SciPy ``LinearOperator`` that solves with the present set-up, and warns where that fails."""
        from ._linear_operator import NativeOperator

        return NativeOperator(self._solver.inverse(), copy.copy(self))

    def tangent(self, x: Any, dA: Any = None, db: Any = None, *, check: bool = True) -> tuple[Any, Report]:
        """Forward mode: gives the change dx of the solution x, from A dx = db − dA x, and a report.

        Args:
            x: The solution.
            dA: The change of A: a matrix with any pattern, or values in the order of ``A.data``.
            db: The change of b, with the shape of x.
            check: As for `solve`.
        """
        if dA is None and db is None:
            raise Error("a tangent needs dA, db or both")
        if db is not None:
            check_same_shape(db, "db", x)
        if dA is not None:
            if self._matrix:
                dA = renewed(self._matrix, dA)
            else:
                dA = SparseMatrix(dA, device=self.device, dtype=self.dtype)
            db = -(dA @ x) if db is None else db - dA @ x
        dx, report = self._solve_for_derivative(db, _core.Mode.plain, check)
        warn_if_failed(report, "a tangent")
        return dx, report

    def gradient(self, x: Any, grad_x: Any, *, check: bool = True) -> Gradient:
        """Reverse mode: the derivatives of a loss for b and for the stored values, by one solve.

        Args:
            x: The solution, with the solver's present values. Columns add up in the result's `values`.
            grad_x: The derivative of the loss for x.
            check: As for `solve`.
        """
        matrix = self._matrix
        check_same_shape(grad_x, "grad_x", x)
        adjoint, report = self._solve_for_derivative(grad_x, _core.Mode.adjoint, False)
        if not is_good_adjoint(report):
            if check:
                raise NotConverged(report, adjoint)
            warn_if_failed(report, "a gradient")
        if not matrix:
            return Gradient(adjoint, None, report)
        if any(isinstance(each, Vector) and each.tangents for each in (x, grad_x)):
            raise Error("a gradient takes vectors with no tangents; give their value")
        if matrix._order and matrix._order.has_changed():
            warn(f"{REORDERED}, and the gradient has their earlier order. Call update with the matrix first.")
        library = library_of(adjoint)
        device, dtype = library.device(adjoint), library.dtype(adjoint)
        values = library.empty(adjoint, (matrix._pattern.given_entries,), self.dtype, device)
        matrix._pattern.gradient(
            library.borrow(adjoint, dtype, device),
            borrowed(x, dtype, "x", adjoint.shape),
            library.borrow(values, self.dtype, device),
        )
        return Gradient(adjoint, values, report)

    def __deepcopy__(self, memo: object) -> Solver:
        return copy.copy(self)  # A set-up never changes: an update makes another.

    def __repr__(self) -> str:
        plan = f"method {self.method}, precond {self.precond}"
        return f"<spargo.Solver for {self.shape[0]} rows of {self.dtype}, {plan}, on {self.device}>"


def solved(
    solve: Callable[..., Any],
    operator: _core.Operator,
    b: Any,
    x0: Any,
    mode: _core.Mode,
    check: bool,
    is_derivative: bool = False,
) -> tuple[Any, Report]:
    """`solve` is as that of the core's solver."""

    def work(given: _core.Array, x: _core.Array, dtype: DType) -> Any:
        guess = None if x0 is None else borrowed(x0, dtype, "x0", library_of(b).array(b).shape)
        has_tangents = isinstance(b, Vector) and b.tangents
        return solve(given, x, guess, mode, 0 if is_derivative else 1 if has_tangents else None)

    x, (*each, whole) = mapped(operator, b, "b", mode, work)
    columns = [report_from(fields, []) for fields in each]
    if len(x.shape) == 2 and not columns:
        columns = [report_from(dict(whole), [])]
    report = report_from(whole, columns)
    if check and not report.converged:
        raise NotConverged(report, x)
    if isinstance(x, Vector) and x.tangents:
        for tangent in columns[1:]:
            warn_if_failed(tangent, "a tangent")
    return x, report


def is_good_adjoint(report: Report) -> bool:
    """x has no part in a declared null space, so that part of a loss's derivative has no effect."""
    return all(each.converged or each.reason == "inconsistent" for each in report.columns or [report])


def check_same_shape(given: Any, name: str, x: Any) -> None:
    own, wanted = (tuple(library_of(each).array(each).shape) for each in (given, x))
    if own != wanted:
        raise Error(f"{name} has shape {own}, and x has shape {wanted}")


def adopted(A: Any, size: int, dtype: DType, device: _core.Device, kept: list[Any]) -> _core.Operator:
    """Any operator or matrix as one of the core. `kept` gets what must live as long as that does."""
    if tuple(getattr(A, "shape", (size, size))) != (size, size):
        raise Error(f"an operator has shape {tuple(A.shape)}, and the system has {size} rows")
    native: _core.Operator | None = getattr(A, "_native", None)
    if native and (DTYPES[native.type], native.device.name) == (dtype, device.name):
        kept.append(A)
        return native
    if isinstance(A, Solver):
        raise Error("a Solver is no operator; give its inverse() or its preconditioner()")
    if is_operator(A):
        return from_functions(A, size, dtype, device, kept)
    if not isinstance(A, SparseMatrix):
        A = entries_of(A)
        check_fits(A.dtype, dtype, "the preconditioner")
    return as_matrix(A, None, device.name, dtype, None)._operator


def device_of(A: Any) -> str | None:
    """Where an operator or a preconditioner works best, if that is known."""
    if isinstance(A, SparseMatrix):
        return A.device
    if native := getattr(A, "_native", None):
        return str(native.device.name)
    return "cpu" if is_operator(A) and takes_only_numpy(A) else None


def solver_for(
    A: Any, b: Any, device: object, dtype: Any, options: Options, rows_as_given: bool = False
) -> Solver:
    b = None if b is None else library_of(b).array(b)
    if callable(A) and not hasattr(A, "shape") and b is not None and b.shape:
        A = Operator((b.shape[0], b.shape[0]), A, dtype=library_of(b).dtype(b))
    solver = object.__new__(Solver)
    solver._set_up(A, device, dtype, b, options, rows_as_given)
    return solver


def solve(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    mode: Mode = "plain",
    check: bool = True,
    device: object = None,
    dtype: Any = None,
    **options: Unpack[Options],
) -> tuple[Any, Report]:
    """Solves A x = b, and gives x, of b's kind and shape, and a report.

    The method and the preconditioner are chosen from the matrix, unless the options name them.

    Args:
        A: As for `Solver`, or a function that gives A x.
        b: A NumPy, CuPy or PyTorch vector or columns, or a `Vector`.
        x0: The first guess; by default zero. It is not changed.
        mode: "transposed" or "adjoint" solves with Aᵀ or Aᴴ.
        check: False returns the best x of a failed solve, and does not raise `NotConverged`.
        device: By default where A or b is. For data on the host it is a GPU from 2 million entries on.
        dtype: What it solves in. By default the common type of A and b, with integers as float64.
        **options: See `Options`.
    """
    return solver_for(A, b, device, dtype, options).solve(b, x0, mode=mode, check=check)


def preconditioner(
    A: Any, name: str, *, device: object = None, dtype: Any = None, **options: Any
) -> NativeOperator:
    """One of spargo's preconditioners, such as "amg" or "ilut", as a SciPy ``LinearOperator``.

    The options are that preconditioner's own: ``preconditioner(A, "ilut", fill=5)``.
    """
    all_options: Any = {"method": "gmres", "precond": name}
    group = name.replace("-", "_")
    if options and group not in GROUPS:
        raise TypeError(f"{name!r} is not one of the preconditioners that take options: {', '.join(GROUPS)}")
    if options:
        all_options[group] = options
    # Only these two gain by eliminating fixed unknowns. The others would be built twice.
    rows_as_given = name not in ("amg", "ic0")
    return solver_for(A, None, device, dtype, all_options, rows_as_given).preconditioner()
