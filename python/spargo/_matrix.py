from __future__ import annotations

import importlib
import os
import sys
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import (
    DTYPES,
    ON_HOST,
    DType,
    applied,
    borrowed,
    check_fits,
    copy_like,
    is_jax_sparse,
    library_of,
    named_dtype,
    value_dtype,
)
from ._devices import opened, placed
from ._entry_order import EntryOrder
from ._errors import Error
from ._vector import Vector

REORDERED = (
    "The matrix's entries have been reordered in place since it was given, as SciPy does when it sorts"
)


class Entries(NamedTuple):
    """A matrix in its library's arrays. `first` and `second` are indptr and indices, or row and col."""

    format: str
    shape: tuple[int, ...]
    first: Any
    second: Any
    values: Any
    owner: Any = None
    """The SciPy or CuPy matrix whose own arrays these are."""

    @property
    def dtype(self) -> DType:
        return library_of(self.values).dtype(self.values)


def entries_of_jax(A: Any) -> Entries:
    """They pass through the host."""
    if hasattr(A, "to_bcoo"):
        A = A.to_bcoo()
    if not hasattr(A, "n_batch") or (A.ndim, A.n_batch, A.n_dense) != (2, 0, 0):
        raise Error(f"a JAX matrix must be a BCOO or BCSR with two sparse dimensions, and this is {A!r}")
    indices, values = np.asarray(A.indices), np.asarray(A.data)
    used = (indices < A.shape).all(axis=1)  # JAX pads with indices past the end.
    return Entries("coo", tuple(A.shape), indices[used, 0], indices[used, 1], values[used])


def entries_of(A: Any) -> Entries:
    if isinstance(A, Entries):
        return A
    if is_jax_sparse(A):
        return entries_of_jax(A)
    is_sparse = hasattr(A, "tocoo")
    if not is_sparse and not hasattr(A, "layout"):
        A = library_of(A).array(A)
    shape = tuple(A.shape)
    if len(shape) != 2:
        raise Error(f"a matrix has two dimensions, and this one has shape {shape}")
    if is_sparse:
        if A.format in ("csr", "csc"):
            used = A.nnz  # The arrays may have room to spare.
            return Entries(A.format, shape, A.indptr, A.indices[:used], A.data[:used], A)
        coo = A.tocoo()
        return Entries("coo", shape, coo.row, coo.col, coo.data, A if A.format == "coo" else None)
    if not hasattr(A, "layout"):
        rows, cols = A.nonzero()
        return Entries("coo", shape, rows, cols, A[rows, cols])
    layout = str(A.layout)
    if layout == "torch.sparse_csr":
        return Entries("csr", shape, A.crow_indices(), A.col_indices(), A.values())
    if layout == "torch.sparse_csc":
        return Entries("csc", shape, A.ccol_indices(), A.row_indices(), A.values())
    if layout != "torch.sparse_coo":
        A = A.to_sparse_coo()
    if A.requires_grad:  # Only these values have a gradient.
        A = A.coalesce()
    rows, cols = A._indices()
    return Entries("coo", shape, rows, cols, A.values() if A.requires_grad else A._values())


def index_array(indices: Any) -> _core.Array:
    library = library_of(indices)
    dtype = np.dtype(np.int32 if library.dtype(indices) == np.int32 else np.int64)
    return library.borrow(indices, dtype, library.device(indices))


class SparseMatrix:
    """A copy of a matrix on a device. It never changes, and solvers share it.

    ``A @ x`` takes any library's vector or columns. With a `Vector` it is a part of a formula.

    Args:
        A: A SciPy, CuPy, PyTorch or JAX matrix in any format. Repeats add up; a dense one loses its zeros.
        device: By default a GPU matrix's own, and otherwise "auto".
        dtype: By default that of A, with integers as float64.
        renumber_inside: For a square matrix from a mesh that will multiply many vectors: lets those products
            work in a faster numbering, where one pays. Rows, columns and vectors keep theirs.
    """

    __array_ufunc__ = None

    def __init__(
        self, A: Any, *, device: object = None, dtype: Any = None, renumber_inside: bool = False
    ) -> None:
        made = as_matrix(A, None, device, dtype, "auto")
        self._pattern: _core.Pattern = made._pattern
        self._operator: _core.Operator = made._operator
        self._order: EntryOrder | None = made._order
        if renumber_inside:
            self._pattern, self._operator = self._pattern.renumbered_inside(self._operator)

    def with_values(self, values: Any) -> SparseMatrix:
        """A matrix that shares this pattern. The values are in the order of ``A.data``, or of ``A.values()``.

        For a format other than CSR, CSC and COO, that is the order of ``A.tocoo()``.
        """
        if self._order and self._order.has_changed():
            if (owner := self._order.owner_of(values)) is None:
                raise Error(
                    f"{REORDERED}, so these values may be in either order. Give the matrix itself, or call "
                    "its sum_duplicates() before it is first given."
                )
            return matrix_on(owner, self._operator.device, self.dtype)
        matrix = on_pattern(self._pattern, values, self.dtype)
        matrix._order = self._order
        return matrix

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and the columns."""
        return self._operator.shape

    @property
    def nnz(self) -> int:
        """The stored entries, after repeats are merged."""
        return self._pattern.entries

    @property
    def dtype(self) -> DType:
        """The type of the values."""
        return DTYPES[self._operator.type]

    @property
    def device(self) -> str:
        """The name of its device."""
        return self._operator.device.name

    def __matmul__(self, x: Any) -> Any:
        if isinstance(x, Vector):
            check_fits(x.dtype, self.dtype, "the vector")
            return x._made(self._operator.times, x)
        return applied(self._operator, x, "plain")

    def __deepcopy__(self, memo: object) -> SparseMatrix:
        return self

    def to_scipy(self) -> Any:
        """A copy on the host, as a ``csr_array``."""
        return to_scipy(self._operator)

    def __repr__(self) -> str:
        rows, cols = self.shape
        return f"<spargo.SparseMatrix {rows} x {cols}, {self.nnz} entries of {self.dtype}, on {self.device}>"


def to_scipy(matrix: _core.Operator) -> Any:
    import scipy.sparse

    offsets, columns, values = (copy_like(ON_HOST, part) for part in matrix.csr())
    if offsets[-1] < 2**31:
        offsets = offsets.astype(np.int32)
    return scipy.sparse.csr_array((values, columns, offsets), shape=matrix.shape)


def sample_of(A: Any) -> Any:
    """An empty array of A's library on its device, where that is CuPy or PyTorch, and otherwise NumPy's."""
    if not type(A).__module__.startswith(("cupy", "torch")):
        return ON_HOST
    values = A.data if hasattr(A, "tocsr") else A
    if hasattr(values, "is_sparse"):
        return sys.modules["torch"].empty(0, device=values.device)
    library = library_of(values)
    return library.empty(values, (0,), np.dtype(np.float64), library.device(values))


def matrix_like(sample: Any, matrix: _core.Operator) -> Any:
    """A copy in CSR, of the library and on the device of what `sample_of` gave."""
    if sample is ON_HOST:
        return to_scipy(matrix)
    offsets, columns, values = (copy_like(sample, part) for part in matrix.csr())
    if hasattr(sample, "is_sparse"):
        return sys.modules["torch"].sparse_csr_tensor(
            offsets, columns.long(), values, matrix.shape, check_invariants=False
        )
    return importlib.import_module("cupyx.scipy.sparse").csr_matrix(
        (values, columns, offsets), shape=matrix.shape
    )


def on_pattern(pattern: _core.Pattern, values: Any, dtype: DType) -> SparseMatrix:
    if isinstance(values, Vector) and values.tangents:
        raise Error("a matrix has no tangents; give them to Solver.tangent as dA")
    return from_core(pattern, borrowed(values, dtype, "the array of values", (pattern.given_entries,)))


def from_core(pattern: _core.Pattern, values: _core.Array) -> SparseMatrix:
    matrix = object.__new__(SparseMatrix)
    matrix._pattern, matrix._order = pattern, None
    matrix._operator = pattern.matrix(values)
    return matrix


def matrix_on(A: Any, device: _core.Device, dtype: DType) -> SparseMatrix:
    entries = entries_of(A)
    rows, cols = entries.shape
    first, second = index_array(entries.first), index_array(entries.second)
    pattern = _core.Pattern.make(device, entries.format, rows, cols, first, second)
    matrix = on_pattern(pattern, entries.values, dtype)
    matrix._order = EntryOrder.of(entries.owner, pattern)
    return matrix


def as_matrix(A: Any, b: Any, device: object, dtype: Any, on_host: str | None) -> SparseMatrix:
    """`b` may be None, and otherwise has a say in the device and the type.

    Where all data is on the host, `on_host` is what "auto" means. None goes by the size, as the command does.
    """
    if isinstance(A, SparseMatrix):
        if device not in (None, "auto") and opened(str(device)).name != A.device:
            raise Error(f"the SparseMatrix is on {A.device}, not on {device}")
        if dtype is not None and named_dtype(dtype) != A.dtype:
            raise Error(f"the SparseMatrix holds {A.dtype}, not {named_dtype(dtype)}")
        return A
    entries = entries_of(A)
    home = library_of(entries.values).device(entries.values)
    if home.name == "cpu":
        home = library_of(b).device(b)
    target = placed(device, home, on_host or _core.automatic_device(entries.values.shape[0]))
    return matrix_on(entries, target, common_dtype(entries.dtype, b, dtype))


def common_dtype(own: DType, b: Any, wanted: Any) -> DType:
    if wanted is not None:
        return value_dtype(named_dtype(wanted))
    return value_dtype(own) if b is None else value_dtype(own, library_of(b).dtype(b))


def renewed(old: SparseMatrix, A: Any) -> SparseMatrix:
    """From a matrix, or from values on the old pattern, with the old type and on the old device."""
    if isinstance(A, SparseMatrix):
        return as_matrix(A, None, old.device, old.dtype, None)
    if len(A.shape if hasattr(A, "shape") else np.shape(A)) == 1:
        return old.with_values(A)
    return matrix_on(A, old._operator.device, old.dtype)


def read_matrix(path: str | os.PathLike[str]) -> Any:
    """Reads Matrix Market, Harwell-Boeing, Rutherford-Boeing, .npz or PETSc's binary as a ``csr_array``.

    A name such as "gallery:poisson3d:100" gives a generated problem.
    """
    return to_scipy(_core.Operator.read(os.fsencode(path)))
