"""What a result was computed from: the checked data, its hash, the settings and the versions."""

import hashlib
import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

import widesvm


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numba", "numpy", "scikit-learn", "scipy")}
    return {"widesvm": widesvm.__version__, "python": platform.python_version(), **libraries}


def describe_data(X: Any, y: np.ndarray, groups: np.ndarray | None) -> dict[str, Any]:
    return {
        "samples": X.shape[0],
        "features": X.shape[1],
        "groups": None if groups is None else len(pd.unique(groups)),
        "fingerprint": data_fingerprint(X, y, groups),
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


def checked_data(name: str, parts: tuple) -> tuple[Any, np.ndarray, np.ndarray | None]:
    """X as a DataFrame or a dense array, and y and groups as arrays."""
    if not isinstance(name, str) or not isinstance(parts, tuple | list) or len(parts) not in (2, 3):
        raise ValueError(f"Data set {name!r} needs a text name and (X, y) or (X, y, groups).")
    X, y, groups = parts[0], parts[1], parts[2] if len(parts) == 3 else None
    if not isinstance(X, pd.DataFrame):
        X = X.toarray() if issparse(X) else np.asarray(X)
    elif isinstance(y, pd.Series) and not X.index.equals(y.index) and {*X.index} == {*y.index}:
        raise ValueError(f"In {name!r}, X and y list their samples in different orders.")
    if X.ndim != 2 or np.shape(y) != X.shape[:1]:
        raise ValueError(f"In {name!r}, X has shape {X.shape} and y has shape {np.shape(y)}.")
    return X, np.asarray(y), None if groups is None else np.asarray(groups)


def describe(value: Any) -> Any:
    """An estimator with all its parameters, defaults too, as JSON for people to read."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        return {"class": type(value).__name__, **describe(value.get_params(deep=False))}
    if isinstance(value, Mapping):
        return {str(key): describe(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return describe(value.tolist())
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if value is None or isinstance(value, int | float | str):
        return value
    return getattr(value, "__qualname__", repr(value))
