from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import _core


@dataclass(frozen=True)
class Attempt:
    """One plan that a solve turned to: `why` it was chosen, the `reason` it ended, a `note` on its set-up."""

    method: str
    precond: str
    why: str
    reason: str
    note: str
    iterations: int
    relative_residual: float


class AttemptCost(NamedTuple):
    """An attempt's part of a report's times and memory."""

    setup_seconds: float
    solve_seconds: float
    bytes: int
    """What its preconditioner or factors added to the device's memory in use."""


class RowScale(NamedTuple):
    """How many rows have their largest magnitude between `scale` and ten times that."""

    scale: float
    rows: int


class LevelSize(NamedTuple):
    """A matrix of a multigrid hierarchy."""

    rows: int
    entries: int


@dataclass(frozen=True, kw_only=True)
class Report:
    """The outcome of a solve. Printing it says what was tried, and after a failure what to try next.

    A notebook shows it as a page.

    For many right-hand sides it has the first failure's reason, the most iterations, the worst residuals and
    the total time; `columns` then has a report for each.
    """

    reason: str
    message: str
    iterations: int
    residual: float
    """‖b − Ax‖, recomputed for the x that was returned."""
    relative_residual: float
    setup_seconds: float
    solve_seconds: float
    method: str
    precond: str
    device: str
    shift: float = field(repr=False)
    """IC(0) factored A + shift × diag(A)."""
    history: list[float] = field(repr=False)
    attempts: list[Attempt] = field(repr=False)
    levels: list[LevelSize] = field(repr=False)
    """Of precond amg, from the finest."""
    columns: list["Report"] = field(repr=False)
    _text: str = field(repr=False)
    error_estimate: float | None = field(default=None, repr=False)
    """Where rounding bars the tolerance, and refinement shows that x has settled: about ‖error‖ / ‖x‖."""
    warning: str = field(default="", repr=False)
    """Why x may be wrong although it counts as converged."""
    at_precision: bool = field(default=False, repr=False)
    """Whether the solve failed only because the tolerance is below what the precision allows."""
    costs: list[AttemptCost] = field(default_factory=list, repr=False)
    """One for each attempt."""
    row_scales: list[RowScale] = field(default_factory=list, repr=False)
    """Ascending. For a matrix, after a failure or with `history`."""
    bytes_in_use: int = field(default=0, repr=False)
    """On the device, at the end of the solve."""
    peak_bytes: int = field(default=0, repr=False)

    @property
    def converged(self) -> bool:
        """Whether a recomputed b − Ax met the tolerance, or there was no rtol and x has settled."""
        return self.reason == "converged"

    @property
    def operator_complexity(self) -> float:
        """The entries of all levels over those of the finest; 0 where there are none."""
        return sum(level.entries / self.levels[0].entries for level in self.levels)

    def __str__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return _core.view_of(self)


def report_from(fields: dict[str, Any], columns: list[Report]) -> Report:
    fields["attempts"] = [Attempt(*each) for each in fields["attempts"]]
    fields["levels"] = [LevelSize(*each) for each in fields["levels"]]
    fields["costs"] = [AttemptCost(*each) for each in fields["costs"]]
    fields["row_scales"] = [RowScale(*each) for each in fields["row_scales"]]
    report = object.__new__(Report)  # A frozen class's constructor sets the fields slowly.
    vars(report).update(fields, columns=columns)
    return report
