"""Sparse solves and determinants for JAX, under ``jit``, ``grad``, ``jvp`` and ``vmap``."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any, Unpack

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import custom_vmap
from jax.experimental.buffer_callback import buffer_callback

from . import _core, _jax_calls
from ._arrays import value_dtype
from ._errors import Error
from ._factorization import Factorization, Kind
from ._jax_calls import Settings
from ._jax_matrix import Stored, stored, times, without_padding
from ._options import Options, flattened
from ._solver import Solver

__all__ = ["clear_cache", "slogdet", "solve"]


def solve(A: Any, b: Any, values: Any = None, *, check: bool = True, **options: Unpack[Options]) -> jax.Array:
    """Gives x from A x = b, with derivatives of any order for b and for the matrix's stored values.

    Each derivative costs one more solve with the same set-up. NaN or Inf in A or b gives NaN.

    Args:
        A: A ``BCOO``, a ``BCSR`` or a dense JAX array, which may be traced; or any other matrix.
        b: A vector, or columns.
        values: Replaces the stored values of A, in their order.
        check: False gives the best x of a failed solve. Otherwise that is JAX's run-time error, with the
            report as its text. A solve that is as accurate as its precision allows has not failed.
        **options: See `spargo.Options`. They cannot be traced.
    """
    format, size, matrix = stored(A, values)
    key = _key_of(options)
    # A wrong name or choice is refused now, and not when the program runs.
    named = {name: each for name, each in flattened(options).items() if isinstance(each, str | int | float)}
    _core.check_options({name: each for name, each in named.items() if name != "null_space"})
    b = jnp.asarray(b)
    if b.ndim not in (1, 2) or b.shape[0] != size:
        raise Error(f"b has shape {b.shape}, and a {size} x {size} matrix needs ({size},) or ({size}, k)")
    x: jax.Array = _solve(Settings(Solver, format, size, key, dict(options)), check, matrix, b)
    return x


def slogdet(
    A: Any, values: Any = None, *, kind: Kind = "auto", ordering: Any = "auto"
) -> tuple[jax.Array, jax.Array]:
    """The sign of A's determinant and the logarithm of its magnitude, with first derivatives.

    Args:
        A: As for `solve`.
        values: As for `solve`.
        kind: As for `spargo.factor`.
        ordering: As for `spargo.factor`.
    """
    options = {"kind": kind, "ordering": ordering}
    format, size, matrix = stored(A, values)
    sign, log_abs = _slogdet(Settings(Factorization, format, size, _key_of(options), options), matrix)
    return sign, log_abs


def clear_cache() -> None:
    """Frees the set-ups that are kept for later calls."""
    _jax_calls.forget()


def _key_of(option: Any) -> Hashable:
    """Equal for options that are the same."""
    if isinstance(option, jax.core.Tracer):
        raise Error("an option cannot be traced; close over it, or make it a static argument")
    if isinstance(option, Mapping):
        return tuple((name, _key_of(option[name])) for name in sorted(option))
    if isinstance(option, list | tuple):
        return tuple(map(_key_of, option))
    if hasattr(option, "tocoo"):
        coo = option.tocoo()
        return coo.shape, _key_of([coo.row, coo.col, coo.data])
    if hasattr(option, "__array__"):
        array = np.asarray(option)
        return array.dtype, array.shape, array.tobytes()
    key: tuple[Any, ...] = type(option), option
    return key


def _prepared(settings: Settings, matrix: Stored, *others: jax.Array) -> Stored:
    """In the type that it is solved in."""
    common = jnp.promote_types(jnp.result_type(matrix.values, *others, float), jnp.float32)
    matrix = matrix._replace(values=matrix.values.astype(value_dtype(common)))
    if len(matrix.values) == 0:
        raise Error("the matrix has no entries")
    return without_padding(settings.format, settings.size, matrix)


def _if_finite(matrix: Stored, callback: Callable[..., None], shapes: Any, *more: jax.Array) -> Any:
    """Calls spargo through XLA's FFI, which lends its buffers. Otherwise the results are NaN."""
    return jax.lax.cond(
        jnp.isfinite(matrix.values).all(),
        lambda: buffer_callback(callback, shapes)(*matrix, *more),
        lambda: jax.tree.map(lambda each: jnp.full(each.shape, jnp.nan, each.dtype), shapes),
    )


def _one_by_one(function: Callable[..., Any], is_batched: Any, *arguments: Any) -> Any:
    """A rule for vmap. What is not batched is not copied."""
    leaves, tree = jax.tree.flatten(arguments)
    flags = jax.tree.leaves(is_batched)

    def one(own: list[Any]) -> Any:
        return function(
            *tree.unflatten(leaf if part is None else part for leaf, part in zip(leaves, own, strict=True))
        )

    results = jax.lax.map(one, [leaf if flag else None for leaf, flag in zip(leaves, flags, strict=True)])
    return results, jax.tree.map(lambda _: True, results)


def _substitution(settings: Settings, mode: str, check: bool) -> Any:
    """A function with no derivatives, whose b and x have a row for each right-hand side."""

    @custom_vmap
    def substitute(matrix: Stored, b: jax.Array) -> jax.Array:
        if b.size == 0:
            return b
        is_finite = jnp.isfinite(b).all(axis=1, keepdims=True)
        sides = jnp.where(is_finite, b, 0).ravel()
        callback = partial(_jax_calls.solve, settings, mode, check)
        x = _if_finite(matrix, callback, jax.ShapeDtypeStruct(sides.shape, sides.dtype), sides)
        return jnp.where(is_finite, x.reshape(b.shape), jnp.nan)

    @substitute.def_vmap
    def _(count: int, is_batched: list[Any], matrix: Stored, b: jax.Array) -> Any:
        if any(is_batched[0]):
            return _one_by_one(substitute, is_batched, matrix, b)
        return substitute(matrix, b.reshape(count * b.shape[1], settings.size)).reshape(b.shape), True

    return substitute


@partial(jax.jit, static_argnums=(0, 1))
def _solve(settings: Settings, check: bool, given: Stored, b: jax.Array) -> jax.Array:
    matrix = _prepared(settings, given, b)
    x: jax.Array = jax.lax.custom_linear_solve(
        partial(times, settings.format, matrix),
        jnp.atleast_2d(b.T).astype(matrix.values.dtype),
        lambda _, sides: _substitution(settings, "plain", check)(matrix, sides),
        lambda _, sides: _substitution(settings, "transposed", check)(matrix, sides),
    )
    return x.T.reshape(b.shape)


def _factored(settings: Settings, with_slopes: bool, matrix: Stored) -> Any:
    """The sign, the logarithm and perhaps its slopes, with no derivatives."""

    @custom_vmap
    def factor(matrix: Stored) -> tuple[jax.Array, ...]:
        dtype = matrix.values.dtype
        shapes = [((1,), dtype), ((1,), jnp.finfo(dtype).dtype), (matrix.values.shape, dtype)]
        results = tuple(jax.ShapeDtypeStruct(*each) for each in shapes[: 2 + with_slopes])
        sign, log_abs, *slopes = _if_finite(matrix, partial(_jax_calls.log_determinant, settings), results)
        return sign[0], log_abs[0], *slopes

    factor.def_vmap(lambda _, is_batched, own: _one_by_one(factor, is_batched, own))
    return factor(matrix)


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _with_slopes(settings: Settings, matrix: Stored) -> Any:
    return _factored(settings, True, matrix)


@_with_slopes.defjvp
def _no_second_derivative(*_: Any) -> Any:
    raise NotImplementedError("spargo.jax.slogdet has only first derivatives")


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _log_determinant(settings: Settings, matrix: Stored) -> Any:
    return _factored(settings, False, matrix)


@_log_determinant.defjvp
def _tangent_of_log_determinant(settings: Settings, given: tuple[Stored], changes: tuple[Stored]) -> Any:
    sign, log_abs, slopes = _with_slopes(settings, *given)
    trace = (slopes * changes[0].values).sum()
    of_sign = 1j * trace.imag * sign if jnp.iscomplexobj(sign) else jnp.zeros_like(sign)
    return (sign, log_abs), (of_sign, trace.real)


@partial(jax.jit, static_argnums=0)
def _slogdet(settings: Settings, given: Stored) -> Any:
    return _log_determinant(settings, _prepared(settings, given))
