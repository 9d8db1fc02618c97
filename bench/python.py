"""The Python package beside SciPy and CuPy. Each suite prints a table, and its target beside the figure."""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse.linalg

import spargo


def medians(rounds: int, *contenders: Callable[[], object]) -> list[float]:
    """Seconds, after a warm-up. The contenders take turns, and one that takes over 10 s runs once."""
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(1 + rounds):
        for run, own in zip(contenders, times, strict=True):
            if own and own[0] > 10:
                continue
            start = time.perf_counter()
            run()
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:] or own) for own in times]


def residual(A: Any, x: Any, b: Any) -> float:
    return float((abs(b - A @ x) ** 2).sum() / (abs(b) ** 2).sum()) ** 0.5  # type: ignore[no-any-return]


def calls(arguments: argparse.Namespace) -> None:
    """What a call takes beyond the library's own clocks, on a system of 16 rows."""
    A, b = spargo.read_matrix("gallery:poisson2d:4"), np.ones(16)
    sides: dict[str, Any] = {"numpy": b}
    if "torch" in arguments.libraries:
        import torch

        sides["torch"] = torch.tensor(b, device=arguments.device)
    if "cupy" in arguments.libraries:
        import cupy

        sides["cupy"] = cupy.array(b)
    options: Any = {"device": arguments.device, "method": "cg", "precond": "jacobi"}
    solver = spargo.Solver(A, **options)

    def beyond(run: Callable[[], tuple[Any, spargo.Report]], sets_up: bool) -> float:
        times = []
        for _ in range(2000):
            start = time.perf_counter()
            _, report = run()
            times.append(time.perf_counter() - start - report.solve_seconds - sets_up * report.setup_seconds)
        return 1e6 * statistics.median(times)

    print(f"{'b':8}{'Solver.solve':>14}{'solve, importing A':>22}   µs; the first should be under 50")
    for name, side in sides.items():
        kept = beyond(lambda side=side: solver.solve(side), False)  # type: ignore[misc]
        fresh = beyond(lambda side=side: spargo.solve(A, side, **options), True)  # type: ignore[misc]
        print(f"{name:8}{kept:14.1f}{fresh:22.1f}")


def cg(arguments: argparse.Namespace) -> None:
    """Jacobi-CG to 1e-8 from CuPy's matrix. Each side's time includes its set-up."""
    import cupy
    import cupyx.scipy.sparse.linalg

    A = cupyx.scipy.sparse.csr_matrix(spargo.read_matrix("gallery:poisson3d:100"))
    b = cupy.array(np.random.default_rng(0).uniform(-1, 1, A.shape[0]))
    solver = spargo.Solver(A, method="cg", precond="jacobi")

    def theirs() -> Any:
        inverse = 1 / A.diagonal()
        M = cupyx.scipy.sparse.linalg.LinearOperator(A.shape, lambda r: inverse * r, dtype=A.dtype)
        x = cupyx.scipy.sparse.linalg.cg(A, b, rtol=1e-8, M=M)[0]
        cupy.cuda.get_current_stream().synchronize()
        return x

    contenders: dict[str, Callable[[], Any]] = {
        "CuPy cg": theirs,
        "spargo.solve": lambda: spargo.solve(A, b, method="cg", precond="jacobi")[0],
        "Solver.solve": lambda: solver.solve(b)[0],
    }
    times = medians(arguments.rounds, *contenders.values())
    print(f"{'poisson3d:100':16}{'ms':>8}{'residual':>10}{'speed-up':>10}   the target is 3")
    for (name, run), seconds in zip(contenders.items(), times, strict=True):
        print(f"{name:16}{1e3 * seconds:8.2f}{residual(A, run(), b):10.1e}{times[0] / seconds:10.2f}")


def compare_with_spsolve(name: str, A: Any, rounds: int) -> list[float]:
    """The speed-ups of spargo.solve and spargo.scipy.spsolve. SciPy gets the format that it wants."""
    A = A.tocsc()
    b = A @ np.random.default_rng(0).uniform(-1, 1, A.shape[0])
    answers: list[Any] = [None] * 3
    contenders = [
        lambda: answers.__setitem__(0, scipy.sparse.linalg.spsolve(A, b)),
        lambda: answers.__setitem__(1, spargo.solve(A, b, device="cpu", check=False)[0]),
        lambda: answers.__setitem__(2, spargo.scipy.spsolve(A, b)),
    ]
    times = medians(rounds, *contenders)
    cells = [
        f"{1e3 * seconds:11.2f}{residual(A, x, b):9.0e}" for seconds, x in zip(times, answers, strict=True)
    ]
    speedups = [times[0] / seconds for seconds in times[1:]]
    print(f"{name:28}{''.join(cells)}{speedups[0]:9.2f}{speedups[1]:9.2f}", flush=True)
    return speedups


def spsolve(arguments: argparse.Namespace) -> None:
    """On the CPU, with every choice left to the library: poisson3d:40, or else the files that are named."""
    warnings.simplefilter("ignore")
    print(f"{'ms and residual':28}{'SciPy':>20}{'spargo.solve':>20}{'spargo.scipy':>20}{'speed-ups':>18}")
    sources = arguments.files or ["gallery:poisson3d:40"]
    rows = [
        compare_with_spsolve(Path(each).name, spargo.read_matrix(each), arguments.rounds) for each in sources
    ]
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    target = 1 if arguments.files else 10
    print(f"mean of {len(rows)}: {means[0]:.2f}, with a target of {target}; spargo.scipy {means[1]:.2f}")


def main() -> None:
    suites = {suite.__name__: suite for suite in (calls, cg, spsolve)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("files", nargs="*", help="for spsolve: square matrices that are not singular")
    parser.add_argument("--device", default="cpu", help="for calls")
    parser.add_argument("--libraries", nargs="*", default=[], choices=["torch", "cupy"], help="for calls")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_intermixed_args()
    suites[arguments.suite](arguments)


if __name__ == "__main__":
    main()
