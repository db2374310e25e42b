"""PanelSVC."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from widesvm.estimators.absence import fill_absent, filled
from widesvm.estimators.base import check_count, check_number
from widesvm.estimators.exact import ExactSVC
from widesvm.estimators.folds import generator, inner_folds
from widesvm.estimators.gene_table import gene_columns
from widesvm.estimators.normal_scores import normal_scores
from widesvm.estimators.panel import held_out, sizing
from widesvm.estimators.panel.constraints import gene_constraints
from widesvm.estimators.panel.design import Design, comparable_batches
from widesvm.estimators.panel.ranking import Ranking, Recipe, rank_genes
from widesvm.estimators.panel.scores import PanelScores
from widesvm.estimators.selector import CalibratedSelector
from widesvm.solvers.multiclass import winners

MAX_CLASSES = 50
_MAX_PANEL = 1000  # the ranking's time grows with its square
AMPLE = 200  # samples, at which one round of inner folds is precise enough
# (C, γ × genes). With few samples tuning gains nothing, so the first is used, unless a pair
# ranks high: a contrast needs a tighter fit, and a product more curvature.
SVMS = ((1.0, 0.15), (16.0, 0.25), (4.0, 1.0))


def default_cap(n_classes: int) -> int:
    return min(20 + 30 * (n_classes - 2), 150)


class PanelSVC(CalibratedSelector):
    """A small panel of genes, and a class-balanced RBF SVM on their `PanelScores`.

    `fit` takes raw values, missing ones too. It ranks the genes by ridge-penalised forward
    selection, repeats that ranking in inner folds, and keeps the fewest genes that are shown
    there to do as well as `max_features` of them.

    Parameters
    ----------
    max_features : the most genes that the panel may hold, those in `include` among them.
        None means 20 for two classes and 30 more for each further one, up to 150.
    random_state : seeds the inner folds. They affect the panel's size, not the order of its genes.
    n_jobs : threads; the result does not depend on it.
    include, exclude : genes to force in or keep out, by column name or position. A number
        is always a position, so give numeric ids such as Entrez's as text, in X's columns too.
    tolerance : the accuracy that a smaller panel may give up. None keeps all ranked genes.
    pair_search : how many genes are searched for pairs that matter only jointly; 0 for none.
        The time grows with its square. None means 50 for each sample, up to 5,000.
    cv : the number of inner folds.

    Attributes
    ----------
    support_, C_, gamma_ : the panel and its SVM's settings.
    ranking_ : gene positions in order of entry. The panel is the first of them.
    panel_ : a DataFrame with a row for each panel gene in that order: the columns of
        `gene_table.describe_genes`; `frequency`, the share of the inner folds that chose the gene;
        and `partner`, the other gene of a pair.
    size_curve_ : inner balanced accuracy and its standard error for each size. Each fold ranks
        the genes afresh, so the curve is not optimistic.
    search_accuracy_ : the curve at the chosen size; being chosen, it is slightly optimistic.
    history_, n_evaluations_ : a row for each (size, C, γ) that was cross-validated; their number.
    calibration_, held_out_decisions_, absent_as_ : see `CalibratedSelector` and its base.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 500))
    >>> y = np.arange(80) % 2
    >>> X[:, 7] += 8 * y
    >>> PanelSVC(random_state=0).fit(X, y).get_feature_names_out()
    array(['x7'], dtype=object)
    """

    _recipe = Recipe()
    _tunes_from = AMPLE

    def __init__(
        self,
        max_features: int | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        *,
        include: Any = None,
        exclude: Any = None,
        tolerance: float | None = 0.005,
        pair_search: int | None = None,
        cv: int = 5,
    ) -> None:
        self.max_features = max_features
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.include = include
        self.exclude = exclude
        self.tolerance = tolerance
        self.pair_search = pair_search
        self.cv = cv

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        batches: ArrayLike | None = None,
        covariates: ArrayLike | None = None,
    ) -> Self:
        """Choose the panel and fit its SVM. `predict` needs none of the optional arguments.

        Parameters
        ----------
        groups : samples with one value, such as a patient's, share a fold.
        batches : a label for each sample. Only what tells the classes within batches counts, and
            genes that agree across them come first. A batch of one class has no weight; if all
            are such, they are ignored.
        covariates : finite numbers, a row for each sample. Genes are ranked by what they add to
            these. The SVM still sees genes alone.
        """
        self._check_parameters()
        raw, _, codes = self._checked_data(X, y)
        if (classes := len(self.classes_)) > MAX_CLASSES:
            raise ValueError(f"PanelSVC takes up to {MAX_CLASSES} classes, not {classes:,}.")
        names = getattr(self, "feature_names_in_", None)
        forced, barred = gene_constraints(self.include, self.exclude, names, raw.shape[1])
        cap = self.max_features or max(default_cap(classes), min(len(forced), _MAX_PANEL))
        if len(forced) > cap:
            raise ValueError(f"include has {len(forced)} genes, but max_features is {cap}.")
        repeats = min(-(-AMPLE // len(codes)), 3)
        folds = inner_folds(codes, self.cv, generator(self.random_state), groups, repeats)
        training = [np.ones((1, len(codes)), bool), *(np.unique(f)[:, None] != f for f in folds)]
        numbers = comparable_batches(batches, codes)
        design = Design.of(codes, np.vstack(training), groups, numbers, covariates)
        values, self.absent_as_ = fill_absent(raw, codes, numbers)

        scores = normal_scores(values, np.float32)
        ranking = rank_genes(
            values.T,
            scores.T,
            design,
            int(cap),
            forced=forced,
            barred=barred,
            pair_search=self.pair_search,
            recipe=self._recipe,
        )
        if not len(ranking.orders[0]):
            raise ValueError("Every feature is constant or excluded: there is nothing to select.")
        self.ranking_ = ranking.orders[0]
        first = self.ranking_[:20].tolist()
        paired = any(ranking.partners.get(gene) in first for gene in first)
        tunes = paired or design.independent >= self._tunes_from
        svms = np.array(SVMS if tunes else SVMS[:1])
        svms[0, 0] *= self._recipe.many_class_cost if classes > 2 else 1
        if paired or (tunes and classes == 2):  # weights would mute genes that act jointly
            ranking = ranking._replace(weights=[np.ones(len(order)) for order in ranking.orders])
        self.scaler_ = PanelScores(self._recipe.z_share, self._recipe.noise_floor)
        sizes = sizing.panel_sizes(max(len(forced), (classes - 1) // 3, 1), len(self.ranking_))
        decisions = held_out.in_inner_folds(
            values.T, scores.T, design, ranking, self.scaler_, sizes, svms, self.n_jobs
        )
        panel = self.ranking_[: self._choose(decisions, design, sizes, svms)]

        self.support_ = np.zeros(values.shape[1], bool)
        self.support_[panel] = True
        self._ranked_training = values[:, self.ranking_], design, ranking.weights[0]
        self.svm_ = ExactSVC(self.C_, "rbf", self.gamma_)
        weights = ranking.weights[0][np.argsort(panel)]
        scaled = self.scaler_.learn(values[:, self.support_], design, weights)
        self.svm_.fit(scaled, codes, design.weights(0))  # checking text labels again is slow
        self.svm_.classes_ = self.classes_
        columns = gene_columns(raw, scores, self.classes_, codes, panel, names, barred)
        self.panel_ = _panel_table(columns, ranking)
        return self

    def staged_predict(self, X: Any) -> dict[int, np.ndarray]:
        """The predictions of the panel of each size in `size_curve_`. X needs all ranked genes."""
        check_is_fitted(self)
        if not hasattr(self, "_ranked_training"):
            raise ValueError("A model file holds only the chosen panel. Fit the model again.")
        values = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        values = filled(values[:, self.ranking_], self.absent_as_[self.ranking_])
        scaler = PanelScores(**self.scaler_.get_params())
        sizes, C, gamma = (self.size_curve_[name].to_numpy() for name in ("size", "C", "gamma"))
        svms = np.column_stack([C, gamma * sizes])
        decisions = held_out.on_new_samples(*self._ranked_training, values, scaler, sizes, svms)
        predictions = self.classes_[winners(decisions, len(self.classes_))]
        return dict(zip(sizes.tolist(), predictions, strict=True))

    def _choose(
        self, decisions: np.ndarray, design: Design, sizes: np.ndarray, svms: np.ndarray
    ) -> int:
        """Record the curve, the chosen setting and its calibration, and return its size."""
        chosen, best, figures = sizing.choose(decisions, design, self.tolerance)
        curve = {name: values[np.arange(len(sizes)), best] for name, values in figures.items()}
        curve = {"size": sizes, **curve, "C": svms[best, 0], "gamma": svms[best, 1] / sizes}
        self.size_curve_ = pd.DataFrame(curve, copy=False)
        accuracy = figures["balanced_accuracy"].ravel()
        history = {
            "evaluations": np.arange(len(accuracy)) + 1,
            "best_score": np.maximum.accumulate(accuracy),
            "score": accuracy,
            "n_features": sizes.repeat(len(svms)),
            "C": np.tile(svms[:, 0], len(sizes)),
            "gamma": (svms[:, 1] / sizes[:, None]).ravel(),
        }
        self.history_, self.n_evaluations_ = pd.DataFrame(history, copy=False), len(accuracy)
        self.C_, self.gamma_ = float(curve["C"][chosen]), float(curve["gamma"][chosen])
        self.search_accuracy_ = float(curve["balanced_accuracy"][chosen])
        self._calibrate(
            decisions[chosen, best[chosen]], design.codes, design.shares[0], design.units
        )
        return int(sizes[chosen])

    def _check_parameters(self) -> None:
        if self.max_features is not None:
            check_count("max_features", self.max_features)
            check_number("max_features", self.max_features, 1, _MAX_PANEL)
        if self.pair_search is not None:
            check_count("pair_search", self.pair_search, low=0)
        check_count("cv", self.cv, low=2)
        if self.tolerance is not None:
            check_number("tolerance", self.tolerance, high=1)


def _panel_table(columns: dict[str, Any], ranking: Ranking) -> pd.DataFrame:
    genes = columns.pop("gene")
    panel, *others = (order[: len(genes)] for order in ranking.orders)
    frequency = (panel[:, None] == np.concatenate(others)).sum(axis=1) / len(others)
    named = dict(zip(panel.tolist(), genes, strict=True))
    partner = [named.get(ranking.partners.get(gene), "") for gene in named]
    table = {"gene": genes, "frequency": frequency, **columns, "partner": partner}
    return pd.DataFrame(table, copy=False)
