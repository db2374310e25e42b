"""A study's results as files: NAME.csv, NAME.json, NAME_curves.parquet and NAME_genes.parquet."""

import json
from pathlib import Path

import pandas as pd

from widesvm.io.atomic import replacing
from widesvm.io.spreadsheet import write_csv
from widesvm.study.results import METRICS, Study

FORMAT = 1


def save_results(study: Study, folder: str | Path, name: str = "comparison") -> None:
    """Write the four files, each of them whole or not at all."""
    table, record, curves, genes = result_paths(folder, name)
    table.parent.mkdir(parents=True, exist_ok=True)
    with replacing(record) as draft:
        text = json.dumps({"format": FORMAT, **study.settings}, indent=1, ensure_ascii=False)
        draft.write_bytes(f"{text}\n".encode())
    with replacing(table) as draft:
        write_csv(study.trials.round({"seconds": 4, "cpu_seconds": 4}), draft, float_format="%.12g")
    for path, frame in ((curves, study.curves), (genes, study.genes)):
        with replacing(path) as draft:
            frame.to_parquet(draft, compression="zstd", index=False)


def load_results(folder: str | Path, name: str = "comparison") -> Study:
    """Read what `save_results` wrote."""
    table, record, curves, genes = result_paths(folder, name)
    settings = json.loads(record.read_bytes())
    if not isinstance(settings, dict) or settings.pop("format", None) != FORMAT:
        raise ValueError(f"{record} is not a study, or it needs a newer widesvm.")
    types = {"dataset": str, "method": str} | {m: float for m in METRICS if m != "n_features"}
    trials = pd.read_csv(table, dtype=types, keep_default_na=False, na_values=[""])
    for column, names in (("dataset", settings["datasets"]), ("method", settings["methods"])):
        guarded = {f"'{text}": text for text in names if f"'{text}" not in names}  # by write_csv
        trials[column] = trials[column].replace(guarded)
    return Study(trials, pd.read_parquet(curves), pd.read_parquet(genes), settings)


def result_paths(folder: str | Path, name: str = "comparison") -> list[Path]:
    endings = ".csv", ".json", "_curves.parquet", "_genes.parquet"
    return [Path(folder).expanduser() / f"{name}{ending}" for ending in endings]
