"""The caller's arrays. Each library's pass to the core by DLPack, and results are made by that library."""

import functools
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from . import _core
from ._devices import opened
from ._errors import Error

DType = np.dtype[Any]
Result = TypeVar("Result")

TYPES: dict[DType, _core.Type] = {
    np.dtype(np.float32): _core.Type.f32,
    np.dtype(np.float64): _core.Type.f64,
    np.dtype(np.complex64): _core.Type.c32,
    np.dtype(np.complex128): _core.Type.c64,
    np.dtype(np.int32): _core.Type.i32,
    np.dtype(np.uint32): _core.Type.u32,
    np.dtype(np.int64): _core.Type.i64,
    np.dtype(np.uint64): _core.Type.u64,
}
DTYPES = {core: dtype for dtype, core in TYPES.items()}
MODES = {mode.name: mode for mode in _core.Mode}


def chosen(name: str, choices: dict[str, Result], what: str) -> Result:
    if name not in choices:
        raise Error(f"there is no {what} {name!r}; choose from {', '.join(choices)}")
    return choices[name]


def named_dtype(dtype: Any) -> DType:
    """From NumPy's or PyTorch's way to name one."""
    return np.dtype(str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype)


@functools.cache
def value_dtype(*dtypes: DType) -> DType:
    """The type that a system with these is solved in."""
    for dtype in dtypes:
        if dtype.kind not in "biufc" or np.result_type(dtype, np.complex128) != np.complex128:
            raise Error(f"values must be numbers of at most double precision, and these are {dtype}")
    common = np.result_type(*dtypes)
    return np.result_type(common, np.float32 if common.kind in "fc" else np.float64)


def check_fits(given: DType, wanted: DType, name: str) -> None:
    if value_dtype(given).kind == "c" and wanted.kind != "c":
        raise Error(f"{name} is complex, and {wanted} cannot hold it")


def is_jax_sparse(x: Any) -> bool:
    return type(x).__module__.startswith("jax.experimental.sparse")


class Library:
    """NumPy, and what the others must do as it does."""

    def array(self, x: Any) -> Any:
        if type(x) is not np.ndarray and is_jax_sparse(x):  # NumPy would read it one entry at a time.
            raise Error("a sparse JAX array can only be the matrix; make it dense with todense()")
        array = np.asarray(x)
        if array.dtype.kind in "OSU" and not isinstance(x, np.ndarray | list | tuple):
            hint = "; make it dense with toarray()" if hasattr(x, "toarray") else ""
            raise Error(f"{type(x).__name__} cannot be read as an array of numbers{hint}")
        return array

    def dtype(self, x: Any) -> DType:
        dtype: DType = x.dtype
        return dtype

    def device(self, x: Any) -> _core.Device:
        """Where x lies, with the caller's present stream."""
        return opened("cpu")

    def borrow(self, x: Any, dtype: DType, device: _core.Device) -> _core.Array:
        """x's own memory where that is contiguous, column by column, and of that type. Otherwise a copy."""
        x = np.asfortranarray(x, dtype)
        return _core.Array.borrow(device, x if x.flags.aligned else x.copy("F"))

    def can_share(self, x: Any) -> bool:
        """Whether `borrow` gives memory that may be written, for a vector of its own type."""
        return bool(x.flags.f_contiguous and x.flags.aligned and x.flags.writeable)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: DType, device: _core.Device) -> Any:
        """An array that `borrow` does not copy."""
        return np.empty(shape, dtype, "F")

    def result(self, x: Any, rows: int, dtype: DType, device: _core.Device) -> Any:
        """The same, with a column for each of x's."""
        return self.empty(x, (rows, *x.shape[1:]), dtype, device)


class CuPy(Library):
    def array(self, x: Any) -> Any:
        return x

    def device(self, x: Any) -> _core.Device:
        stream = sys.modules["cupy"].cuda.get_current_stream(x.device.id)
        return on_stream(x.device.id, stream.ptr, stream)

    def borrow(self, x: Any, dtype: DType, device: _core.Device) -> _core.Array:
        if x.dtype != dtype or not x.flags.f_contiguous:
            with x.device:
                x = x.astype(dtype, order="F")
        return _core.Array.borrow(device, x.__dlpack__(stream=-1))

    def can_share(self, x: Any) -> bool:
        return bool(x.flags.f_contiguous)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: DType, device: _core.Device) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, dtype, "F")


class Torch(Library):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.own = {dtype: getattr(self.torch, dtype.name, None) for dtype in TYPES}
        self.dtypes = {own: dtype for dtype, own in self.own.items()}

    def array(self, x: Any) -> Any:
        if x.requires_grad and self.torch.is_grad_enabled():
            raise Error("this tensor requires a gradient: use spargo.torch.solve, or detach it")
        return x

    def dtype(self, x: Any) -> DType:
        if x.dtype in self.dtypes:
            return self.dtypes[x.dtype]
        return np.dtype(np.complex64 if x.is_complex() else np.float32 if x.is_floating_point() else np.int32)

    def device(self, x: Any) -> _core.Device:
        if x.is_cuda:
            index = x.get_device()
            return on_stream(index, self.torch.cuda.current_stream(index).cuda_stream, None)
        if not x.is_cpu:
            raise Error(f"a tensor must be on the CPU or CUDA, and this one is on {x.device}")
        return opened("cpu")

    def borrow(self, x: Any, dtype: DType, device: _core.Device) -> _core.Array:
        if x.dtype != self.own[dtype] or not self.can_share(x):
            x = x.detach().to(self.own[dtype]).resolve_conj().resolve_neg().t().contiguous().t()
        return _core.Array.borrow(device, self.torch.utils.dlpack.to_dlpack(x))

    def can_share(self, x: Any) -> bool:
        return bool((x.t() if x.ndim == 2 else x).is_contiguous() and not x.is_conj() and not x.is_neg())

    def empty(self, like: Any, shape: tuple[int, ...], dtype: DType, device: _core.Device) -> Any:
        return like.new_empty_strided(shape, (1, shape[0])[: len(shape)], dtype=self.own[dtype])


@functools.lru_cache(maxsize=32)
def on_stream(index: int, stream: int, owner: object) -> _core.Device:
    """What is made on it keeps the stream's owner alive."""
    return opened(f"cuda:{index}").on_stream(stream, owner)


NUMPY = Library()
LIBRARIES: dict[type, Library] = {np.ndarray: NUMPY}


def library_of(x: Any) -> Library:
    """What is neither CuPy's, PyTorch's nor spargo's is left to ``numpy.asarray``."""
    kind = type(x)
    if kind not in LIBRARIES:
        roots = {base.__module__.partition(".")[0] for base in kind.__mro__}
        LIBRARIES[kind] = Torch() if "torch" in roots else CuPy() if "cupy" in roots else NUMPY
    return LIBRARIES[kind]


def borrowed(x: Any, dtype: DType, name: str, shape: tuple[int, ...]) -> _core.Array:
    """Any library's array, which must have that shape."""
    library = library_of(x)
    x = library.array(x)
    check_fits(library.dtype(x), dtype, name)
    if x.shape != shape:
        raise Error(f"{name} has shape {tuple(x.shape)}, and should have shape {shape}")
    return library.borrow(x, dtype, library.device(x))


ON_HOST = np.empty(0)
# The array that the running product or solve was given. Callbacks get its kind.
present: ContextVar[Any] = ContextVar("present", default=ON_HOST)


def mapped(
    operator: _core.Operator,
    x: Any,
    name: str,
    mode: _core.Mode,
    work: Callable[[_core.Array, _core.Array, DType], Result],
) -> tuple[Any, Result]:
    """Calls work(x, y, type) for a new y of x's kind. A complex x stays so, also for a real operator."""
    library = library_of(x)
    x = library.array(x)
    dtype = DTYPES[operator.type]
    if value_dtype(library.dtype(x)).kind == "c":
        dtype = np.result_type(dtype, np.complex64)
    rows, cols = operator.shape if mode is _core.Mode.plain else operator.shape[::-1]
    shape = tuple(x.shape)
    if len(shape) not in (1, 2) or shape[0] != cols or 0 in shape[1:]:
        raise Error(
            f"{name} has shape {shape}, and a {rows} x {cols} matrix needs ({cols},) or ({cols}, k > 0)"
        )
    device = library.device(x)
    y = library.result(x, rows, dtype, device)
    token = present.set(x)
    try:
        return y, work(library.borrow(x, dtype, device), library.borrow(y, dtype, device), dtype)
    finally:
        present.reset(token)


def applied(operator: _core.Operator, x: Any, mode: str, name: str = "x") -> Any:
    core_mode = chosen(mode, MODES, "mode")
    return mapped(operator, x, name, core_mode, lambda given, y, _: operator.apply(given, y, core_mode))[0]


def copy_like(like: Any, source: _core.Array) -> Any:
    """A copy of one vector, of the kind and on the device of `like`."""
    library, dtype = library_of(like), DTYPES[source.type]
    device = library.device(like)
    copy = library.empty(like, (source.size,), dtype, device)
    library.borrow(copy, dtype, device).copy_from(source)
    return copy
