"""Recompute data/results/transfer*.csv: a model of one laboratory on another's cohort.

FOLDER holds TASK/COHORT.csv.gz, with the labels in `class`; see data/README.md. Each part takes
under two minutes. The part `peers` needs R with glmnet.
"""

import argparse
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import transfer_peers
from harness import one_thread
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from widesvm import PanelSVC, validate
from widesvm.assessment.predictor import Predictor
from widesvm.assessment.predictor.alignment import align, expected_shares
from widesvm.assessment.predictor.training import Training
from widesvm.assessment.validation.new_samples import prepare

RESULTS = Path(__file__).parents[1] / "data" / "results"
WAYS = {
    "result": "widesvm validate",
    "panel": "panel's SVM",
    "formula": "panel's formula",
    "unaligned": "panel's SVM, not aligned",
}


class Problem(NamedTuple):
    names: dict
    X: pd.DataFrame
    y: np.ndarray
    batches: np.ndarray | None
    new: pd.DataFrame
    truth: np.ndarray


def read_tasks(folder):
    tasks = {}
    for path in sorted(folder.glob("*/*.csv.gz")):
        table = pd.read_csv(path)
        codes = np.unique(table.pop("class"), return_inverse=True)[1]
        tasks.setdefault(path.parent.name, {})[path.name.split(".")[0]] = table, codes
    return tasks


def problems(tasks, pooled=True):
    """Each cohort from each other one, and from all others, on the features that they share."""
    for task, cohorts in tasks.items():
        for test, (new, truth) in cohorts.items():
            others = [name for name in cohorts if name != test]
            for names in [[name] for name in others] + [others] * pooled:
                tables, labels = zip(*(cohorts[name] for name in names), strict=True)
                X = pd.concat([*tables, new[:0]], join="inner", ignore_index=True)
                several = len(names) > 1
                batches = np.repeat(names, [*map(len, labels)]) if several else None
                row = {"task": task, "train": "pooled" if several else names[0], "test": test}
                yield Problem(row, X, np.concatenate(labels), batches, new[X.columns], truth)


def fitted(X, y, batches=None):
    return Predictor(PanelSVC(random_state=0)).fit(X, y, batches=batches).complete()


def ours(tasks):
    for p in problems(tasks):
        model = fitted(p.X, p.y, p.batches)
        result = validate(model, p.new, p.truth)
        figures = result.ways.pivot(index="way", columns="measure", values="value")
        broad = len(result.broad_genes) or result.n_features
        for way, method in WAYS.items():
            row = figures.loc[
                way if way in figures.index else "result", ["balanced_accuracy", "auc"]
            ]
            genes = broad if way == "result" else result.n_features
            unscored = result.samples - result.scored  # the peers are scored on every sample
            yield {**p.names, "method": method, **row, "genes": genes, "unscored": unscored}


def peers(tasks):
    """They get the same scaling of training cohorts, and the same alignment."""
    todo, tables = list(problems(tasks)), []
    for p in todo:
        X = pd.DataFrame(Training(p.X, p.X, p.y, None, p.batches).inputs, columns=p.X.columns)
        tables.append((X, p.y, align(p.new, X, p.y, expected_shares(p.y))))
    for p, table, in_r in zip(todo, tables, transfer_peers.glmnet(tables), strict=True):
        unaligned = transfer_peers.top_scoring_pairs(p.X, p.y, p.new)
        scores = (
            transfer_peers.in_python(*table) | in_r | {"top-scoring pairs, not aligned": unaligned}
        )
        for method, (score, genes) in scores.items():
            accuracy = balanced_accuracy_score(p.truth, score > 0)
            figures = {"balanced_accuracy": accuracy, "auc": roc_auc_score(p.truth, score)}
            yield {**p.names, "method": method, **figures, "genes": genes}


def checks(tasks):
    """Whether `predict` stops, given every column or only the panel's."""

    def outcomes(model, new):
        for given, X in {"all": new, "panel": new[model.panel_genes_]}.items():
            samples = prepare(model, X, align=False)
            far = model.reference_.place(samples.values).far.mean()
            yield {"columns": given, "stopped": int(bool(samples.difference)), "far": far}

    for p in problems(tasks, pooled=False):
        model = fitted(p.X, p.y)
        plain, aligned = model.predict(p.new), validate(model, p.new, p.truth, align=True)
        cost = aligned.balanced_accuracy - balanced_accuracy_score(p.truth, plain)
        row = {**p.names, "cost": cost, "one_class": int(len(set(plain)) == 1)}
        for kind, new in {"other cohort": p.new, "one sample of another": p.new[:1]}.items():
            yield from ({**row, "batch": kind, **outcome} for outcome in outcomes(model, new))
    rng = np.random.default_rng(0)
    for task, cohorts in tasks.items():
        for name, (X, y) in cohorts.items():
            for train, test in StratifiedKFold(3, shuffle=True, random_state=1).split(X, y):
                model, row = fitted(X.iloc[train], y[train]), {"task": task, "train": name}
                batches = [("a third", test), *(("one class", test[y[test] == c]) for c in (0, 1))]
                batches += [(f"{n} drawn", rng.choice(test, n, replace=False)) for n in (1, 3, 10)]
                for kind, rows in batches:
                    for outcome in outcomes(model, X.iloc[rows]):
                        yield {**row, "test": name, "batch": kind, **outcome}


def sizes(tasks):
    """Alignment in batches of a given size or mix. Together they are scored as one cohort."""
    rng = np.random.default_rng(0)
    for p in problems(tasks, pooled=False):
        model = fitted(p.X, p.y)
        new, reference = (
            p.new[model.reference_.values.columns[: model.reference_.telling]],
            model.reference_,
        )
        for size, share in [(5, 0), (10, 0), (20, 0), (40, 0), (40, 0.1), (40, 0.5), (40, 0.9)]:
            weights = np.array([1 - share, share])[p.truth] / np.bincount(p.truth)[p.truth]
            draws = rng.choice(len(new), (max(200 // size, 10), size), p=weights if share else None)
            batches = (reference.aligned(new.iloc[rows]) for rows in draws)
            predicted = model.answer("predict", pd.concat(batches), aligned=True)
            accuracy = balanced_accuracy_score(p.truth[draws.ravel()], predicted)
            yield {**p.names, "size": size, "share": share or np.nan, "balanced_accuracy": accuracy}


PARTS = {"ours": ours, "peers": peers, "checks": checks, "sizes": sizes}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "The samples .* lack values")
    tasks = read_tasks(args.folder)
    for part in args.parts:
        with one_thread():
            table = pd.DataFrame(PARTS[part](tasks))
        table.to_csv(RESULTS / f"transfer_{part}.csv", index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
