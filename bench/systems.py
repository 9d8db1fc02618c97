"""Sixteen systems as users assemble them, with scikit-fem and SciPy, at any size.

Each mesh is jittered and numbered at random. The triangles of a symmetric matrix differ by rounding.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse as sp
import skfem as fem
from numpy.random import Generator
from scipy.ndimage import gaussian_filter
from scipy.spatial import Delaunay, cKDTree
from skfem.helpers import curl, dd, ddot, div, dot, grad
from skfem.models.elasticity import lame_parameters, linear_elasticity
from skfem.models.poisson import laplace, mass, vector_laplace


@dataclass
class System:
    A: Any
    b: Any
    hints: dict[str, Any] = field(default_factory=dict)  # Options from what the user knows beside A.


Maker = Callable[[int, Generator], System]
SYSTEMS: dict[str, Maker] = {}


def listed(make: Maker) -> Maker:
    SYSTEMS[make.__name__] = make
    return make


def assemble(name: str, rows: int, seed: int = 0) -> System:
    """With roughly that many rows."""
    system = SYSTEMS[name](rows, np.random.default_rng(seed))
    A = system.A = sp.csr_array(system.A)
    A.sum_duplicates()
    A.indices, A.indptr = A.indices.astype(np.int32), A.indptr.astype(np.int32)
    return system


def triangles(nodes: float, rng: Generator) -> Any:
    side = max(4, round(nodes**0.5))
    points = np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 2)).reshape(2, -1)
    points += ((points > 0) & (points < 1)) * rng.uniform(-0.35, 0.35, points.shape) / (side - 1)
    points = np.ascontiguousarray(points[:, rng.permutation(points.shape[1])])
    return fem.MeshTri(points, np.ascontiguousarray(Delaunay(points.T).simplices.T))


def tetrahedra(nodes: float, rng: Generator, box: tuple[int, ...] = (1, 1, 1)) -> Any:
    """A jittered body-centred lattice, whose Delaunay cells are well shaped."""
    spacing = (2 * np.prod(box) / nodes) ** (1 / 3)
    counts = np.array([max(2, round(side / spacing)) for side in box])
    corners, centres = (
        np.indices(list(counts + 1)).reshape(3, -1),
        np.indices(list(counts)).reshape(3, -1) + 0.5,
    )
    points = np.hstack([corners, centres])
    points += ((points > 0) & (points < counts[:, None])) * rng.uniform(-0.12, 0.12, points.shape)
    points = points[:, rng.permutation(points.shape[1])]
    cells = Delaunay(points.T).simplices
    cells = cells[np.abs(np.linalg.det(points.T[cells[:, 1:]] - points.T[cells[:, :1]])) > 1e-9]
    points *= (np.array(box) / counts)[:, None]
    return fem.MeshTet(np.ascontiguousarray(points), np.ascontiguousarray(cells.T))


def without(A: Any, fixed: Any) -> tuple[Any, Any]:
    """The matrix of the other unknowns, and their numbers."""
    free = np.setdiff1d(np.arange(A.shape[0]), fixed)
    return sp.csr_array(A)[free][:, free], free


def with_random_load(A: Any, rng: Generator) -> System:
    return System(A, rng.uniform(-1, 1, A.shape[0]).astype(A.dtype))


def with_random_solution(A: Any, rng: Generator, **hints: Any) -> System:
    return System(A, A @ rng.uniform(0, 1, A.shape[0]), hints)


def heat(mesh: Any, element: Any, order: int, rng: Generator) -> System:
    def conduction(u: Any, v: Any, w: Any) -> Any:
        return (1 + 999 * (np.sin(9 * w.x[0]) * np.sin(7 * w.x[1]) > 0.5)) * dot(grad(u), grad(v))

    basis = fem.Basis(mesh, element, intorder=order)
    A, _ = without(fem.BilinearForm(conduction).assemble(basis), np.flatnonzero(basis.doflocs[0] == 0))
    return with_random_load(A, rng)


@listed
def heat2d(rows: int, rng: Generator) -> System:
    """Conduction with inclusions of contrast 1000, on linear triangles."""
    return heat(triangles(rows, rng), fem.ElementTriP1(), 1, rng)


@listed
def heat3d(rows: int, rng: Generator) -> System:
    """The same on linear tetrahedra."""
    return heat(tetrahedra(rows, rng), fem.ElementTetP1(), 1, rng)


@listed
def heat3d_p2(rows: int, rng: Generator) -> System:
    """The same on quadratic tetrahedra."""
    return heat(tetrahedra(rows / 8, rng), fem.ElementTetP2(), 2, rng)


def solid(mesh: Any, element: Any, order: int, poisson_ratio: float, rng: Generator) -> System:
    basis = fem.Basis(mesh, fem.ElementVector(element), intorder=order)
    stiffness = linear_elasticity(*lame_parameters(2e11, poisson_ratio)).assemble(basis)
    A, free = without(stiffness, np.flatnonzero(basis.doflocs[0] == 0))
    return System(
        A, rng.uniform(-1e3, 1e3, len(free)), {"amg": {"coordinates": basis.doflocs[:, free[::3]].T}}
    )


@listed
def beam(rows: int, rng: Generator) -> System:
    """A clamped steel beam, 4 × 1 × 1, on linear tetrahedra."""
    return solid(tetrahedra(rows / 3, rng, (4, 1, 1)), fem.ElementTetP1(), 1, 0.3, rng)


@listed
def rubber(rows: int, rng: Generator) -> System:
    """A nearly incompressible block, on quadratic tetrahedra."""
    return solid(tetrahedra(rows / 24, rng), fem.ElementTetP2(), 2, 0.49, rng)


@listed
def plate(rows: int, rng: Generator) -> System:
    """An implicit time step of a clamped Kirchhoff plate, on Morley triangles."""
    basis = fem.Basis(triangles(rows / 4, rng), fem.ElementTriMorley())
    form = fem.BilinearForm(lambda u, v, _: ddot(dd(u), dd(v)) + 1e6 * u * v)
    return with_random_solution(without(form.assemble(basis), basis.get_dofs().all())[0], rng)


def flow(velocities: Any, pressure: Any, momentum: Any, rng: Generator) -> System:
    """In a duct whose outlet is at x = 1."""
    B = fem.BilinearForm(lambda u, q, _: -div(u) * q).assemble(velocities, velocities.with_element(pressure))
    at = velocities.doflocs
    walls = np.flatnonzero((at[0] == 0) | ((at[1:] == 0) | (at[1:] == 1)).any(axis=0))
    A, free = without(sp.bmat([[momentum.assemble(velocities), B.T], [B, None]]), walls)
    fields = (free >= velocities.N).astype(int)
    return System(A, rng.uniform(0, 1, len(free)) * (fields == 0), {"fields": fields})


@listed
def stokes3d(rows: int, rng: Generator) -> System:
    """Stokes flow on Taylor-Hood tetrahedra: a symmetric saddle point."""
    basis = fem.Basis(tetrahedra(rows / 25, rng), fem.ElementVector(fem.ElementTetP2()), intorder=2)
    return flow(basis, fem.ElementTetP1(), vector_laplace, rng)


def swirl(at: Any) -> Any:
    x, y = np.pi * at[0], np.pi * at[1]
    return np.array([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y), 0 * x][: len(at)])


@listed
def oseen2d(rows: int, rng: Generator) -> System:
    """A Picard step of Navier-Stokes at Reynolds number 500, on Taylor-Hood triangles."""

    def momentum(u: Any, v: Any, w: Any) -> Any:
        return ddot(grad(u), grad(v)) / 500 + dot(np.einsum("ij...,j...->i...", grad(u), swirl(w.x)), v)

    basis = fem.Basis(triangles(rows / 9, rng), fem.ElementVector(fem.ElementTriP2()), intorder=4)
    return flow(basis, fem.ElementTriP1(), fem.BilinearForm(momentum), rng)


@listed
def transport3d(rows: int, rng: Generator) -> System:
    """A recirculating flow at Péclet number 10,000, by SUPG on linear tetrahedra."""

    def transport(u: Any, v: Any, w: Any) -> Any:
        upwinded = v + 0.5 * rows ** (-1 / 3) * dot(swirl(w.x), grad(v))
        return 1e-4 * dot(grad(u), grad(v)) + dot(swirl(w.x), grad(u)) * upwinded

    basis = fem.Basis(tetrahedra(rows, rng), fem.ElementTetP1(), intorder=1)
    walls = np.flatnonzero(((basis.doflocs == 0) | (basis.doflocs == 1)).any(axis=0))
    return with_random_load(without(fem.BilinearForm(transport).assemble(basis), walls)[0], rng)


def waves(mesh: Any, element: Any, wavelengths: float, rng: Generator) -> System:
    basis = fem.Basis(mesh, element)
    M = mass.assemble(basis)
    depth = sp.diags_array(np.maximum(0, np.abs(basis.doflocs - 0.5).max(axis=0) - 0.4) * 10)
    return with_random_load(
        laplace.assemble(basis) - (2 * np.pi * wavelengths) ** 2 * (M + 1j * depth @ M @ depth), rng
    )


@listed
def acoustics2d(rows: int, rng: Generator) -> System:
    """Helmholtz with an absorbing layer and 12 points to a wavelength: complex symmetric."""
    return waves(triangles(rows, rng), fem.ElementTriP1(), rows**0.5 / 12, rng)


@listed
def acoustics3d(rows: int, rng: Generator) -> System:
    """The same in three dimensions."""
    return waves(tetrahedra(rows, rng), fem.ElementTetP1(), rows ** (1 / 3) / 12, rng)


@listed
def eddy3d(rows: int, rng: Generator) -> System:
    """Eddy currents: curl curl and a small mass, on lowest-order edge elements."""
    mesh = tetrahedra(rows / 7, rng)
    form = fem.BilinearForm(lambda u, v, w: dot(curl(u), curl(v)) + (0.01 + 10 * (w.x[0] > 0.5)) * dot(u, v))
    A = form.assemble(fem.Basis(mesh, fem.ElementTetN0(), intorder=2))
    ends = np.sort(mesh.edges, axis=0).T.ravel()
    gradient = sp.csr_array((np.resize([-1.0, 1.0], len(ends)), (np.arange(len(ends)) // 2, ends)))
    return with_random_solution(A, rng, ams={"gradient": gradient, "coordinates": mesh.p.T})


def graph_laplacian(i: Any, j: Any, weight: Any, vertices: int) -> Any:
    W = sp.coo_array((weight, (i, j)), shape=(vertices, vertices)).tocsr()
    W = W + W.T
    return sp.diags_array(W.sum(axis=1)) - W


@listed
def reservoir(rows: int, rng: Generator) -> System:
    """Pressure in layered rock: finite volumes, flat cells, and permeability over seven decades."""
    side = round((rows * 2) ** (1 / 3))
    shape = (side // 2, side, side)
    noise = gaussian_filter(rng.normal(size=shape), (0.6, 2, 4))
    permeability = np.exp(2.5 * noise / noise.std()).ravel()
    cell = np.arange(permeability.size).reshape(shape)
    wells = np.zeros(shape)
    wells[:, 0, 0] = wells[:, -1, -1] = 1
    A = sp.diags_array(wells.ravel() * permeability)
    for axis, area in enumerate((30, 4, 1)):
        i, j = np.delete(cell, -1, axis).ravel(), np.delete(cell, 0, axis).ravel()
        A = A + graph_laplacian(i, j, 2 * area / (1 / permeability[i] + 1 / permeability[j]), cell.size)
    return with_random_load(A, rng)


@listed
def network(rows: int, rng: Generator) -> System:
    """The grounded Laplacian of a similarity graph: 10 nearest neighbours among clustered points in 6-D."""
    points = rng.normal(size=(rows, 6)) + 2.5 * rng.normal(size=(20, 6))[rng.integers(0, 20, rows)]
    distance, near = cKDTree(points).query(points, 11, workers=-1)
    weight = np.exp(-((distance[:, 1:] / distance[:, -1:]) ** 2)).ravel()
    A = graph_laplacian(np.repeat(np.arange(rows), 10), near[:, 1:].ravel(), weight, rows)
    return with_random_load(A + sp.diags_array(1e-6 + (rng.uniform(size=rows) < 1e-3)), rng)


@listed
def circuit(rows: int, rng: Generator) -> System:
    """Modified nodal analysis: local wires, a few long ones, supply rails, and voltage sources."""
    n, sources = rows - rows // 50, rows // 50
    i = np.repeat(np.arange(n), 2)
    is_long = rng.uniform(size=2 * n) < 0.002
    j = np.where(is_long, rng.integers(0, n, 2 * n), (i + rng.geometric(0.15, 2 * n)) % n)
    taps = rng.choice(n, n // 10, replace=False)
    rails = rng.integers(0, 8, len(taps))
    G = graph_laplacian(np.r_[i, taps], np.r_[j, rails], 10 ** rng.uniform(-5, 0, 2 * n + len(taps)), n)
    drains = rng.choice(n - 40, n // 4, replace=False)
    G = G + sp.diags_array(10 ** rng.uniform(-6, -3, n))
    gains = 10 ** rng.uniform(-5, -3, n // 4)
    G = G + sp.coo_array((gains, (drains, drains + rng.integers(1, 40, n // 4))), shape=(n, n))
    E = sp.eye_array(n, format="csr")[rng.choice(n, sources, replace=False)]
    return with_random_solution(sp.bmat([[G, E.T], [E, None]]).tocsr(), rng)


@listed
def kkt(rows: int, rng: Generator) -> System:
    """A late interior-point step of optimal control on a mesh, with barrier terms over 12 decades."""
    basis = fem.Basis(triangles(rows / 3, rng), fem.ElementTriP1())
    M, n = mass.assemble(basis), basis.N
    barrier = 10 ** rng.uniform(-8, 4, 2 * n) * (rng.uniform(size=2 * n) < 0.3)
    H = sp.block_diag([M, 1e-4 * M]) + sp.diags_array(barrier)
    J = sp.hstack([laplace.assemble(basis) + M, -M])
    A = sp.bmat([[H, J.T], [J, -1e-9 * sp.eye_array(n)]]).tocsr()
    return with_random_solution(A, rng, fields=(np.arange(3 * n) >= 2 * n).astype(int))
