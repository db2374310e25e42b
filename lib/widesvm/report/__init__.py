"""The results folder of `widesvm select`, and its report. The command line imports this early."""

MODEL, ASSESSMENT, SUMMARY = "model.npz", "assessment.npz", "summary.json"
PANEL, FORMULA, HELD_OUT = "panel.csv", "formula.csv", "heldout.csv"
NOTEBOOK, PAGE = "report.ipynb", "report.html"
NAMES = (MODEL, ASSESSMENT, SUMMARY, PANEL, FORMULA, HELD_OUT, NOTEBOOK, PAGE)

VALIDATION, VALIDATION_SUMMARY = "validation.npz", "validation.json"
PREDICTIONS, GENES = "predictions.csv", "genes.csv"
VALIDATION_NAMES = (VALIDATION, VALIDATION_SUMMARY, PREDICTIONS, GENES, NOTEBOOK, PAGE)
