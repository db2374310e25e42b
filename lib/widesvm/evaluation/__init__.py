"""Held-out evaluation, stored studies and their statistics, as tidy DataFrames."""
