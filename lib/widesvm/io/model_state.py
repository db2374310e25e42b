"""What a model file holds of each class: its constructor's parameters, and the attributes here.

These names are the format. To rename one, raise the version and translate the old name.
"""

from typing import Any

from widesvm.assessment.predictor import Predictor
from widesvm.io.archive import Stored

_INPUT = "n_features_in_ feature_names_in_ classes_"
_KERNEL = f"{_INPUT} kernel_ support_ dual_coef_ intercept_ n_iter_"
_SELECTOR = (
    f"{_INPUT} support_ scaler_ svm_ C_ gamma_ search_accuracy_ history_ n_evaluations_ "
    "absent_as_ calibration_"
)

MODELS = {
    "Predictor": Stored(
        "widesvm.assessment.predictor",
        "estimator_ normaliser_ batches_ cohort_scaler_ threshold_ formula_ reference_ codings_ "
        "ranges_ found_",
    ),
    "PanelSVC": Stored("widesvm.estimators.panel", f"{_SELECTOR} ranking_ panel_ size_curve_"),
    "MDSHSVC": Stored("widesvm.estimators.mdsh", f"{_SELECTOR} search_score_ folds_"),
    "ExactSVC": Stored("widesvm.estimators.exact", f"{_KERNEL} support_vectors_ dual_objective_"),
    "SGDSVC": Stored(
        "widesvm.estimators.sgd",
        f"{_KERNEL} basis_ weights_ streams_ rng_ objective_ objective_history_ duality_gap_",
    ),
}
PARTS = {
    "CohortScaler": Stored("widesvm.assessment.predictor.cohort_scaling"),
    "Formula": Stored("widesvm.assessment.predictor.formula"),
    "TrainingReference": Stored("widesvm.assessment.predictor.reference"),
    "NormalScores": Stored("widesvm.estimators.normal_scores", f"{_INPUT} quantiles_ heights_"),
    "Kernel": Stored("widesvm.solvers.kernels"),
    "Stream": Stored("widesvm.solvers.sgd.online"),
    "PanelScores": Stored("widesvm.estimators.panel.scores", f"{_INPUT} quantiles_ heights_"),
    "CountNormaliser": Stored(
        "widesvm.estimators.counts", f"{_INPUT} needed_ reference_ by_total_ kept_ floor_"
    ),
    "LevelNormaliser": Stored(
        "widesvm.estimators.level",
        f"{_INPUT} needed_ reference_ undetected_ kept_ floor_ deciles_",
    ),
    "StandardScaler": Stored(
        "sklearn.preprocessing", f"{_INPUT} n_samples_seen_ mean_ var_ scale_"
    ),
}


def from_format_1(model: Any) -> Any:
    """It held private names, and the results of `select` as attributes of the estimator."""
    state = vars(model)
    for old, new in (("_coef", "weights_"), ("_streams", "streams_"), ("_rng", "rng_")):
        if old in state:
            state[new] = state.pop(old)
    if attached := {n: state.pop(n) for n in ("codings_", "ranges_", "found_") if n in state}:
        model = Predictor.of(model)
        vars(model).update(attached)
    return model
