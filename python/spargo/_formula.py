"""Arithmetic that is put off until its result is needed, so that a whole formula is one pass over memory."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from . import _core
from ._arrays import DTYPES, TYPES, DType, named_dtype
from ._core import Op, Reduction, Term
from ._errors import Error

# The formulas that are still to be worked out from one piece of memory.
Readers = weakref.WeakValueDictionary[int, "Formula"]

# A formula that grows in a loop is stored at this size. Each shape of formula is a kernel to compile.
MOST_PARTS = 48

FUNCTIONS: dict[Any, Op] = {
    np.add: Op.add,
    np.subtract: Op.sub,
    np.multiply: Op.mul,
    np.divide: Op.divide,
    np.negative: Op.negate,
    np.conjugate: Op.conjugate,
    np.absolute: Op.magnitude,
    np.sqrt: Op.square_root,
    np.exp: Op.exponential,
    np.log: Op.logarithm,
    np.log10: Op.decimal_logarithm,
    np.power: Op.power,
    np.sin: Op.sine,
    np.cos: Op.cosine,
    np.tan: Op.tangent,
    np.arcsin: Op.arcsine,
    np.arccos: Op.arccosine,
    np.arctan: Op.arctangent,
    np.sinh: Op.hyperbolic_sine,
    np.cosh: Op.hyperbolic_cosine,
    np.tanh: Op.hyperbolic_tangent,
    np.ceil: Op.round_up,
    np.floor: Op.round_down,
    np.minimum: Op.minimum,
    np.maximum: Op.maximum,
    np.less: Op.less,
    np.less_equal: Op.less_equal,
    np.greater: Op.greater,
    np.greater_equal: Op.greater_equal,
    np.equal: Op.equal,
    np.not_equal: Op.not_equal,
}


def combined(op: Op, a: Term, b: Term | None = None) -> Term:
    if b is None:
        return a.unary(op)
    if op is Op.divide and DTYPES[a.type].kind in "iu" and DTYPES[b.type].kind in "iu":
        a, b = a.convert(_core.Type.f64), b.convert(_core.Type.f64)
    return a.binary(op, b)


def forward(op: Op) -> Callable[[Formula, Any], Any]:
    return lambda self, other: self._made(lambda a, b: combined(op, a, b), self, other)


def backward(op: Op) -> Callable[[Formula, Any], Any]:
    return lambda self, other: self._made(lambda a, b: combined(op, a, b), other, self)


class Formula:
    """What Vector and Scalar share. It is either stored, or a term that waits.

    One that waits still has the value of the moment that made it: it is stored before anything that it reads
    is written. It is also stored at its second use, so nothing is worked out over and over.
    """

    __slots__ = ("__weakref__", "_array", "_reads", "_term", "_used")
    _array: _core.Array | None
    _reads: list[Readers]
    _term: Term
    _used: bool
    _kinds: ClassVar[dict[bool, Any]] = {}  # By whether it is a scalar.

    def __init_subclass__(cls, *, scalar: bool) -> None:
        Formula._kinds[scalar] = cls

    def _hold(self, array: _core.Array, readers: Readers | None = None) -> Self:
        self._array, self._term = array, Term(array)
        self._reads = [Readers() if readers is None else readers]
        return self

    def _wait(self, term: Term, reads: list[Readers]) -> Self:
        self._array, self._term, self._reads, self._used = None, term, reads, False
        for readers in reads:
            readers[id(self)] = self
        return self

    def _stored(self) -> _core.Array:
        array = self._array
        if array is None:
            array = self._term.store()
            self._hold(array)
        return array

    def _operand(self) -> Term:
        if self._array is None and (self._used or self._term.parts > MOST_PARTS):
            self._stored()
        self._used = True
        return self._term

    def _made(self, build: Callable[..., Term], *operands: Any) -> Any:
        terms: list[Term] = []
        reads: dict[int, Readers] = {}
        for each in [self._coerced(operand) for operand in operands]:
            if isinstance(each, Formula):
                terms.append(each._operand())
                reads.update((id(readers), readers) for readers in each._reads)
            else:
                terms.append(each)
        term = build(*terms)
        return object.__new__(self._kinds[term.size < 0])._wait(term, list(reads.values()))

    def _coerced(self, operand: Any) -> Formula | Term:
        if isinstance(operand, Formula):
            return operand
        if isinstance(operand, np.generic | np.ndarray) and operand.ndim == 0:
            operand = operand.item()
        if isinstance(operand, int) and -(2**63) <= operand < 2**63:
            return Term.integer(int(operand))
        if isinstance(operand, int | float):
            return Term.real(operand)
        if isinstance(operand, complex):
            return Term.complex(operand)
        vector: Formula = self._kinds[False](operand, device=self.device)
        return vector

    def _reduced(self, reduction: Reduction) -> Any:
        self._store_product()
        return object.__new__(self._kinds[True])._hold(self._operand().reduce(reduction))

    def _store_product(self) -> None:
        """What is reduced is mostly used again, and a product costs more than storing it."""
        if self._term.has_product:
            self._stored()

    def _part(self, index: int) -> Self:
        return object.__new__(type(self))._hold(self._stored().column(index), self._reads[0])

    @property
    def dtype(self) -> DType:
        """The type of the values."""
        return DTYPES[self._term.type]

    @property
    def device(self) -> str:
        """The name of its device."""
        return self._term.device.name

    @property
    def tangents(self) -> int:
        """The number of derivatives that it carries beside its value."""
        return self._term.tangents

    @property
    def value(self) -> Self:
        """The value without its tangents, in place."""
        return self._part(0)

    def tangent(self, k: int) -> Self:
        """Derivative k, in place."""
        if not 0 <= k < self.tangents:
            raise IndexError(f"there is no tangent {k} among {self.tangents}")
        return self._part(1 + k)

    def _unary(self, op: Op) -> Self:
        result: Self = self._made(lambda a: a.unary(op), self)
        return result

    @property
    def real(self) -> Self:
        """The real part, as a copy."""
        return self._unary(Op.real_part)

    @property
    def imag(self) -> Self:
        """The imaginary part, as a copy."""
        return self._unary(Op.imag_part)

    def conj(self) -> Self:
        """The complex conjugate."""
        return self._unary(Op.conjugate)

    def astype(self, dtype: Any) -> Self:
        """A copy in another type. To an integer it rounds toward zero, and to a real it drops the rest."""
        core = element_type(dtype)
        if self.tangents and DTYPES[core].kind in "iu":
            raise Error("integers have no tangents; convert the value alone")
        result: Self = self._made(lambda a: a.convert(core), self)
        return result

    def __neg__(self) -> Self:
        return self._unary(Op.negate)

    def __abs__(self) -> Self:
        return self._unary(Op.magnitude)

    def __copy__(self) -> Self:
        return object.__new__(type(self))._hold(self._term.store())

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __pos__(self) -> Self:
        return self.astype(self.dtype)

    __add__, __radd__ = forward(Op.add), backward(Op.add)
    __sub__, __rsub__ = forward(Op.sub), backward(Op.sub)
    __mul__, __rmul__ = forward(Op.mul), backward(Op.mul)
    __truediv__, __rtruediv__ = forward(Op.divide), backward(Op.divide)
    __pow__, __rpow__ = forward(Op.power), backward(Op.power)
    __lt__, __le__ = forward(Op.less), forward(Op.less_equal)
    __gt__, __ge__ = forward(Op.greater), forward(Op.greater_equal)

    def __eq__(self, other: object) -> Any:
        return NotImplemented if other is None else forward(Op.equal)(self, other)

    def __ne__(self, other: object) -> Any:
        return NotImplemented if other is None else forward(Op.not_equal)(self, other)

    def __and__(self, other: Any) -> Any:
        return self._made(
            lambda a, b: a.unary(Op.is_true).binary(Op.minimum, b.unary(Op.is_true)), self, other
        )

    def __or__(self, other: Any) -> Any:
        return self._made(
            lambda a, b: a.unary(Op.is_true).binary(Op.maximum, b.unary(Op.is_true)), self, other
        )

    def __invert__(self) -> Any:
        return self == 0

    def __array_ufunc__(self, function: Any, method: str, *operands: Any, **others: Any) -> Any:
        if method != "__call__" or others or function not in FUNCTIONS:
            return NotImplemented
        return self._made(lambda *terms: combined(FUNCTIONS[function], *terms), *operands)


def element_type(dtype: Any) -> _core.Type:
    dtype = named_dtype(dtype)
    if dtype not in TYPES:
        raise Error(f"a vector cannot hold {dtype}; choose from {', '.join(map(str, TYPES))}")
    return TYPES[dtype]
