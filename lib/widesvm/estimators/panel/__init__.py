"""A small, stable gene panel: rank the genes, choose a size, fit an SVM."""

from widesvm.estimators.panel.estimator import PanelSVC

__all__ = ["PanelSVC"]
