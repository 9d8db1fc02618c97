"""Runs clang-tidy on the C++ that has changed since the commit in .ci/tidy-since, or with --all on all of it.

It takes the sources as `make test` has compiled them: most several at a time, as one unit. A changed header
is checked through one unit that includes it.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
NOT_OURS_TO_CHANGE = ("embedded_kernels", "/nanobind/", "/released/")


def files_of_each_unit() -> dict[str, set[str]]:
    units = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        unit, words = entry["file"], entry["command"].split()
        if unit.endswith((".cpp", ".cxx")) and not any(part in unit for part in NOT_OURS_TO_CHANGE):
            dependencies = Path(entry["directory"], words[words.index("-o") + 1] + ".d")
            units[unit] = {os.path.normpath(name) for name in dependencies.read_text().split()}
    return units


def changed_files() -> set[str] | None:
    """None where everything must be checked: the checks have changed, or this clone lacks the commit."""
    since = (ROOT / ".ci/tidy-since").read_text().strip()
    done = subprocess.run(
        ["git", "diff", "--name-only", since, "--"], cwd=ROOT, capture_output=True, text=True
    )
    names = done.stdout.splitlines()
    if done.returncode != 0 or ".clang-tidy" in names:
        return None
    return {str(ROOT / name) for name in names if name.endswith((".cpp", ".hpp"))}


def units_covering(changed: set[str], units: dict[str, set[str]]) -> list[str]:
    chosen: list[str] = []
    while True:
        best = max(units, key=lambda unit: len(units[unit] & changed))
        if not units[best] & changed:
            return chosen
        chosen.append(best)
        changed = changed - units[best]


def passes(unit: str) -> bool:
    flags = ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Qunused-arguments"]
    command = ["clang-tidy", "-p", str(BUILD), "--quiet", f"--config-file={ROOT}/.clang-tidy", *flags, unit]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    units = files_of_each_unit()
    changed = None if "--all" in sys.argv else changed_files()
    chosen = list(units) if changed is None else units_covering(changed, units)
    print(f"clang-tidy: {len(chosen)} of {len(units)} units", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(passes, chosen))) else 1


if __name__ == "__main__":
    sys.exit(main())
