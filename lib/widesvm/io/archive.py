"""Python values in a NumPy .npz file: a JSON header and plain arrays, and never a pickle."""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import is_dataclass
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import widesvm
from widesvm.io.atomic import replacing
from widesvm.io.limits import require_memory


class Stored(NamedTuple):
    """Where a class lives, and the fitted attributes that are kept beside its parameters."""

    module: str
    attributes: str = ""


class Archive:
    """One kind of file. `classes` are the only ones that it may hold."""

    def __init__(self, kind: str, version: int, classes: Mapping[str, Stored]) -> None:
        self.kind, self.version, self.classes = kind, version, classes

    def save(self, value: Any, path: str | Path) -> None:
        """Write all of it or, if the process dies, leave `path` as it was."""
        arrays: dict[str, Any] = {}
        header = {
            "kind": f"widesvm {self.kind}",
            "format": self.version,
            "written_by": widesvm.__version__,
            "value": self._encode(value, arrays),
        }
        arrays["header"] = np.frombuffer(json.dumps(header, allow_nan=False).encode(), np.uint8)
        with replacing(Path(path).expanduser()) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **arrays)

    def load(self, path: str | Path) -> Any:
        """What `save` wrote, or a ValueError."""
        with Path(path).expanduser().open("rb") as file:
            try:
                members = zipfile.ZipFile(file)
                require_memory(3 * sum(info.file_size for info in members.filelist), "It")
                header = json.loads(_array(members, "header").tobytes())
                if header["kind"] != f"widesvm {self.kind}" or header["format"] < 1:
                    raise ValueError(f"it holds a {header['kind']}")
                if header["format"] <= self.version:
                    return self._decode(header["value"], members)
            except Exception as error:  # damage shows as nearly any exception of zip, zlib or NumPy
                raise self.damaged(path, error) from error
        raise ValueError(f"{path} has format {header['format']}, which needs a newer widesvm.")

    def damaged(self, path: str | Path, cause: object) -> ValueError:
        return ValueError(f"{path} is damaged, or is not a widesvm {self.kind} ({cause}).")

    def _encode(self, value: Any, arrays: dict[str, Any]) -> Any:
        """JSON in which every object has one key, which names the type."""

        def each(items: Any) -> list[Any]:
            return [self._encode(item, arrays) for item in items]

        if isinstance(value, np.generic):
            value = value.item()
        match value:
            case None | bool() | int() | str():
                return value
            case float():
                return value if math.isfinite(value) else {"float": str(value)}
            case list():
                return each(value)
            case tuple() | set() | frozenset() | range():
                return {"tuple": each(value)}
            case dict():
                return {"dict": [each(pair) for pair in value.items()]}
            case np.ndarray() if value.dtype.hasobject:
                return {"objects": [value.shape, each(value.ravel().tolist())]}
            case np.ndarray():
                arrays[name := f"array{len(arrays)}"] = value
                return {"array": name}
            case np.random.Generator(bit_generator=np.random.PCG64() as bits):
                return {"generator": bits.state}
            case pd.Index():
                return {"index": each([value.to_numpy(), value.name])}
            case pd.Series():
                return {"series": each([value.to_numpy(), value.index, value.name])}
            case pd.DataFrame():
                alike = value.dtypes.nunique() <= 1
                cells = value.to_numpy() if alike else [c.to_numpy() for _, c in value.items()]
                return {"frame": each([cells, value.index, value.columns])}
        name = type(value).__name__
        if name not in self.classes or type(value) is not self._class(name):
            raise ValueError(f"A widesvm {self.kind} file cannot hold a {name}.")
        state = {key: _plain(getattr(value, key)) for key in signature(type(value)).parameters}
        state |= {
            k: vars(value)[k] for k in self.classes[name].attributes.split() if k in vars(value)
        }
        return {"object": [name, dict(zip(state, each(state.values()), strict=True))]}

    def _decode(self, node: Any, members: zipfile.ZipFile) -> Any:
        def each(items: Any) -> list[Any]:
            return [self._decode(item, members) for item in items]

        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return each(node)
            case {"float": text}:
                return float(text)
            case {"tuple": items}:
                return tuple(each(items))
            case {"dict": pairs}:
                return dict(each(pairs))
            case {"objects": [shape, items]}:
                return np.fromiter(each(items), object).reshape(shape)
            case {"array": name}:
                return _array(members, name)
            case {"generator": state}:
                generator = np.random.Generator(np.random.PCG64())
                generator.bit_generator.state = state
                return generator
            case {"index": parts}:
                values, name = each(parts)
                return pd.Index(values, name=name)
            case {"series": parts}:
                values, index, name = each(parts)
                return pd.Series(values, index, name=name)
            case {"frame": parts}:
                cells, index, columns = each(parts)
                cells = dict(enumerate(cells)) if isinstance(cells, list) else cells
                return pd.DataFrame(cells, index).set_axis(columns, axis=1)
            case {"object": [name, state]} if name in self.classes:
                cls, state = self._class(name), dict(zip(state, each(state.values()), strict=True))
                # Through the constructor, so that a parameter added since then has its default.
                instance = cls(**state if is_dataclass(cls) else {})
                vars(instance).update(state)
                return instance
        raise ValueError(f"unknown entry {str(node)[:40]}")

    def _class(self, name: str) -> Any:
        return getattr(import_module(self.classes[name].module), name)


def _plain(parameter: Any) -> Any:
    """Prediction needs neither a user's function nor a random generator that seeded the fit."""
    if isinstance(parameter, np.random.Generator | np.random.RandomState):
        return None
    return (
        getattr(parameter, "__name__", type(parameter).__name__)
        if callable(parameter)
        else parameter
    )


def _array(members: zipfile.ZipFile, name: str) -> np.ndarray:
    # Read to its end first: only there does zipfile verify the checksum.
    return np.load(io.BytesIO(members.read(f"{name}.npy")), allow_pickle=False)
