"""MATLAB files up to version 7."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from widesvm.io.limits import require_cells, require_memory
from widesvm.io.parse.cell_grid import Grid, tidied
from widesvm.io.parse.isolated import load_apart
from widesvm.io.parse.named_columns import Part, Sheet, from_matrix, positional
from widesvm.io.parse.vocabulary import LABEL


def read_matlab(path: Path) -> dict[str, Part]:
    require_memory(3 * path.stat().st_size, "Reading the file")
    arrays = dict(_variables(load_apart("MATLAB file", path)))
    return {
        name: Part(array.size if array.ndim == 2 else -1, partial(_sheet, name, arrays))
        for name, array in arrays.items()
        if array.dtype.kind in "biuf"
    }


def _sheet(name: str, arrays: dict[str, np.ndarray]) -> Sheet:
    """A matrix, with the vectors that match its sides as labels and names."""
    matrix = np.atleast_2d(arrays[name])
    require_cells(*matrix.shape)
    arrays = {key: array for key, array in arrays.items() if key != name}
    vectors = {key: _strings(array) for key, array in arrays.items() if array.ndim == 1}
    vectors = {key: vector for key, vector in vectors.items() if len(vector) in matrix.shape}
    grid = Grid.of(matrix.astype(float, copy=False))
    if not vectors:
        return from_matrix(grid)

    labels = [key for key in vectors if re.match(f"{LABEL}|gnd$", key)]
    labels = labels or [key for key, v in vectors.items() if len(set(v)) <= min(20, len(v) / 2)]
    genes = [key for key in vectors if re.search("(?i)gene|feat|probe", key)]
    sides = [(key, 0) for key in labels] + [(key, 1) for key in genes]
    if any(len(vectors[key]) != matrix.shape[axis] for key, axis in sides[:1]):
        grid = grid.T
    samples, features = grid.shape
    texts = [key for key in [*genes, *vectors] if arrays[key].dtype.kind in "OU"]
    names = [vectors[key] for key in texts if key not in labels]
    return Sheet(
        next((vector for vector in names if len(vector) == features), positional(features)),
        grid,
        "rows",
        target=labels[0] if len(labels) == 1 else None,
        ids=next((vector for vector in names if len(vector) == samples != features), None),
        extras={key: vector for key, vector in vectors.items() if len(vector) == samples},
    )


def _variables(struct: dict) -> Iterable[tuple[str, np.ndarray]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{field}", array) for field, array in _variables(value))
        elif hasattr(value, "toarray"):
            require_cells(*value.shape)
            yield name, value.toarray()
        elif isinstance(value, np.ndarray) and value.ndim in (1, 2) and value.size:
            yield name, value


def _strings(vector: np.ndarray) -> np.ndarray:
    if vector.dtype.kind in "biuf":
        return Grid.of(vector.astype(float)[:, None]).column(0)
    return tidied(map(str, vector))
