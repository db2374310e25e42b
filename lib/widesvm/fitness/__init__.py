"""The cross-validated score of a batch of candidates."""

from widesvm.fitness.engine import CVFitness

__all__ = ["CVFitness"]
