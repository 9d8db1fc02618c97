import sys
import warnings
from typing import Any

from ._report import Report


class Error(ValueError):
    """Misuse, bad input, or a device that failed."""


class OutOfMemory(Error, MemoryError):
    """An allocation that the device or its memory limit refused. Every object is still usable."""


class SingularMatrix(Error):
    """A system that factors could not solve."""


class SingularTriangle(Error):
    """A triangle with a zero on its diagonal."""


class NotConverged(Error):
    """A solve that missed its tolerance. `report` says why, and `x` is the best answer that it found.

    For a batch, `report` is its `BatchReports`.
    """

    def __init__(self, report: Any, x: Any) -> None:
        super().__init__(report, x)
        self.report = report
        self.x = x

    def __str__(self) -> str:
        return str(self.report)


def warn(text: str) -> None:
    """A ``RuntimeWarning`` at the caller's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, RuntimeWarning, stacklevel=level)


def warn_if_failed(report: Report, what: str) -> None:
    if not report.converged:
        warn(f"The solve for {what} did not converge ({report.reason}), so that may be wrong.")
