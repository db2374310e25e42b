"""Recompute data/results/panel*: PanelSVC against its peers, its ablation, and planted genes.

An interrupted run resumes. The tables hold accuracies; benchmarks/panel.py has the timings.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from harness import one_thread
from panel_peers import peers
from panel_planted import SCENARIOS, planted
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline

from widesvm import MDSHSVC, PanelSVC, datasets
from widesvm.estimators.normal_scores import NormalScores, normal_scores
from widesvm.estimators.panel.ranking import Recipe, rank_genes
from widesvm.estimators.screen import balanced_shares
from widesvm.evaluation.held_out import seeded
from widesvm.io.results import save_results
from widesvm.study.run import run_study

ROOT = Path(__file__).parents[1]
COHORTS = ("colon", "srbct", "prostate", "breast", "leukemia", "ovarian", "cns")
TRIALS, SIMULATIONS = 25, 20
SEED = 1  # of the splits. No design was tried on these.


class Stepwise(PanelSVC):
    _recipe = Recipe(prior_samples=1.0)


class Marginal(PanelSVC):
    _recipe = Recipe(prior_samples=1e7)


class RanksOnly(PanelSVC):
    _recipe = Recipe(z_share=0.0)


class ZScoresOnly(PanelSVC):
    _recipe = Recipe(z_share=1.0)


class Unweighted(PanelSVC):
    _recipe = Recipe(noise_floor=None)


class WithTwins(PanelSVC):
    _recipe = Recipe(twin=2.0)


class AlwaysTuned(PanelSVC):
    _tunes_from = 0


class Consensus(PanelSVC):
    """The genes that rank best over 30 subsamples of 80%."""

    def fit(self, X, y):
        codes, none = np.unique(y, return_inverse=True)[1], np.empty(0, int)
        rows = np.random.default_rng(self.random_state).random((30, len(y))) < 0.8
        orders, _ = rank_genes(
            *(X.T, normal_scores(X, np.float32).T, codes, balanced_shares(codes, rows)),
            independent=len(y),
            limit=self.max_features,
            forced=none,
            barred=none,
            pair_search=0,
            recipe=Recipe(),
        )
        votes = np.zeros(X.shape[1])
        for order in orders:
            votes[order] += np.linspace(1.5, 0.5, len(order))
        self.include = np.argsort(-votes, kind="stable")[: self.max_features]
        return super().fit(X, y)


def variants() -> dict:
    """The default; then, with the size held at 20, one change at a time; then a wrapper search."""
    changes = {
        "always 20 genes": PanelSVC,
        "no ridge (stepwise)": Stepwise,
        "infinite ridge (F-test)": Marginal,
        "normal scores alone": RanksOnly,
        "z-scores alone": ZScoresOnly,
        "genes not scaled by their noise": Unweighted,
        "near-copies allowed": WithTwins,
        "C and γ always tuned": AlwaysTuned,
        "consensus of 30 subsamples": Consensus,
    }
    search = MDSHSVC(
        population=30, iterations=30, sparsity=0.1, density=0.15, class_weight="balanced"
    )
    return {
        "panel": PanelSVC(),
        **{name: kind(tolerance=None) for name, kind in changes.items()},
        "no pair search": PanelSVC(tolerance=None, pair_search=0),
        "MDSH among the top 100": make_pipeline(SelectKBest(k=100), NormalScores(), search),
    }


def recovery() -> pd.DataFrame:
    """The simulated genes are log-normal, so every peer gets normal scores."""
    methods = {"panel": PanelSVC(), "panel, no pair search": PanelSVC(pair_search=0)}
    for name, peer in peers(("normal",)).items():
        if name.endswith("free") or name == "abess/normal/capped":
            methods[name.split("/")[0]] = peer
    rows = []
    for scenario in SCENARIOS:
        for seed in range(SIMULATIONS):
            X, y, new, truth, genes = planted(scenario, seed)
            for name, method in methods.items():
                model = seeded(method, seed).fit(X, y)
                size, found = model.support_.sum(), model.support_[genes].sum()
                accuracy = balanced_accuracy_score(truth, model.predict(new))
                rows.append(
                    (scenario, name, seed, size, found / size, found / len(genes), accuracy)
                )
    columns = "scenario method seed n_features precision recall balanced_accuracy"
    return pd.DataFrame(rows, columns=columns.split())


def design(table: str, further: Path) -> tuple[dict, dict]:
    """The data sets and methods of a table of held-out accuracies."""
    if table == "panel_further":
        files = {path.stem: pd.read_csv(path) for path in sorted(further.glob("*.csv"))}
        if not files:
            raise SystemExit(f"First run: Rscript benchmarks/panel_cohorts.R {further}")
        data = {name: (rows.drop(columns="class"), rows["class"]) for name, rows in files.items()}
        methods = {"panel": PanelSVC(), "panel, up to 100": PanelSVC(100), **peers()}
    else:
        data = {name: datasets.load(name) for name in COHORTS}
        methods = variants() if table == "panel" else peers()
    return {name: (X.to_numpy(), y.to_numpy()) for name, (X, y) in data.items()}, methods


def main() -> None:
    tables = ["panel", "panel_peers", "panel_further", "panel_planted"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--out", type=Path, default=ROOT / "data" / "results")
    parser.add_argument("--store", type=Path, default=ROOT / "results" / "panel")
    parser.add_argument("--further", type=Path, default=ROOT / "results" / "further")
    args = parser.parse_args()
    for table in args.tables:
        if table == "panel_planted":
            with one_thread():
                found = recovery()
            args.out.mkdir(parents=True, exist_ok=True)
            found.to_csv(args.out / f"{table}.csv", index=False, float_format="%.6g")
            continue
        study = run_study(*design(table, args.further), TRIALS, args.store, args.jobs, seed=SEED)
        if len(study.failures):
            raise SystemExit(f"{len(study.failures)} trials failed, so {table} was not written.")
        save_results(study, args.out, table)


if __name__ == "__main__":
    main()
