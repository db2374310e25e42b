"""SVMs for wide data: small gene panels with an honest held-out accuracy."""

from importlib import import_module
from typing import Any

from widesvm.numba_cache import ensure_numba_cache

__version__ = "0.2.0.dev0"

ensure_numba_cache()

# Imported on first use, so that `import widesvm` and `widesvm --help` stay quick.
_HOMES = {
    "CountNormaliser": "widesvm.estimators.counts",
    "ExactSVC": "widesvm.estimators.exact",
    "LevelNormaliser": "widesvm.estimators.level",
    "MDSHSVC": "widesvm.estimators.mdsh",
    "PanelSVC": "widesvm.estimators.panel",
    "SGDSVC": "widesvm.estimators.sgd",
    "assess": "widesvm.assessment.assess",
    "load_assessment": "widesvm.report.files",
    "load_model": "widesvm.io.model",
    "load_results": "widesvm.io.results",
    "load_validation": "widesvm.report.validation_files",
    "read_study": "widesvm.io.table",
    "read_table": "widesvm.io.table",
    "run_study": "widesvm.study.run",
    "save_assessment": "widesvm.report.files",
    "save_model": "widesvm.io.model",
    "save_validation": "widesvm.report.validation_files",
    "validate": "widesvm.assessment.validation.validate",
    "write_report": "widesvm.report.page",
}
__all__ = [*_HOMES, "datasets"]


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("widesvm.datasets")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'widesvm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
