"""Time to solution on the assembled systems of systems.py. Each suite prints its targets too.

PARDISO comes from the package mkl. MUMPS, CHOLMOD and hypre come from conda-forge's petsc4py, whose Python
--petsc-python names. With --device cuda the arrays are CuPy's.
"""

import argparse
import importlib
import json
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from systems import SYSTEMS, System, assemble

import spargo
from direct import contender_on, summarise

RTOL = 1e-8


def stored(name: str, rows: int, seed: int, folder: Path) -> Path:
    path = folder / f"{name}-{rows}-{seed}.pickle"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(assemble(name, rows, seed)))
    return path


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.cupy = importlib.import_module("cupy") if arguments.device.startswith("cuda") else None

    def each_system(self, rows: int | None = None) -> Iterator[tuple[str, System]]:
        given, names = self.arguments, self.arguments.names or list(SYSTEMS)
        with ProcessPoolExecutor() as pool:
            jobs = [pool.submit(stored, name, rows or given.rows, given.seed, given.keep) for name in names]
        for name, job in zip(names, jobs, strict=True):
            yield name, pickle.loads(job.result().read_bytes())

    def put(self, value: Any) -> Any:
        if not self.cupy:
            return value
        if scipy.sparse.issparse(value):
            return importlib.import_module("cupyx.scipy.sparse").csr_matrix(scipy.sparse.csr_matrix(value))
        return self.cupy.asarray(value)

    def timed(self, work: Callable[..., Any], *given: Any, **options: Any) -> tuple[float, Any]:
        if self.cupy:
            self.cupy.cuda.runtime.deviceSynchronize()
        start = time.perf_counter()
        result = work(*given, **options)
        if self.cupy:
            self.cupy.cuda.runtime.deviceSynchronize()
        return time.perf_counter() - start, result

    def check(self, A: Any, x: Any, b: Any) -> None:
        residual = np.linalg.norm(b - A @ (x.get() if self.cupy else x)) / np.linalg.norm(b)
        if not residual <= 1.01 * RTOL:
            sys.exit(f"the residual is {residual:.1e}")

    def solve(self, system: System, **options: Any) -> tuple[float, spargo.Report]:
        """The least seconds from CSR arrays to x, which are infinite where it did not converge."""
        A, b, least = self.put(system.A), self.put(system.b), np.inf
        for _ in range(self.arguments.rounds + bool(self.cupy)):  # A GPU's first round compiles.
            seconds, (x, report) = self.timed(
                spargo.solve, A, b, device=self.arguments.device, rtol=RTOL, check=False, **options
            )
            if not report.converged:
                break
            self.check(system.A, x, system.b)
            least = min(least, seconds)
        return least, report

    def drift(self, system: System, steps: int = 20) -> float:
        """The mean seconds of an update and a solve. Each step scales rows and columns by a random walk."""
        A, b, total = system.A.copy(), self.put(system.b), 0.0
        solver = spargo.Solver(self.put(A), device=self.arguments.device, rtol=RTOL)
        solver.solve(b)
        rng = np.random.default_rng(1)
        for _ in range(steps):
            scale = rng.uniform(0.99, 1.01, A.shape[0])
            A.data *= np.repeat(scale, np.diff(A.indptr)) * scale[A.indices]
            of_update, _ = self.timed(solver.update, self.put(A.data))
            of_solve, (x, _) = self.timed(solver.solve, b)
            self.check(A, x, system.b)
            total += of_update + of_solve
        return total / steps


def plan_of(report: spargo.Report) -> str:
    return ", ".join(f"{each.method}+{each.precond} {each.iterations}" for each in report.attempts)


def race(bench: Bench) -> None:
    """With no options, against the fastest peer; and drifting values against PARDISO's refactoring."""
    given, results = bench.arguments, []
    ratios: dict[str, list[float]] = {"total": [], "drift": []}
    for name, system in bench.each_system():
        seconds, report = bench.solve(system)
        times = {"spargo": seconds}
        line = f"{name:12}{system.A.shape[0]:8} rows {seconds:8.3g} s"
        if given.device == "cpu":
            with contender_on(system.A, given, system.b) as run:
                peers = {peer: run(peer) for peer in ("pardiso", "mumps", "cholmod", "hypre")}
            times |= {peer: found["total"] for peer, found in peers.items() if found}
            # hypre has one of the cores, and counts as if it gained in full from two.
            if others := [
                each / (2 if peer == "hypre" else 1) for peer, each in times.items() if peer != "spargo"
            ]:
                ratios["total"].append(min(others) / seconds)
                line += f" ({ratios['total'][-1]:.2f}x)"
            if pardiso := peers["pardiso"]:
                ratios["drift"].append((pardiso["refactor"] + pardiso["solve"]) / bench.drift(system))
                line += f", drift {ratios['drift'][-1]:.2f}x"
        else:
            times["spargo, direct"] = bench.solve(system, method="direct")[0]
        print(line, plan_of(report), flush=True)
        results.append({"case": name, "rows": system.A.shape[0], "plan": plan_of(report), "seconds": times})
    summarise(ratios, {"total": "2.5, and none under 1", "drift": "2, and none under 0.9"})
    if given.json:
        given.json.write_text(json.dumps(results, indent=1) + "\n")


def plans(bench: Bench) -> None:
    """The automatic choice against the best plan that can be named with no hints."""
    ratios = []
    for name, system in bench.each_system():
        automatic, report = bench.solve(system)
        best = bench.solve(system, method="direct")[0], "direct"
        short = (
            "cocg"
            if system.A.dtype.kind == "c"
            else "cg"
            if abs(system.A - system.A.T).max() <= 1e-12 * abs(system.A).max()
            else "bicgstab"
        )
        strong = "cg" if short == "cg" else "gmres"
        factors = "ic0" if short == "cg" else "ilu0"
        for method, precond in ("gmres", "schur"), (strong, "amg"), (short, "jacobi"), (short, factors):
            # Some iterations show how many can still win.
            trial = bench.solve(system, method=method, precond=precond, max_iters=32)[1]
            if trial.reason in ("converged", "max_iters"):
                cap = int(2 * best[0] / trial.solve_seconds * trial.iterations) + 1
                best = min(
                    best,
                    (
                        bench.solve(system, method=method, precond=precond, max_iters=cap)[0],
                        f"{method}+{precond}",
                    ),
                )
        ratios.append(automatic / best[0])
        print(
            f"{name:12}{automatic:9.3g} s, {ratios[-1]:.2f} times {best[1]:16}", plan_of(report), flush=True
        )
    summarise({"auto": ratios}, {"auto": "never over 2"})


def iterations(bench: Bench) -> None:
    """With the hints and the preconditioner named, at a tenth of the rows and at all."""
    bars = {"heat3d_p2": 35, "beam": 30, "transport3d": 80, "eddy3d": 35, "stokes3d": 100, "rubber": 150}
    bench.arguments.names = bench.arguments.names or list(bars)
    for (name, small), (_, large) in zip(
        bench.each_system(bench.arguments.rows // 10), bench.each_system(), strict=True
    ):
        precond = "ams" if "ams" in large.hints else "schur" if "fields" in large.hints else "amg"
        (_, before), (seconds, after) = (
            bench.solve(each, precond=precond, **each.hints) for each in (small, large)
        )
        target = f"; the target is {bars[name]}, and at most 1.5 times the first" if name in bars else ""
        counts = f"{before.iterations} and {after.iterations} iterations"
        print(f"{name:12}{precond:6}{seconds:9.3g} s, {counts}{target}", flush=True)


def columns(bench: Bench) -> None:
    """32 random columns together, against a solve for each with the same multigrid set-up."""
    given, ratios = bench.arguments, []
    given.names = given.names or ["heat3d", "beam", "reservoir"]
    for name, system in bench.each_system():
        B = np.random.default_rng(given.seed).standard_normal((system.A.shape[0], 32))
        block, each = bench.put(B), [bench.put(column.copy()) for column in B.T]
        solver = spargo.Solver(bench.put(system.A), device=given.device, precond="amg", rtol=RTOL)
        together = apart = np.inf
        for _ in range(given.rounds + 1):
            seconds, (X, report) = bench.timed(solver.solve, block)
            together = min(together, seconds)
            apart = min(apart, sum(bench.timed(solver.solve, b)[0] for b in each))
        for j in range(32):
            bench.check(system.A, X[:, j], B[:, j])
        ratios.append(apart / together)
        counts = [column.iterations for column in report.columns]
        print(
            f"{name:12}{system.A.shape[0]:8} rows {together:8.3g} s together, {apart:8.3g} s apart",
            f"({ratios[-1]:.2f}x), {min(counts)} to {max(counts)} iterations",
            flush=True,
        )
    summarise({"columns": ratios}, {"columns": "2.5; on a GPU at 100,000 rows, 5"})


def main() -> None:
    suites = {suite.__name__: suite for suite in (race, plans, iterations, columns)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("names", nargs="*", help=f"by default all of {', '.join(SYSTEMS)}")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--petsc-python", default=sys.executable)
    parser.add_argument(
        "--keep", type=Path, default=Path("build/systems"), help="where the assembled systems stay"
    )
    parser.add_argument("--json", type=Path, help="a file for the results of race, which chart.py draws")
    arguments = parser.parse_intermixed_args()
    suites[arguments.suite](Bench(arguments))


if __name__ == "__main__":
    main()
