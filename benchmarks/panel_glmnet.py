"""R's cv.glmnet, class-balanced, as a peer."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np


class Fit(NamedTuple):
    cpu_seconds: float
    n_features: int
    probabilities: np.ndarray


def glmnet(problems: list[tuple[np.ndarray, ...]], alpha: float) -> list[Fit]:
    """A fit for each (training values, class codes, new values). A gap gets its gene's mean."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.bin" for number in range(len(problems))]
        for path, (X, codes, new) in zip(paths, problems, strict=True):
            values = np.vstack([X, new])
            values = np.where(np.isnan(values), np.nanmean(X, axis=0), values)
            np.concatenate([[len(X), *new.shape], codes, values.ravel()], dtype=float).tofile(path)
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, folder, str(alpha)], check=True)
        outputs = [np.fromfile(f"{path}.out") for path in paths]
    return [
        Fit(out[0], int(out[1]), out[2:].reshape(len(new), -1))
        for out, (*_, new) in zip(outputs, problems, strict=True)
    ]
