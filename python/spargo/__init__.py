"""Solves sparse linear systems, and differentiates their solutions, on GPUs and CPUs.

``x, report = spargo.solve(A, b)`` takes SciPy, NumPy, CuPy or PyTorch objects, and x is of b's kind.
``spargo.scipy`` has SciPy's own signatures, and ``spargo.torch`` works with autograd.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from . import _core
from ._batch import BatchOptions, BatchReports, BatchSolver, solve_batch
from ._devices import Device, DeviceInfo, MemoryUse, devices
from ._errors import Error, NotConverged, OutOfMemory
from ._factorization import Factorization, Inertia, factor
from ._matrix import SparseMatrix, read_matrix
from ._operator import Operator
from ._options import Options, Progress
from ._report import Attempt, AttemptCost, LevelSize, Report, RowScale
from ._solver import Gradient, Solver, preconditioner, solve
from ._triangular import TriangularSolver, solve_triangular
from ._vector import Scalar, Vector

__version__: str = _core.version()

__all__ = [
    "Attempt",
    "AttemptCost",
    "BatchOptions",
    "BatchReports",
    "BatchSolver",
    "Device",
    "DeviceInfo",
    "Error",
    "Factorization",
    "Gradient",
    "Inertia",
    "LevelSize",
    "MemoryUse",
    "NotConverged",
    "Operator",
    "Options",
    "OutOfMemory",
    "Progress",
    "Report",
    "RowScale",
    "Scalar",
    "Solver",
    "SparseMatrix",
    "TriangularSolver",
    "Vector",
    "devices",
    "factor",
    "preconditioner",
    "read_matrix",
    "solve",
    "solve_batch",
    "solve_triangular",
]

# Tracebacks and pickles then name no private module.
for _name in __all__:
    globals()[_name].__module__ = __name__

if TYPE_CHECKING:
    from . import mpi as mpi
    from . import scipy as scipy
    from . import torch as torch
else:

    def __getattr__(name: str) -> ModuleType:
        if name in ("mpi", "scipy", "torch"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module 'spargo' has no attribute {name!r}")
