"""MDSH-SVM: one search for the genes, C and γ of an RBF SVM."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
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
from widesvm.estimators.screen import balanced_shares
from widesvm.estimators.selector import CalibratedSelector
from widesvm.estimators.stand_in import stand_in_decisions
from widesvm.estimators.z_scores import z_scores
from widesvm.fitness import CVFitness
from widesvm.search import OPTIMIZERS, Search, Space, Steps


class MDSHSVC(CalibratedSelector):
    """Maximise k-fold accuracy − λ|s|/D over a gene mask s, C and γ, then fit that SVM.

    `fit` takes raw values: it drops genes of near-zero variance and standardises the rest. A
    missing value counts as its gene's mean in the training data, or as `absent_as_`.

    Parameters
    ----------
    optimizer : "mdsh", "ga", "pso", "gwo", "hho", "random", or your own generator function.
    population, iterations : they set the budget, which is the same for every optimiser.
    sparsity : λ.
    random_state : seeds the inner folds and the search.
    n_jobs : threads; the result does not depend on it.
    cv : the number of inner folds.
    density : the share of genes in the first masks.
    class_weight : as in SVC; it also weights the accuracy that is maximised.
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
        self.cv = cv
        self.density = density
        self.class_weight = class_weight
        self.optimizer_params = optimizer_params
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search, then fit. Samples with the same value in `groups` share an inner fold."""
        optimizer = self._checked_optimizer()
        values, labels, codes = self._training_data(X, y)
        weights = apply_class_weight(self.class_weight, self.classes_, codes, np.ones(len(codes)))
        rng = generator(self.random_state)
        self.folds_ = inner_folds(codes, self.cv, rng, groups)[0]
        standardised, varies = z_scores(values)
        if not varies.any():
            raise ValueError("Every feature is constant, so there is nothing to select.")
        varying, standardised = np.flatnonzero(varies), standardised[:, varies]

        space = Space(len(varying), self.density)
        search = Search(space, self.population, self.iterations, rng)
        with (
            CVFitness(standardised, codes, self.folds_, self.sparsity, weights, self.n_jobs) as fit,
            tqdm(total=search.budget, unit=" candidates", disable=not self.verbose) as bar,
        ):
            search.run(optimizer, fit, bar.update)

        mask = search.best.masks[0]
        self.C_, self.gamma_ = np.exp2(search.best.params[0]).tolist()
        self.search_score_ = search.best_score
        self.search_accuracy_ = round(search.best_score + self.sparsity * float(mask.mean()), 12)
        self.history_ = pd.DataFrame(search.history)
        self.n_evaluations_ = search.evaluations
        self.support_ = np.zeros(values.shape[1], bool)
        self.support_[varying[mask]] = True
        self.scaler_ = StandardScaler().fit(values[:, self.support_])
        self.svm_ = ExactSVC(self.C_, "rbf", self.gamma_)
        self.svm_.fit(standardised[:, mask], labels, weights)
        held_out = stand_in_decisions(
            standardised, codes, self.folds_, weights, mask, self.C_, self.gamma_
        )
        shares = balanced_shares(codes, np.ones((1, len(codes)), bool))[0]
        self._calibrate(held_out, codes, shares, encode_groups(groups, len(codes)))
        return self

    def _checked_optimizer(self) -> Callable[[Search], Steps]:
        check_count("population", self.population, low=2)
        check_count("iterations", self.iterations, low=0)
        check_count("cv", self.cv, low=2)
        check_number("sparsity", self.sparsity)
        check_number("density", self.density, high=1, strict=True)
        optimizer = self.optimizer
        if not callable(optimizer):
            check_choice("optimizer", optimizer, OPTIMIZERS)
            optimizer = OPTIMIZERS[optimizer]
        return partial(optimizer, **(self.optimizer_params or {}))
