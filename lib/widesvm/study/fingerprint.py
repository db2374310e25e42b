"""Hashes that change whenever a result could: with the data, a setting, or the code that runs."""

import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import pandas as pd
from llvmlite import ir

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
# Python fills these in, some only after pickling. `_random_state` is SciPy's global generator.
_INCIDENTAL = {
    *("__annotations__", "__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__"),
    *("__weakref__", "_abc_impl", "_random_state"),
}


def data_fingerprint(X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> str:
    """Of the values, column names, labels and groups, in order. The same on every machine."""
    values = np.asarray(X)
    numeric = values.dtype.kind in "biuf"
    digest = hashlib.sha256(repr((values.shape, values.dtype.name)).encode())
    for row in values:
        digest.update(row.astype("<f8").tobytes() if numeric else repr(row.tolist()).encode())
    for names in (getattr(X, "columns", None), y, groups):
        digest.update(repr(None if names is None else np.asarray(names).tolist()).encode())
    return digest.hexdigest()[:32]


def fingerprint(value: Any) -> str:
    """Of an object's state and of all the code it can reach.

    An installed library is known by its version. Other code (a script, a notebook, an editable
    install) is known by its bytecode, defaults and closures, and by the globals that it names.
    """
    digest, pending = hashlib.sha256(), [value]
    seen: dict[int, tuple[int, Any]] = {}  # holds each object, so that its id stays its own
    while pending:
        item = pending.pop()
        if item is None or isinstance(item, int | float | complex | str | bytes | np.generic):
            digest.update(f"{item!r};".encode())
        elif id(item) in seen:
            digest.update(f"@{seen[id(item)][0]};".encode())
        else:
            if not isinstance(item, tuple | frozenset):  # equal ones may or may not be shared
                seen[id(item)] = len(seen), item
            parts = _parts(item)
            digest.update(f"{type(item).__qualname__}[{len(parts)}]".encode())
            pending.extend(parts)
    return digest.hexdigest()[:32]


def _parts(item: Any) -> list[Any]:
    if isinstance(item, list | tuple):
        return list(item)
    if isinstance(item, Mapping):
        return [pair for pair in item.items() if pair[0] not in _INCIDENTAL]
    if isinstance(item, Set):
        return sorted(map(fingerprint, item))
    if isinstance(item, pd.DataFrame | pd.Series):
        return [item.to_numpy(), *(axis.tolist() for axis in item.axes)]
    if isinstance(item, np.ndarray):
        content = item.tolist() if item.dtype.hasobject else hashlib.sha256(item.tobytes()).digest()
        return [item.shape, str(item.dtype), content]
    if isinstance(item, ModuleType):
        return [item.__name__, _release(item)]
    if isinstance(item, CodeType):
        arguments = item.co_argcount, item.co_kwonlyargcount, item.co_varnames
        return [item.co_code, item.co_consts, item.co_names, arguments]
    if isinstance(item, FunctionType):
        return _function_parts(item)
    if isinstance(item, type):
        release = _release(sys.modules.get(item.__module__))
        return [item.__qualname__, release or (item.__bases__, vars(item))]
    if isinstance(item, numba.types.Type | ir.Type):  # compiling alters their state
        return [type(item), str(item)]
    if isinstance(item, property):
        return [item.fget, item.fset]
    if callable(item) and hasattr(item, "__wrapped__"):  # numba, functools.cache, staticmethod
        return [item.__wrapped__]
    try:
        recipe = item.__reduce_ex__(4)
    except Exception:  # a lock, an open file, or whatever else pickle refuses
        return [type(item), getattr(item, "__dict__", None)]
    if isinstance(recipe, str):
        return [recipe, getattr(item, "__module__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _function_parts(function: FunctionType) -> list[Any]:
    captured = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not yet assigned
            captured.append(cell.cell_contents)
    # Its globals tell where it was written; a decorator's `__module__` is borrowed.
    release = _release(sys.modules.get(function.__globals__.get("__name__", "")))
    if release:
        home = sys.modules.get(function.__module__)
        # A library's own closures can change with use. One made for the user holds their values.
        own = _release(home) and getattr(home, function.__name__, None) is function
        return [function.__qualname__, release, _release(home) if own else captured]
    codes = list(_nested(function.__code__))
    names = sorted({name for code in codes for name in code.co_names})
    reached = [function.__globals__[name] for name in names if name in function.__globals__]
    reached += _local_imports(codes, function.__globals__.get("__package__"))
    modules = {item for item in (*reached, *captured) if isinstance(item, ModuleType)}
    pending = sorted(modules, key=lambda module: module.__name__)
    for module in pending:  # `helpers.step` reaches `step`
        if not _release(module):
            found = [vars(module)[name] for name in names if name in vars(module)]
            reached += found
            pending += [m for m in found if isinstance(m, ModuleType) and m not in pending]
    defaults = function.__defaults__, function.__kwdefaults__
    return [function.__code__, defaults, captured, reached, vars(function)]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _local_imports(codes: list[CodeType], package: str | None) -> list[ModuleType]:
    modules = []
    for code in codes:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, step in zip(steps, steps[2:], strict=False):  # push level, push names, import
            if step.opname == "IMPORT_NAME":
                with suppress(ImportError):
                    modules.append(import_module("." * level.argval + step.argval, package))
    return modules


@cache
def _release(module: ModuleType | None) -> str | None:
    """The version and file hash of an installed module. None for one that the user can edit."""
    if module is None or module.__name__ == "__main__":
        return None
    file = getattr(module, "__file__", None)
    if module.__name__.split(".")[0] in sys.stdlib_module_names and file is None:
        return f"{module.__name__} {sys.version}"
    if file is None or not file.startswith(_LIBRARIES):
        return None
    version = getattr(sys.modules.get(module.__name__.split(".")[0]), "__version__", "")
    source = Path(file).read_bytes() if file.endswith(".py") and Path(file).is_file() else b""
    return f"{module.__name__} {version} {hashlib.sha256(source).hexdigest()}"
