"""Formats with typed columns: Parquet, Feather, Stata, SPSS, SAS, R and AnnData."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype

from widesvm.io.limits import require_cells, require_memory
from widesvm.io.parse.cell_grid import Grid, tidied
from widesvm.io.parse.named_columns import Part, Sheet, from_matrix, positional
from widesvm.io.parse.vocabulary import SAMPLE_ID


def read_parquet(path: Path, decimal: str | None) -> Sheet:
    from pyarrow import parquet

    with _reading("Parquet"), parquet.ParquetFile(path, page_checksum_verification=True) as file:
        require_cells(rows := file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
        if table.num_rows != rows:
            raise ValueError("rows are missing")
        about = json.loads((file.metadata.metadata or {}).get(b"pandas", "{}"))
        levels = about.get("index_columns", [])
        if levels and isinstance(span := levels[0], dict):  # a range, stored as its ends
            ids, levels = range(span["start"], span["stop"], span["step"]), []
            if len(ids) == rows and (span["name"] or ids != range(rows)):
                levels = [str(span["name"] or "")]
                table = table.add_column(0, levels[0], pa.array(np.array(ids)))
        return _from_arrow(table, levels, decimal)


def read_statistics_file(path: Path, kind: str) -> Sheet:
    """What pandas reads. Labelled values, such as 1 for male, are given by their labels."""
    readers = {
        "Stata": pd.read_stata,
        "SPSS": pd.read_spss,
        "SAS": partial(pd.read_sas, format="sas7bdat", encoding="infer"),
        "Feather": pd.read_feather,
    }
    require_memory(4 * path.stat().st_size, "Reading the file")
    with _reading(kind):
        frame = readers[kind](path)
    return from_frame(frame)


def read_r(path: Path) -> dict[str, Part]:
    """The data frames, matrices and vectors of an .rds or .RData file, also those in lists."""
    require_memory(10 * path.stat().st_size, "Reading the file")
    with _reading("R"):
        import rdata

        content = rdata.read_rda(path, default_encoding="utf-8")
    if parts := dict(_r_objects(content, "")):
        return parts
    raise ValueError(
        "The R file holds no data frame or matrix. Save an object's values and its samples with "
        "write.csv, as in write.csv(assay(x), ...) and write.csv(colData(x), ...), and give the "
        "second file as --labels."
    )


def read_h5ad(path: Path) -> dict[str, Part]:
    require_memory(3 * path.stat().st_size, "Reading the file")
    with _reading("AnnData"):
        import anndata

        data = anndata.read_h5ad(path)
    return from_anndata(data)


def from_anndata(data: Any) -> dict[str, Part]:
    """`X`, and the layers, which are read only if named."""

    def sheet(matrix: Any) -> Sheet:
        require_cells(*data.shape)
        numbers = np.array(matrix.toarray() if hasattr(matrix, "toarray") else matrix, float)
        obs = from_frame(data.obs.rename_axis("sample id"))
        extras = {name: obs.cells.column(j) for j, name in enumerate(obs.names) if j}
        ids, names = tidied(map(str, data.obs_names)), tidied(map(str, data.var_names))
        return Sheet(names, Grid.of(numbers), "rows", ids=ids, extras=extras)

    matrices = {"X": data.X, **{name: data.layers[name] for name in data.layers if name}}
    return {
        name: Part(1 if name == "X" else -1, partial(sheet, matrix))
        for name, matrix in matrices.items()
        if matrix is not None
    }


def from_frame(frame: pd.DataFrame) -> Sheet:
    require_cells(*frame.shape)
    index = frame.index.to_frame()
    if not any(frame.index.names) and frame.index.equals(pd.RangeIndex(len(frame))):
        index = index[[]]
    levels = [str(name or "") for name in frame.index.names[: index.shape[1]]]
    names = [*levels, *map(str, frame.columns)]
    columns = [column for part in (index, frame) for _, column in part.items()]
    arrays = [pa.array(c if is_numeric_dtype(c) else c.astype("string")) for c in columns]
    levelled = [isinstance(column.dtype, pd.CategoricalDtype) for column in columns]
    sheet = _from_arrow(pa.Table.from_arrays(arrays, names), levels, None)
    return sheet.but(categorical=list(sheet.names[np.array(levelled, bool)]))


def _from_arrow(table: pa.Table, levels: list[str], decimal: str | None) -> Sheet:
    """`levels` are the columns of pandas' index."""
    if not len(table):
        raise ValueError("The table has a header and no data.")
    (batch,), schema = table.combine_chunks().to_batches(), table.schema
    sheet = Sheet(tidied(schema.names), _empty(0), index=next(iter(levels), None))
    sheet.not_features = levels[1:]
    ids = sheet.named(SAMPLE_ID) | sheet.called(levels)  # they may be too long for a float
    ids[0] = True
    spelled = np.array(
        [
            not (pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not is_id))
            for kind, is_id in zip(schema.types, ids, strict=True)
        ]
    )
    numbers, numeric = np.empty((len(spelled), len(table))), np.flatnonzero(~spelled)
    for start in range(0, len(numeric), step := 2**16 // len(table) + 1):  # within the cache
        part = numeric[start : start + step].tolist()
        numbers[part] = batch.select(part).to_tensor(null_to_nan=True, row_major=False).to_numpy().T
    strings = [batch.column(j).cast(pa.string()) for j in np.flatnonzero(spelled).tolist()]
    (cells := pa.chunked_array(strings, pa.string()).combine_chunks()).validate(full=True)
    return sheet.but(cells=Grid.of(numbers).with_text(spelled, cells.fill_null(""), decimal).T)


def _r_objects(value: Any, name: str) -> Iterator[tuple[str, Part]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _r_objects(item, f"{name}${key}" if name else str(key))
    elif getattr(value, "ndim", 0) in (1, 2):
        yield name, Part(value.size, partial(_from_r, value, name.rpartition("$")[2]))


def _from_r(value: Any, name: str) -> Sheet:
    if isinstance(value, pd.DataFrame):
        return from_frame(value)
    rows = columns = None
    if hasattr(value, "dims"):  # with names, it comes as an xarray
        rows, columns = (
            getattr(value.indexes.get(side), "values", None) for side in (*value.dims, "", "")[:2]
        )
        value = value.values
    if value.ndim == 1:
        return from_frame(pd.DataFrame({name: value}, rows))
    titles = positional(value.shape[1]) if columns is None else columns
    sheet = from_frame(pd.DataFrame(value, rows, titles))
    return from_matrix(sheet.cells) if rows is None and columns is None else sheet


def _empty(rows: int) -> Grid:
    return Grid.of(np.empty((rows, 0)))


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    """Give the many failures of a format's library as one kind of error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ImportError as error:
        raise ValueError(f"{kind} files need `pip install 'widesvm[formats]'`.") from error
    except MemoryError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())
        raise ValueError(f"The {kind} file cannot be read ({reason}).") from error
