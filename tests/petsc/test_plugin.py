"""Runs user.c with the plug-in. CMake gives their paths, and that of mpiexec."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

every_count = pytest.mark.parametrize("ranks", [1, 3])


class Result(NamedTuple):
    reason: str
    iterations: int
    residual: float


def run(flags, ranks=1):
    start = [os.environ["MPIEXEC"], "-n", str(ranks)] if ranks > 1 else []
    command = [*start, os.environ["PETSC_USER"], "-dll_append", os.environ["PLUGIN"], *flags.split()]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "SPARGO_DEVICE": "cpu"}
    with tempfile.TemporaryDirectory() as own:  # Open MPI's programs race to remove a folder that they share.
        return subprocess.run(
            command, capture_output=True, text=True, env=environment | {"TMPDIR": own}, timeout=120
        )


def results(flags, ranks=1):
    done = run(flags, ranks)
    assert done.returncode == 0, done.stderr
    lines = [line.split() for line in done.stdout.splitlines() if line.startswith("result")]
    assert lines
    return [Result(reason, int(iterations), float(residual)) for _, _, reason, iterations, residual in lines]


@every_count
def test_a_whole_solve_in_each_mode_and_after_each_change(ranks):
    found = results("-scalar -more -ksp_type preonly -pc_type spargo -pc_spargo_rtol 1e-10", ranks)
    assert len(found) == 5
    assert all(each.reason == "CONVERGED_ITS" and each.residual < 1.1e-10 for each in found)


@every_count
def test_multigrid_takes_the_geometry_that_petsc_holds(ranks):
    flags = (
        "-ksp_type cg -ksp_norm_type unpreconditioned -ksp_rtol 1e-8 -pc_type spargo -pc_spargo_precond amg"
    )
    (plain,), (coordinates,), (modes,) = (
        results(f"{flags} {hint}", ranks) for hint in ("", "-coordinates", "-modes")
    )
    assert max(plain.residual, coordinates.residual, modes.residual) < 1.1e-8
    assert 3 < coordinates.iterations < 0.7 * plain.iterations
    assert 3 < modes.iterations < 0.7 * plain.iterations


@every_count
def test_a_null_space(ranks):
    found = results("-scalar -free -constant -shift -ksp_type preonly -pc_type spargo", ranks)
    assert [each.residual < 1.1e-8 for each in found] == [True] * 3


def test_petsc_keeps_its_own_factors():
    assert "type: ilu" in run("-scalar -ksp_view").stdout
    assert "factorization: petsc" in run("-scalar -pc_type lu -ksp_view").stdout


def test_a_changed_option_gives_a_new_set_up():
    first, second = results("-scalar -then_amg -pc_type spargo -pc_spargo_precond jacobi")
    assert second.iterations < first.iterations / 2


@pytest.mark.parametrize(
    "flags", ["spargo", "spargo -pc_spargo_precond amg", "lu -pc_factor_mat_solver_type spargo"]
)
def test_nan_in_the_matrix_is_a_failure_that_the_program_can_mend(flags):
    reasons = [
        each.reason.split("_")[0] for each in results(f"-scalar -spoil -ksp_type preonly -pc_type {flags}")
    ]
    assert reasons == ["CONVERGED", "DIVERGED", "CONVERGED"]


def test_options_go_by_prefix_and_to_any_depth():
    own = "-sub_pc_type spargo -sub_pc_spargo_precond schwarz -sub_pc_spargo_schwarz_inner_method direct"
    done = run(
        f"-scalar -pc_type bjacobi {own} -sub_pc_spargo_schwarz_offsets 0,5184 -ksp_view -options_left"
    )
    assert "precond schwarz, applied once" in done.stdout
    assert "no unused options" in done.stdout
    assert "result first CONVERGED_RTOL 1 " in done.stdout


@pytest.mark.parametrize(
    "flags", ["-scalar -more -pc_type lu", "-pc_type cholesky -mat_type sbaij -mat_ignore_lower_triangular"]
)
def test_factors(flags):
    own = "-pc_factor_mat_solver_type spargo -mat_spargo_direct_ordering nd"
    found = results(f"{flags} -ksp_type preonly -ksp_view {own}")
    assert all(each.reason == "CONVERGED_ITS" and each.residual < 1e-10 for each in found)


@pytest.mark.parametrize(
    "flags", ["-pc_type spargo -pc_spargo_method direct", "-pc_type lu -pc_factor_mat_solver_type spargo"]
)
def test_a_singular_matrix_is_a_failed_preconditioner(flags):
    assert results(f"-scalar -free -ksp_type preonly {flags}")[0].reason == "DIVERGED_PC_FAILED"
    done = run(f"-scalar -free -ksp_type preonly -ksp_error_if_not_converged {flags}")
    assert done.returncode != 0
    assert re.search("singular|pivot", done.stderr)


@every_count
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-pc_spargo_precond magic", "no preconditioner 'magic'"),
        ("-pc_spargo_tol 1", "no option -pc_spargo_tol"),
    ],
)
def test_a_bad_option_is_a_petsc_error(ranks, flags, message):
    done = run(f"-scalar -pc_type spargo {flags}", ranks)
    assert done.returncode != 0
    assert re.search(f"PETSC ERROR: .*{message}", done.stderr)


def test_the_manual():
    page = (Path(__file__).parents[2] / "docs/petsc.md").read_text()
    lines = re.findall(r"^(?:mpiexec -n (\d) )?\./my_program -dll_append \S+ ([^#\n]*)", page, re.MULTILINE)
    assert len(lines) >= 3
    for ranks, flags in lines:
        assert results(flags, int(ranks or 1))[0].reason.startswith("CONVERGED")
