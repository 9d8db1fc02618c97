"""What a compiled JAX program calls, with its own buffers and stream. The set-ups outlive the programs."""

import copy
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import _core
from ._arrays import MODES, on_stream
from ._devices import opened
from ._errors import NotConverged
from ._factorization import Factorization
from ._matrix import from_core
from ._report import report_from
from ._solver import Solver, is_good_adjoint

MOST_KEPT, MOST_KEPT_FOR_A_PATTERN = 4, 2
DLPACK_CPU = 1


@dataclass(frozen=True)
class Settings:
    """What is known of a call when it is compiled."""

    kind: type[Solver] | type[Factorization]
    format: str
    size: int
    options_key: Hashable
    options: dict[str, Any] = field(compare=False)


@dataclass(frozen=True, eq=False)
class SetUp:
    """A solver or factors, with copies of the arrays that they were made from."""

    settings: Settings
    device: _core.Device
    indices: list[_core.Array]
    values: _core.Array
    made: Any


kept: list[SetUp] = []  # The most recently used is the last.
lock = threading.Lock()


def copied(array: _core.Array) -> _core.Array:
    own = _core.Array.empty(array.device, array.type, array.size, 0)
    own.copy_from(array)
    return own


def made_anew(
    settings: Settings, device: _core.Device, indices: list[_core.Array], values: _core.Array
) -> SetUp:
    first, second = indices
    pattern = _core.Pattern.make(device, settings.format, settings.size, settings.size, first, second)
    made = settings.kind(from_core(pattern, values), **settings.options)
    return SetUp(settings, device, [copied(each) for each in indices], copied(values), made)


def updated(old: SetUp, values: _core.Array) -> SetUp:
    made, matrix = copy.copy(old.made), from_core(old.made._matrix._pattern, values)
    if isinstance(made, Solver):
        made.update(matrix)
    else:
        made.refactor(matrix)
    return replace(old, values=copied(values), made=made)


def set_up(
    settings: Settings, device: _core.Device, first: _core.Array, second: _core.Array, values: _core.Array
) -> Any:
    """One that was kept, or an update of one with the same pattern, or a new one."""
    with lock:
        alike = [
            old
            for old in kept
            if old.settings == settings
            and old.device is device
            and old.values.type == values.type
            and all(map(_core.Array.equals, old.indices, (first, second)))
        ]
        if found := next((old for old in reversed(alike) if old.values.equals(values)), None):
            kept.remove(found)
        elif len(alike) == MOST_KEPT_FOR_A_PATTERN:
            kept.remove(alike.pop(0))
    if not found:
        found = updated(alike[-1], values) if alike else made_anew(settings, device, [first, second], values)
    with lock:
        kept.append(found)
        del kept[:-MOST_KEPT]
    return found.made


def forget() -> None:
    with lock:
        kept.clear()


def borrowing(context: Any, sample: Any) -> tuple[_core.Device, Callable[[Any], _core.Array]]:
    """Where a buffer lies, and how to see any of this call's as a vector there."""
    kind, index = sample.__dlpack_device__()
    device = opened("cpu") if kind == DLPACK_CPU else on_stream(index, context.stream, None)
    return device, lambda buffer: _core.Array.borrow(device, buffer.__dlpack__())


def solve(settings: Settings, mode: str, check: bool, context: Any, x: Any, *given: Any) -> None:
    """`given` is the two arrays of indices, the values, and the columns of b one after the other."""
    device, borrow = borrowing(context, x)
    first, second, values, b = map(borrow, given)
    solver = set_up(settings, device, first, second, values)._solver
    sides, unknowns = b.as_columns(settings.size), borrow(x).as_columns(settings.size)
    # JAX makes the same call for a tangent as for b, so each is solved to rtol.
    *each, whole = solver.solve(sides, unknowns, None, MODES[mode], 0)
    for fields in each or [whole]:
        report = report_from(fields, [])
        is_good = report.converged or report.at_precision or (mode != "plain" and is_good_adjoint(report))
        if check and not is_good:
            raise NotConverged(report, None)


def log_determinant(settings: Settings, context: Any, results: tuple[Any, ...], *given: Any) -> None:
    """The results are the sign, the logarithm and, where there is a third, the logarithm's slopes."""
    device, borrow = borrowing(context, given[0])
    first, second, values = map(borrow, given)
    factors = set_up(settings, device, first, second, values)

    def fill(result: Any, number: complex) -> None:
        borrow(result).copy_from(
            _core.Array.borrow(opened("cpu"), np.full(result.shape, number, result.dtype))
        )

    for result, number in zip(results, factors.slogdet(), strict=False):
        fill(result, number)
    for slopes in results[2:]:
        if factors.zero_pivots:
            fill(slopes, np.nan)
        else:
            factors._matrix._pattern.slopes(factors._factors.selected_inverse(), borrow(slopes))
