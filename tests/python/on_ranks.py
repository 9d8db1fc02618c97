"""Every rank runs each of these, with the whole problem at hand for reference. See test_mpi.py."""

import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg
from conftest import CuPy, Host, assembled, skip_without, systems
from mpi4py import MPI

import spargo
import spargo.mpi

WORLD = MPI.COMM_WORLD
IS_LAST = WORLD.rank == WORLD.size - 1


def share(rows, unit=1, first_is_empty=False):
    rank, ranks = WORLD.rank, WORLD.size
    if first_is_empty and ranks > 1:
        rank, ranks = rank - 1, ranks - 1
    return slice(*(max(rows // unit * place // ranks, 0) * unit for place in (rank, rank + 1)))


def whole(own):
    return np.concatenate(WORLD.allgather(own))


def assert_solves(A, b, own_x):
    assert np.linalg.norm(b - A @ whole(own_x)) <= 1.01e-8 * np.linalg.norm(b)


@pytest.fixture
def folder():
    path = Path(WORLD.bcast(tempfile.mkdtemp() if WORLD.rank == 0 else None))
    yield path
    WORLD.Barrier()
    if WORLD.rank == 0:
        shutil.rmtree(path)


@pytest.mark.parametrize("name", list(systems().SYSTEMS))
def test_assembled_systems_with_no_options(name, quick_device):
    system = assembled(name, 2500)
    own = share(len(system.b), first_is_empty=len(name) % 2)
    x, _ = spargo.mpi.solve(system.A[own], system.b[own], device=quick_device, repartition="always")
    assert_solves(system.A, system.b, x)


@pytest.mark.parametrize("repartition", ["never", "always"])
@pytest.mark.parametrize("name", ["beam", "stokes3d", "eddy3d", "transport3d", "heat3d_p2"])
def test_assembled_systems_with_each_ranks_hints(name, repartition, quick_device):
    system = assembled(name, 2500)
    A, b, hints = system.A, system.b, dict(system.hints)
    own = share(len(b), 3 if name == "beam" else 1)
    options = {"precond": {"stokes3d": "schur", "eddy3d": "ams"}.get(name, "amg"), "device": quick_device}
    if name == "beam":
        mine = {"amg": {"coordinates": hints["amg"]["coordinates"][own.start // 3 : own.stop // 3]}}
    elif name == "eddy3d":
        gradient, places = hints["ams"].values()
        mine = {
            "ams": {"gradient": gradient[own], "coordinates": places[share(len(places), first_is_empty=True)]}
        }
    elif name == "stokes3d":
        is_pressure = hints["fields"] == 1
        B = A[is_pressure][:, ~is_pressure]
        S = sp.csr_array(B @ B.T + 10 * sp.diags_array((B @ B.T).diagonal())) / (5 * A.diagonal().max())
        hints["schur"] = {"approximation": S}
        rows = slice(is_pressure[: own.start].sum(), is_pressure[: own.stop].sum())
        mine = {"fields": hints["fields"][own], "schur": {"approximation": S[rows]}}
    else:
        mine = {}
    x, report = spargo.mpi.solve(A[own], b[own], repartition=repartition, **options, **mine)
    assert_solves(A, b, x)
    assert report.iterations <= 1.3 * spargo.solve(A, b, **options, **hints)[1].iterations + 1


@pytest.mark.parametrize("kind", ["numpy", "cupy"])
def test_updates_columns_modes_and_complex_sides(kind, system, random):
    if kind == "cupy":
        skip_without("cuda")
    library = CuPy() if kind == "cupy" else Host()
    A, _ = system(60)
    B, own = random(60, 2, dtype=np.complex128), share(60, first_is_empty=kind == "numpy")
    solver = spargo.mpi.Solver(library.matrix(A[own]), WORLD.Dup(), precond="ilu0", repartition="always")
    assert (solver.shape, solver.rows) == ((60, 60), range(60)[own])
    assert solver.device.startswith(library.device)
    for new, given in [
        (2 * A, library.array(2 * A[own].data)),
        (sp.tril(A), library.matrix(sp.tril(A, format="csr")[own])),
    ]:
        solver.update(given)
        X, report = solver.solve(library.array(B[own]), mode="transposed")
        assert_solves(new.T, B, library.numpy(X))
        assert (
            solver.solve(library.array(B[own]), X, mode="transposed")[1].iterations == 0 < report.iterations
        )


def test_an_error_on_one_rank_is_raised_on_all(system):
    A, b = system(30)
    A, b = A[share(30)], b[share(30)]
    solver = spargo.mpi.Solver(A, precond="jacobi")

    def fails(_):
        if IS_LAST:
            raise ValueError("from the monitor")

    cases = {
        "two dimensions": lambda: spargo.mpi.Solver(b if IS_LAST else A),
        "31 columns": lambda: spargo.mpi.Solver(sp.hstack([A, A[:, :1]]) if IS_LAST else A),
        "not an operator": lambda: spargo.mpi.Solver(scipy.sparse.linalg.aslinearoperator(A)),
        "no option": lambda: spargo.mpi.Solver(A, **({"tol": 1} if IS_LAST else {})),
        "choose from": lambda: spargo.mpi.Solver(A, method="x" if IS_LAST else "cg"),
        "has shape": lambda: solver.solve(b[:-1] if IS_LAST else b),
        "NaN": lambda: solver.solve(b * (np.nan if IS_LAST else 1)),
        "values": lambda: solver.update(A.data[:-1] if IS_LAST else A.data),
        "from the monitor": lambda: spargo.mpi.solve(A, b, precond="jacobi", monitor=fails),
        "cannot open": lambda: spargo.mpi.read_matrix("missing.mtx" if IS_LAST else "gallery:poisson2d:3"),
    }
    if WORLD.size > 1:
        cases["all must give the same"] = lambda: solver.solve(1j * b if IS_LAST else b)
        cases["check=False"] = lambda: solver.solve(b, check=not IS_LAST)
        cases["reuse='nothing'"] = lambda: solver.update(A, "nothing" if IS_LAST else "structure")
    for text, work in cases.items():
        with pytest.raises((ValueError, TypeError), match=text):
            work()
        assert solver.solve(b)[1].converged
    with pytest.raises(spargo.NotConverged):
        spargo.mpi.solve(A, b, precond="none", max_iters=1)


def test_each_rank_reads_its_share(folder):
    A = spargo.read_matrix("gallery:poisson2d:9")
    A = sp.csr_array(A.multiply(np.arange(81)[:, None] + np.arange(81) + 0.25))
    if WORLD.rank == 0:
        for name, matrix in {
            "general": A,
            "symmetric": A,
            "hermitian": A + 1j * (sp.tril(A, -1) - sp.triu(A, 1)),
        }.items():
            scipy.io.mmwrite(folder / f"{name}.mtx", matrix, symmetry=name)
            scipy.io.mmwrite(folder / f"{name}_array.mtx", matrix.toarray(), symmetry=name)
        text = (folder / "symmetric.mtx").read_bytes()
        (folder / "windows.mtx").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n").rstrip())
        (folder / "old_mac.mtx").write_bytes(text.replace(b"\n", b"\r"))
        for form in ("csr", "csc", "coo", "bsr"):
            sp.save_npz(folder / f"{form}.npz", A.asformat(form), compressed=form == "coo")
        np.save(folder / "by_columns.npy", np.asfortranarray(A.toarray()))
        numbers = np.r_[1211216, 81, 81, A.nnz, np.diff(A.indptr), A.indices].astype(">i4")
        (folder / "petsc.bin").write_bytes(numbers.tobytes() + A.data.astype(">f8").tobytes())
    WORLD.Barrier()
    for path in sorted(folder.iterdir()):
        assert (sp.vstack(WORLD.allgather(spargo.mpi.read_matrix(path))) != spargo.read_matrix(path)).nnz == 0


def test_a_fault_in_another_ranks_share_has_its_line(folder):
    lines = [
        "%%MatrixMarket matrix coordinate real symmetric",
        "90 90 90",
        *(f"{k + 1} 1 2.5" for k in range(90)),
    ]
    for number, changed in enumerate(
        [[*lines[:80], "3 3 x", *lines[81:]], lines[:-1], [*lines, "2 2 1"], [*lines[:-1], "1 5 1"]]
    ):
        path = folder / f"{number}.mtx"
        if WORLD.rank == 0:
            path.write_text("\n".join(changed))
        WORLD.Barrier()
        with pytest.raises(spargo.Error) as alone:
            spargo.read_matrix(path)
        with pytest.raises(spargo.Error, match=re.escape(str(alone.value))):
            spargo.mpi.read_matrix(path)


def test_a_rank_does_not_read_all_of_a_large_file(folder):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    path, count = folder / "long.mtx", 200_000
    if WORLD.rank == 0:
        lines = (f"{k} {k} 1.{'0' * 90}\n" for k in range(1, count + 1))
        path.write_text(
            f"%%MatrixMarket matrix coordinate real general\n{count} {count} {count}\n" + "".join(lines)
        )
    WORLD.Barrier()
    before = bytes_read()
    assert sum(WORLD.allgather(spargo.mpi.read_matrix(path).nnz)) == count
    assert WORLD.size == 1 or bytes_read() - before < path.stat().st_size / 2


def test_the_manual():
    page = (Path(__file__).parents[2] / "docs/distributed.md").read_text()
    names = {}
    exec(re.search(r"```py\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["report"].converged
