import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import _core
from ._arrays import borrowed, copy_like, library_of, present, value_dtype
from ._errors import Error
from ._keywords import COLUMN_SETS, GROUPS, INNER_SOLVERS, MATRICES, Keywords
from ._matrix import as_matrix

Mode = Literal["plain", "transposed", "adjoint"]


@dataclass(frozen=True)
class Progress:
    """Where a running solve stands. The residual is the method's own estimate."""

    iterations: int
    relative_residual: float


class Options(Keywords, total=False):
    """The keywords of `solve` and `Solver`. None leaves the choice to the library.

    A preconditioner's own options are a dict, and so are those of a solver within it. `precond` is a name
    such as "amg" or "ilut"; or a function, operator or matrix that approximates the inverse. `null_space`
    may be "constant".
    """

    monitor: Callable[[Progress], object] | None
    """Called after each iteration. A true result ends the solve."""
    callback: Callable[[Any], object] | None
    """Called after each iteration with a copy of x. With GMRES that is x at the latest restart."""


def iteration_cap(count: Any) -> int:
    """Infinity, or any count that no solve reaches, as one that the core can hold."""
    return int(min(count, 2**62))


def flattened(options: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """With whole names as keys, such as "ilut.fill", and with no None. `prefix` is an inner solver's."""
    known = (Keywords if prefix else Options).__annotations__
    flat: dict[str, Any] = {}
    for name, value in options.items():
        if name not in known:
            raise TypeError(f"there is no option {f'{prefix}{name}'!r}; choose from {', '.join(known)}")
        if value is None:
            continue
        for own_name, own in members(name, value, prefix) if name in GROUPS else [(name, value)]:
            whole_name = prefix + own_name
            if own_name in INNER_SOLVERS:
                flat |= flattened(as_mapping(own, whole_name), f"{whole_name}.")
            elif own_name == "max_iters" and is_whole_float(own):
                flat[whole_name] = iteration_cap(own)
            else:
                flat[whole_name] = own
    return flat


def members(group: str, given: Any, prefix: str) -> list[tuple[str, Any]]:
    """Those of a preconditioner's dict that are not None."""
    for key in as_mapping(given, prefix + group):
        if key not in GROUPS[group]:
            raise TypeError(f"{prefix}{group} has no option {key!r}; choose from {', '.join(GROUPS[group])}")
    named = []
    for key, value in given.items():
        name = f"{group}.{key}"
        is_list = value is not None and f"{name}.0" in INNER_SOLVERS
        named += items_of(value, name, prefix) if is_list else [(name, value)]
    return [(name, value) for name, value in named if value is not None]


def items_of(given: Any, name: str, prefix: str) -> list[tuple[str, Any]]:
    most = sum(solver.startswith(f"{name}.") for solver in INNER_SOLVERS)
    if not isinstance(given, list | tuple) or len(given) > most:
        raise TypeError(f"{prefix}{name} must be a list of up to {most} dicts of options, and is {given!r}")
    return [(f"{name}.{place}", item) for place, item in enumerate(given)]


def as_mapping(given: Any, name: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise TypeError(f"{name} must be a dict of its options, and is {given!r}")
    return given


def is_whole_float(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(value == math.inf or value % 1 == 0)


def with_arrays_borrowed(flat: dict[str, Any], rows: int) -> dict[str, Any]:
    """The same options, with those that are columns or matrices as the core's."""

    def for_core(name: str, value: Any) -> Any:
        if name.endswith(MATRICES):
            try:
                return as_matrix(value, None, None, None, "cpu")._operator
            except Error as error:
                raise type(error)(f"{name}: {error}") from None
        return column_set(value, name, rows) if name.endswith(COLUMN_SETS) else value

    return {name: for_core(name, value) for name, value in flat.items()}


def column_set(given: Any, name: str, rows: int) -> _core.Array:
    if isinstance(given, str):
        if (name, given) != ("null_space", "constant"):
            choices = ', or "constant"' if name == "null_space" else ""
            raise Error(f"{name} must be a vector or columns{choices}, and is {given!r}")
        given = np.ones(rows, np.float32)
    library = library_of(given)
    given = library.array(given)
    if library.dtype(given).kind not in "biufc":
        raise Error(f"{name} must be numbers, and these are {library.dtype(given)}")
    if len(given.shape) not in (1, 2) or 0 in given.shape[1:]:
        raise Error(f"{name} must be a vector or columns, and has shape {tuple(given.shape)}")
    return borrowed(given, value_dtype(library.dtype(given)), name, given.shape)


def watching(
    monitor: Callable[[Progress], object] | None, callback: Callable[[Any], object] | None
) -> Callable[[int, float, _core.Term], bool]:
    def watch(iterations: int, residual: float, x: _core.Term) -> bool:
        if callback is not None:
            callback(copy_like(present.get(), x.store()))
        return monitor is not None and bool(monitor(Progress(iterations, residual)))

    return watch
