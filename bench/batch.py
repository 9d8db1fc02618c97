"""Batches of convection and diffusion on a square grid, from the values to x, beside dense solves and splu.

It needs PyTorch. On CUDA the peer is torch.linalg.solve, whose dense matrices are made beforehand.
"""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import torch

import spargo

# The grid's side, the systems, and the target on a GPU.
CASES = [(6, 100_000, 8), (16, 10_000, 15), (32, 2_000, 50)]


def batch_of(side: int, systems: int) -> tuple[Any, Any, Any]:
    """Each system has its own diffusion, wind and reaction."""
    rng, eye = np.random.default_rng(0), scipy.sparse.eye_array(side)
    upwind = eye - scipy.sparse.eye_array(side, k=-1)
    A = scipy.sparse.csr_array(scipy.sparse.kronsum(upwind + upwind.T, upwind + upwind.T))
    A.eliminate_zeros()
    rows, cols = A.nonzero()
    parts = [
        A,
        scipy.sparse.kron(eye, upwind),
        scipy.sparse.kron(upwind, eye),
        scipy.sparse.eye_array(side**2),
    ]
    values = rng.uniform(0.1, 1, (systems, 4)) @ np.array(
        [scipy.sparse.csr_array(part)[rows, cols] for part in parts]
    )
    return A, values, rng.uniform(-1, 1, (systems, side**2))


def least_seconds(work: Callable[[], object], arguments: argparse.Namespace) -> float:
    least = np.inf
    for _ in range(arguments.rounds + 1):
        start = time.perf_counter()
        work()
        if arguments.device == "cuda":
            torch.cuda.synchronize()
        least = min(least, time.perf_counter() - start)
    return least


def seconds_of_peer(A: Any, values: Any, b: Any, arguments: argparse.Namespace) -> float:
    """For one system. It takes as many as fit: 4 GB of dense matrices on a GPU, and 100 MB on the CPU."""
    count = min(len(b), int((4e9 if arguments.device == "cuda" else 1e8) / 8 / b.shape[1] ** 2))
    dense = values.new_zeros((count, *A.shape))
    dense[:, *A.nonzero()] = values[:count]
    if arguments.device == "cuda":
        return least_seconds(lambda: torch.linalg.solve(dense, b[:count]), arguments) / count
    sparse = [scipy.sparse.csc_array(each) for each in dense[:200].numpy()]
    by_splu = least_seconds(
        lambda: [scipy.sparse.linalg.splu(each).solve(b[0].numpy()) for each in sparse], arguments
    )
    by_numpy = least_seconds(lambda: np.linalg.solve(dense.numpy(), b[:count, :, None].numpy()), arguments)
    return min(by_splu / len(sparse), by_numpy / count)


def measure(side: int, systems: int, target: float, arguments: argparse.Namespace) -> None:
    A, *arrays = batch_of(side, systems)
    values, b = (torch.tensor(each, device=arguments.device) for each in arrays)
    solver = spargo.BatchSolver(A, device=arguments.device, rtol=1e-8)
    x, _ = solver.solve(b, values=values, check=True)
    rows, cols = (torch.tensor(each, device=arguments.device) for each in A.nonzero())
    if not ((b.index_add(1, rows, values * x[:, cols], alpha=-1)).norm(dim=1) <= 1e-8 * b.norm(dim=1)).all():
        sys.exit("a solution is wrong")

    ours = least_seconds(lambda: solver.solve(b, values=values), arguments)
    whole = least_seconds(
        lambda: spargo.solve_batch(A, values, b, device=arguments.device, rtol=1e-8), arguments
    )
    tracked = values.clone().requires_grad_()
    with_gradient = least_seconds(
        lambda: torch.autograd.grad(spargo.torch.solve(solver, b, tracked), tracked, b), arguments
    )
    peer = seconds_of_peer(A, values, b, arguments)
    print(
        f"{side**2:5} rows x {systems:6}: {1e6 * ours / systems:.3g} us a system,",
        f"{peer * systems / ours:.1f}x the peer",
        f"(the target is {target}), and {peer * systems / whole:.1f}x with the analysis.",
        f"With its gradient {with_gradient / ours:.2f} times that (at most 2.5)",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for side, systems, target in CASES:
        measure(side, systems, target if arguments.device == "cuda" else 10, arguments)


if __name__ == "__main__":
    main()
