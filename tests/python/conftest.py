import functools
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse

import spargo


def pytest_runtest_setup(item):
    if "SPARGO_QUICK_TESTS" in os.environ:
        lines = (Path(__file__).parents[1] / "slow_on_pocl.txt").read_text().splitlines()
        if any(re.search(line, item.name) for line in lines if not line.startswith("#")):
            pytest.skip("slow on PoCL")


def optimise_kernels():
    """The direct solver's kernels run far too long on PoCL without that. Call it before any is compiled."""
    if os.environ.pop("POCL_EXTRA_BUILD_FLAGS", None) and "SPARGO_CACHE" in os.environ:
        os.environ["SPARGO_CACHE"] += "-optimised"


@functools.cache
def systems():
    """The benchmarks' module of that name."""
    pytest.importorskip("skfem")
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "bench/systems.py"))


@functools.cache
def assembled(name, rows, seed=0):
    return systems().assemble(name, rows, seed)


def skip_without(device):
    if not any(found.available and found.name.startswith(device) for found in spargo.devices()):
        pytest.skip(f"there is no {device} device")


@pytest.fixture(params=["cpu", "opencl", "cuda"])
def device(request):
    skip_without(request.param)
    return request.param


@pytest.fixture(params=["cpu", "cuda"])
def quick_device(request):
    """Leaves out OpenCL, where each new kernel takes seconds on PoCL."""
    skip_without(request.param)
    return request.param


class Host:
    device = "cpu"
    kind = np.ndarray

    def array(self, x):
        return np.array(x)

    def matrix(self, A):
        return A

    def numpy(self, x):
        assert isinstance(x, self.kind)
        return x


class CuPy(Host):
    device = "cuda"

    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.kind = self.cupy.ndarray

    def array(self, x):
        return self.cupy.array(x)

    def matrix(self, A):
        import cupyx.scipy.sparse

        return getattr(cupyx.scipy.sparse, f"{A.format}_matrix")(A)

    def numpy(self, x):
        return super().numpy(x).get()


class Torch(Host):
    def __init__(self, device):
        self.torch = pytest.importorskip("torch")
        self.device, self.kind = device, self.torch.Tensor

    def array(self, x):
        return self.torch.tensor(np.array(x), device=self.device)

    def matrix(self, A):
        if A.format == "coo":
            parts = [self.array([A.row, A.col]), self.array(A.data)]
        else:
            parts = map(self.array, (A.indptr, A.indices, A.data))
        return getattr(self.torch, f"sparse_{A.format}_tensor")(*parts, A.shape, check_invariants=False)

    def numpy(self, x):
        assert x.device.type == self.device
        return super().numpy(x).detach().cpu().resolve_conj().numpy()


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy"])
def library(request):
    if request.param in ("torch-cuda", "cupy"):
        skip_without("cuda")
    name, _, device = request.param.partition("-")
    return Torch(device) if name == "torch" else CuPy() if name == "cupy" else Host()


@pytest.fixture(params=["cpu", "cuda"])
def tensors(request):
    skip_without(request.param)
    return Torch(request.param)


@pytest.fixture
def random():
    generator = np.random.default_rng(1)

    def values(*shape, dtype=np.float64):
        parts = generator.uniform(-1, 1, (2, *shape))
        return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)

    return values


@pytest.fixture
def system(random):
    """Unsymmetric, with a dominant diagonal."""

    def make(n=40, dtype=np.float64):
        dense = random(n, n, dtype=dtype) * (random(n, n) > 1 - 8 / max(n, 12))
        dense += np.diag(1 + 2 * abs(dense).sum(1))
        return scipy.sparse.csr_array(dense), random(n, dtype=dtype)

    return make


@pytest.fixture
def python(tmp_path):
    """Runs a new interpreter."""

    def run(*words):
        return subprocess.run(
            [sys.executable, *words], cwd=tmp_path, capture_output=True, text=True, timeout=300
        )

    return run


@pytest.fixture
def command(python):
    return lambda *words: python("-m", "spargo", *words)
