"""Threads, signals, forks, streams, and the end of a process."""

import concurrent.futures
import json
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import spargo

# Jacobi sweeps on this would take hours.
ENDLESS = """
import numpy as np, scipy.sparse, spargo
A = spargo.read_matrix("gallery:poisson2d:300")
solver = spargo.Solver(A, device={!r}, method="jacobi", omega=1e-3, max_iters=10**12, rtol=1e-12)
b = np.ones(A.shape[0])
"""


def test_importing_loads_neither_torch_nor_scipy(python):
    assert (
        python("-c", "import sys, spargo; print({'torch', 'scipy'} & set(sys.modules))").stdout == "set()\n"
    )


def test_every_public_name_has_a_docstring():
    for module in (spargo, spargo.scipy):
        for name in module.__all__:
            item = getattr(module, name)
            members = [each for key, each in vars(item).items() if not key.startswith("_")]
            assert all(
                each.__doc__ for each in [item, *members] if callable(each) or isinstance(each, property)
            )


def test_the_command(command):
    done = command("solve", "gallery:poisson2d:10", "--json", "--device", "cpu")
    assert done.returncode == 0 and json.loads(done.stdout)["converged"]
    done = command("solve", "none.mtx")
    assert done.returncode == 2 and "none.mtx" in done.stderr
    assert command("--version").stdout == f"spargo {spargo.__version__}\n"


def test_objects_that_are_alive_at_exit(python, quick_device):
    done = python(
        "-c",
        f"""
import numpy as np, spargo
x = spargo.Vector(np.ones(3), device={quick_device!r})
shared = spargo.Vector(np.ones(3), copy=False)
solver = spargo.Solver(np.eye(3), precond=lambda r: r, device={quick_device!r})
waiting = solver.solve(x)[0] + x
""",
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("options", ["precond='none'", "method='cg', precond=lambda r: r / 4"])
def test_an_exit_while_a_daemon_thread_solves(python, device, options):
    done = python(
        "-c",
        f"""
import sys, threading, time, numpy as np, spargo
A, b = spargo.read_matrix("gallery:poisson2d:200"), np.ones(40000)
def work():
    while True:
        spargo.solve(A, b, device={device!r}, {options})
for _ in range(2):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.7)
sys.exit(5)
""",
    )
    assert (done.returncode, done.stderr) == (5, "")


def test_a_fork_after_another_library_used_openmp(python):
    done = python(
        "-c",
        """
import ctypes, os, signal
ctypes.CDLL("libgomp.so.1").GOMP_parallel(ctypes.cast(ctypes.CDLL(None).getpid, ctypes.c_void_p), None, 2, 0)
if child := os.fork():
    print(os.waitpid(child, 0)[1])
else:
    signal.alarm(60)
    import numpy as np, spargo
    spargo.solve(spargo.read_matrix("gallery:poisson2d:200"), np.ones(40000), device="cpu")
""",
    )
    assert done.stdout == "0\n"


def test_ctrl_c_stops_a_solve_which_lets_other_threads_run(python, quick_device):
    done = python(
        "-c",
        ENDLESS.format(quick_device)
        + """
import os, signal, threading
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    solver.solve(b)
except KeyboardInterrupt:
    print(solver.solve(0 * b)[1].reason)
    raise
""",
    )
    assert (done.returncode, done.stdout) == (-signal.SIGINT, "converged\n")


def test_eight_threads_on_one_solver(library, random):
    A = spargo.read_matrix("gallery:poisson2d:30")
    sides = [library.array(random(900)) for _ in range(32)]
    for precond in ("ic0", lambda r: r / 4):
        solver = spargo.Solver(library.matrix(A), method="cg", precond=precond)
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            found = list(pool.map(solver.solve, sides))
        for b, (x, _) in zip(sides, found, strict=True):
            assert_array_equal(library.numpy(x), library.numpy(solver.solve(b)[0]))


def test_a_forked_child_solves_on_the_cpu_and_is_told_to_spawn_for_a_gpu(python, device):
    done = python(
        "-W",
        "ignore",
        "-c",
        f"""
import multiprocessing, numpy as np, spargo
A, b = spargo.read_matrix("gallery:poisson2d:200"), np.ones(40000)
spargo.solve(A, b, device="cpu")
spargo.Device({device!r})
def work(device):
    try:
        return spargo.solve(A, b, device=device)[1].reason
    except spargo.Error as error:
        return str(error)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map(work, ["cpu", {device!r}]), sep="\\n")
""",
    )
    on_cpu, on_device = done.stdout.splitlines()
    assert on_cpu == "converged"
    assert ("converged" if device == "cpu" else "spawn") in on_device


def test_a_failed_allocation_leaves_everything_usable(quick_device):
    A, b = spargo.read_matrix("gallery:poisson2d:50"), np.ones(2500)
    solver, device = (
        spargo.Solver(A, device=quick_device, method="cg", precond="jacobi"),
        spargo.Device(quick_device),
    )
    before = device.memory()
    device.set_memory_limit(before.in_use)
    try:
        with pytest.raises(MemoryError, match="limit") as caught:
            solver.solve(b)
    finally:
        device.set_memory_limit(before.limit)
    assert isinstance(caught.value, spargo.OutOfMemory)
    assert solver.solve(b)[1].converged


def test_work_follows_the_callers_stream_and_never_visits_the_host(library, system):
    if library.device != "cuda":
        pytest.skip("the CPU has no streams")
    torch = pytest.importorskip("torch")
    A, b = system(2000)
    lower = np.tril(A.toarray())
    matrix, side = library.matrix(A), library.array(b)
    stream = torch.cuda.Stream()
    own = (
        library.cupy.cuda.ExternalStream(stream.cuda_stream)
        if hasattr(library, "cupy")
        else torch.cuda.stream(stream)
    )
    solver, triangle = spargo.Solver(matrix), spargo.TriangularSolver(matrix)
    torch.cuda.synchronize()
    host = spargo.Device("cpu")
    host.set_memory_limit(1000)
    try:
        with own:
            for scale in (1, 2, 3):  # The first round compiles, which waits.
                late = side * 0
                with torch.cuda.stream(stream):
                    torch.cuda._sleep(10**9)
                late += scale * side
                y = triangle.solve(late)
                waited = stream.query()
                x, _ = solver.solve(late)
                doubled = spargo.Vector(late) * 2
                assert_allclose(lower @ library.numpy(y), scale * b, atol=1e-9)
                assert_allclose(A @ library.numpy(x), scale * b, atol=1e-6)
                assert float(doubled[0]) == 2 * scale * b[0]
    finally:
        host.set_memory_limit(next(found.memory for found in spargo.devices() if found.name == "cpu"))
    assert not waited


def test_gpu_arrays_are_not_brought_to_a_solver_on_the_host(library):
    if library.device != "cuda":
        pytest.skip("the array is on the host")
    with pytest.raises(spargo.Error, match="device='cuda:0'"):
        spargo.Solver(np.eye(2)).solve(library.array([1.0, 2]))
