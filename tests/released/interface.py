"""Lists what Python programs and scripts can rely on. At a release, its output is kept as interface.json."""

import importlib
import inspect
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import spargo

MODULES = ["spargo", "spargo.scipy", "spargo.torch"]
COMMANDS = ["", "solve", "info", "convert", "devices", "tune", "cache", "cache warm", "cache clear"]
JSON_OUTPUTS = [
    "solve gallery:poisson2d:20 --precond amg --history --dA gallery:poisson2d:20 --device cpu",
    "info gallery:poisson2d:4",
    "devices",
    "cache",
    "tune --reset --device cpu",
]


def parameters(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def python_names(module_name):
    """For each public name: a function's parameters, a class's bases, or nothing for an attribute."""
    module, found = importlib.import_module(module_name), {}
    for name in module.__all__:
        item, path = getattr(module, name), f"{module_name}.{name}"
        if not inspect.isclass(item):
            found[path] = {"parameters": parameters(item)}
            continue
        found[path] = {"bases": [base.__name__ for base in item.__mro__ if base.__name__[0] != "_"]}
        for base in item.__mro__:
            if not base.__module__.startswith("spargo"):
                continue
            for key in [*inspect.get_annotations(base), *vars(base)]:
                member = getattr(item, key, None)
                is_function = inspect.isfunction(member) or inspect.ismethod(member)
                if not key.startswith("_") or (is_function and key.endswith("__")):
                    found[f"{path}.{key}"] = {"parameters": parameters(member)} if is_function else {}
    return found


def run(line):
    with tempfile.TemporaryDirectory() as cache:
        words = ["env", f"SPARGO_CACHE={cache}", sys.executable, "-m", "spargo", *line.split()]
        return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def flags(command):
    return sorted(set(re.findall(r"(?:^  |,)(--?[a-zA-Z][\w-]*)", run(f"{command} --help"), re.MULTILINE)))


def json_keys(value, path=""):
    """Each key with the kind of its value, such as ".attempts[].why: string"."""
    if isinstance(value, dict):
        return {key for name, part in value.items() for key in json_keys(part, f"{path}.{name}")}
    if isinstance(value, list):
        return {f"{path}: list", *(key for part in value for key in json_keys(part, f"{path}[]"))}
    kinds = {bool: "boolean", str: "string", int: "number", float: "number", type(None): "null"}
    return {f"{path}: {kinds[type(value)]}"}


def printed_keys(line):
    return sorted(json_keys(json.loads(run(f"{line} --json"))))


if __name__ == "__main__":
    interface = {
        "python": {module: python_names(module) for module in MODULES},
        "flags": {command: flags(command) for command in COMMANDS},
        "json": {line: printed_keys(line) for line in JSON_OUTPUTS},
    }
    target = Path(__file__).parent / spargo.__version__ / "interface.json"
    # Each list of plain values takes one line.
    text = re.sub(r"\[[^][{}]*\]", lambda found: " ".join(found[0].split()), json.dumps(interface, indent=1))
    target.write_text(text + "\n")
