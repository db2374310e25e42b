"""Recompute data/results/panel_probabilities.csv: held-out probabilities, beside elastic nets'.

The splits are the first two rounds of those in panel_study.py. Every class counts equally, and in
the pooled rows every cohort. `--methods` recomputes some and keeps the others' rows.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
import statsmodels.api as sm
from harness import one_thread
from panel_data import ROOT, add_folders, every_cohort
from panel_glmnet import glmnet
from panel_peers import ElasticNetLogistic
from scipy.special import expit, logit

from widesvm import MDSHSVC, PanelSVC
from widesvm.estimators.normal_scores import NormalScores
from widesvm.evaluation.held_out import seeded
from widesvm.evaluation.splits import outer_splits

TABLE = ROOT / "data" / "results" / "panel_probabilities.csv"
TRIALS, SEED = 10, 1


def ours(estimator):
    def run(problems):
        for seed, (X, codes, new) in enumerate(problems):
            model = seeded(estimator, seed).fit(X, codes)
            if hasattr(model, "predict_proba"):
                chances = model.predict_proba(new)
            else:  # logistic regressions, each of a class against the rest
                scores = model.decision_function(new)
                chances = expit(scores if scores.ndim > 1 else np.outer(scores, [-1, 1]))
            yield model.support_.sum(), chances / chances.sum(axis=1, keepdims=True)

    return run


def in_r(problems):
    return [(fit.n_features, fit.probabilities) for fit in glmnet(problems, alpha=0.5)]


def in_r_on_normal_scores(problems):
    scalers = [NormalScores().fit(X) for X, *_ in problems]
    pairs = zip(scalers, problems, strict=True)
    return in_r([(own.transform(X), codes, own.transform(new)) for own, (X, codes, new) in pairs])


METHODS = {
    "panel": ours(PanelSVC()),
    "mdsh": ours(MDSHSVC(population=20, iterations=20, class_weight="balanced")),
    "enet/normal": ours(ElasticNetLogistic(scaling="normal")),
    "glmnet/standard": in_r,
    "glmnet/normal": in_r_on_normal_scores,
}


def slope(cells: pd.DataFrame) -> float:
    """Of a logistic regression on the log odds of each class, which is 1 if they are calibrated."""
    odds = sm.add_constant(logit(cells["chance"].clip(1e-6, 1 - 1e-6).to_numpy()))
    model = sm.GLM(cells["truth"], odds, sm.families.Binomial(), var_weights=cells["weight"])
    return model.fit().params.iloc[1]


def measure(run, data: dict) -> pd.DataFrame:
    rows, cells = [], []
    for name, (X, y) in data.items():
        codes, splits = np.unique(y, return_inverse=True)[1], outer_splits(y, TRIALS, seed=SEED)
        sizes, chances = zip(
            *run([(X[s.train], codes[s.train], X[s.test]) for s in splits]), strict=True
        )
        chances, truth = np.vstack(chances), np.concatenate([codes[s.test] for s in splits])
        classes = codes.max() + 1
        weights, outcomes = 1 / (classes * np.bincount(truth)[truth]), np.eye(classes)[truth]
        rows.append(
            {
                "dataset": name,
                "classes": classes,
                "balanced_accuracy": weights @ (chances.argmax(axis=1) == truth),
                "brier": weights @ np.square(chances - outcomes).sum(axis=1) / 2,
                "n_features": np.mean(sizes),
            }
        )
        columns = {"chance": chances.ravel(), "truth": outcomes.ravel(), "classes": classes}
        cells.append(pd.DataFrame({**columns, "weight": weights.repeat(classes)}))
    table, cells = pd.DataFrame(rows), pd.concat(cells, ignore_index=True)
    for name, query in (("two classes", "== 2"), ("more classes", "> 2"), ("all", "> 1")):
        means = table.query(f"classes {query}").iloc[:, 2:].mean()
        rows.append({"dataset": name, **means, "slope": slope(cells.query(f"classes {query}"))})
    return pd.DataFrame(rows)


def on_noise() -> None:
    """Print the share of two-class probabilities from 0.3 to 0.7, in 100 tables of 500 genes."""
    for method, n in product(("panel", "mdsh"), (20, 40, 100)):
        tables = (np.random.default_rng(seed).normal(size=(n + 100, 500)) for seed in range(100))
        fits = METHODS[method]((X[:n], np.arange(n) % 2, X[n:]) for X in tables)
        near = np.mean([np.abs(chances - 0.5) <= 0.2 for _, chances in fits])
        print(f"{method}, {n} samples: {near:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--noise", action="store_true", help=on_noise.__doc__)
    add_folders(parser)
    args = parser.parse_args()
    if args.noise:
        return on_noise()
    data = every_cohort(args)
    tables = dict(iter(pd.read_csv(TABLE).groupby("method", sort=False))) if TABLE.exists() else {}
    for method in args.methods:
        with one_thread():
            tables[method] = measure(METHODS[method], data).assign(method=method)
        pd.concat(tables.values()).to_csv(TABLE, index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
