"""The part of NumPy's interface that CuPy has. `python -m tests.support.cupy_api` prints it."""

import ast
import inspect
import re
from functools import cache
from pathlib import Path

import numpy as np

RECORD = Path(__file__).with_suffix(".txt")


@cache
def recorded():
    """Name -> the words after it: `shared` (NumPy's own object), `ufunc`, or the parameters."""
    return {name: words for name, *words in map(str.split, RECORD.read_text().splitlines())}


def describe_installed():
    import cupy

    for prefix, theirs, ours in [("", cupy, np), ("linalg.", cupy.linalg, np.linalg)]:
        for name in _common_names(theirs, ours):
            value = getattr(theirs, name)
            if value is getattr(ours, name):
                yield f"{prefix}{name} shared"
            elif isinstance(getattr(ours, name), np.ufunc):
                yield f"{prefix}{name} ufunc"
            elif inspect.isfunction(value):
                yield " ".join([prefix + name, *_parameters(value)])
    for name in _common_names(cupy.ndarray, np.ndarray):
        # Compiled methods give their signatures in the first line of their docstrings.
        found = re.match(r"\w+\.\w+\(self,? ?(.*?)\)", getattr(cupy.ndarray, name).__doc__ or "")
        if found:
            untyped = re.sub(r"(_ndarray_base|int|Py_ssize_t) ", "", found[1])
            arguments = ast.parse(f"lambda {untyped}: 0").body[0].value.args
            names = [argument.arg for argument in arguments.args + arguments.kwonlyargs]
            yield " ".join([f"ndarray.{name}", *names, *["*"] * bool(arguments.vararg)])


def _common_names(theirs, ours):
    return sorted(name for name in set(dir(theirs)) & set(dir(ours)) if not name.startswith("_"))


def _parameters(function):
    for parameter in inspect.signature(function).parameters.values():
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}
        yield stars.get(parameter.kind, parameter.name)


if __name__ == "__main__":
    print("\n".join(describe_installed()))
