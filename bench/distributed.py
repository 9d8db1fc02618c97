"""The assembled systems of systems.py on MPI ranks, with one thread each. Each suite prints its targets too.

`solved` needs mpi4py, and `cuts` and `petsc` need pymetis. The programs come from the build folder's bin.
"""

import argparse
import importlib
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from assembled import Bench
from systems import System

import spargo

Arguments = argparse.Namespace
HYPRE = " -pc_hypre_boomeramg_".join(
    ["-pc_type hypre", "coarsen_type HMIS", "interp_type ext+i", "P_max 4", "no_CF"]
)
PETSC_OPTIONS = {
    "GAMG": "-pc_type gamg",
    "hypre": f"{HYPRE} -pc_hypre_boomeramg_strong_threshold 0.5",
    "hypre, aggressive": f"{HYPRE} -pc_hypre_boomeramg_agg_nl 1",
}


def on_ranks(ranks: int, *command: object) -> str:
    words = ["mpiexec", "--oversubscribe", "--use-hwthread-cpus", "-n", str(ranks), *map(str, command)]
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        words, env=os.environ | threads, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def coordinates_of(system: System) -> Any:
    return system.hints.get("amg", {}).get("coordinates")


def save(folder: str, A: Any, b: Any, coordinates: Any) -> None:
    arrays = {"offsets": A.indptr.astype(np.int64), "columns": A.indices.astype(np.int32), "values": A.data}
    for name, array in (arrays | {"vector": b, "result": b, "coordinates": coordinates}).items():
        if array is not None:
            np.ascontiguousarray(array).tofile(Path(folder, name))


def ours(given: Arguments, folder: str, rows: int, ranks: int, rounds: int) -> dict[str, float]:
    """The least of each figure over the rounds."""
    lines = on_ranks(ranks, given.bin / "spargo-bench-ranks", "mesh", f"{folder}/", rows, rounds).splitlines()
    figures = [json.loads(line) for line in lines]
    return {key: min(each[key] for each in figures) for key in figures[0]}


def metis_parts(A: Any, parts: int, node_size: int = 1) -> Any:
    """The part of each row."""
    pymetis = importlib.import_module("pymetis")
    entries = A.tocoo()
    i, j = entries.row // node_size, entries.col // node_size
    i, j, nodes = i[i != j], j[i != j], A.shape[0] // node_size
    graph = scipy.sparse.csr_array((np.ones(2 * len(i)), (np.r_[i, j], np.r_[j, i])), (nodes, nodes))
    part = pymetis.part_graph(parts, pymetis.CSRAdjacency(graph.indptr, graph.indices), recursive=False)[1]
    return np.repeat(part, node_size)


def scaling(given: Arguments) -> None:
    """Multigrid, with coordinates where a system has them. `poisson3d` has 100 points along a side."""
    given.names = given.names or ["heat3d"]
    grid = spargo.read_matrix("gallery:poisson3d:100") if given.names == ["poisson3d"] else None
    systems = Bench(given).each_system() if grid is None else [("poisson3d", System(grid, np.ones(10**6)))]
    for name, system in systems:
        with tempfile.TemporaryDirectory() as folder:
            save(folder, system.A, system.b, coordinates_of(system))
            first: dict[str, float] = {}
            for ranks in given.ranks:
                own = ours(given, folder, len(system.b), ranks, given.rounds)
                own |= {"whole": own["set_up"] + own["solve"], "again": own["update"] + own["next_solve"]}
                first = first or own
                gain = {key: first[key] / own[key] for key in own}
                print(
                    f"{name} on {ranks}: {own['iterations']} iterations; "
                    f"set-up {own['set_up']:.3f} s and solve {own['solve']:.3f} s ({gain['whole']:.1f}x); "
                    f"update {own['update']:.3f} s and solve {own['next_solve']:.3f} s "
                    f"({gain['again']:.1f}x); {own['megabytes']:.0f} MB (1/{gain['megabytes']:.1f})",
                    flush=True,
                )
    print("The targets on 16 ranks are 5x (a grid 7x), 8x, 1.3 times the iterations and 1/8 of the memory.")


def cuts(given: Arguments) -> None:
    """The entries that cross ranks, beside METIS's k-way partition."""
    for name, system in Bench(given).each_system():
        A = scipy.sparse.csr_array((np.ones(system.A.nnz), system.A.indices, system.A.indptr))
        entries = A.tocoo()
        with tempfile.TemporaryDirectory() as folder:
            save(folder, A, None, None)
            for ranks in (count for count in given.ranks if count > 1):
                own, part = ours(given, folder, A.shape[0], ranks, 0), metis_parts(A, ranks)
                ratio = own["cut"] / np.count_nonzero(part[entries.row] != part[entries.col])
                balance = own["most_rows"] * ranks / A.shape[0]
                print(f"{name:12} on {ranks:2}: {ratio:.2f} times METIS, balance {balance:.3f}", flush=True)
    print("The targets are 1.25 and 1.05.")


def petsc(given: Arguments) -> None:
    """On 2 ranks, from the given numbering, beside PETSc on METIS's partition. That is not timed."""
    given.names = given.names or ["heat3d", "beam"]
    for name, system in Bench(given).each_system():
        A, b, places = system.A, system.b, coordinates_of(system)
        with tempfile.TemporaryDirectory() as folder:
            save(folder, A, b, places)
            own = ours(given, folder, len(b), 2, given.rounds)
            seconds = own["set_up"] + own["solve"]
            print(f"{name}: spargo {seconds:.2f} s")
            part = metis_parts(A, 2, 1 if places is None else 3)
            order = np.argsort(part, kind="stable")
            A, b = A[order][:, order].sorted_indices(), b[order]
            save(folder, A, b, None if places is None else places.ravel()[order])
            np.searchsorted(part[order], np.arange(3)).tofile(Path(folder, "bounds"))
            for peer, options in PETSC_OPTIONS.items():
                command = (given.bin / "spargo-bench-petsc", f"{folder}/", len(b), options, 1)
                theirs = min(float(on_ranks(2, *command)) for _ in range(given.rounds))
                residual = np.linalg.norm(b - A @ np.fromfile(Path(folder, "result"))) / np.linalg.norm(b)
                print(
                    f"  {peer}: {theirs:.2f} s ({theirs / seconds:.2f}x), residual {residual:.0e}", flush=True
                )
    print("The target is 1.5x against the fastest.")


def solved(given: Arguments) -> None:
    """With no options."""
    names = [name for name, _ in Bench(given).each_system()]
    files = [given.keep / f"{name}-{given.rows}-{given.seed}.pickle" for name in names]
    for ranks in given.ranks:
        print(on_ranks(ranks, sys.executable, __file__, "as_rank", *files), end="", flush=True)


def as_rank(given: Arguments) -> None:
    """One rank's part in `solved`."""
    world = importlib.import_module("mpi4py.MPI").COMM_WORLD
    for path in map(Path, given.names):
        system = pickle.loads(path.read_bytes())
        own = slice(*(len(system.b) * rank // world.size for rank in (world.rank, world.rank + 1)))
        A, b = system.A[own], system.b[own]
        world.Barrier()
        start = time.perf_counter()
        x, report = spargo.mpi.solve(A, b, device="cpu", check=False)
        seconds, parts = time.perf_counter() - start, world.gather(x)
        if world.rank == 0:
            residual = np.linalg.norm(system.b - system.A @ np.concatenate(parts)) / np.linalg.norm(system.b)
            plans = ", ".join(f"{each.method} {each.precond} {each.iterations}" for each in report.attempts)
            print(
                f"{path.stem} on {world.size}: {report.reason} to {residual:.0e} in {seconds:.2f} s; {plans}"
            )


def main() -> None:
    suites = {suite.__name__: suite for suite in (scaling, cuts, petsc, solved, as_rank)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 3, 16])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("build/systems"), help="where systems are stored")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.set_defaults(device="cpu")
    given = parser.parse_intermixed_args()
    suites[given.suite](given)


if __name__ == "__main__":
    main()
