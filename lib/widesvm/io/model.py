"""The model file, model.npz. It holds no pickle, so loading one runs no code from it."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from widesvm.io.archive import Archive

_MODELS = {
    "ExactSVC": "widesvm.estimators.exact",
    "MDSHSVC": "widesvm.estimators.mdsh",
    "PanelSVC": "widesvm.estimators.panel",
    "SGDSVC": "widesvm.estimators.sgd",
}
_PARTS = {
    "Kernel": "widesvm.solvers.kernels",
    "PanelScores": "widesvm.estimators.panel.scores",
    "StandardScaler": "sklearn.preprocessing",
    "Stream": "widesvm.solvers.sgd.online",
}
# The names of these classes and of their attributes are the format: to rename one, raise the
# version and translate the old name on loading.
_ARCHIVE = Archive("model", 1, _MODELS | _PARTS)


def save_model(model: Any, path: str | Path) -> None:
    """Save a fitted PanelSVC, MDSHSVC, ExactSVC or SGDSVC, whole or not at all.

    Prediction needs neither your own optimiser nor a random generator that was passed as a
    parameter: the first is saved as its name, and the second as None.
    """
    if type(model).__name__ not in _MODELS:
        raise ValueError(f"save_model takes {', '.join(_MODELS)}; got {type(model).__name__}.")
    check_is_fitted(model)
    plain = copy.copy(model)
    vars(plain).pop("_ranked_training", None)  # labelled samples, which prediction does not need
    for name, value in model.get_params(deep=False).items():
        if isinstance(value, np.random.Generator | np.random.RandomState):
            setattr(plain, name, None)
        elif callable(value):
            setattr(plain, name, getattr(value, "__name__", type(value).__name__))
    _ARCHIVE.save(plain, _model_path(path))


def load_model(path: str | Path) -> Any:
    """The model in that file, or in that folder of results. It predicts as the saved one did."""
    path = _model_path(path)
    model = _ARCHIVE.load(path)
    if type(model).__name__ not in _MODELS:
        raise _ARCHIVE.damaged(path, f"it holds a {type(model).__name__}")
    try:  # the checksums show that the parts are as written; this, that they fit together
        row = np.zeros((1, model.n_features_in_))
        named = hasattr(model, "feature_names_in_")
        model.predict(pd.DataFrame(row, columns=model.feature_names_in_) if named else row)
    except (ValueError, TypeError, AttributeError, LookupError, MemoryError) as error:
        raise _ARCHIVE.damaged(path, error) from error
    return model


def _model_path(path: str | Path) -> Path:
    path = Path(path).expanduser()
    return path / "model.npz" if path.is_dir() else path
