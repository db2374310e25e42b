"""Figures that only the papers' notebooks draw."""
