"""Class-balanced peers of `widesvm validate`. Each gives decision values, and its gene count."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from widesvm.estimators.normal_scores import NormalScores
from widesvm.estimators.screen import explained_variance
from widesvm.evaluation.balanced_accuracy import shares

CAP = 20


def normal_scores(X, new):
    scores = NormalScores().fit(X)
    return scores.transform(X), scores.transform(new)


def ridge(Z, y, W, genes, C):
    top = np.argsort(-explained_variance(Z, y, y >= 0))[:genes]
    model = LogisticRegression(C=C, class_weight="balanced").fit(Z[:, top], y)
    return model.decision_function(W[:, top])


def tuned_ridge(Z, y, W, genes):
    """C by the balanced log loss in five folds, each with its own F-test."""

    def loss(C):
        held_out = np.empty(len(y))
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(Z, y):
            held_out[test] = ridge(Z[train], y[train], Z[test], genes, C)
        return shares(y) @ np.logaddexp(0, held_out * (1 - 2 * y))

    return ridge(Z, y, W, genes, min((0.001, 0.01, 0.1, 1), key=loss))


def top_scoring_pairs(X, y, new):
    """k-TSP (Tan et al. 2005) with ten disjoint pairs. Ties go to the larger gap in mean rank."""
    X, new = (table.fillna(X.median()) for table in (X, new))
    ranks, signed = X.rank(axis=1).to_numpy(np.float32), (2 * shares(y) * (2 * y - 1))
    merit = sum(
        weight * np.sign(row[:, None] - row) for weight, row in zip(signed, ranks, strict=True)
    )
    gap = signed @ ranks
    merit, new = merit + 1e-6 * (gap[:, None] - gap) / len(gap), new.to_numpy()
    votes, middle = np.zeros(len(new)), 0
    for _ in range(CAP // 2):
        high, low = pair = np.unravel_index(merit.argmax(), merit.shape)
        votes += np.sign(new[:, high] - new[:, low])
        middle += shares(y) @ np.sign(ranks[:, high] - ranks[:, low])
        merit[pair, :] = merit[:, pair] = -np.inf
    return votes - middle, CAP


def in_python(X, y, new):
    Z, W = normal_scores(X, new)
    return {
        "F-test + ridge logistic, tuned": (tuned_ridge(Z, y, W, CAP), CAP),
        "F-test + ridge logistic, C = 0.01": (ridge(Z, y, W, CAP, 0.01), CAP),
        "ridge logistic on all genes": (tuned_ridge(Z, y, W, None), Z.shape[1]),
        "top-scoring pairs": top_scoring_pairs(X, y, new),
    }


def glmnet(tables):
    """For each (X, y, new), R's lasso and elastic nets on normal scores, in one run of R."""
    with TemporaryDirectory() as folder:
        for number, (X, y, new) in enumerate(tables):
            Z, W = normal_scores(X, new)
            np.concatenate([[len(Z), len(W), Z.shape[1]], y, Z.ravel(), W.ravel()]).tofile(
                Path(folder, f"{number}.bin")
            )
        script = Path(__file__).with_name("transfer_glmnet.R")
        subprocess.run(["Rscript", script, folder], check=True)
        results = [pd.read_csv(Path(folder, f"{n}.bin.csv")) for n in range(len(tables))]
    return [{name: (r[name][1:].to_numpy(), r[name][0]) for name in r} for r in results]
