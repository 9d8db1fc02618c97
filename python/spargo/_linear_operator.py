"""This is apart because SciPy's linalg takes long to import."""

from typing import Any

from scipy.sparse.linalg import LinearOperator

from . import _core
from ._arrays import DTYPES, applied


class NativeOperator(LinearOperator):  # type: ignore[misc]
    """One of spargo's operators as SciPy's. spargo's own solvers use it with no call to Python."""

    def __init__(self, native: _core.Operator, kept: object) -> None:
        super().__init__(DTYPES[native.type], native.shape)
        self._native = native
        self._kept = kept

    def apply(self, x: Any, mode: str = "plain") -> Any:
        """The product with any library's vector or columns, in that library."""
        return applied(self._native, x, mode)

    def _matmat(self, x: Any) -> Any:
        return self.apply(x)

    def _rmatmat(self, x: Any) -> Any:
        return self.apply(x, "adjoint")

    _matvec, _rmatvec = _matmat, _rmatmat
