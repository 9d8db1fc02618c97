"""Draws the README's chart from the results of `assembled.py race --json`, with a panel for each file."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt

STYLES = {
    "spargo": ("spargo, no options", "o", "#1a56a8"),
    "spargo, direct": ("spargo's direct solver", "o", "#a9c6ea"),
    "pardiso": ("PARDISO", "s", "#e08214"),
    "mumps": ("MUMPS", "D", "#8c510a"),
    "cholmod": ("CHOLMOD", "^", "#5aae61"),
    "hypre": ("hypre, on one core", "v", "#9970ab"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("results", nargs="+", type=Path)
parser.add_argument("--titles", nargs="+", required=True)
parser.add_argument("-o", required=True, help="the picture")
arguments = parser.parse_args()

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "spargo", "font.size": 9})
figure, axes = plt.subplots(
    1, len(arguments.results), figsize=(9, 4.2), sharey=True, layout="constrained", squeeze=False
)
marks = {}
for axis, path, title in zip(axes[0], arguments.results, arguments.titles, strict=True):
    rows = json.loads(path.read_text())
    for contender, (label, marker, colour) in STYLES.items():
        if times := {row["case"]: row["seconds"][contender] for row in rows if contender in row["seconds"]}:
            size, layer = (45, 4) if contender == "spargo" else (22, 3)
            marks[label] = axis.scatter(
                list(times.values()), list(times), size, colour, marker=marker, zorder=layer
            )
    axis.set(title=title, xscale="log", xlabel="seconds from the matrix to x")
    axis.xaxis.set_major_formatter("{x:g}")
    axis.grid(color="#e4e4e4")
    axis.spines[["top", "right"]].set_visible(False)
axes[0][0].invert_yaxis()
figure.legend(marks.values(), marks, loc="outside lower center", ncols=len(marks), frameon=False)
figure.savefig(arguments.o, metadata={"Date": None})
