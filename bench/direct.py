"""The direct solver beside PARDISO, MUMPS, CHOLMOD and SuperLU. Each suite prints its targets too.

The matrices are files or gallery names. PARDISO comes from the package mkl. MUMPS and CHOLMOD come from
conda-forge's petsc4py, whose Python --petsc-python names.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

import spargo

GALLERY = ["gallery:poisson2d:316", "gallery:cloud:46", "gallery:elasticity3d:32", "gallery:convdiff3d:46"]
Run = Callable[..., dict[str, float]]


@contextmanager
def contender_on(A: Any, arguments: argparse.Namespace, b: Any = None) -> Iterator[Run]:
    """A function that runs a contender on that matrix, in a process of its own."""
    kind = spargo.factor(A, precision="single").kind
    with tempfile.TemporaryDirectory() as folder:
        scipy.sparse.save_npz(f"{folder}/A.npz", A, compressed=False)
        if b is not None:
            np.save(f"{folder}/b.npy", b)

        def run(name: str, rounds: int = arguments.rounds, **variables: str) -> dict[str, float]:
            python = arguments.petsc_python if name in ("mumps", "cholmod", "hypre") else sys.executable
            command = [python, str(Path(__file__).with_name("contender.py")), name, folder, kind, str(rounds)]
            done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
            if done.returncode == 0:
                return dict(
                    json.loads(next(line for line in done.stdout.splitlines() if line.startswith("{")))
                )
            cause = (done.stderr.strip().splitlines() or ["it crashed"])[-1]
            if name in ("spargo", "memory"):
                sys.exit(f"spargo failed: {cause}")
            print(f"  no {name}: {cause}")
            return {}

        yield run


def each_matrix(arguments: argparse.Namespace) -> Iterator[tuple[str, Run]]:
    for source in arguments.matrices or GALLERY:
        with contender_on(spargo.read_matrix(source), arguments) as run:
            yield Path(source).stem, run


def summarise(ratios: dict[str, list[float]], targets: dict[str, str]) -> None:
    for key, found in ratios.items():
        if found:
            spread = f"from {min(found):.2f} to {max(found):.2f}"
            print(
                f"{key}: mean {statistics.geometric_mean(found):.2f}, {spread}; the target is {targets[key]}"
            )


def peers(arguments: argparse.Namespace) -> None:
    """From the matrix to x against the fastest peer, and the later steps against PARDISO."""
    targets = {"total": "1.5, and none under 0.9", "refactor": "1", "solve": "1.5", "columns": "1.5"}
    ratios: dict[str, list[float]] = {key: [] for key in targets}
    for name, run in each_matrix(arguments):
        ours, theirs = run("spargo"), [run(peer) for peer in ("pardiso", "mumps", "cholmod")]
        cells = []
        for key, found in ratios.items():
            cells.append(f"{key} {ours[key]:.4g} s")
            if times := [each[key] for each in theirs if key in each]:
                found.append(min(times) / ours[key])
                cells[-1] += f" ({found[-1]:.2f}x)"
        print(f"{name:24}", *cells, flush=True)
    summarise(ratios, targets)


def threads(arguments: argparse.Namespace) -> None:
    """Refactoring on all threads against one."""
    ratios = []
    for name, run in each_matrix(arguments):
        ours, alone = run("spargo"), run("spargo", OMP_NUM_THREADS="1")
        ratios.append(alone["refactor"] / ours["refactor"])
        print(f"{name:24}{ours['refactor']:8.3f} s{ratios[-1]:8.2f}x", flush=True)
    summarise({"speed-up": ratios}, {"speed-up": "8 on 16 cores, in three dimensions"})


def memory(arguments: argparse.Namespace) -> None:
    """The peak of the process beyond A, over the factors' bytes."""
    ratios = []
    for name, run in each_matrix(arguments):
        ratios.append(run("memory", rounds=1)["memory"])
        print(f"{name:24}{ratios[-1]:8.2f}", flush=True)
    summarise({"memory": ratios}, {"memory": "at most 1.5, in three dimensions"})


def small(arguments: argparse.Namespace) -> None:
    """Whole calls against SciPy's splu, in turns, so that the fixed cost of a call counts."""
    ways: dict[str, Callable[[Any, Any], Any]] = {
        "splu": lambda A, b: scipy.sparse.linalg.splu(A).solve(b),
        "solve": lambda A, b: spargo.solve(A, b, device="cpu")[0],
        "factor": lambda A, b: spargo.factor(A).solve(b),
    }
    ratios: dict[str, list[float]] = {"solve": [], "factor": []}
    for source in arguments.matrices or ["gallery:poisson2d:40", "gallery:convdiff3d:12"]:
        A = spargo.read_matrix(source).tocsc()
        b = A @ np.random.default_rng(0).uniform(1, 2, A.shape[0])
        least, began = dict.fromkeys(ways, np.inf), time.perf_counter()
        while time.perf_counter() - began < 0.1 * arguments.rounds:
            for way, solve in ways.items():
                start = time.perf_counter()
                x = solve(A, b)
                least[way] = min(least[way], time.perf_counter() - start)
                if not np.linalg.norm(b - A @ x) <= 1.05e-8 * np.linalg.norm(b):
                    sys.exit(f"{way} is wrong on {source}")
        for way, found in ratios.items():
            found.append(least["splu"] / least[way])
        print(
            f"{Path(source).name:24}{1e3 * least['splu']:9.2f} ms",
            *(f"{way} {found[-1]:.2f}x" for way, found in ratios.items()),
        )
    summarise(ratios, dict.fromkeys(ratios, "2.5, and none under 0.7"))


def gpu(arguments: argparse.Namespace) -> None:
    """Our own times on a device. With CUDA the arrays are CuPy's, and otherwise their copies count too."""
    cupy = importlib.import_module("cupy") if arguments.device.startswith("cuda") else None
    put = cupy.asarray if cupy else np.asarray

    def least_milliseconds(work: Callable[..., object], *given: Any, **options: Any) -> float:
        least = np.inf
        for _ in range(arguments.rounds + 1):
            start = time.perf_counter()
            work(*given, **options)
            if cupy:
                cupy.cuda.runtime.deviceSynchronize()
            least = min(least, time.perf_counter() - start)
        return 1e3 * least

    for source in arguments.matrices or GALLERY:
        A = spargo.read_matrix(source)
        B = put(np.asfortranarray(A @ np.random.default_rng(0).uniform(1, 2, (A.shape[0], 32))))
        A = (
            importlib.import_module("cupyx.scipy.sparse").csr_matrix(scipy.sparse.csr_matrix(A))
            if cupy
            else A
        )
        times = {
            "total": least_milliseconds(spargo.solve, A, B[:, 0], method="direct", device=arguments.device)
        }
        F = spargo.factor(A, device=arguments.device)
        times["refactor"] = least_milliseconds(F.refactor, A.data)
        times["solve"] = least_milliseconds(F.solve, B[:, 0], refine=False)
        times["columns"] = least_milliseconds(F.solve, B, refine=False)
        if F.device == "cpu" or not abs(B - A @ F.solve(B, refine=False)).max() <= 1e-8 * abs(B).max():
            sys.exit(f"the factors of {source} are wrong, or have left the device")
        print(
            f"{Path(source).stem:24}", *(f"{key} {value:.3g} ms" for key, value in times.items()), flush=True
        )
        del F


def main() -> None:
    suites = {suite.__name__: suite for suite in (peers, threads, memory, small, gpu)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("matrices", nargs="*")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--petsc-python", default=sys.executable)
    parser.add_argument("--device", default="cuda", help="for the suite gpu")
    arguments = parser.parse_intermixed_args()
    suites[arguments.suite](arguments)


if __name__ == "__main__":
    main()
