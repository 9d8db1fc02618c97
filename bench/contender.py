"""Times one solver on the A.npz and any b.npy of a folder, and prints JSON. The other scripts run it."""

import ctypes
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

Figures = dict[str, float]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def check(A: Any, x: Any, b: Any) -> None:
    residual = np.linalg.norm(b - A @ x) / np.linalg.norm(b)
    if not residual < 1e-8:
        sys.exit(f"the residual is {residual:.1e}")


def with_spargo(A: Any, B: Any, _: str) -> Figures:
    import spargo

    found: list[Any] = []
    total = seconds(lambda: found.append(spargo.solve(A, B[:, 0], method="direct", device="cpu")[0]))
    F = spargo.factor(A)
    figures = {
        "total": total,
        "refactor": seconds(lambda: F.refactor(A.data)),
        "solve": min(seconds(lambda: found.append(F.solve(B[:, 0], refine=False))) for _ in range(2)),
        "columns": seconds(lambda: found.append(F.solve(B, refine=False))),
    }
    for x in found:
        check(A, x, B if x.ndim == 2 else B[:, 0])
    return figures


def peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def memory_of_spargo(A: Any, B: Any, _: str) -> Figures:
    """The process's peak beyond what it holds with A imported, over the bytes of the factors' entries."""
    import spargo

    matrix = spargo.SparseMatrix(A, device="cpu")
    Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
    before = peak_bytes()
    F = spargo.factor(matrix)
    peak = peak_bytes()
    return {"memory": (peak - before) / (F.entries * A.dtype.itemsize)}


def with_pardiso(A: Any, B: Any, kind: str) -> Figures:
    mkl = ctypes.CDLL(str(next(Path(sys.prefix, "lib").glob("libmkl_rt.so*"))))
    is_complex = A.dtype.kind == "c"
    code = {
        "cholesky": 4 if is_complex else 2,
        "ldl": 6 if is_complex else -2,
        "lu": 13 if is_complex else 11,
    }[kind]
    stored = A
    if kind != "lu":  # The upper triangle, with even the zeros of the diagonal.
        upper, diagonal = scipy.sparse.triu(A, format="coo"), np.arange(A.shape[0])
        places = np.concatenate([upper.row, diagonal]), np.concatenate([upper.col, diagonal])
        stored = scipy.sparse.csr_array((np.concatenate([upper.data, np.zeros(len(diagonal))]), places))
    state, iparm, status = np.zeros(64, np.int64), np.zeros(64, np.int32), np.zeros(1, np.int32)
    csr = stored.data, stored.indptr.astype(np.int32), stored.indices.astype(np.int32)
    X = np.zeros_like(B)

    def call(function: Any, *arguments: Any) -> None:
        arrays = [np.array([each], np.int32) if isinstance(each, int) else each for each in arguments]
        function(*(ctypes.c_void_p(None if each is None else each.ctypes.data) for each in arrays))

    def phase(number: int, columns: int = 1) -> float:
        arguments = state, 1, 1, code, number, A.shape[0], *csr, None, columns, iparm, 0, B, X, status
        taken = seconds(lambda: call(mkl.pardiso, *arguments))
        if status[0] != 0:
            sys.exit(f"error {status[0]}")
        return taken

    call(mkl.pardisoinit, state, code, iparm)
    iparm[1], iparm[7], iparm[34] = 3, 0, 1  # Its parallel ordering, no needless refinement, indices from 0.
    if code == -2:
        iparm[10] = iparm[12] = 1  # Scaling and matching.
    figures = {
        "total": phase(11) + phase(22) + phase(33),
        "solve": phase(33),
        "columns": phase(33, B.shape[1]),
    }
    check(A, X, B)
    figures["refactor"] = phase(22)
    phase(-1)
    return figures


def petsc_matrix(A: Any, kind: str) -> Any:
    from petsc4py import PETSc

    if A.dtype.kind == "c":
        sys.exit("does not apply")
    matrix = PETSc.Mat().createAIJWithArrays(A.shape, (A.indptr, A.indices, A.data))
    matrix.setOption(PETSc.Mat.Option.SYMMETRIC, kind != "lu")
    matrix.setOption(PETSc.Mat.Option.SPD, kind == "cholesky")
    return matrix


def time_petsc(solve: Callable[[Any, Any], None], matrix: Any, A: Any, B: Any) -> Figures:
    x, b = matrix.createVecs()
    b.setArray(B[:, 0])
    total = seconds(lambda: solve(b, x))
    check(A, x.getArray(), B[:, 0])
    return {"total": total}


def through_petsc(package: str) -> Callable[[Any, Any, str], Figures]:
    def run(A: Any, B: Any, kind: str) -> Figures:
        from petsc4py import PETSc

        if package == "cholmod" and kind != "cholesky":
            sys.exit("does not apply")
        PETSc.Options().setValue("mat_mumps_icntl_14", 100)  # Spare memory for delayed pivots.
        matrix, factors = petsc_matrix(A, kind), PETSc.PC().create()
        factors.setOperators(matrix)
        factors.setType("lu" if kind == "lu" else "cholesky")
        factors.setFactorSolverType(package)
        return time_petsc(factors.apply, matrix, A, B)

    return run


def with_hypre(A: Any, B: Any, kind: str) -> Figures:
    """BoomerAMG with HMIS and extended+i interpolation. It gives up after 200 iterations."""
    from petsc4py import PETSc

    if kind == "ldl" or not A.diagonal().all():
        sys.exit("does not apply")
    for name, value in {
        "coarsen_type": "HMIS",
        "interp_type": "ext+i",
        "P_max": 4,
        "strong_threshold": 0.25,
    }.items():
        PETSc.Options().setValue(f"pc_hypre_boomeramg_{name}", value)
    matrix, solver = petsc_matrix(A, kind), PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setType("cg" if kind == "cholesky" else "fgmres")
    solver.setNormType(PETSc.KSP.NormType.UNPRECONDITIONED)
    solver.setTolerances(rtol=0.9e-8, max_it=200)
    solver.getPC().setType("hypre")
    solver.setFromOptions()
    return time_petsc(solver.solve, matrix, A, B)


CONTENDERS = {
    "spargo": with_spargo,
    "memory": memory_of_spargo,
    "pardiso": with_pardiso,
    "mumps": through_petsc("mumps"),
    "cholmod": through_petsc("cholmod"),
    "hypre": with_hypre,
}


def main(name: str, folder: str, kind: str, rounds: str) -> None:
    A = scipy.sparse.csr_array(scipy.sparse.load_npz(f"{folder}/A.npz"))
    B = np.asfortranarray(A @ np.random.default_rng(0).uniform(-1, 1, (A.shape[0], 32)))
    if (given := Path(folder, "b.npy")).exists():
        B[:, 0] = np.load(given)
    all_rounds = [CONTENDERS[name](A, B, kind) for _ in range(int(rounds))]
    print(json.dumps({key: min(each[key] for each in all_rounds) for key in all_rounds[0]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
