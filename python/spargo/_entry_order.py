"""SciPy and CuPy sort a matrix's entries in place, even in calls that only read it, such as ``A.sum()``."""

import weakref
from typing import Any

from . import _core
from ._arrays import copy_like


def minor_indices(A: Any) -> Any:
    return A.col if A.format == "coo" else A.indices


class EntryOrder:
    """Watches whether the caller's matrix still has its entries in the order in which they were imported."""

    def __init__(self, A: Any, pattern: _core.Pattern) -> None:
        self._matrix = weakref.ref(A)
        self._format: str = A.format
        # Another matrix that shares this array may be sorted after A is gone.
        self._indices = minor_indices(A)
        self._pattern = pattern
        self._imported: Any = None

    @staticmethod
    def of(A: Any, pattern: _core.Pattern) -> "EntryOrder | None":
        """None for a matrix that nothing would reorder."""
        format = getattr(A, "format", None) if hasattr(A, "tocoo") else None
        may_change = format in ("csc", "coo") or (format == "csr" and not pattern.is_in_csr_order)
        return EntryOrder(A, pattern) if may_change else None

    def has_changed(self) -> bool:
        """Whether the indices are now the same ones in another order."""
        A = self._matrix()
        now = self._indices if A is None else minor_indices(A)
        if self._imported is None:
            rows, cols = self._pattern.positions()
            self._imported = copy_like(now, rows if self._format == "csc" else cols)
        before = self._imported
        now = now[: len(before)]
        if len(now) < len(before) or (now == before).all():
            return False  # With fewer entries, the length of the values tells the two apart.
        now, before = now.copy(), before.copy()
        now.sort()
        before.sort()
        return bool((now == before).all())

    def owner_of(self, values: Any) -> Any:
        """The watched matrix, where these values are its own array."""
        A = self._matrix()
        return A if A is not None and values is A.data else None
