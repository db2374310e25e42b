"""A hash that changes with a setting, or with the code that runs. docs/studies.md has the rule."""

import inspect
import site
import sys
import sysconfig
import uuid
import warnings
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, MappingProxyType
from typing import Any

import joblib
from joblib.hashing import NumpyHasher
from scipy.stats import rv_continuous, rv_discrete

_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_WIDESVM = joblib.hash([f.read_bytes() for f in sorted(Path(__file__).parents[1].rglob("*.py"))])
_INCIDENTAL = {"__dict__", "__firstlineno__", "__slotnames__", "__weakref__", "_abc_impl"}


def fingerprint(value: Any) -> str:
    """Of an object's state, the versions it needs, widesvm's source and the user's own code."""
    try:
        return _Hasher("sha256").hash((value, _WIDESVM))[:32]
    except Exception as error:  # whatever pickle refuses, such as a lock or an open file
        warnings.warn(f"A method's trials cannot be reused: {error}.", RuntimeWarning, stacklevel=2)
        return uuid.uuid4().hex


class _Hasher(NumpyHasher):
    """joblib's hash, which by itself knows a function or a class only by its name."""

    def reducer_override(self, item: Any) -> Any:
        parts = None if item is tuple else _parts(item)
        return NotImplemented if parts is None else (tuple, (), parts)

    def save(self, item: Any) -> None:
        try:
            super().save(item)
        except TypeError as error:  # inside a dict, joblib would carry on without the item
            raise ValueError(error) from None


def _parts(item: Any) -> Any:
    """What stands for `item` in the hash. None leaves it to joblib."""
    if inspect.ismodule(item):
        own = [v for v in vars(item).values() if callable(v) or inspect.ismodule(v)]
        return _version(item.__name__) or [_source(item.__name__), own]
    if inspect.isclass(item):
        body = {name: part for name, part in vars(item).items() if name not in _INCIDENTAL}
        return item.__qualname__, _version(item.__module__) or [item.__bases__, body]
    if inspect.isfunction(item):
        version = _version(item.__globals__.get("__name__", ""))
        if version and "<locals>" not in item.__code__.co_qualname:
            return item.__qualname__, version
        names = [] if version else sorted(_names(item.__code__))
        used = [item.__globals__.get(name, _source(name)) for name in names]
        closure = [cell.cell_contents for cell in item.__closure__ or ()]
        return item.__code__, item.__defaults__, item.__kwdefaults__, closure, used, version
    if inspect.iscode(item):
        return item.co_code, item.co_consts, item.co_names
    if isinstance(item, rv_continuous | rv_discrete):  # holds NumPy's global generator
        return type(item), item.__getstate__() | {"_random_state": None}
    if isinstance(item, MappingProxyType):
        return [dict(item)]
    return getattr(item, "fget", None) or getattr(item, "__wrapped__", None)  # numba's too


def _names(code: CodeType) -> set[str]:
    return {*code.co_names}.union(*map(_names, filter(inspect.iscode, code.co_consts)))


def _version(module: str) -> str | None:
    """None for the user's own code: a notebook, a script or an editable package."""
    package = sys.modules.get(name := module.partition(".")[0])
    installed = (getattr(package, "__file__", None) or "").startswith(_INSTALLED)
    known = name in ("widesvm", *sys.builtin_module_names) or (installed and name != "__main__")
    return f"{module} {getattr(package, '__version__', '')}" if known else None


def _source(module: str) -> list[bytes]:
    """The text of the user's module of that name, or of the whole package that it is in."""
    spec = PathFinder.find_spec(module.partition(".")[0])
    if spec is None or spec.origin is None or spec.origin.startswith(_INSTALLED):
        return []
    file = Path(spec.origin)
    files = file.parent.rglob("*.py") if file.stem == "__init__" else [file]
    return [file.read_bytes() for file in sorted(files)]
