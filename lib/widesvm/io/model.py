"""The model file, model.npz. It holds no pickle, so loading one runs no code from it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from widesvm.assessment.predictor import Predictor
from widesvm.io.archive import Archive
from widesvm.io.model_state import MODELS, PARTS, from_format_1

_ARCHIVE = Archive("model", 2, MODELS | PARTS)


def save_model(model: Any, path: str | Path) -> None:
    """Save a fitted Predictor, PanelSVC, MDSHSVC, ExactSVC or SGDSVC, whole or not at all.

    Prediction needs neither your own optimiser nor a random generator that was passed as a
    parameter: the first is saved as its name, and the second as None.
    """
    if type(model).__name__ not in MODELS:
        raise ValueError(f"save_model takes {', '.join(MODELS)}; got {type(model).__name__}.")
    check_is_fitted(model)
    if hasattr(model, "_training"):
        model.complete()
    _ARCHIVE.save(model, _model_path(path))


def load_model(path: str | Path) -> Any:
    """The model in that file, or in that folder of results. It predicts as the saved one did."""
    path = _model_path(path)
    model = _ARCHIVE.load(path)
    if type(model).__name__ not in MODELS:
        raise _ARCHIVE.damaged(path, f"it holds a {type(model).__name__}")
    try:  # the checksums show that the parts are as written; this, that they fit together
        model = model if isinstance(model, Predictor) else from_format_1(model)
        row = np.zeros((1, model.n_features_in_))
        named = hasattr(model, "feature_names_in_")
        model.predict(pd.DataFrame(row, columns=model.feature_names_in_) if named else row)
    except (ValueError, TypeError, AttributeError, LookupError, MemoryError) as error:
        raise _ARCHIVE.damaged(path, error) from error
    return model


def _model_path(path: str | Path) -> Path:
    path = Path(path).expanduser()
    return path / "model.npz" if path.is_dir() else path
