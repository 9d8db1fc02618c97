"""Any matrix as JAX's arrays, which may be traced."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ._arrays import ON_HOST, copy_like, is_jax_sparse
from ._errors import Error
from ._matrix import Entries, SparseMatrix, entries_of
from ._operator import is_operator
from ._solver import Solver


class Stored(NamedTuple):
    """`first` is the offsets for "csr", and the rows for "coo". `second` is the columns."""

    first: jax.Array
    second: jax.Array
    values: jax.Array


def stored(A: Any, values: Any) -> tuple[str, int, Stored]:
    """The format, the rows and the arrays."""
    if isinstance(A, Solver) or (is_operator(A) and not isinstance(A, jax.Array) and not is_jax_sparse(A)):
        raise Error("A must be a matrix with stored entries; its set-up is kept from call to call")
    entries = entries_with_padding(A, needs_values=values is None)
    rows, cols = entries.shape
    if rows != cols:
        raise Error(f"the matrix must be square, and is {rows} x {cols}")
    values = jnp.asarray(entries.values if values is None else values)
    if values.shape != np.shape(entries.second):
        raise Error(
            f"values has shape {values.shape}, and the matrix stores {len(entries.second)}; "
            "for a format other than CSR, CSC and COO, give them as A.tocoo().data"
        )
    first, second = jnp.asarray(entries.first), jnp.asarray(entries.second)
    index = np.result_type(first.dtype, second.dtype, np.int32)
    index = jax.dtypes.canonicalize_dtype(np.int32 if index == np.int32 else np.int64)
    return entries.format, rows, Stored(first.astype(index), second.astype(index), values)


def entries_with_padding(A: Any, needs_values: bool) -> Entries:
    if is_jax_sparse(A):
        if not hasattr(A, "n_batch") or (A.ndim, A.n_batch, A.n_dense) != (2, 0, 0):
            raise Error(
                f"A must be a BCOO or BCSR with two sparse dimensions, and is {A!r}; vmap takes a batch"
            )
        if hasattr(A, "indptr"):
            return Entries("csr", A.shape, A.indptr, A.indices, A.data)
        return Entries("coo", A.shape, A.indices[:, 0], A.indices[:, 1], A.data)
    if isinstance(A, jax.Array) and A.ndim == 2:  # Its zeros have derivatives too.
        rows, cols = jnp.indices(A.shape).reshape(2, -1)
        return Entries("coo", A.shape, rows, cols, A.ravel())
    if isinstance(A, SparseMatrix):
        if needs_values:
            return entries_of(A.to_scipy())
        rows, cols = (copy_like(ON_HOST, part) for part in A._pattern.positions())
        return Entries("coo", A.shape, rows, cols, None)
    entries = entries_of(A)
    if entries.format != "csc":
        return entries
    cols = np.repeat(np.arange(entries.shape[1]), np.diff(entries.first))
    return Entries("coo", entries.shape, entries.second, cols, entries.values)


def without_padding(format: str, size: int, matrix: Stored) -> Stored:
    """JAX pads with indices past the end. Those entries become zeros in the last diagonal place."""
    first, second, values = matrix
    count = len(second)
    if format == "csr":
        is_used = (jnp.arange(count) < first[-1]) & (second < size)
        first = first.at[-1].set(count)
    else:
        is_used = (first < size) & (second < size)
        first = jnp.where(is_used, first, size - 1)
    return Stored(first, jnp.where(is_used, second, size - 1), jnp.where(is_used, values, 0))


def times(format: str, matrix: Stored, x: jax.Array) -> jax.Array:
    """The product with each row of x, by JAX itself. Only derivatives run it."""
    rows, size = matrix.first, x.shape[1]
    if format == "csr":
        rows = jnp.repeat(jnp.arange(size), jnp.diff(rows), total_repeat_length=len(matrix.second))
    return jnp.zeros_like(x).at[:, rows].add(matrix.values * x[:, matrix.second])
