"""Everything that `widesvm validate` measures: a frozen model on a labelled cohort."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from widesvm.assessment.design.batches import mixed_batches
from widesvm.assessment.design.settle import Design, by_sample_id, units_and_batches
from widesvm.assessment.predictor import Predictor
from widesvm.assessment.predictor.positive_class import class_position
from widesvm.assessment.validation.calls import (
    about_broad_score,
    assumed_shares,
    broad_genes,
    calls,
)
from widesvm.assessment.validation.gene_effects import gene_effects
from widesvm.assessment.validation.new_samples import Align, NewSamples, prepare
from widesvm.estimators.base import encode_groups
from widesvm.evaluation import diagnostic_accuracy as accuracy
from widesvm.evaluation.balanced_accuracy import chance
from widesvm.evaluation.probabilities import balanced_brier, calibration_slope
from widesvm.evaluation.provenance import checked_data, versions


@dataclass(repr=False)
class Validation:
    """The figures of `summary` are also attributes and items, as in `result.auc`.

    Attributes
    ----------
    summary : the figures and decisions, as in validation.json.
    predictions : a row for each sample: `prediction_table`'s columns, `label`, `in_training`, and
        `scored`. After alignment, also `predicted_unaligned`.
    ways : balanced accuracy and AUC of the result, and of other ways to apply the model.
    classes : sensitivity, specificity, PPV and NPV of the positive class, or of each class.
    genes : each panel gene's AUC in training and here.
    scores, probabilities : of the scored samples, a column for each class. The probabilities are
        at equal class shares, and None if the model has none.
    """

    summary: dict[str, Any]
    predictions: pd.DataFrame
    ways: pd.DataFrame
    classes: pd.DataFrame
    genes: pd.DataFrame
    scores: pd.DataFrame
    probabilities: pd.DataFrame | None

    @property
    def codes(self) -> np.ndarray:
        """The class of each scored sample, as a position among the columns of `scores`."""
        return self.scores.columns.get_indexer(self.predictions.query("scored")["label"])

    def __getitem__(self, name: str) -> Any:
        return self.summary[name]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("summary", ()):
            raise AttributeError(f"'Validation' object has no attribute {name!r}")
        return self.summary[name]

    def __repr__(self) -> str:
        text = "<Validation: balanced accuracy {balanced_accuracy:.1%}, AUC {auc:.2f}{}>"
        return text.format(", aligned" * self.summary["aligned"], **self.summary)


def validate(
    model: Any,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    align: Align = "auto",
    metadata: pd.DataFrame | None = None,
    batch: Any = None,
    positive: Any = None,
    case_share: Any = None,
    prevalence: Any = None,
    allow_absent: bool = False,
) -> Validation:
    """Score a fitted model on a cohort. The labels reach neither the model nor the alignment.

    Parameters
    ----------
    model : from `load_model` or `assess`, or a fitted classifier with a `decision_function`.
    X, y : features, by name and in any order, and labels with the model's class names.
    groups : patient ids, each of which counts once in the intervals, or "none". By default they are
        sought in `metadata`, which labels from `read_table` bring along, and in the values.
    batch : plates or sites, as in `assess`. The model must beat chance within them too.
    align : "auto" aligns the cohort if its scale differs. True always does, and False never.
    positive : of two classes, the one to detect. By default it is the model's.
    case_share, allow_absent : as in `prediction_table`.
    prevalence : for the probabilities, PPV and NPV. By default it is the model's own. Without
        either, PPV and NPV are this cohort's.
    """
    model = _with_positive(Predictor.of(model), positive)
    X, labels, _ = checked_data("the cohort", (X, y))
    metadata, given = by_sample_id(X, y, metadata, groups=groups, batch=batch)
    codes = _codes(model, labels)
    new = prepare(model, X := model.table(X), align, case_share, allow_absent)
    table = calls(model, new, X.index, prevalence).assign(label=model.classes_[codes])

    seen = model.reference_.seen(new.values) if model.reference_ else None
    codes, given = codes[new.measured], given | {"treatment": "counts once", "rows": new.measured}
    design = units_and_batches(new.values.to_numpy(), model.classes_[codes], metadata, **given)
    units = encode_groups(design.groups, len(codes))
    # Other samples of a patient who was trained on are no more new than the one that was.
    trained = np.isin(units, units[seen] if seen is not None else [])
    kept = ~new.far & ~trained
    independent = len(set(codes[kept])) > 1 and trained.mean() < 0.9
    kept = kept if independent else ~new.far
    if len(set(codes[kept])) < 2:
        raise ValueError("Validation needs samples of two classes. `predict` takes those of one.")
    for name, mask in {"in_training": trained, "scored": kept}.items():
        table[name] = np.isin(np.arange(len(X)), np.flatnonzero(new.measured)[mask])
    if new.aligned and new.as_is is not None:
        plain = np.full(len(X), None)
        plain[new.measured] = model.answer("predict", new.as_is)
        table["predicted_unaligned"] = plain

    codes, units, inputs = codes[kept], units[kept], new.inputs[kept]
    answers = _answers(model, new, kept)
    rows = {name: _overall(codes, units, *pair) for name, pair in answers.items()}
    predicted, scores = answers["result"]
    stated = prevalence is not None or model.prevalence is not None
    shares = assumed_shares(model, prevalence)
    by_class = {
        at: accuracy.class_measures(
            codes == at, predicted == at, units, shares[at] if stated else None
        )
        for at in (np.unique(codes) if model.positive_at_ is None else [model.positive_at_])
    }
    chances = None
    if hasattr(model, "predict_proba"):
        chances = model.answer("predict_proba", inputs, new.aligned)

    names, luck = model.classes_.tolist(), chance(codes)
    within = _within_batches(design, kept, codes, predicted, units)
    above = rows["result"]["balanced_accuracy"].low > luck
    headline = _flat(rows["result"] | by_class.get(model.positive_at_, {}))
    summary = {
        "confirmed": bool(independent and above and (within is None or within["above_chance"])),
        **headline,
        "chance": luck,
        "within_batches": within,
        "positive": model.positive_,
        "prevalence": dict(zip(map(str, names), shares.tolist(), strict=True)) if stated else None,
        "threshold": model.threshold_,
        "brier": None if chances is None else balanced_brier(codes, chances),
        "calibration_slope": None if chances is None else calibration_slope(codes, chances),
        "aligned": new.aligned,
        "unaligned": _flat(rows.get("unaligned", {})) or None,
        "shift": new.shift,
        "scale_difference": new.difference,
        "alignment": new.assumption,
        "broad_score": about_broad_score(model, new),
        "broad_genes": broad_genes(model, new),
        "panel_aligned": _flat(rows.get("panel", {})) or None,
        "independent": bool(independent),
        "in_training": None if seen is None else int(trained.sum()),
        "samples": len(X),
        "scored": len(codes),
        "groups": len(set(units)) if len(set(units)) < len(codes) else None,
        "notes": design.notes,
        "far": int(new.far.sum()),
        "blank": int(np.sum(~new.measured)),
        "classes": [[name, int(np.sum(codes == at))] for at, name in enumerate(names)],
        "n_features": len(model.panel_genes_),
        "absent": [str(gene) for gene in model.panel_genes_.difference(X.columns)],
        "found_in_training": model.found_,
        "versions": versions(),
    }
    return Validation(
        summary,
        table,
        pd.concat([accuracy.as_rows(row, way=k) for k, row in rows.items()], ignore_index=True),
        pd.concat(
            [accuracy.as_rows(row, label=names[at]) for at, row in by_class.items()],
            ignore_index=True,
        ),
        gene_effects(model, new.values[kept], codes, units),
        pd.DataFrame(scores, columns=model.classes_),
        None if chances is None else pd.DataFrame(chances, columns=model.classes_),
    )


def _with_positive(model: Predictor, positive: Any) -> Predictor:
    if positive is None:
        return model
    other = copy.copy(model).set_params(positive=positive)
    if model.prevalence is not None:  # it was that of the other class
        other.prevalence = dict(zip(model.classes_, model.class_shares_, strict=True))
    return other


def _within_batches(
    design: Design, kept: np.ndarray, codes: np.ndarray, predicted: np.ndarray, units: np.ndarray
) -> dict[str, Any] | None:
    """None without batches. The accuracy is None if no batch holds two classes."""
    if design.batches is None:
        return None
    batches, estimate = design.batches[kept], accuracy.Estimate(np.nan, np.nan, np.nan)
    if mixed_batches(batches, codes).any():
        estimate = accuracy.balanced_accuracy(codes, predicted, units, batches)
    return {
        "batch": design.batch_columns,
        **_flat({"balanced_accuracy": estimate}),
        "above_chance": bool(estimate.low > chance(codes, batches)),
    }


def _codes(model: Predictor, labels: np.ndarray) -> np.ndarray:
    codes, names = pd.factorize(labels)
    if (codes < 0).any():
        raise ValueError("y has missing labels. Leave those samples out.")
    try:
        return np.array([class_position(model.classes_, name) for name in names])[codes]
    except ValueError as error:
        advice = "Say which it is with --rename THIS=MODELS, or leave it out with --classes."
        raise ValueError(f"{error} {advice}") from None


def _answers(model: Predictor, new: NewSamples, kept: np.ndarray) -> dict[str, tuple]:
    """For each way to apply the model, the predicted codes and a score for each class."""

    def by_class(classes: np.ndarray, predicted: np.ndarray, scores: np.ndarray) -> tuple:
        if scores.ndim == 1:
            scores = np.outer(scores, np.where(model.classes_ == classes[1], 1, -1))
        # Off the training scale many scores are equal but for rounding, and must tie in the AUC.
        return pd.Index(model.classes_).get_indexer(predicted), scores.round(12)

    def of_model(inputs: pd.DataFrame, aligned: bool = False) -> tuple:
        # Of more than two classes, decision values are votes, which rank samples poorly.
        ranks = len(model.classes_) > 2 and hasattr(model, "predict_proba")
        methods = "predict", "predict_proba" if ranks else "decision_function"
        return by_class(model.classes_, *(model.answer(m, inputs[kept], aligned) for m in methods))

    answers = {"result": of_model(new.inputs, new.aligned)}
    if broad_genes(model, new):
        answers["panel"] = of_model(new.inputs)
    if formula := model.formula_:
        values = model.on_formula_scale(new.inputs[kept])
        scores = formula.decision_function(values)
        scores = scores if scores.ndim == 1 else scores - logsumexp(scores, axis=1, keepdims=True)
        answers["formula"] = by_class(formula.classes, formula.predict(values), scores)
    if new.aligned and new.as_is is not None:
        answers["unaligned"] = of_model(new.as_is)
    return answers


def _overall(
    codes: np.ndarray, units: np.ndarray, predicted: np.ndarray, scores: np.ndarray
) -> dict[str, accuracy.Estimate]:
    present = np.unique(codes)[1:] if scores.shape[1] == 2 else np.unique(codes)
    return {
        "balanced_accuracy": accuracy.balanced_accuracy(codes, predicted, units),
        "auc": accuracy.auc(codes[:, None] == present, scores[:, present], units),
    }


def _flat(measures: dict[str, accuracy.Estimate]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, (value, *interval) in measures.items():
        known = not np.isnan(value)
        flat |= {name: value if known else None, f"{name}_interval": interval if known else None}
    return flat
