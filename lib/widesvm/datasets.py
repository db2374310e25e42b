"""The data sets of the two papers, and the other cohorts that the methods are measured on."""

import os
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from widesvm.io.table import read_table


class Source(NamedTuple):
    n_features: int
    classes: dict  # label: samples
    study: str
    openml_id: int | None = None
    target: str = "class"


SOURCES = {
    "heart": Source(9, {0: 302, 1: 160}, "Rousseauw et al. 1983", target="chd"),
    "colon": Source(2000, {"tumor": 40, "normal": 22}, "Alon et al. 1999"),
    "srbct": Source(2308, {"EWS": 29, "RMS": 25, "NB": 18, "BL": 11}, "Khan et al. 2001"),
    "leukemia": Source(7129, {"ALL": 47, "AML": 25}, "Golub et al. 1999", 1104),
    "ovarian": Source(15154, {"Cancer": 162, "Normal": 91}, "Petricoin et al. 2002", 45098),
    "prostate": Source(12600, {"Tumor": 52, "Normal": 50}, "Singh et al. 2002"),
    "breast": Source(2905, {"good": 111, "poor": 57}, "Gravier et al. 2010"),
    "cns": Source(7129, {0: 39, 1: 21}, "Pomeroy et al. 2002"),
}


def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Features and labels of a named data set, with samples in rows.

    heart, colon and srbct are bundled. The others are read from `NAME.csv.gz` in the folder
    `$WIDESVM_DATA`; failing that, leukemia and ovarian are downloaded from OpenML.
    """
    X, y, _ = _checked(name.lower())
    return X, y


def is_builtin(data: str | Path) -> bool:
    """Whether `data` names a data set. A file of that name comes first."""
    return str(data).lower() in SOURCES and not Path(data).is_file()


def source(
    data: str | Path, target: str | None = None, labels: str | Path | None = None
) -> tuple[str | Path | pd.DataFrame, str | None]:
    """What `read_table` needs to read a data set or a file: its path and its target."""
    if not is_builtin(data):
        return data, target
    own = _own_target(data, target, labels)
    X, y, path = _checked(str(data).lower())
    return path or pd.concat([y, X], axis=1), own


def resolve(
    data: str | Path, target: str | None = None, labels: str | Path | None = None
) -> tuple[pd.DataFrame, pd.Series]:
    """`load` for a data set's name, `read_table` for a file."""
    if not is_builtin(data):
        return read_table(data, target=target, labels=labels)
    _own_target(data, target, labels)
    return load(str(data))


def _own_target(name: str | Path, target: str | None, labels: str | Path | None) -> str:
    own = SOURCES[str(name).lower()].target
    if labels or (target and target != own):
        raise ValueError(
            f"target and labels are for files. {name} is built in, and its label is {own!r}."
        )
    return own


def _checked(name: str) -> tuple[pd.DataFrame, pd.Series, Path | None]:
    """The features, the labels, and their file if it spells the labels in the usual way."""
    if name not in SOURCES:
        raise ValueError(f"No data set is called {name!r}. Choose from {', '.join(SOURCES)}.")
    known, path = SOURCES[name], _find(name)
    X, y = _download(name) if path is None else read_table(path, known.target, verbose=False)
    origin = path or f"OpenML data set {known.openml_id}"
    counts = y.value_counts().to_dict()
    # Copies spell the labels in different ways, so a class is known by its size.
    spelling = {count: label for label, count in known.classes.items()}
    if X.shape != (sum(spelling), known.n_features) or sorted(counts.values()) != sorted(spelling):
        raise ValueError(
            f"{origin} is not the {name} data: expected {known.n_features} features and "
            f"classes {known.classes}, found {X.shape[1]} and {counts}."
        )
    labels = pd.Series([spelling[counts[label]] for label in y], name=known.target)
    frame = pd.DataFrame(X.to_numpy(dtype=float), columns=X.columns)
    return frame, labels, path if counts == known.classes else None


def _find(name: str) -> Path | None:
    bundled = Path(str(files("widesvm") / "data"))
    places = [*bundled.glob(f"{name}.csv*")]
    if folder := os.environ.get("WIDESVM_DATA"):
        places.append(Path(folder).expanduser() / f"{name}.csv.gz")
    return next((path for path in places if path.is_file()), None)


def _download(name: str) -> tuple[pd.DataFrame, pd.Series]:
    from sklearn.datasets import fetch_openml

    known = SOURCES[name]
    advice = (
        f"Save the data of {known.study} as {name}.csv.gz, with samples in rows and the label in "
        "a column called 'class', and set WIDESVM_DATA to its folder."
    )
    if known.openml_id is None:
        raise FileNotFoundError(f"The {name} data is not bundled. {advice}")
    try:
        fetched = fetch_openml(data_id=known.openml_id, as_frame=True, n_retries=1)
    except (OSError, ValueError) as error:
        raise FileNotFoundError(
            f"The {name} data could not be downloaded from "
            f"https://www.openml.org/d/{known.openml_id} ({error}). {advice}"
        ) from error
    return fetched.data, fetched.target
