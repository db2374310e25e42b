"""Recompute data/results/panel*: PanelSVC against its peers, its ablation, and planted genes.

An interrupted run resumes, and `--reuse` keeps the peers' stored rows.
The tables hold accuracies; benchmarks/panel.py has the timings.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from harness import one_thread
from panel_data import COHORTS, ROOT, add_folders, in_folder, named
from panel_peers import peers
from panel_planted import SCENARIOS, planted
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline

from widesvm import MDSHSVC, PanelSVC
from widesvm.estimators.normal_scores import NormalScores, normal_scores
from widesvm.estimators.panel.design import Design
from widesvm.estimators.panel.ranking import Recipe, rank_genes
from widesvm.evaluation.held_out import seeded
from widesvm.io.results import load_results, save_results
from widesvm.study.results import Study
from widesvm.study.run import run_study

TRIALS, SIMULATIONS = 25, 20
SEED = 1  # of the splits. No design was tried on these.


class Stepwise(PanelSVC):
    _recipe = Recipe(prior_samples=(1.0, 1.0))


class Marginal(PanelSVC):
    _recipe = Recipe(prior_samples=(1e7, 1e7))


class RanksOnly(PanelSVC):
    _recipe = Recipe(z_share=0.0)


class ZScoresOnly(PanelSVC):
    _recipe = Recipe(z_share=1.0)


class Unweighted(PanelSVC):
    _recipe = Recipe(noise_floor=None)


class EvenlyWeighted(PanelSVC):
    _recipe = Recipe(emphasis=0.0)


class FirstRelease(PanelSVC):
    """With `max_features=20`, the settings of 0.1.0."""

    _recipe = Recipe(prior_samples=(300.0, 300.0), emphasis=0.0, many_class_cost=1.0)


class WithTwins(PanelSVC):
    _recipe = Recipe(twin=2.0)


class AlwaysTuned(PanelSVC):
    _tunes_from = 0


class Consensus(PanelSVC):
    """The genes that rank best over 30 subsamples of 80%."""

    def fit(self, X, y):
        codes = np.unique(y, return_inverse=True)[1]
        rows = np.random.default_rng(self.random_state).random((30, len(y))) < 0.8
        scores = normal_scores(X, np.float32)
        orders = rank_genes(X.T, scores.T, Design.of(codes, rows), self.max_features).orders
        votes = np.zeros(X.shape[1])
        for order in orders:
            votes[order] += np.linspace(1.5, 0.5, len(order))
        self.include = np.argsort(-votes, kind="stable")[: self.max_features]
        return super().fit(X, y)


OURS = {"panel": PanelSVC(), "settings of 0.1.0": FirstRelease(20)}


def variants() -> dict:
    """The default; then, with the size held at 20, one change at a time; then a wrapper search."""
    changes = {
        "always 20 genes": PanelSVC,
        "no ridge (stepwise)": Stepwise,
        "infinite ridge (F-test)": Marginal,
        "normal scores alone": RanksOnly,
        "z-scores alone": ZScoresOnly,
        "genes not scaled by their noise": Unweighted,
        "genes not weighted by their signal": EvenlyWeighted,
        "near-copies allowed": WithTwins,
        "C and γ always tuned": AlwaysTuned,
        "consensus of 30 subsamples": Consensus,
    }
    search = MDSHSVC(
        population=30, iterations=30, sparsity=0.1, density=0.15, class_weight="balanced"
    )
    return {
        **OURS,
        **{name: kind(20, tolerance=None) for name, kind in changes.items()},
        "no pair search": PanelSVC(20, tolerance=None, pair_search=0),
        "MDSH among the top 100": make_pipeline(SelectKBest(k=100), NormalScores(), search),
    }


def recovery(with_peers: bool) -> pd.DataFrame:
    """The simulated genes are log-normal, so every peer gets normal scores."""
    methods = {"panel": PanelSVC(), "panel, no pair search": PanelSVC(pair_search=0)}
    for name, peer in peers(("normal",)).items():
        if with_peers and (name.endswith("free") or name == "abess/normal/capped"):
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


def design(table: str, args: argparse.Namespace) -> tuple[dict, dict]:
    """The data sets and methods of a table of held-out accuracies."""
    if table == "panel_further":
        data, methods = in_folder(args.further), OURS | peers()
    elif table == "panel_classes":
        free = ("enet", "ftest", "linear")
        others = {k: v for k, v in peers().items() if k.startswith(free) and k.endswith("free")}
        data, methods = in_folder(args.classes), OURS | others
    else:
        data, methods = named(), variants() if table == "panel" else peers()
        data = data if len(data) == len(COHORTS) else {}
    if not data:
        raise SystemExit(f"{table} lacks cohorts. data/README.md says where to get them.")
    return data, methods


def with_peers_of(stored: Study, study: Study) -> Study:
    if stored.settings["datasets"] != study.settings["datasets"]:
        raise SystemExit("The stored rows are of other data, so they cannot be reused.")
    kept = {name: peer for name, peer in stored.settings["methods"].items() if "/" in name}
    tables = (
        pd.concat([getattr(study, part), getattr(stored, part).query(f"method in {[*kept]}")])
        for part in ("trials", "curves", "genes")
    )
    return Study(*tables, study.settings | {"methods": study.settings["methods"] | kept})


def main() -> None:
    tables = ["panel", "panel_peers", "panel_further", "panel_classes", "panel_planted"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--reuse", action="store_true")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--out", type=Path, default=ROOT / "data" / "results")
    parser.add_argument("--store", type=Path, default=ROOT / "results" / "panel")
    add_folders(parser)
    args = parser.parse_args()
    for table in args.tables:
        if table == "panel_planted":
            with one_thread():
                found, path = recovery(not args.reuse), args.out / f"{table}.csv"
            if args.reuse:
                found = pd.concat([found, pd.read_csv(path).query("~method.str.contains('panel')")])
            args.out.mkdir(parents=True, exist_ok=True)
            found.to_csv(path, index=False, float_format="%.6g")
            continue
        data, methods = design(table, args)
        methods = {name: m for name, m in methods.items() if not (args.reuse and "/" in name)}
        if methods:
            study = run_study(data, methods, TRIALS, args.store, args.jobs, seed=SEED, design=False)
            if len(study.failures):
                raise SystemExit(f"{len(study.failures)} trials failed: {table} was not written.")
            if args.reuse:
                study = with_peers_of(load_results(args.out, table), study)
            save_results(study, args.out, table)


if __name__ == "__main__":
    main()
