from typing import Any

from ._report import Report


class Error(ValueError):
    """Misuse, bad input, or a device that failed."""


class OutOfMemory(Error, MemoryError):
    """An allocation that the device or its memory limit refused. Every object is still usable."""


class NotConverged(Error):
    """A solve that missed its tolerance. `report` says why, and `x` is the best answer that it found."""

    def __init__(self, report: Report, x: Any) -> None:
        super().__init__(report, x)
        self.report = report
        self.x = x

    def __str__(self) -> str:
        return str(self.report)
