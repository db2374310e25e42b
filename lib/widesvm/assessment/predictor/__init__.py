"""The fitted object that owns all that prediction needs, and its parts."""

from widesvm.assessment.predictor.model import Predictor

__all__ = ["Predictor"]
