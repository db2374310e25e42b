"""`read_table` beside the fastest plain pandas or pyarrow read of the same file, and its memory.

With the argument `small`, it leaves out the two largest files and only prints.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from harness import best_time, save
from pyarrow import compute, csv, parquet

from widesvm import read_table

CASES = [  # samples, features, samples in, suffix and, if not four decimals, the kind of values
    (62, 2_000, "rows", "csv"),
    (253, 15_000, "rows", "csv"),
    (253, 15_000, "rows", "csv.gz"),
    (10_000, 300, "rows", "csv"),
    (40, 20_000, "columns", "csv"),
    (60, 20_000, "columns", "csv", "counts"),
    (60, 20_000, "columns", "csv", "17 digits"),
    (200, 50_000, "columns", "csv"),
    (253, 15_000, "rows", "parquet"),
    (200, 50_000, "columns", "parquet"),
    (62, 2_000, "rows", "xlsx"),
    (2_500, 15_000, "rows", "csv"),
    (250, 150_000, "rows", "csv"),
]
LARGE = 2e7  # cells. Above this, each reader runs once and the slow peers are left out.

# A child inherits its parent's peak memory, so a small process starts the one that is measured.
PEAK = """
import resource, subprocess, sys
read = "import sys, widesvm; widesvm.read_table(sys.argv[1], verbose=False)"
subprocess.run([sys.executable, "-c", read, sys.argv[1]], check=True)
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
"""


def write(path: Path, samples: int, features: int, samples_in: str, kind: str) -> None:
    shape = (samples, features) if samples_in == "rows" else (features, samples)
    random = np.random.default_rng(0)
    values = random.geometric(0.003, shape) if kind == "counts" else random.normal(8, 3, shape)
    values = values.round(4) if kind == "4 decimals" else values
    labels = np.arange(samples) % 2
    genes, ids = [f"gene{j}" for j in range(features)], [f"S{i}" for i in range(samples)]
    if samples_in == "rows":
        header, names = ["sample", *genes, "class"], ids
        values = np.column_stack([values, labels])
    else:
        header, names = ["gene", *ids], ["class", *genes]
        values = np.vstack([labels, values])
    if ".csv" in path.suffixes:
        with pa.output_stream(path) as stream:
            stream.write((",".join(header) + "\n").encode())
            for name, row in zip(names, values, strict=True):
                cells = pa.array(row).cast(pa.string())
                line = compute.binary_join(pa.ListArray.from_arrays([0, len(row)], cells), ",")
                stream.write(f"{name},{line[0]}\n".encode())
        return
    table = pa.table([names, *values.T], header)
    if path.suffix == ".parquet":
        parquet.write_table(table, path)
    else:
        table.to_pandas().to_excel(path, index=False)


def peers(path: Path, large: bool) -> dict:
    """Each ends with a DataFrame, as `read_table` does."""
    if path.suffix == ".xlsx":
        return {"pandas, calamine": lambda: pd.read_excel(path, engine="calamine")}
    if path.suffix == ".parquet":
        return {
            "pandas": lambda: pd.read_parquet(path),
            "pyarrow": lambda: parquet.ParquetFile(path).read().to_pandas(),
        }

    def arrow(block_size: int) -> pd.DataFrame:
        return csv.read_csv(path, csv.ReadOptions(block_size=block_size)).to_pandas()

    found = {"pyarrow, large blocks": partial(arrow, 2**27 if large else 2**24)}
    if not large:
        found |= {"pyarrow": partial(arrow, 2**20), "pandas": lambda: pd.read_csv(path)}
    return found


def measure(
    folder: Path,
    samples: int,
    features: int,
    samples_in: str,
    suffix: str,
    kind: str = "4 decimals",
) -> dict:
    path = folder / f"table.{suffix}"
    write(path, samples, features, samples_in, kind)
    large = samples * features > LARGE
    ours = partial(read_table, path, verbose=False)
    if not large:
        assert ours()[0].shape == (samples, features)
    first = {name: best_time(peer, 1 if large else 2) for name, peer in peers(path, large).items()}
    fastest = min(first, key=first.get)
    repeats = 1 if large else 15 if first[fastest] < 0.1 else 3
    seconds = best_time(ours, repeats)
    peer_seconds = first[fastest] if large else best_time(peers(path, large)[fastest], repeats)
    peak = float(subprocess.check_output([sys.executable, "-c", PEAK, path])) if large else np.nan
    return {
        "format": suffix,
        "samples": samples,
        "features": features,
        "samples_in": samples_in,
        "values": kind,
        "file_mb": path.stat().st_size / 1e6,
        "threads": pa.cpu_count(),
        "seconds": seconds,
        "peer": fastest,
        "peer_seconds": peer_seconds,
        "ratio": seconds / peer_seconds,
        "peak_gb": peak / 1e9,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:] == ["small"]:
            rows = [measure(Path(folder), *case) for case in CASES if case[0] * case[1] <= LARGE]
            print(pd.DataFrame(rows).to_string(index=False))
        else:
            save("reading", [measure(Path(folder), *case) for case in CASES])
