"""PanelSVC."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from widesvm.estimators.base import check_count, check_number, encode_groups
from widesvm.estimators.exact import ExactSVC
from widesvm.estimators.folds import generator, inner_folds
from widesvm.estimators.gene_table import describe_genes
from widesvm.estimators.normal_scores import normal_scores
from widesvm.estimators.panel import sizing
from widesvm.estimators.panel.ranking import Recipe, rank_genes
from widesvm.estimators.panel.scores import PanelScores, blended, noise_scale
from widesvm.estimators.screen import balanced_shares
from widesvm.estimators.selector import SelectingClassifier
from widesvm.solvers.multiclass import pair_signs, winners

MAX_CLASSES = 50
_MAX_PANEL = 1000  # the ranking's memory grows with its square
AMPLE = 200  # samples, at which one round of inner folds is precise enough
# (C, γ × genes). With few samples tuning gains nothing, so the first is used, unless the ranking
# holds a pair: a contrast needs a tighter fit, and a product more curvature.
SVMS = ((1.0, 0.15), (16.0, 0.25), (4.0, 1.0))


class PanelSVC(SelectingClassifier):
    """A small panel of genes, and a class-balanced RBF SVM on their `PanelScores`.

    `fit` takes raw values, missing ones too. It ranks the genes by ridge-penalised forward
    selection, repeats that ranking in inner folds, and keeps the fewest genes that are shown
    there to do as well as `max_features` of them.

    Parameters
    ----------
    max_features : the most genes that the panel may hold, those in `include` among them.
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
        `explain.describe_genes`; `frequency`, the share of the inner folds that chose the gene;
        and `partner`, the other gene of a pair.
    size_curve_ : inner balanced accuracy and its standard error for each size. Each fold ranks
        the genes afresh, so the curve is not optimistic, unless the ranking holds a pair.
    search_accuracy_ : the curve at the chosen size; being chosen, it is slightly optimistic.
    history_, n_evaluations_ : a row for each (size, C, γ) that was cross-validated; their number.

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
        max_features: int = 20,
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

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the panel and fit its SVM. Samples with one value in `groups` share a fold."""
        self._check_parameters()
        values, labels, codes = self._training_data(X, y)
        if len(self.classes_) > MAX_CLASSES:
            raise ValueError(
                f"PanelSVC takes up to {MAX_CLASSES} classes, not {len(self.classes_):,}."
            )
        forced, barred = self._constraints()
        repeats = min(-(-AMPLE // len(codes)), 3)
        folds = inner_folds(codes, self.cv, generator(self.random_state), groups, repeats)
        units = encode_groups(groups, len(codes))
        independent = int(units.max()) + 1
        tests = [
            (repeat, row == fold) for repeat, row in enumerate(folds) for fold in np.unique(row)
        ]
        training = np.array([np.ones(len(codes), bool), *(~test for _, test in tests)])
        shares = balanced_shares(codes, training)

        scores = normal_scores(values, np.float32)
        orders, partners = rank_genes(
            values.T,
            scores.T,
            codes,
            shares,
            independent=independent,
            limit=int(self.max_features),
            forced=forced,
            barred=barred,
            pair_search=self.pair_search,
            recipe=self._recipe,
        )
        if not len(orders[0]):
            raise ValueError("Every feature is constant or excluded: there is nothing to select.")
        self.ranking_ = orders[0]
        sizes = sizing.panel_sizes(max(len(forced), 1), len(self.ranking_))
        svms = SVMS if partners or independent >= self._tunes_from else SVMS[:1]
        settings = np.array([(size, C, width / size) for size in sizes for C, width in svms])
        signs = pair_signs(codes, len(self.classes_)).T
        margins, right = np.zeros((2, len(settings), *folds.shape))
        used = np.unique(np.concatenate(orders))
        blend = blended(values.T[used], scores.T[used], self._recipe.z_share)
        scales = noise_scale(blend, codes, shares, self._recipe.noise_floor)
        for fold, (repeat, test) in enumerate(tests, start=1):
            decisions = np.zeros((len(settings), *signs[test].shape))
            if len(rows := used.searchsorted(orders[fold])):  # else all are constant in this fold
                genes = blend[rows] * scales[fold, rows, None]
                decisions = sizing.held_out_decisions(
                    genes, codes, shares[fold], settings, self.n_jobs
                )
            margins[:, repeat, test] = sizing.worst_margins(decisions, signs[test])
            right[:, repeat, test] = winners(decisions, len(self.classes_)) == codes[test]
        errors = sizing.soft_errors(margins)
        size = self._choose(settings, right.mean(axis=1), errors, shares[0], units)

        panel = self.ranking_[:size]
        self.support_ = np.isin(np.arange(values.shape[1]), panel)
        self._ranked_training = values[:, self.ranking_], labels
        self.scaler_, self.svm_ = self._fit_svm(
            values[:, self.support_], labels, self.C_, self.gamma_
        )
        names = getattr(self, "feature_names_in_", None)
        self.panel_ = describe_genes(values, labels, panel, names, scores=scores, barred=barred)
        votes = np.concatenate([order[:size] for order in orders[1:]])
        self.panel_.insert(1, "frequency", (panel[:, None] == votes).sum(axis=1) / len(tests))
        named = dict(zip(panel, self.panel_["gene"], strict=True))
        self.panel_["partner"] = [named.get(partners.get(gene), "") for gene in panel]
        return self

    def staged_predict(self, X: Any) -> dict[int, np.ndarray]:
        """The predictions of the panel of each size in `size_curve_`. X needs all ranked genes."""
        check_is_fitted(self)
        if not hasattr(self, "_ranked_training"):
            raise ValueError("A model file holds only the chosen panel. Fit the model again.")
        training, labels = self._ranked_training
        values = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        predictions = {}
        for size, C, gamma in self.size_curve_[["size", "C", "gamma"]].itertuples(index=False):
            scaler, svm = self._fit_svm(training[:, :size], labels, C, gamma)
            predictions[size] = svm.predict(scaler.transform(values[:, self.ranking_[:size]]))
        return predictions

    def _fit_svm(
        self, values: np.ndarray, labels: np.ndarray, C: float, gamma: float
    ) -> tuple[PanelScores, ExactSVC]:
        scaler = PanelScores(self._recipe.z_share, self._recipe.noise_floor)
        scores = scaler.set_output(transform="default").fit_transform(values, labels)
        return scaler, ExactSVC(C, "rbf", gamma, class_weight="balanced").fit(scores, labels)

    def _choose(
        self,
        settings: np.ndarray,
        right: np.ndarray,
        errors: np.ndarray,
        shares: np.ndarray,
        units: np.ndarray,
    ) -> int:
        """Record the curve and the chosen setting, and return its size."""
        sizes, (C, gamma) = settings[:, 0].astype(int), settings[:, 1:].T
        accuracy, loss = (right @ shares).round(12), errors @ shares
        tried = np.arange(len(sizes)).reshape(len(set(sizes)), -1)
        curve = tried[:, 0] + loss[tried].argmin(axis=1)
        chosen = curve[-1]
        if self.tolerance is not None:
            chosen = curve[sizing.smallest_sufficient(errors[curve], shares, units, self.tolerance)]
        self.size_curve_ = pd.DataFrame(
            {
                "size": sizes[curve],
                "balanced_accuracy": accuracy[curve],
                "error": sizing.standard_error(right[curve], shares, units),
                "loss": loss[curve],
                "C": C[curve],
                "gamma": gamma[curve],
            }
        )
        self.history_ = pd.DataFrame(
            {
                "evaluations": np.arange(len(sizes)) + 1,
                "best_score": np.maximum.accumulate(accuracy),
                "score": accuracy,
                "n_features": sizes,
                "C": C,
                "gamma": gamma,
            }
        )
        self.n_evaluations_ = len(sizes)
        self.C_, self.gamma_ = float(C[chosen]), float(gamma[chosen])
        self.search_accuracy_ = float(accuracy[chosen])
        return int(sizes[chosen])

    def _check_parameters(self) -> None:
        check_count("max_features", self.max_features)
        check_number("max_features", self.max_features, 1, _MAX_PANEL)
        if self.pair_search is not None:
            check_count("pair_search", self.pair_search, low=0)
        check_count("cv", self.cv, low=2)
        if self.tolerance is not None:
            check_number("tolerance", self.tolerance, high=1)

    def _constraints(self) -> tuple[np.ndarray, np.ndarray]:
        forced, barred = self._positions("include"), self._positions("exclude")
        if len(both := np.intersect1d(forced, barred)):
            name = getattr(self, "feature_names_in_", range(self.n_features_in_))[both[0]]
            raise ValueError(f"The gene {name!r} is in both include and exclude.")
        if len(forced) > self.max_features:
            raise ValueError(
                f"include has {len(forced)} genes, but max_features is {self.max_features}."
            )
        return forced, barred

    def _positions(self, parameter: str) -> np.ndarray:
        genes = getattr(self, parameter)
        if genes is None:
            return np.empty(0, np.intp)
        columns = {name: at for at, name in enumerate(getattr(self, "feature_names_in_", ()))}
        positions = []
        for gene in genes if np.iterable(genes) and not isinstance(genes, str) else [genes]:
            if isinstance(gene, str):
                if gene not in columns:
                    why = "" if columns else " X has no column names, so give positions."
                    raise ValueError(f"{parameter} names {gene!r}, which is no column of X.{why}")
                gene = columns[gene]
            whole = isinstance(gene, Integral) and not isinstance(gene, bool)
            if not whole or not 0 <= gene < self.n_features_in_:
                raise ValueError(
                    f"{parameter} takes column names, or positions from 0 to "
                    f"{self.n_features_in_ - 1}; got {gene!r}."
                )
            positions.append(gene)
        return np.array([*dict.fromkeys(positions)], np.intp)
