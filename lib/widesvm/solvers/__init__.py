"""Optimisers of the SVM objective: arrays in, arrays out."""
