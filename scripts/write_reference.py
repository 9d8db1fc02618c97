"""Writes docs/reference/ from the source: the registry's tables, the public headers and the Python package.

`make docs` runs it. With --check it only says which pages are out of date.
"""

import argparse
import ast
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import tree_sitter
import tree_sitter_cpp

from spargo import _core

ROOT = Path(__file__).parents[1]
NOTICE = "`make docs` writes this page from {}. Change that, and not the page."


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [[cell.replace("|", "\\|") for cell in row] for row in rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, ["---"] * len(header), *lines])


# The options.


def option_row(option: _core.OptionInfo) -> list[str]:
    kinds = {
        "flag": "true or false",
        "inner_solver": "[a solver's options](../solvers.md#solvers-within-solvers)",
    }
    allowed = option.allowed or kinds.get(option.kind.name, option.kind.name)
    return [f"`{option.name}`", allowed, option.by_default, option.help]


def options_page() -> str:
    header = ["Option", "Takes", "Default", "Meaning"]
    groups = {
        group: [option_row(option) for option in options]
        for group, options in groupby(
            _core.options(), lambda option: option.name.partition(".")[0] if "." in option.name else ""
        )
    }
    parts = [
        "# Options\n",
        "An option has one name everywhere. `ilut.pivot_floor` is `options.ilut.pivot_floor` in C++,\n"
        '`ilut={"pivot_floor": …}` in Python, the same object in a config file, and `--ilut-pivot-floor` in\n'
        "the command. C++ spells `auto` as `automatic`, and `block-ilu` as `block_ilu`.\n"
        "[Choosing a solver](../solvers.md) says what to name for which problem.\n",
        NOTICE.format("the declarations beside each algorithm") + "\n",
        "## Any solve\n",
        table(header, groups.pop("")),
        "## Methods\n",
        table(["Method", "What it is"], [[f"`{each.name}`", each.summary] for each in _core.methods()]),
        "### direct\n",
        table(header, groups.pop("direct")),
        "## Preconditioners\n",
        "Their options apply whether they are named or the automatic choice takes them.\n",
    ]
    for each in _core.preconditioners():
        ranks = "it spans the ranks" if each.spans_ranks else "it works on each rank's own block"
        parts += [f"### {each.name}\n", f"{each.summary}. With MPI {ranks}.\n"]
        if rows := groups.get(each.name.replace("-", "_")):
            parts.append(table(header, rows))
    return "\n".join(parts)


# The C++ headers.

CPP = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))


def text_of(node: tree_sitter.Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def hidden_parts(node: tree_sitter.Node) -> Iterator[tuple[int, int, str]]:
    """The bytes that a caller has no need to see, each with what stands in their place."""
    is_detail = node.type == "namespace_definition" and "detail" in text_of(node.child_by_field_name("name"))
    if is_detail:
        yield node.start_byte, node.end_byte, ""
        return
    if node.type == "function_definition" and (body := node.child_by_field_name("body")):
        initialisers = [child for child in node.children if child.type == "field_initializer_list"]
        first = initialisers[0] if initialisers else body
        yield (first.prev_sibling or first).end_byte, node.end_byte, ";"
        return
    is_public = True
    for child in node.children:
        if child.type == "access_specifier" and node.type == "field_declaration_list":
            is_public = text_of(child) == "public"
        if is_public or child.type == "}":
            yield from hidden_parts(child)
        else:
            yield child.start_byte, child.end_byte, ""


def expanded(headers: list[Path]) -> list[str]:
    """Each header's own text with its comments, after the preprocessor has expanded the macros."""
    # The dual headers use a macro of the plain formulas.
    first = (ROOT / "include/spargo/expression.hpp").read_text()
    texts = [first, *(header.read_text() for header in headers)]
    source = re.sub(r"^#(include|pragma).*", "", "\nNEXT_HEADER\n".join(texts), flags=re.MULTILINE)
    command = ["g++", "-E", "-C", "-w", "-nostdinc", "-x", "c++", "-"]
    output = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    return re.sub(r"^# \d+ .*", "", output, flags=re.MULTILINE).split("NEXT_HEADER")[1:]


def declarations_in(header: str) -> str:
    source = header.encode()
    for start, end, replacement in reversed(list(hidden_parts(CPP.parse(source).root_node))):
        source = source[:start] + replacement.encode() + source[end:]
    text = re.sub(
        r"^(namespace spargo[\w:]* \{|\}? *// namespace.*)$", "", source.decode(), flags=re.MULTILINE
    )
    text = re.sub(r" *// NOLINT.*| +$", "", text, flags=re.MULTILINE)
    # A macro leaves all its declarations on one line.
    text = re.sub(r"(?<=;) +(?=template )", "\n", text)
    return re.sub(r"\n\n+(?=\};)", "\n", re.sub(r"\n{3,}", "\n\n", text)).strip()


def cpp_page() -> str:
    every = sorted((ROOT / "include/spargo").glob("*.hpp"))
    headers = [path for path in every if path.stem not in ("spargo", "eigen")]  # Eigen has its own page.
    headers.append(ROOT / "src/mpi/include/spargo/mpi.hpp")
    parts = [
        "# C++ reference\n",
        "All is in the namespace `spargo`, and comes with `<spargo/spargo.hpp>`. "
        "Only `mpi.hpp`, in `spargo::mpi`,\n"
        "is included apart. [The library](../library.md) shows the calls in use.\n",
        NOTICE.format("the public headers") + "\n",
        ", ".join(f"[{path.stem}](#{path.stem}hpp)" for path in headers) + "\n",
    ]
    for path, text in zip(headers, expanded(headers), strict=True):
        parts.append(f"## {path.name}\n\n```cpp\n{declarations_in(text)}\n```\n")
    return "\n".join(parts)


# The Python package.

Definition = ast.ClassDef | ast.FunctionDef


def is_public(name: str) -> bool:
    return not name.startswith("_") or name in ("__init__", "__matmul__")


def docstring_lines(text: str | None) -> list[str]:
    if not text:
        return []
    return f'"""{text}\n"""'.split("\n") if "\n" in text else [f'"""{text}"""']


def stub_of(definition: Definition) -> list[str]:
    """Its signature and docstring, and the same for a class's public members."""
    body = docstring_lines(ast.get_docstring(definition))
    if isinstance(definition, ast.FunctionDef):
        marks = [f"@{name}" for name in map(ast.unparse, definition.decorator_list)]
        result = f" -> {ast.unparse(definition.returns)}" if definition.returns else ""
        head = f"def {definition.name}({ast.unparse(definition.args)}){result}:"
        return [*marks, *textwrap.wrap(head, 106, subsequent_indent="        "), *indented(body)]

    follows_attribute = False
    for member in definition.body:
        if isinstance(member, ast.FunctionDef) and is_public(member.name):
            body += ["", *stub_of(member)]
        if follows_attribute and isinstance(member, ast.Expr) and isinstance(member.value, ast.Constant):
            body += docstring_lines(str(member.value.value).replace("\n    ", "\n"))
        follows_attribute = False
        if isinstance(member, ast.AnnAssign) and is_public(ast.unparse(member.target)):
            body.append(f"{ast.unparse(member.target)}: {ast.unparse(member.annotation)}")
            follows_attribute = True
    bases = ", ".join(map(ast.unparse, definition.bases))
    return [f"class {definition.name}{f'({bases})' if bases else ''}:", *indented(body)]


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}".rstrip() for line in lines or ["..."]]


def exported_by(path: Path) -> Iterator[Definition]:
    """What a module's __all__ names, with the package's own base classes, wherever in the package each is."""
    module = ast.parse(path.read_text())
    (names,) = [
        ast.literal_eval(each.value)
        for each in module.body
        if isinstance(each, ast.Assign) and ast.unparse(each.targets[0]) == "__all__"
    ]
    private = [ast.parse(each.read_text()) for each in sorted(path.parent.glob("_*.py"))]
    defined = {
        each.name: each for tree in [*private, module] for each in tree.body if isinstance(each, Definition)
    }
    for name in names:
        if name not in defined:  # It is SciPy's own.
            continue
        yield defined[name]
        bases = [ast.unparse(base) for base in getattr(defined[name], "bases", [])]
        names += [base for base in bases if base in defined and base not in names]


def python_page() -> str:
    parts = [
        "# Python reference\n",
        "[The package](../python.md) shows the calls in use, and [Options](options.md) has the keywords.\n",
        NOTICE.format("the package's signatures and docstrings") + "\n",
    ]
    for module, file in [
        ("spargo", "__init__.py"),
        ("spargo.scipy", "scipy.py"),
        ("spargo.torch", "torch.py"),
        ("spargo.jax", "jax.py"),
        ("spargo.mpi", "mpi.py"),
    ]:
        parts.append(f"## {module}\n")
        for definition in exported_by(ROOT / "python/spargo" / file):
            stub = "\n".join(stub_of(definition))
            parts.append(f"### {definition.name}\n\n```python\n{stub}\n```\n")
    return "\n".join(parts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail where a page differs")
    only_checks = parser.parse_args().check
    status = 0
    for name, text in [("options", options_page()), ("cpp", cpp_page()), ("python", python_page())]:
        page = ROOT / f"docs/reference/{name}.md"
        if not only_checks:
            page.write_text(text, encoding="utf-8")
        elif page.read_text(encoding="utf-8") != text:
            print(f"{page.relative_to(ROOT)} is out of date; run make docs", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
