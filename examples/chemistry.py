"""Stiff chemistry in every cell of a grid: backward Euler, with one batch for each Newton step.

The reactions are Robertson's (1966), at rates that vary with each cell's temperature.
"""

import argparse
from typing import Any

import numpy as np
import scipy.sparse

import spargo

# The Jacobian's entries, of the species A, B and C.
ROWS, COLUMNS = np.array([0, 0, 0, 1, 1, 1, 2, 2]), np.array([0, 1, 2, 0, 1, 2, 1, 2])


def rates_and_jacobian(y: Any, warmth: Any) -> tuple[Any, Any]:
    """A → B, 2 B → B + C, and B + C → A + C."""
    a, b, c = y.T
    slow, fast, back = 0.04 * warmth, 3e7, 1e4
    rates = [back * b * c - slow * a, slow * a - back * b * c - fast * b**2, fast * b**2]
    jacobian = [-slow, back * c, back * b, slow, -back * c - 2 * fast * b, -back * b, 2 * fast * b, 0 * c]
    return np.stack(rates, axis=1), np.stack(jacobian, axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=200, help="cells along each side")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    across = np.linspace(-1, 1, arguments.side)
    warmth = 1 + 9 * np.exp(-4 * np.add.outer(across**2, across**2)).ravel()

    pattern = scipy.sparse.coo_array((np.ones(len(ROWS)), (ROWS, COLUMNS)))
    solver = spargo.BatchSolver(pattern, device=arguments.device)
    y, batches = np.tile([1.0, 0, 0], (len(warmth), 1)), 0
    for step in np.diff(np.geomspace(1e-5, 100, 40), prepend=0):
        before = y
        while True:
            rates, jacobian = rates_and_jacobian(y, warmth)
            values = np.equal(ROWS, COLUMNS) - step * jacobian
            change, _ = solver.solve(before + step * rates - y, values=values, check=True)
            y, batches = y + change, batches + 1
            if abs(change).max() < 1e-10:
                break
    print(f"{batches} batches of {len(y)} systems. A is left at {y[:, 0].min():.3f} to {y[:, 0].max():.3f}.")
    print(f"The total has changed by {abs(y.sum(axis=1) - 1).max():.0e}.")


if __name__ == "__main__":
    main()
