"""The fitted object that owns all that prediction needs."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from widesvm.assessment.predictor.alignment import FEWEST
from widesvm.assessment.predictor.formula import Formula, fit_formula
from widesvm.assessment.predictor.positive_class import class_shares, positive_position
from widesvm.assessment.predictor.reference import TrainingReference
from widesvm.assessment.predictor.steps import Steps
from widesvm.assessment.predictor.threshold import check_aim, choose_threshold
from widesvm.assessment.predictor.training import Training, columns
from widesvm.evaluation.held_out import route_groups
from widesvm.evaluation.probabilities import at_shares


def _if_estimator_has(method: str) -> Any:
    return available_if(lambda self: hasattr(vars(self).get("estimator_", self.estimator), method))


class Predictor(Steps, ClassifierMixin, BaseEstimator):
    """A classifier with what comes before and after it. It also has its estimator's attributes.

    Values pass the normaliser, the scaling of their cohort, the estimator and any threshold. Like
    any scikit-learn classifier it takes them on trust; `prediction_table` checks their scale.

    Parameters
    ----------
    normaliser : a transformer that treats each sample by itself and keeps the columns.
    positive : of two classes, the one to detect. By default, the one less like a control by name.
    prevalence : the share of that class, or a mapping of all classes' shares, that `predict_proba`
        assumes. By default they are equal. It does not change `predict`.
    sensitivity, specificity : one of them moves the threshold of `predict`, to aim at that share.

    Attributes
    ----------
    estimator_, normaliser_ : as fitted.
    batches_ : the names of the training batches.
    cohort_scaler_ : None, unless those differed enough to be scaled one by one.
    threshold_ : None, or the decision value that parts the two classes in place of 0.
    codings_ : the number that stands for each level of a text feature.
    found_ : the verdict of its assessment, or None without one.
    formula_, reference_, ranges_ : after `complete`, the linear score on the panel; what new
        samples are compared with; and each panel gene's least and greatest raw value.
    """

    formula_: Formula | None
    codings_: dict[str, dict[str, Any]]
    ranges_: np.ndarray | None
    found_: bool | None

    def __init__(
        self,
        estimator: Any = None,
        normaliser: Any = None,
        *,
        positive: Any = None,
        prevalence: Any = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
    ) -> None:
        self.estimator = estimator
        self.normaliser = normaliser
        self.positive = positive
        self.prevalence = prevalence
        self.sensitivity = sensitivity
        self.specificity = specificity

    @classmethod
    def of(cls, model: Any) -> Self:
        """The predictor of a model that is already fitted."""
        return model if isinstance(model, cls) else cls(clone(model))._adopt(model)

    def fit(
        self, X: Any, y: ArrayLike, groups: Any = None, batches: Any = None, covariates: Any = None
    ) -> Self:
        """`groups`, `batches` and `covariates` also go to an estimator that takes them."""
        self._adopt(model := clone(self.estimator))
        classes, codes = np.unique(np.asarray(y), return_inverse=True)
        positive = self.check_choices(classes)
        values = X
        if self.normaliser is not None:
            self.normaliser_ = clone(self.normaliser)
            values = self.normaliser_.fit_transform(np.asarray(X, float), y)
        self._training = Training(X, values, codes, groups, batches)
        inputs = self._training.inputs
        if isinstance(X, pd.DataFrame) and inputs is not X:
            inputs = pd.DataFrame(np.asarray(inputs), X.index, X.columns, copy=False)
        options = {} if groups is None else route_groups(model, np.asarray(groups))
        for name, given in {"batches": batches, "covariates": covariates}.items():
            if given is not None and has_fit_parameter(model, name):
                options[name] = given
        model.fit(inputs, y, **options)
        if batches is not None:
            self.batches_ = pd.unique(np.asarray(batches, object))
            self._fit_scaler()
        if positive is not None:
            aims = self.sensitivity, self.specificity
            self.threshold_ = choose_threshold(model, codes, positive, *aims)
        return self

    def check_choices(self, classes: np.ndarray) -> int | None:
        """Refuse parameters that do not suit these classes. Gives the positive one's position."""
        positive = positive_position(classes, self.positive)
        check_aim(len(classes), self.sensitivity, self.specificity)
        if self.prevalence is not None:
            class_shares(classes, positive, self.prevalence, "--prevalence")
        return positive

    def add_formula(self) -> Self:
        """Fit `formula_`. Of two classes, its score is positive for the positive one."""
        panel = columns(self._training.inputs, self.genes_, self._panel())
        values, codes = self.on_formula_scale(panel), self._training.codes
        formula = fit_formula(values, codes, self.classes_, self.undetected_genes_)
        self.formula_ = formula.reversed() if self.positive_at_ == 0 else formula
        return self

    def complete(self) -> Self:
        """Learn all that new samples and the model file need, and let go of the training table."""
        self.add_formula()._reference()
        raw = columns(self._training.raw, self.genes_, self._panel())
        self.ranges_ = np.array([raw.min(), raw.max()])
        del self._training
        return self

    def predict(self, X: Any, batches: Any = None) -> np.ndarray:
        """A batch that training never saw is aligned if its scale differs, as in `validate`."""
        return self._ask("predict", X, batches)

    @_if_estimator_has("decision_function")
    def decision_function(self, X: Any, batches: Any = None) -> np.ndarray:
        return self._ask("decision_function", X, batches)

    @_if_estimator_has("predict_proba")
    def predict_proba(self, X: Any, batches: Any = None) -> np.ndarray:
        equal = self._ask("predict_proba", X, batches)
        return equal if self.prevalence is None else at_shares(equal, self.class_shares_)

    @_if_estimator_has("staged_predict")
    def staged_predict(self, X: Any, batches: Any = None) -> Any:
        return self.estimator_.staged_predict(self.prepared(X, batches))

    def formula_predict(self, X: Any, batches: Any = None) -> np.ndarray:
        if self.formula_ is None:
            raise ValueError("This model has no formula. Call add_formula or complete after fit.")
        return self.formula_.predict(self.on_formula_scale(self._inputs(X, batches)[0]))

    def prepared(self, X: Any, batches: Any = None) -> Any:
        """X as the estimator takes it."""
        return X if self._is_direct(batches) else self._widened(self._inputs(X, batches)[0])

    @property
    def positive_at_(self) -> int | None:
        return positive_position(self.classes_, self.positive)

    @property
    def positive_(self) -> Any:
        """The positive class, or None of more than two."""
        return None if (at := self.positive_at_) is None else self.classes_.tolist()[at]

    @property
    def class_shares_(self) -> np.ndarray:
        """What `predict_proba` assumes."""
        if self.prevalence is None:
            return np.full(len(self.classes_), 1 / len(self.classes_))
        return class_shares(self.classes_, self.positive_at_, self.prevalence, "--prevalence")

    def _ask(self, method: str, X: Any, batches: Any) -> np.ndarray:
        if self._is_direct(batches):
            return self._estimate(method, X)
        inputs, aligned = self._inputs(X, batches)
        answers = self.answer(method, inputs)
        if aligned.any():
            answers[aligned] = self.answer(method, inputs[aligned], aligned=True)
        return answers

    def _is_direct(self, batches: Any) -> bool:
        plain = self.normaliser_ is None and self.cohort_scaler_ is None
        return plain and (batches is None or set(batches) <= set(self.batches_))

    def _inputs(self, X: Any, batches: Any) -> tuple[pd.DataFrame, np.ndarray]:
        """Also a mask of the samples that were aligned."""
        values, aligned = self.normalised(self.table(X)), np.zeros(len(X), bool)
        cohorts = np.full(len(X), -1)
        if batches is None:
            if self.cohort_scaler_:
                cohorts = self._reference().place(values).cohorts
            return self.scaled(values, cohorts), aligned
        batches, parts = np.asarray(batches, object), []
        if self.cohort_scaler_:
            cohorts = self.cohort_scaler_.names.get_indexer(batches)
        for name in set(batches) - set(self.batches_):
            if np.count_nonzero(rows := batches == name) >= FEWEST:
                placed = self._reference().place(values[rows])
                cohorts[rows], aligned[rows] = placed.cohorts, placed.other_scale
                if placed.other_scale:
                    parts.append((rows, self._reference().aligned(values[rows])))
        inputs = self.scaled(values, cohorts)
        for rows, part in parts:
            numbers = inputs.to_numpy(float, copy=True)
            numbers[np.ix_(rows, inputs.columns.get_indexer(part.columns))] = part
            inputs = pd.DataFrame(numbers, inputs.index, inputs.columns)
        return inputs, aligned

    def _reference(self) -> TrainingReference:
        if self.reference_ is None:
            self.reference_ = self._training.reference(self.estimator_, self.genes_, self._panel())
            self._fit_scaler(self.genes_.get_indexer(self.reference_.values.columns))
        return self.reference_

    def _fit_scaler(self, *more: np.ndarray) -> None:
        if len(self._training.names):
            ranked = self.ranking_ if hasattr(self, "staged_predict") else self._panel()
            used = np.unique(np.concatenate([self._panel(), ranked, *more]))
            self.cohort_scaler_ = self._training.scaler(self.genes_, used)

    def _adopt(self, model: Any) -> Self:
        self.estimator_, self.batches_, self.codings_ = model, np.empty(0, object), {}
        self.normaliser_ = self.cohort_scaler_ = self.threshold_ = self.found_ = None
        self.formula_ = self.reference_ = self.ranges_ = None
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "estimator_" not in vars(self):
            raise AttributeError(f"'Predictor' object has no attribute {name!r}")
        return getattr(self.estimator_, name)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)
