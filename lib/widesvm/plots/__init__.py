"""Figures, drawn from tidy DataFrames in one style."""
