"""Solves across MPI ranks, on a communicator of mpi4py.

Each rank gives a run of the rows, in the order of the ranks, and its entries of the vectors. A rank may
have none. Every call is collective, and an error on one rank is raised on all.
"""

import os
import weakref
from typing import Any, Literal, Unpack

import numpy as np

from . import _core
from ._arrays import DTYPES, MODES, DType, chosen, library_of
from ._devices import placed
from ._errors import Error
from ._matrix import SparseMatrix, common_dtype, entries_of, matrix_on, renewed, to_scipy
from ._operator import is_operator
from ._options import Mode, Options, flattened, watching, with_arrays_borrowed
from ._report import Report
from ._solver import REUSES, solved
from ._transport import Meeting, Ranks

__all__ = ["Solver", "read_matrix", "solve"]


class Solver:
    """The set-up for solving with one distributed matrix.

    Args:
        A: This rank's rows with all columns, as a SciPy, CuPy or PyTorch matrix.
        comm: By default ``MPI.COMM_WORLD``.
        device: By default that of A. With a name that has no number, a node's ranks take its GPUs in turn.
            For a matrix on the host it is a GPU from 2 million entries on a rank.
        dtype: What it solves in. By default the common type of the ranks' A.
        **options: See `spargo.Options`. Those with a row for each of A's have this rank's rows.
            `precond` is a name, and there is no `callback`.
    """

    def __init__(
        self,
        A: Any,
        comm: Any = None,
        *,
        device: object = None,
        dtype: Any = None,
        **options: Unpack[Options],
    ) -> None:
        self._set_up(A, comm, device, dtype, None, options)

    def _set_up(self, A: Any, comm: Any, device: object, dtype: Any, b: Any, options: Options) -> None:
        ranks = self._ranks = Ranks.of(comm)
        with Meeting(ranks) as meeting:
            if is_operator(A) and not isinstance(A, SparseMatrix):
                raise Error("across ranks, A must be a matrix with stored entries, and not an operator")
            entries = entries_of(A)
            home = library_of(entries.values).device(entries.values)
            own = (common_dtype(entries.dtype, b, dtype), entries.values.shape[0], entries.shape[0])
            dtypes, counts, sizes = zip(*meeting.hear(own), strict=True)
        self.rows = range(sum(sizes[: ranks.comm.rank]), sum(sizes[: ranks.comm.rank + 1]))
        """The global numbers of this rank's rows."""

        name = _core.automatic_device(max(counts)) if device in (None, "auto") else str(device)
        name = ranks.core.device_for(name)
        with Meeting(ranks):
            target = placed(None if device in (None, "auto") else name, home, name)
            self._own: SparseMatrix = matrix_on(entries, target, np.result_type(*dtypes))
            settings = flattened(options)
            if "callback" in settings or not isinstance(settings.get("precond", ""), str):
                raise Error("across ranks, precond must be a name, and there is no callback; monitor serves")
            monitor = settings.pop("monitor", None)
            self._watch = monitor and watching(monitor, None)
            settings = with_arrays_borrowed(settings, len(self.rows))
            _core.check_options(settings)
        self._operator = ranks.core.joined(self._own._operator, None)
        watch = self._watch and weakref.proxy(self._watch)
        self._solver = _core.Solver.make(self._operator, None, settings, watch, False)

    @property
    def shape(self) -> tuple[int, int]:
        """That of the whole matrix."""
        return self._own.shape[1], self._own.shape[1]

    @property
    def dtype(self) -> DType:
        """What it solves in."""
        return DTYPES[self._operator.type]

    @property
    def device(self) -> str:
        """The name of this rank's device."""
        return self._operator.device.name

    def solve(
        self, b: Any, x0: Any = None, *, mode: Mode = "plain", check: bool = True
    ) -> tuple[Any, Report]:
        """As `spargo.Solver.solve`, for this rank's rows of b, x0 and x. All ranks get the same verdict."""
        with Meeting(self._ranks) as meeting:

            def together(given: _core.Array, *rest: Any) -> Any:
                columns = f"{given.columns} columns of {DTYPES[given.type]}"
                meeting.agree_on(f"b with {columns}, {mode=} and check={bool(check)}")
                return self._solver.solve(given, *rest)

            return solved(together, self._operator, b, x0, chosen(mode, MODES, "mode"), check)

    def update(self, A: Any, reuse: Literal["nothing", "structure", "everything"] = "structure") -> None:
        """As `spargo.Solver.update`, from this rank's rows or their values. It reuses the routes."""
        with Meeting(self._ranks) as meeting:
            core_reuse = chosen(reuse, REUSES, "reuse")
            own = renewed(self._own, A)
            if own.shape != self._own.shape:
                raise Error(f"the new rows have shape {own.shape}, and the old ones {self._own.shape}")
            meeting.agree_on(f"{reuse=}")
        operator = self._ranks.core.joined(
            own._operator, self._operator if own._pattern is self._own._pattern else None
        )
        self._solver = self._solver.updated(operator, core_reuse)
        self._own, self._operator = own, operator

    def __repr__(self) -> str:
        share = f"{len(self.rows)} of {self.shape[0]} rows of {self.dtype}"
        return f"<spargo.mpi.Solver for {share}, on {self.device}>"


def solve(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    comm: Any = None,
    mode: Mode = "plain",
    check: bool = True,
    device: object = None,
    dtype: Any = None,
    **options: Unpack[Options],
) -> tuple[Any, Report]:
    """As `spargo.solve`, from this rank's rows of A and b. It gives this rank's rows of x, and a report."""
    with Meeting(Ranks.of(comm)):
        b = library_of(b).array(b)
    solver = object.__new__(Solver)
    solver._set_up(A, comm, device, dtype, b, options)
    return solver.solve(b, x0, mode=mode, check=check)


def read_matrix(path: str | os.PathLike[str], comm: Any = None) -> Any:
    """This rank's share of the rows of what `spargo.read_matrix` reads, as a ``csr_array``."""
    ranks = Ranks.of(comm)
    with Meeting(ranks):
        source = os.fsencode(path)
    return to_scipy(ranks.core.read_rows(source))
