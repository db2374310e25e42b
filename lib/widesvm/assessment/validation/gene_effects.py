"""Whether each gene of a panel does in a new cohort what it did in training."""

import numpy as np
import pandas as pd

from widesvm.assessment.predictor import Predictor
from widesvm.estimators.gene_table import describe_genes
from widesvm.evaluation.diagnostic_accuracy import auc

MOST = 100  # genes; a search keeps thousands


def gene_effects(
    model: Predictor, values: pd.DataFrame, codes: np.ndarray, groups: np.ndarray
) -> pd.DataFrame:
    """A row for each gene: its AUC for one `class` against the rest, in both cohorts.

    That class is the positive one or, of more than two, the one that stood out in training. The
    AUC needs no common scale. `low` and `high` are the interval of `validation_auc`.
    """
    names, rows = [str(label) for label in model.classes_], []
    for gene, direction, before in _in_training(model)[:MOST].itertuples(index=False):
        stood_out = direction.partition(" in ")[2]
        about = names.index(stood_out) if stood_out in names else model.positive_at_ or 0
        if model.positive_at_ not in (None, about):
            about, before = 1 - about, 1 - before
        column = values[gene].rank(na_option="top" if gene in model.undetected_genes_ else "keep")
        known = column.notna().to_numpy()
        inside = codes[known] == about
        now = [np.nan] * 3
        if 0 < inside.sum() < len(inside):
            now = list(auc(inside, column.to_numpy()[known], groups[known]))
        rows.append([str(gene), names[about], before, *now])
    table = pd.DataFrame(
        rows, columns=["gene", "class", "training_auc", "validation_auc", "low", "high"]
    )
    agreement = (table["training_auc"] - 0.5) * (table["validation_auc"] - 0.5)
    return table.assign(same_direction=agreement > 0)


def _in_training(model: Predictor) -> pd.DataFrame:
    """Each gene, its direction and its AUC, the most telling first."""
    genes = model.panel_genes_
    if hasattr(model, "panel_"):
        table = model.panel_.assign(gene=model.genes_[model.ranking_[: len(genes)]])
    elif model.reference_:
        inputs, labels = model.reference_.inputs[genes], model.classes_[model.reference_.codes]
        table = describe_genes(inputs, labels, np.arange(len(genes))).assign(gene=genes)
        table = table.sort_values("effect_size", key=abs, ascending=False, kind="stable")
    else:
        table = pd.DataFrame({"gene": genes, "direction": "", "auc": np.nan})
    return table[["gene", "direction", "auc"]]
