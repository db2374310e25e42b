"""The built-in methods of a comparison, by name. The command line imports this: keep it light."""

from typing import Any

SEARCHES = ("mdsh", "ga", "pso", "gwo", "hho", "random")
REFERENCES = ("linear", "ftest", "rfe", "l1")
METHODS = ("panel", *SEARCHES, *REFERENCES)
LABELS = {
    "panel": "PanelSVC",
    "mdsh": "MDSH",
    "ga": "GA",
    "pso": "PSO",
    "gwo": "GWO",
    "hho": "HHO",
    "random": "Random search",
    "linear": "Linear SVM",
    "ftest": "F-test + SVM",
    "rfe": "SVM-RFE",
    "l1": "L1 logistic",
}


def make_method(name: str, random_state: int | None = None, **search: Any) -> Any:
    """The estimator of that name. `search` goes to MDSHSVC, and so affects only SEARCHES."""
    if name in SEARCHES:
        from widesvm.estimators.mdsh import MDSHSVC

        return MDSHSVC(name, random_state=random_state, **search)
    if name in REFERENCES:
        from widesvm.estimators.references import reference

        return reference(name, random_state)
    if name == "panel":
        from widesvm.estimators.panel import PanelSVC

        return PanelSVC(random_state=random_state)
    raise ValueError(f"No method is called {name!r}. Choose from {', '.join(METHODS)}.")
