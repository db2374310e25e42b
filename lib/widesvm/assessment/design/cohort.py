"""Who is in the study: the tables behind the report's section on its design."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import kruskal
from sklearn.base import clone
from sklearn.decomposition import PCA

from widesvm.assessment.design.batches import association, crossed
from widesvm.assessment.design.columns import levels
from widesvm.assessment.design.settle import Design
from widesvm.assessment.design.units import some_genes
from widesvm.estimators.level import LevelNormaliser
from widesvm.estimators.normal_scores import normal_scores

_MOST_LEVELS, _MOST_COLUMNS = 12, 30


def sample_table(X: pd.DataFrame, labels: np.ndarray, design: Design) -> pd.DataFrame:
    """Each sample's `label`, `group`, `batch`, and place on two principal components."""
    values = X.to_numpy(float, na_value=np.nan)
    if design.normaliser is not None:
        values = clone(design.normaliser).fit_transform(values)
    scores = normal_scores(some_genes(values), np.float32)
    scores = np.pad(scores, ((0, 0), (0, 1)))  # so that one feature has two components too
    pca = PCA(2, svd_solver="randomized", random_state=0).set_output(transform="default")
    with np.errstate(invalid="ignore"):
        first, second = pca.fit_transform(scores).round(3).T
    table = pd.DataFrame({"sample": list(map(str, X.index)), "label": labels})
    if design.groups is not None:
        table["group"] = design.groups
    if design.batches is not None:
        table["batch"] = np.array(design.batch_names, object)[design.batches]
    return table.assign(pc1=first, pc2=second)


def characteristics(metadata: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
    """By class, the median and quartiles of each number and the counts of each category.

    The columns are `variable`, `level`, `p_value`, and a position for each sorted class.
    """
    classes, codes = np.unique(labels, return_inverse=True)
    table: list[list[Any]] = []
    for name, column in list(metadata.items())[:_MOST_COLUMNS]:
        count = levels(column).max() + 1
        if pd.api.types.is_numeric_dtype(column) and count > 6:
            parts = [column[codes == code].dropna() for code in range(len(classes))]
            seen = [part for part in parts if len(part)]
            p_value = kruskal(*seen).pvalue if len(seen) > 1 else np.nan
            table.append([str(name), "median (quartiles)", p_value, *map(_quartiles, parts)])
        elif 1 < count <= min(_MOST_LEVELS, len(codes) // 2):
            numbers, names = crossed([column])
            p_value = association(column, codes)
            for number in np.argsort(names, kind="stable"):
                counts = np.bincount(codes[numbers == number], minlength=len(classes))
                table.append([str(name), names[number], p_value, *map(str, counts)])
    return pd.DataFrame(table, columns=["variable", "level", "p_value", *range(len(classes))])


def _quartiles(values: pd.Series) -> str:
    if values.empty:
        return ""
    return "{1:.4g} ({0:.4g} to {2:.4g})".format(*values.astype(float).quantile([0.25, 0.5, 0.75]))


def design_summary(design: Design, codes: np.ndarray) -> dict[str, Any]:
    """The design as it stands in summary.json."""
    kind = "level" if isinstance(design.normaliser, LevelNormaliser) else "counts"
    batches = None if design.batches is None else pd.Series(design.batches)
    return {
        "batch": design.batch_columns,
        "batches": len(design.batch_names) or None,
        "batch_p_value": None if batches is None else association(batches, codes),
        "confounded": design.confounded,
        "covariates": design.covariate_names,
        "normalisation": None if design.normaliser is None else kind,
        "sought": design.sought,
        "checks": design.checks,
        "notes": design.notes,
    }
