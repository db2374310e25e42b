"""A model's answers for new samples, as a table."""

from typing import Any

import numpy as np
import pandas as pd

from widesvm.assessment.predictor import Predictor
from widesvm.assessment.predictor.positive_class import class_shares
from widesvm.assessment.validation.new_samples import NewSamples
from widesvm.evaluation.probabilities import at_shares


def calls(
    model: Predictor, new: NewSamples, samples: pd.Index, prevalence: Any, formula: bool = False
) -> pd.DataFrame:
    """A row for each of the `samples`. Those without values, or far from training, are empty."""
    inputs = new.inputs[~new.far]
    table = {
        "predicted": model.answer("predict", inputs, new.aligned).astype(object),
        "score": single_score(model.answer("decision_function", inputs, new.aligned)),
    }
    if hasattr(model, "predict_proba"):
        shares = assumed_shares(model, prevalence)
        chances = at_shares(model.answer("predict_proba", inputs, new.aligned), shares)
        table |= {f"probability_{c}": p for c, p in zip(model.classes_, chances.T, strict=True)}
    elif prevalence is not None:
        raise ValueError("This model gives no probabilities, so --prevalence does not apply.")
    if formula:
        if model.formula_ is None:
            raise ValueError("This model has no linear formula. Run select again to get one.")
        scores = model.formula_.decision_function(model.on_formula_scale(inputs))
        names = ["formula"] if scores.ndim == 1 else [f"formula_{c}" for c in model.classes_]
        table |= dict(zip(names, np.atleast_2d(scores.T), strict=True))
    rows = np.flatnonzero(new.measured)[~new.far]
    frame = pd.DataFrame(table, rows).reindex(range(len(samples)))
    frame["predicted"] = frame["predicted"].astype(object).where(frame["predicted"].notna(), None)
    return frame.set_axis(samples.rename("sample"))


def assumed_shares(model: Predictor, prevalence: Any) -> np.ndarray:
    if prevalence is None:
        return model.class_shares_
    return class_shares(model.classes_, model.positive_at_, prevalence, "--prevalence")


def single_score(decisions: np.ndarray) -> np.ndarray:
    """With two classes, the decision value. With more, the best class's lead over the next."""
    return decisions if decisions.ndim == 1 else np.diff(np.sort(decisions)[:, -2:])[:, 0]


def broad_genes(model: Predictor, new: NewSamples) -> list[str]:
    """Those on which the broad score classifies these samples; none if it is not used."""
    if not (new.aligned and model.reference_ and (broad := model.reference_.broad)):
        return []
    return [str(gene) for gene in broad.genes.index if gene in new.inputs.columns]


def about_broad_score(model: Predictor, new: NewSamples) -> str:
    if not (genes := broad_genes(model, new)):
        return ""
    own = len(set(genes) & set(map(str, model.panel_genes_)))
    more = f", and {len(genes) - own} others that were strong in training" * (own < len(genes))
    return (
        "An aligned cohort is classified by the model's broad score, which on average travels "
        "better than its SVM. That is a linear score, fixed in training. It uses "
        f"{own} of the panel's {len(model.panel_genes_)} features{more}."
    )
