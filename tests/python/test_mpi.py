"""spargo.mpi. pytest runs the tests of on_ranks.py under mpiexec, where every rank runs each."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("ranks", [1, 3])
def test_on_ranks(ranks, tmp_path):
    if not shutil.which("mpiexec") or subprocess.run([sys.executable, "-c", "import mpi4py"]).returncode:
        pytest.skip("there is no mpiexec, or no mpi4py")
    tests = [
        "-m",
        "pytest",
        "-q",
        Path(__file__).with_name("on_ranks.py"),
        *["-k", "not assembled"] * (ranks == 1),
    ]
    done = subprocess.run(
        ["mpiexec", "-n", str(ranks), sys.executable, *tests],
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_package_needs_no_mpi(python):
    without = "import sys; sys.modules['mpi4py'] = None; import spargo"
    done = python("-c", f"{without}; spargo.solve([[2.0]], [1.0]); print(1); spargo.mpi")
    assert done.stdout == "1\n" and "mpi4py" in done.stderr
