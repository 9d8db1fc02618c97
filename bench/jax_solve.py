"""spargo.jax.solve under jit, beside spargo.solve, JAX's spsolve and Lineax's CG with Jacobi.

Each time runs from a matrix that has not been seen to an x with a relative residual of 1e-8.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import lineax
import numpy as np
from jax.experimental import sparse
from jax.experimental.sparse.linalg import spsolve
from systems import assemble

import spargo
import spargo.jax


def by_lineax(A: Any, diagonal: Any, b: Any) -> Any:
    shape, tag = jax.eval_shape(lambda: b), lineax.positive_semidefinite_tag
    operator = lineax.FunctionLinearOperator(lambda x: A @ x, shape, tag)
    jacobi = lineax.FunctionLinearOperator(lambda r: r / diagonal, shape, tag)
    solver = lineax.CG(rtol=0, atol=1e-8 * jnp.linalg.norm(b), norm=jnp.linalg.norm, max_steps=50_000)
    return lineax.linear_solve(operator, b, solver, options={"preconditioner": jacobi}, throw=False).value


def compare(name: str, arguments: argparse.Namespace) -> None:
    system = assemble(name, arguments.rows)
    K, load = system.A, system.b
    A, diagonal, b = sparse.BCSR.from_scipy_sparse(K), jnp.asarray(K.diagonal()), jnp.asarray(load)
    place = "cpu" if jax.default_backend() == "cpu" else "cuda"
    compiled = jax.jit(spargo.jax.solve)
    direct = jax.jit(lambda A, b: spsolve(A.data, A.indices, A.indptr, b))
    iterative = jax.jit(by_lineax)
    contenders: dict[str, Callable[[], Any]] = {
        "spargo.solve": lambda: spargo.solve(K, load, device=place)[0],
        "spargo.jax.solve": lambda: compiled(A, b),
        "Lineax": lambda: iterative(A, diagonal, b),
        "spsolve": lambda: direct(A, b),
    }
    for contender, solve in contenders.items():
        if contender in arguments.without:
            continue
        times: list[float] = []
        while len(times) < arguments.rounds and sum(times) < 10:
            spargo.jax.clear_cache()
            start = time.perf_counter()
            x = jax.block_until_ready(solve())
            times.append(time.perf_counter() - start)
        residual = np.linalg.norm(load - K @ np.asarray(x)) / np.linalg.norm(load)
        print(f"{name:10} {contender:17} {min(times):8.3f} s, residual {residual:.0e}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="*", default=["heat2d", "heat3d"], help="definite ones")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--without", nargs="*", default=[], help="contenders to leave out")
    arguments = parser.parse_args()
    jax.config.update("jax_enable_x64", True)
    for name in arguments.systems:
        compare(name, arguments)
    print("The target is at most 1.1 times the time of spargo.solve.")


if __name__ == "__main__":
    main()
