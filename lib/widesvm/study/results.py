"""The tidy results of a study."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from widesvm.evaluation import statistics
from widesvm.evaluation.splits import Split
from widesvm.study.introspection import CURVE_COLUMNS
from widesvm.study.store import pack, unpack
from widesvm.study.trial import Trial

KEY = ["dataset", "method", "trial"]
_SPLIT_COLUMNS = ["repeat", "fold", "seed", "n_train", "n_test"]
METRICS = [
    *("accuracy", "balanced_accuracy", "macro_f1", "n_features", "search_score"),
    *("search_accuracy", "evaluations", "C", "gamma", "seconds", "cpu_seconds", "auc"),
]
_CURVE_TYPES = {"dataset": str, "method": str, "trial": int} | dict.fromkeys(CURVE_COLUMNS, float)


@dataclass(repr=False)
class Study:
    """Tables that share the columns dataset, method and trial.

    Attributes
    ----------
    trials : a row for each finished trial, with its split, seed and metrics.
    curves : a row wherever a search's best score rose, and one at its end.
    genes : each trial's selection as packed bits; `masks` unpacks them.
    settings : the protocol, versions, data fingerprints, estimator parameters and failures.
    """

    trials: pd.DataFrame
    curves: pd.DataFrame
    genes: pd.DataFrame
    settings: dict[str, Any]

    @classmethod
    def from_trials(
        cls, finished: Sequence[tuple[str, str, Split, Trial]], settings: dict[str, Any]
    ) -> Self:
        rows, points, genes = [], [], []
        for dataset, method, split, trial in finished:
            key = dataset, method, split.trial
            where = split.repeat, split.fold, split.seed, len(split.train), len(split.test)
            rows.append((*key, *where, *(trial.metrics[name] for name in METRICS)))
            points += [(*key, *point) for point in trial.curve.to_numpy(float).tolist()]
            genes.append((*key, pack(trial.support)))
        return cls(
            pd.DataFrame(rows, columns=KEY + _SPLIT_COLUMNS + METRICS),
            pd.DataFrame(points, columns=KEY + CURVE_COLUMNS).astype(_CURVE_TYPES),
            pd.DataFrame(genes, columns=[*KEY, "mask"]),
            settings,
        )

    def __repr__(self) -> str:
        names = [", ".join(self.settings[part]) for part in ("methods", "datasets")]
        counts = f"{len(self.trials)} trials finished, {len(self.failures)} failed"
        return f"<Study of {names[0]} on {names[1]}: {counts}>"

    @property
    def failures(self) -> pd.DataFrame:
        """A row for each trial that raised an error or whose process died."""
        return pd.DataFrame(self.settings["failures"], columns=[*KEY, "error"])

    def masks(self, dataset: str, method: str) -> np.ndarray:
        """The selected columns, shape (trials, features)."""
        packed = _rows(self.genes, dataset, method)["mask"]
        if packed.empty:
            raise ValueError(f"The study has no finished trial of {method!r} on {dataset!r}.")
        width = self.settings["datasets"][dataset]["features"]
        return np.array([unpack(mask, width) for mask in packed])

    def convergence(self, dataset: str, method: str, column: str = "best_score") -> pd.DataFrame:
        """The best score so far (or that candidate's n_features): evaluations × trials."""
        points = _rows(self.curves, dataset, method)
        return points.pivot_table(column, "evaluations", "trial", aggfunc="last").ffill()

    def summary(self) -> pd.DataFrame:
        """A row for each data set and method: means, a 95% interval, stability, median times.

        `low` and `high` bound the balanced accuracy, allowing for the overlap of the splits.
        They are NaN if all trials scored the same.
        """
        rows = []
        for (dataset, method), part in self.trials.groupby(KEY[:2], sort=False):
            ratio = statistics.split_ratio(part)
            low, high = np.clip(statistics.mean_interval(part["balanced_accuracy"], ratio), 0, 1)
            if part["balanced_accuracy"].nunique() == 1:  # 30 perfect trials are not certainty
                low = high = np.nan
            rows.append(
                {
                    "dataset": dataset,
                    "method": method,
                    "trials": len(part),
                    "balanced_accuracy": part["balanced_accuracy"].mean(),
                    "low": low,
                    "high": high,
                    **part[["accuracy", "macro_f1", "search_accuracy", "search_score"]].mean(),
                    **part.reindex(columns=["auc", "n_features", "evaluations"]).mean(),
                    "stability": statistics.stability(self.masks(dataset, method)),
                    **part[["seconds", "cpu_seconds"]].median(),
                }
            )
        return pd.DataFrame(rows)

    def tests(
        self, baseline: str, metric: str = "balanced_accuracy", methods: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """All other methods, or these, against `baseline`; see `statistics.paired_tests`."""
        family = [baseline, *(self.settings["methods"] if methods is None else methods)]
        trials = self.trials[self.trials["method"].isin(family)]
        return statistics.paired_tests(trials, baseline, metric)


def _rows(frame: pd.DataFrame, dataset: str, method: str) -> pd.DataFrame:
    return frame[(frame["dataset"] == dataset) & (frame["method"] == method)]
