"""Gradient descent, batch and stochastic, on the primal SVM objective."""
