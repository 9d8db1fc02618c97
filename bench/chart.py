"""Draws the README's chart from the output of spargo-bench --json, for the suites spmv, cg and trsv."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt

SUITES = {"spmv": "Matrix-vector product", "cg": "Jacobi-CG iteration", "trsv": "Triangular solve"}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("results", nargs="+", type=Path)
parser.add_argument("--title", required=True)
parser.add_argument("-o", required=True, help="the picture")
arguments = parser.parse_args()
rows = [row for path in arguments.results for row in json.loads(path.read_text()) if row["set"] == "large"]

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "spargo", "font.size": 9})
figure, axes = plt.subplots(1, len(SUITES), figsize=(9, 2.2), sharex=True, sharey=True, layout="constrained")
for axis, (suite, title) in zip(axes, SUITES.items(), strict=True):
    ratios = {row["case"].removeprefix("gallery:"): row["ratio"] for row in rows if row["suite"] == suite}
    axis.bar_label(axis.barh(list(ratios), list(ratios.values()), color="#2b6cb0"), fmt="%.1f×", padding=2)
    axis.axvline(1, color="#e08214", linewidth=1.5)
    axis.set(
        title=title, xticks=[1], xticklabels=["peer"], xlim=(0, 1.15 * max(row["ratio"] for row in rows))
    )
    axis.spines[["top", "right", "bottom"]].set_visible(False)
axes[0].invert_yaxis()
figure.suptitle(arguments.title)
figure.savefig(arguments.o, metadata={"Date": None})
