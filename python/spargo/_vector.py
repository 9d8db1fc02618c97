from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, Self, overload

import numpy as np

from . import _core
from ._arrays import (
    DTYPES,
    LIBRARIES,
    NUMPY,
    TYPES,
    DType,
    Library,
    borrowed,
    check_fits,
    library_of,
    named_dtype,
    value_dtype,
)
from ._core import Reduction, Term
from ._devices import opened, placed
from ._errors import Error
from ._formula import Formula, element_type

DLPACK_CPU, DLPACK_CUDA = 1, 2


class Scalar(Formula, scalar=True):
    """One number on a device, as reductions give. Using it in a formula does not wait; `item` does."""

    __slots__ = ()

    def __init__(self) -> None:
        raise TypeError("a Scalar comes from a reduction or an entry of a Vector")

    def item(self) -> Any:
        """The value as a Python number."""
        on_host = np.empty(1, self.dtype)
        NUMPY.borrow(on_host, self.dtype, opened("cpu")).copy_from(self._stored().slice(0, 1, 1))
        return on_host.item()

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __bool__(self) -> bool:
        return bool(self.item())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.item(), digits)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.array(self.item(), dtype or self.dtype)

    def __format__(self, style: str) -> str:
        return format(self.item(), style)

    def __repr__(self) -> str:
        return f"spargo.Scalar({self.item()}, device={self.device!r})"


def in_place(apply: Callable[[Any, Any], Any]) -> Callable[[Vector, Any], Vector]:
    def update(self: Vector, other: Any) -> Vector:
        self._release_readers()
        result = apply(self, other)
        if self.dtype.kind in "iu" and result.dtype.kind not in "iu":
            raise Error(f"the result is {result.dtype}, and a vector of {self.dtype} cannot hold it")
        self._assign(result)
        return self

    return update


class Vector(Formula, scalar=False):
    """A vector on any device, whose arithmetic is fused: ``x += a * np.sin(y) / z`` is one pass over memory.

    As in NumPy, a result keeps its value when an operand changes later, and a slice is a view.

    Args:
        values: Any library's array, or a list.
        device: By default a GPU array's own, and otherwise "auto".
        dtype: By default that of the values.
        tangents: Derivatives of the values, a column for each. Formulas and solves then carry them along.
        copy: False shares the array's memory, which must then stay unchanged while a formula on it waits.
    """

    __slots__ = ()

    def __init__(
        self,
        values: Any,
        *,
        device: object = None,
        dtype: Any = None,
        tangents: Any = None,
        copy: bool = True,
    ) -> None:
        library = library_of(values)
        values = library.array(values)
        if len(values.shape) != 1:
            raise Error(f"a vector has one dimension, and these values have shape {tuple(values.shape)}")
        own = library.dtype(values)
        if dtype is None:
            dtype = own if own in TYPES and tangents is None else value_dtype(own)
        core, dtype = element_type(dtype), named_dtype(dtype)
        check_fits(own, dtype, "the array")
        home = library.device(values)
        target = placed(device, home, "auto" if copy and not isinstance(values, Vector) else "cpu")
        if not copy:
            if tangents is not None or target is not home or own != dtype or not library.can_share(values):
                raise Error("copy=False needs a contiguous, writable array of this type and on this device")
            self._hold(library.borrow(values, dtype, home))
            return

        if isinstance(values, Vector) and target is home and tangents is None:
            self._hold(values.astype(dtype)._term.store())
            return

        parts, count = None, values.tangents if isinstance(values, Vector) else 0
        if tangents is not None:
            if dtype.kind in "iu":
                raise Error("integers have no tangents")
            shape = tuple(library_of(tangents).array(tangents).shape)
            count = shape[1] if len(shape) > 1 else 1
            parts = borrowed(tangents, dtype, "tangents", (*values.shape, *shape[1:2]))
        array = _core.Array.empty(target, core, values.shape[0], count)
        array.copy_from(library.borrow(values, dtype, home))
        for k in range(count):
            if parts:
                array.column(1 + k).copy_from(parts.column(k))
        self._hold(array)

    @classmethod
    def zeros(cls, size: int, dtype: Any = np.float64, *, device: object = "auto") -> Self:
        """A new vector of zeros."""
        array = _core.Array.empty(opened(str(device)), element_type(dtype), size, 0)
        Term.integer(0).write(array)
        return object.__new__(cls)._hold(array)

    def copy(self) -> Vector:
        """A copy, which is worked out now."""
        return Vector(self)

    @property
    def shape(self) -> tuple[int]:
        """The length, as NumPy gives it."""
        return (self._term.size,)

    @property
    def size(self) -> int:
        """The length."""
        return self._term.size

    @property
    def ndim(self) -> int:
        """Always 1."""
        return 1

    def __len__(self) -> int:
        return self._term.size

    def __bool__(self) -> bool:
        raise Error("a vector is neither true nor false; reduce it, for instance with max()")

    def _position(self, index: int) -> int:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"a vector of length {len(self)} has no entry {index}")
        return index % len(self)

    def _view(self, index: slice) -> Vector:
        places = range(len(self))[index]
        view = self._stored().slice(places.start if places else 0, len(places), places.step)
        return object.__new__(Vector)._hold(view, self._reads[0])

    @overload
    def __getitem__(self, index: int) -> Scalar: ...
    @overload
    def __getitem__(self, index: slice) -> Vector: ...
    def __getitem__(self, index: int | slice) -> Scalar | Vector:
        if isinstance(index, slice):
            return self._view(index)
        entry = self._stored().entry(self._position(index))
        return object.__new__(Scalar)._wait(Term(entry), self._reads)

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if not isinstance(index, slice):
            index = slice(self._position(index), self._position(index) + 1)
        self._view(index)._assign(value)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_numpy())

    def _release_readers(self, spared: object = None) -> None:
        self._stored()
        readers = self._reads[0]
        for reader in list(readers.values()):
            if reader is not spared:
                reader._stored()
                readers.pop(id(reader), None)

    def _assign(self, value: Any) -> None:
        value, array = self._coerced(value), self._stored()
        term = value._term if isinstance(value, Formula) else value
        check_fits(DTYPES[term.type], self.dtype, "the value")
        is_same_kind = (term.type, term.size, term.tangents) == (array.type, array.size, self.tangents)
        if isinstance(value, Vector) and value._array is None and is_same_kind:
            # Once written out, the formula is read from there, so it never needs memory of its own.
            self._release_readers(spared=value)
            term.write(array)
            value._wait(self._term, self._reads)
        else:
            self._release_readers()
            (value._term if isinstance(value, Formula) else value).write(array)

    __iadd__, __isub__ = in_place(operator.add), in_place(operator.sub)
    __imul__, __itruediv__ = in_place(operator.mul), in_place(operator.truediv)
    __ipow__ = in_place(operator.pow)

    def _scalar(self, reduction: Reduction) -> Scalar:
        result: Scalar = self._reduced(reduction)
        return result

    def sum(self) -> Scalar:
        """Integers are summed in 64 bits."""
        return self._scalar(Reduction.sum)

    def mean(self) -> Scalar:
        """The mean, min and max of no entries are errors."""
        return self._scalar(Reduction.mean)

    def min(self) -> Scalar:
        """NaN where any entry is NaN."""
        return self._scalar(Reduction.min)

    def max(self) -> Scalar:
        """NaN where any entry is NaN."""
        return self._scalar(Reduction.max)

    def norm(self, ord: float | None = 2) -> Scalar:
        """Of order 1, 2 or infinity. It overflows or underflows only where the result itself does."""
        orders = {None: Reduction.norm2, 2: Reduction.norm2, 1: Reduction.norm1, np.inf: Reduction.norm_inf}
        if ord not in orders:
            raise Error(f"there is no norm of order {ord}; choose from 1, 2, inf")
        return self._scalar(orders[ord])

    def dot(self, other: Any) -> Scalar:
        """The sum of self * other. As in NumPy, ``np.vdot`` conjugates the first and this does not."""
        return dot(self, other, conjugated=False)

    __matmul__ = dot

    def __array_function__(self, function: Any, types: Any, arguments: Any, named: Any) -> Any:
        if function is np.where and len(arguments) == 3:
            return self._made(Term.where, *arguments)
        if function in (np.dot, np.vdot):
            return dot(*map(self._coerced, arguments), conjugated=function is np.vdot, **named)
        return METHODS[function](*arguments, **named) if function in METHODS else NotImplemented

    def to_numpy(self) -> np.ndarray[Any, Any]:
        """A copy of the values on the host."""
        on_host = np.empty(len(self), self.dtype)
        NUMPY.borrow(on_host, self.dtype, opened("cpu")).copy_from(self._stored())
        return on_host

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise Error("this would be a copy; on the CPU, numpy.from_dlpack shares a Vector's memory")
        return np.asarray(self.to_numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        backend, _, index = self.device.partition(":")
        if backend == "opencl":
            raise BufferError("a vector on OpenCL cannot be shared; use to_numpy()")
        return (DLPACK_CUDA, int(index)) if backend == "cuda" else (DLPACK_CPU, 0)

    def __dlpack__(self, *, stream: int | None = None, copy: bool | None = None, **others: Any) -> Any:
        if others.get("dl_device") == (DLPACK_CPU, 0) and self.device != "cpu" and copy is not False:
            return self.to_numpy().__dlpack__(**others)
        if copy:
            return self.copy().__dlpack__(stream=stream, **others)
        where = self.__dlpack_device__()
        self._release_readers()
        array = self._stored()
        if where[0] == DLPACK_CUDA and stream != -1:
            # DLPack calls the default stream 1.
            array.device.on_stream(0 if stream in (None, 1) else stream or 0, None).follow(array.device)
        return array.export(*where).__dlpack__(**others)

    def __repr__(self) -> str:
        values = np.array2string(self.to_numpy(), separator=", ", prefix="spargo.Vector(")
        tangents = f", {self.tangents} tangents" if self.tangents else ""
        return f"spargo.Vector({values}, dtype={self.dtype}, device={self.device!r}{tangents})"


def dot(a: Any, b: Any, *, conjugated: bool) -> Scalar:
    for each in (a, b):
        if isinstance(each, Vector):
            each._store_product()
    if a is b:
        a._stored()
    result: Scalar = ((a.conj() if conjugated else a) * b).sum()
    return result


METHODS: dict[Any, Callable[..., Any]] = {
    np.sum: Vector.sum,
    np.mean: Vector.mean,
    np.min: Vector.min,
    np.max: Vector.max,
    np.linalg.norm: Vector.norm,
    np.copy: Vector.copy,
    np.real: operator.attrgetter("real"),
    np.imag: operator.attrgetter("imag"),
    np.zeros_like: lambda x: Vector.zeros(len(x), x.dtype, device=x.device),
}


class Vectors(Library):
    """A Vector's tangents pass through a product or a solve as further columns."""

    def array(self, x: Any) -> Any:
        return x

    def device(self, x: Vector) -> _core.Device:
        return x._term.device

    def borrow(self, x: Vector, dtype: DType, device: _core.Device) -> _core.Array:
        array = (x if x.dtype == dtype else x.astype(dtype))._stored()
        return array if array.is_contiguous else Term(array).store()

    def can_share(self, x: Vector) -> bool:
        return False

    def empty(
        self, like: Any, shape: tuple[int, ...], dtype: DType, device: _core.Device, tangents: int = 0
    ) -> Vector:
        return object.__new__(Vector)._hold(_core.Array.empty(device, TYPES[dtype], shape[0], tangents))

    def result(self, x: Vector, rows: int, dtype: DType, device: _core.Device) -> Vector:
        return self.empty(x, (rows,), dtype, device, x.tangents)


LIBRARIES[Vector] = Vectors()
