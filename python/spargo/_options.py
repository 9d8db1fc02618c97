import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, is_typeddict

import numpy as np

from . import _core
from ._arrays import borrowed, copy_like, library_of, present, value_dtype
from ._errors import Error

Mode = Literal["plain", "transposed", "adjoint"]


@dataclass(frozen=True)
class Progress:
    """Where a running solve stands. The residual is the method's own estimate."""

    iterations: int
    relative_residual: float


class Blocks(TypedDict, total=False):
    size: int
    offsets: Sequence[int]


class Chebyshev(TypedDict, total=False):
    degree: int
    lowest: float
    highest: float


class Factors(TypedDict, total=False):
    multicolour: bool
    sweeps: int


class Iluk(Factors, total=False):
    levels: int


class BlockIlu(Blocks, Iluk, total=False):
    pass


class Ilut(TypedDict, total=False):
    drop: float
    fill: float
    scale: bool
    match: bool
    reorder: bool
    pivot_floor: float
    sweeps: int


class Amg(TypedDict, total=False):
    block_size: int
    coordinates: Any
    near_null_space: Any
    strength: float
    smoother: str
    steps: int
    coarse_size: int
    single_precision: bool


class Options(TypedDict, total=False):
    """The keywords of `solve` and `Solver`. None leaves the choice to the library."""

    method: str | None
    """"auto", "cg", "bicgstab", "gmres", "minres", "jacobi" or "direct"."""
    precond: Any
    """A name such as "amg" or "ilut"; or a function, operator or matrix that approximates the inverse."""
    rtol: float | None
    """Converged means ‖b − Ax‖ ≤ max(rtol ‖b‖, atol), and the same within a factor of 10 once each row is
    divided by its largest entry. By default 1e-8, or 1e-5 in single precision, or else as far as rounding
    allows."""
    atol: float | None
    max_iters: int | None
    restart: int | None
    omega: float | None
    null_space: Any
    """A vector or columns that A maps to zero, or "constant"."""
    symmetry: str | None
    """"auto", "general", "symmetric" or "hermitian". One that the matrix lacks is refused."""
    history: bool
    """Fills in `Report.history`."""
    monitor: Callable[[Progress], object] | None
    """Called after each iteration. A true result ends the solve."""
    callback: Callable[[Any], object] | None
    """Called after each iteration with a copy of x. With GMRES that is x at the latest restart."""
    block_jacobi: Blocks
    chebyshev: Chebyshev
    ilu0: Factors
    ic0: Factors
    iluk: Iluk
    ilut: Ilut
    block_ilu: BlockIlu
    amg: Amg


GROUPS = {
    name: list(kind.__annotations__) for name, kind in Options.__annotations__.items() if is_typeddict(kind)
}
COLUMN_SETS = ("null_space", "amg.coordinates", "amg.near_null_space")


def iteration_cap(count: Any) -> int:
    """Infinity, or any count that no solve reaches, as one that the core can hold."""
    return int(min(count, 2**62))


def flattened(options: Mapping[str, Any]) -> dict[str, Any]:
    """With keys such as "ilut.fill", as the command's settings have."""
    flat = {}
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"there is no option {name!r}; choose from {', '.join(Options.__annotations__)}")
        if value is None or name not in GROUPS:
            flat[name] = value
            continue
        if not isinstance(value, Mapping):
            raise TypeError(f"{name} must be a dict of its options, and is {value!r}")
        for key in value:
            if key not in GROUPS[name]:
                raise TypeError(f"{name} has no option {key!r}; choose from {', '.join(GROUPS[name])}")
            flat[f"{name}.{key}"] = value[key]
    if isinstance(cap := flat.get("max_iters"), float | np.floating) and (cap == math.inf or cap % 1 == 0):
        flat["max_iters"] = iteration_cap(cap)
    return {name: value for name, value in flat.items() if value is not None}


def column_set(given: Any, name: str, rows: int) -> _core.Array | None:
    if given is None:
        return None
    if isinstance(given, str):
        if (name, given) != ("null_space", "constant"):
            choices = ', or "constant"' if name == "null_space" else ""
            raise Error(f"{name} must be a vector or columns{choices}, and is {given!r}")
        given = np.ones(rows, np.float32)
    library = library_of(given)
    given = library.array(given)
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
