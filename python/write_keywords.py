"""Writes the package's _keywords.py: the library's options as typed dicts.

The build runs it with the package's folder, once the compiled module is there.
"""

import importlib
import sys
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Any

TYPES = {
    "flag": "bool",
    "integer": "int",
    "number": "float",
    "choice": "str",
    "offsets": "Sequence[int]",
    "columns": "Any",
    "matrix": "Any",
    "inner_solver": "Keywords",
}

HEADER = '''"""The library's options as keywords. The build writes this file from the registry."""

from collections.abc import Sequence
from typing import Any, TypedDict
'''


def class_name(group: str) -> str:
    return group.title().replace("_", "")


def group_and_name(option: Any) -> tuple[str, str]:
    """The members of a list, such as "schur.blocks.0", share a name."""
    group, _, name = option.name.removesuffix(".0").rpartition(".")
    return group, name


def member(option: Any) -> str:
    name = group_and_name(option)[1]
    if option.name.endswith(".0"):
        return f'{name}: "Sequence[Keywords | None] | None"\n"A solver for each field."\n'
    # The preconditioner may also be a function, an operator or a matrix.
    annotation = "Any" if option.name == "precond" else TYPES[option.kind.name]
    if annotation != "Any":
        annotation = f'"{annotation} | None"'
    default = f" By default {option.by_default}." if option.by_default else ""
    return f"{name}: {annotation}\n{option.help + '.' + default!r}\n"


def typed_dict(name: str, members: list[str]) -> str:
    return f"\n\nclass {name}(TypedDict, total=False):\n" + textwrap.indent("".join(members), "    ")


def source_for(options: list[Any]) -> str:
    groups = defaultdict(list)
    for option in options:
        group, name = group_and_name(option)
        if not name.isdigit():
            groups[group].append(option)
    general = [member(option) for option in groups.pop("")]
    source = HEADER
    for group, own in groups.items():
        source += typed_dict(class_name(group), [member(option) for option in own])
        general.append(f"{group}: {class_name(group)} | None\n")
    source += typed_dict("Keywords", general)

    names = {group: [group_and_name(option)[1] for option in own] for group, own in groups.items()}
    source += f"\n\nGROUPS = {names!r}\n"
    for constant, kind in [
        ("COLUMN_SETS", "columns"),
        ("MATRICES", "matrix"),
        ("INNER_SOLVERS", "inner_solver"),
    ]:
        source += f"{constant} = {tuple(option.name for option in options if option.kind.name == kind)!r}\n"
    return source


if __name__ == "__main__":
    package = Path(sys.argv[1])
    # The package itself cannot be imported before this file exists.
    sys.path.append(str(package))
    core = importlib.import_module("_core")
    (package / "_keywords.py").write_text(source_for(core.options()), encoding="utf-8")
