"""Many small systems on one pattern."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import MODES, DType, check_fits, chosen, library_of, value_dtype
from ._errors import Error, NotConverged, warn
from ._matrix import REORDERED, SparseMatrix, as_matrix, entries_of
from ._options import Mode


class BatchOptions(TypedDict, total=False):
    """As in `Options`, for each system of a batch."""

    method: Literal["auto", "direct", "cg", "bicgstab"]
    precond: Literal["auto", "jacobi", "ilu0"]
    rtol: float | None
    atol: float
    max_iters: int | None


@dataclass(frozen=True, eq=False)
class BatchReports:
    """The outcomes of a batch, in NumPy arrays with an item for each system. Printing it sums them up."""

    iterations: NDArray[np.int32]
    relative_residual: NDArray[np.float64]
    """Recomputed for the x that was returned."""
    method: str
    precond: str
    solved_alone: int
    """The systems that the shared plan did not suit. A `Solver` took each, which is far slower."""
    _reasons: NDArray[np.int32] = field(repr=False)

    @property
    def converged(self) -> NDArray[np.bool_]:
        """Whether each has."""
        return np.logical_not(self._reasons)

    @functools.cached_property
    def reason(self) -> NDArray[np.str_]:
        """As `Report.reason`, or "not_finite" where the values or b hold NaN or Inf."""
        names = [_core.name_of_reason(code) for code in range(self._reasons.max(initial=0) + 1)]
        return np.take(names, self._reasons)

    def __len__(self) -> int:
        return len(self._reasons)

    def __str__(self) -> str:
        failed = np.flatnonzero(self._reasons)
        text = f"{len(self) - len(failed)} of {len(self)} systems converged"
        text += f" with method {self.method}, precond {self.precond}"
        if len(failed):
            text += f"; the first that did not is {failed[0]} (counting from 0): {self.reason[failed[0]]}"
        return text


def checked_rows(given: Any, name: str, length: int) -> Any:
    array = library_of(given).array(given)
    if len(array.shape) != 2 or array.shape[1] != length:
        raise Error(f"{name} has shape {tuple(array.shape)}, and should have shape (systems, {length})")
    return array


def lent(array: Any, name: str, dtype: DType) -> _core.Array:
    library = library_of(array)
    check_fits(library.dtype(array), dtype, name)
    return library.borrow(array.reshape(-1), dtype, library.device(array))


def result_like(array: Any, length: int, dtype: DType) -> tuple[Any, _core.Array]:
    library, systems = library_of(array), array.shape[0]
    flat = library.empty(array, (systems * length,), dtype, library.device(array))
    return flat.reshape(systems, length), library.borrow(flat, dtype, library.device(array))


class BatchSolver:
    """Solves many small systems that share a pattern. Many threads may solve at once.

    Args:
        A: A matrix with the pattern. Its values matter only where its diagonal has a zero: they then choose
            the pivots.
        device: By default that of A, which for a small matrix on the host is the CPU.
        dtype: What it solves in. By default that of A, with integers as float64.
        **options: See `BatchOptions`.
    """

    def __init__(
        self, A: Any, *, device: object = None, dtype: Any = None, **options: Unpack[BatchOptions]
    ) -> None:
        if unknown := sorted(set(options) - set(BatchOptions.__annotations__)):
            raise TypeError(
                f"a batch has no option {unknown[0]!r}; choose from {', '.join(BatchOptions.__annotations__)}"
            )
        self._matrix = as_matrix(A, None, device, dtype, None)
        self._batch = _core.Batch.make(
            self._matrix._pattern,
            self._matrix._operator,
            options.get("method", "auto"),
            options.get("precond", "auto"),
            options.get("rtol"),
            options.get("atol", 0),
            options.get("max_iters"),
        )

    @property
    def dtype(self) -> DType:
        """What it solves in."""
        return self._matrix.dtype

    @property
    def device(self) -> str:
        """The name of its device."""
        return self._matrix.device

    def update(self, values: Any) -> None:
        """Factors each system, or builds its preconditioner, and keeps those.

        Args:
            values: A row for each system, in the order of ``A.data``.
        """
        values = self._checked_values(values)
        self._batch = self._batch.updated(values.shape[0], lent(values, "values", self.dtype))

    def solve(
        self, b: Any, *, values: Any = None, mode: Mode = "plain", check: bool | None = None
    ) -> tuple[Any, BatchReports]:
        """Gives x, of b's kind and shape, and the reports. A system fails alone, with a finite x.

        Args:
            b: A row for each system.
            values: For this call, in place of an `update`. That takes less time and memory.
            mode: "transposed" or "adjoint" solves with Aᵀ or Aᴴ.
            check: Where a system fails, True raises `NotConverged`, and the default warns.
        """
        b = checked_rows(b, "b", self._matrix.shape[0])
        if values is not None:
            values = self._checked_values(values)
            if values.shape[0] != b.shape[0]:
                raise Error(
                    f"values has {values.shape[0]} rows and b has {b.shape[0]}; a system has one of each"
                )
        x, for_x = result_like(b, b.shape[1], self.dtype)
        given = None if values is None else lent(values, "values", self.dtype)
        found = self._batch.solve(
            b.shape[0], given, lent(b, "b", self.dtype), for_x, chosen(mode, MODES, "mode")
        )
        reports = BatchReports(
            np.frombuffer(found.iterations, np.int32),
            np.frombuffer(found.relative_residual, np.float64),
            found.method,
            found.precond,
            found.solved_alone,
            np.frombuffer(found.reason, np.int32),
        )
        if check is not False and not reports.converged.all():
            if check:
                raise NotConverged(reports, x)
            warn(f"Only {reports}.")
        return x, reports

    def _checked_values(self, values: Any) -> Any:
        if self._matrix._order and self._matrix._order.has_changed():
            raise Error(f"{REORDERED}, so these values may be in either order. Make a new BatchSolver.")
        return checked_rows(values, "values", self._matrix._pattern.given_entries)

    def _gradient(self, left: Any, right: Any) -> Any:
        """−leftᵢ conj(rightⱼ) for each stored entry of each system."""
        gradient, target = result_like(left, self._matrix._pattern.given_entries, self.dtype)
        self._batch.gradient(left.shape[0], lent(left, "x", self.dtype), lent(right, "x", self.dtype), target)
        return gradient


def batch_for(A: Any, values: Any, b: Any, device: object, dtype: Any, options: BatchOptions) -> BatchSolver:
    """The values and b decide the device and the type, unless A is a `SparseMatrix`."""
    if not isinstance(A, SparseMatrix):
        values, b = library_of(values).array(values), library_of(b).array(b)
        dtype = dtype or value_dtype(library_of(values).dtype(values), library_of(b).dtype(b))
        entries = entries_of(A)
        on_gpu = [each for each in (values, b) if library_of(each).device(each).name != "cpu"]
        A = as_matrix(
            entries,
            on_gpu[0] if on_gpu else None,
            device,
            dtype,
            _core.automatic_device(int(np.prod(values.shape))),
        )
    return BatchSolver(A, device=device, dtype=dtype, **options)


def solve_batch(
    A: Any,
    values: Any,
    b: Any,
    *,
    device: object = None,
    dtype: Any = None,
    mode: Mode = "plain",
    check: bool | None = None,
    **options: Unpack[BatchOptions],
) -> tuple[Any, BatchReports]:
    """One batch, as `BatchSolver.solve` does it. In a loop, keep a `BatchSolver`, which analyses A once.

    Args:
        A: A matrix with the pattern.
        values: A row for each system, in the order of ``A.data``.
        b: A row for each system.
        device: By default where the arrays are. For those on the host it is a GPU from 2 million values on.
        dtype: By default that of the values and b.
        mode: As for `BatchSolver.solve`.
        check: As for `BatchSolver.solve`.
        **options: See `BatchOptions`.
    """
    return batch_for(A, values, b, device, dtype, options).solve(b, values=values, mode=mode, check=check)
