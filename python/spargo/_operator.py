"""Operators that are Python functions."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arrays import (
    DTYPES,
    ON_HOST,
    TYPES,
    DType,
    borrowed,
    copy_like,
    library_of,
    named_dtype,
    present,
    value_dtype,
)
from ._errors import Error
from ._report import Report


@dataclass(frozen=True)
class Operator:
    """A square matrix or a preconditioner that is given by functions.

    They take a vector of the kind that the solve was given as b, on its device, and return the product.
    `rmatvec` is the product with the adjoint, for transposed and adjoint solves.
    """

    shape: tuple[int, int]
    matvec: Callable[[Any], Any]
    rmatvec: Callable[[Any], Any] | None = None
    dtype: Any = np.float64

    def __post_init__(self) -> None:
        if np.shape(self.shape) != (2,):
            raise Error(f"an operator's shape is (rows, columns), not {self.shape!r}")


def is_operator(A: Any) -> bool:
    return hasattr(A, "matvec") or callable(A)


def dtype_of_operator(A: Any, b: Any) -> DType:
    """Where it names none, a product with zeros tells, as in SciPy. `b` may be None."""
    if getattr(A, "dtype", None) is not None:
        return named_dtype(A.dtype)
    library = library_of(b)
    zeros = np.zeros(A.shape[1], np.float64 if b is None else value_dtype(library.dtype(b)))
    if b is not None and not takes_only_numpy(A):
        zeros = copy_like(b, borrowed(zeros, zeros.dtype, "zeros", zeros.shape))
    product = getattr(A, "matvec", A)(zeros)
    return library_of(product).dtype(library_of(product).array(product))


def takes_only_numpy(A: Any) -> bool:
    return any(base.__module__.startswith("scipy.") for base in type(A).__mro__)


def calling(function: Callable[[Any], Any], on_host: bool) -> Callable[[_core.Array, _core.Array], None]:
    def call(x: _core.Array, y: _core.Array) -> None:
        result = function(copy_like(ON_HOST if on_host else present.get(), x))
        if isinstance(result, tuple) and any(isinstance(part, Report) for part in result):
            raise Error("the function gave x and a report; use the solver's inverse() instead of its solve")
        y.copy_from(borrowed(result, DTYPES[y.type], "the operator's result", (y.size,)))

    return call


def from_functions(A: Any, size: int, dtype: DType, device: _core.Device, kept: list[Any]) -> _core.Operator:
    """`kept` gets the functions. The core holds them weakly, or a cycle through it could not be freed."""
    on_host = takes_only_numpy(A)
    plain = calling(getattr(A, "matvec", A), on_host)
    adjoint = calling(A.rmatvec, on_host) if getattr(A, "rmatvec", None) is not None else None
    kept += [plain, adjoint]
    return _core.Operator.from_functions(
        device, TYPES[dtype], size, weakref.proxy(plain), adjoint and weakref.proxy(adjoint)
    )
