"""The built-in methods, by name. The command line imports this: keep it light."""

from pkgutil import resolve_name
from typing import Any

_SEARCH = "mdsh:MDSHSVC"
_METHODS = {
    "panel": ("PanelSVC", "panel:PanelSVC"),
    **{name: (name.upper(), _SEARCH) for name in ("mdsh", "ga", "pso", "gwo", "hho")},
    "random": ("Random search", _SEARCH),
    "linear": ("Linear SVM", "references.svm:LinearSVM"),
    "ftest": ("F-test + SVM", "references.svm:FTestSVM"),
    "rfe": ("SVM-RFE", "references.svm:RecursiveSVM"),
    "l1": ("L1 logistic", "references.logistic:L1Logistic"),
}
METHODS = tuple(_METHODS)
LABELS = {name: label for name, (label, _) in _METHODS.items()}
SEARCHES = tuple(name for name, (_, home) in _METHODS.items() if home == _SEARCH)
SEARCH_PARAMETERS = ("population", "iterations", "sparsity")


def make_method(name: str, random_state: Any = None, **parameters: Any) -> Any:
    """The unfitted estimator of that name. SEARCH_PARAMETERS affect only SEARCHES."""
    if name not in _METHODS:
        raise ValueError(f"No method is called {name!r}. Choose from {', '.join(METHODS)}.")
    estimator = resolve_name(f"widesvm.estimators.{_METHODS[name][1]}")
    if name in SEARCHES:
        return estimator(name, random_state=random_state, **parameters)
    own = {key: value for key, value in parameters.items() if key not in SEARCH_PARAMETERS}
    return estimator(random_state=random_state, **own)
