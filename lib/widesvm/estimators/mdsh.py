"""MDSH-SVM: one search for the genes, C and γ of an RBF SVM."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from widesvm.estimators.base import (
    apply_class_weight,
    check_choice,
    check_count,
    check_number,
    encode_groups,
)
from widesvm.estimators.exact import ExactSVC
from widesvm.estimators.folds import generator, inner_folds
from widesvm.estimators.normal_scores import NormalScores, normal_scores
from widesvm.estimators.screen import balanced_shares, relevance
from widesvm.estimators.selector import CalibratedSelector
from widesvm.estimators.stand_in import stand_in_decisions
from widesvm.estimators.z_scores import z_scores
from widesvm.fitness import CVFitness
from widesvm.search import OPTIMIZERS, Search, Space, Steps

# Under a cap. The paper's far wider ranges let a search fit its inner folds, not the classes.
_PANEL_C = (0.25, 4.0)
_PANEL_WIDTH = (0.05, 1.0)  # γ times the cap


class MDSHSVC(CalibratedSelector):
    """Maximise k-fold accuracy − λ|s|/D over a gene mask s, C and γ, then fit that SVM.

    `fit` takes raw values: it drops genes of near-zero variance and standardises the rest. A
    missing value counts as its gene's mean in the training data, or as `absent_as_`.

    With `max_features` it returns a panel. The search is then among twice as many screened genes,
    on `NormalScores`, for a smooth and class-balanced accuracy, with a moderate C and γ.

    Parameters
    ----------
    optimizer : "mdsh", "ga", "pso", "gwo", "hho", "random", or your own generator function.
    population, iterations : they set the budget, which is the same for every optimiser.
    sparsity : λ.
    random_state : seeds the inner folds and the search.
    n_jobs : threads; the result does not depend on it.
    max_features : the most genes in a mask. None, the default, is the paper's method.
    cv : the number of inner folds.
    density : the share of genes in the first masks.
    class_weight : as in SVC; it also weights the accuracy that is maximised. Under a cap, None
        means "balanced", and {} no weights.
    optimizer_params : keyword arguments for the optimiser, such as `{"levy": True}`.
    verbose : show a progress bar, in a terminal or a notebook.

    Attributes
    ----------
    support_, C_, gamma_ : the best candidate.
    search_score_, search_accuracy_ : its fitness, and the accuracy in that. The search maximised
        them, so they overstate the accuracy on new samples.
    history_ : a DataFrame with a row for the first population and one for each iteration.
    n_evaluations_ : the candidates scored.
    folds_ : each training sample's inner test fold.
    """

    def __init__(
        self,
        optimizer: str | Callable[..., Steps] = "mdsh",
        population: int = 50,
        iterations: int = 200,
        sparsity: float = 0.01,
        random_state: Any = None,
        n_jobs: int | None = None,
        *,
        max_features: int | None = None,
        cv: int = 5,
        density: float = 0.5,
        class_weight: dict | str | None = None,
        optimizer_params: dict | None = None,
        verbose: bool = False,
    ) -> None:
        self.optimizer = optimizer
        self.population = population
        self.iterations = iterations
        self.sparsity = sparsity
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_features = max_features
        self.cv = cv
        self.density = density
        self.class_weight = class_weight
        self.optimizer_params = optimizer_params
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search, then fit. Samples with the same value in `groups` share an inner fold."""
        optimizer = self._checked_optimizer()
        values, labels, codes = self._training_data(X, y)
        capped = self.max_features is not None
        class_weight = "balanced" if capped and self.class_weight is None else self.class_weight
        weights = apply_class_weight(class_weight, self.classes_, codes, np.ones(len(codes)))
        rng = generator(self.random_state)
        self.folds_ = inner_folds(codes, self.cv, rng, groups)[0]
        standardised, varies = z_scores(values)
        if not varies.any():
            raise ValueError("Every feature is constant, so there is nothing to select.")
        varying = np.flatnonzero(varies)
        standardised = normal_scores(values[:, varies]) if capped else standardised[:, varies]
        mask = self._search(optimizer, standardised, codes, weights, rng)

        self.support_ = np.zeros(values.shape[1], bool)
        self.support_[varying[mask]] = True
        self.scaler_ = (NormalScores if capped else StandardScaler)().fit(values[:, self.support_])
        self.svm_ = ExactSVC(self.C_, "rbf", self.gamma_)
        self.svm_.fit(standardised[:, mask], labels, weights)
        held_out = stand_in_decisions(
            standardised, codes, self.folds_, weights, mask, self.C_, self.gamma_
        )
        shares = balanced_shares(codes, np.ones((1, len(codes)), bool))[0]
        self._calibrate(held_out, codes, shares, encode_groups(groups, len(codes)))
        return self

    def _search(
        self,
        optimizer: Callable[[Search], Steps],
        Z: np.ndarray,
        codes: np.ndarray,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Record the search, and return its best mask over the columns of Z."""
        mask, smooth = np.zeros(Z.shape[1], bool), self.max_features is not None
        pool: slice | np.ndarray = slice(None)
        space = Space(len(mask), self.density)
        if self.max_features is not None:
            cap = min(int(self.max_features), len(mask))
            pool = screened_pool(Z, codes, cap + max(cap, 10))
            lower, upper = np.log2([_PANEL_C, _PANEL_WIDTH]).T - np.log2([1, cap])
            space = Space(len(pool), self.density, tuple(lower), tuple(upper), cap)
        search = Search(space, self.population, self.iterations, rng)
        settings = self.folds_, self.sparsity, weights, self.n_jobs, smooth
        with (
            CVFitness(Z[:, pool], codes, *settings) as fitness,
            tqdm(total=search.budget, unit=" candidates", disable=not self.verbose) as bar,
        ):
            search.run(optimizer, fitness, bar.update)
            if not fitness.solved:
                raise ValueError("No candidate could be solved. Raise population or iterations.")
            accuracy = search.best_score + self.sparsity * search.best.masks.mean()
            accuracy = fitness.accuracy(search.best)[0] if smooth else accuracy
        if fitness.unsolved:
            message = f"{fitness.unsolved} candidates were too slow to solve, and were passed over."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.C_, self.gamma_ = np.exp2(search.best.params[0]).tolist()
        self.search_score_, self.search_accuracy_ = search.best_score, round(float(accuracy), 12)
        self.n_evaluations_ = search.evaluations
        self.history_ = pd.DataFrame(search.history)
        mask[pool] = search.best.masks[0]
        return mask

    def _checked_optimizer(self) -> Callable[[Search], Steps]:
        check_count("population", self.population, low=2)
        check_count("iterations", self.iterations, low=0)
        check_count("cv", self.cv, low=2)
        if self.max_features is not None:
            check_count("max_features", self.max_features)
        check_number("sparsity", self.sparsity)
        check_number("density", self.density, high=1, strict=True)
        optimizer = self.optimizer
        if not callable(optimizer):
            check_choice("optimizer", optimizer, OPTIMIZERS)
            optimizer = OPTIMIZERS[optimizer]
        return partial(optimizer, **(self.optimizer_params or {}))


def screened_pool(Z: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    """The classes take turns to name the gene that best tells them from the rest."""
    shares = balanced_shares(codes, np.ones((1, len(codes)), bool))
    classes = range(1, 2) if codes.max() == 1 else range(codes.max() + 1)
    merit = np.vstack([relevance(Z.T, (codes == code) * 1, shares) for code in classes])
    return pd.unique(np.argsort(-merit, axis=1, kind="stable")[:, :size].T.ravel())[:size]
