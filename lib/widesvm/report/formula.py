"""The linear formula for a reader: as a table, as a spreadsheet's cell, and as a report's part."""

from string import ascii_uppercase

import numpy as np
import pandas as pd

from widesvm.assessment.predictor import Predictor
from widesvm.assessment.predictor.formula import Formula
from widesvm.report.blocks import Block, code, paragraphs, table

_LONGEST_CELL = 8192  # characters, in Excel
_SHOWN = 40


def formula_table(formula: Formula) -> pd.DataFrame:
    """A row for each gene, and a last one for the intercept."""
    two = len(formula.classes) == 2
    names = [f"weight_{label}" for label in formula.classes[two:]]
    rows = pd.DataFrame(np.vstack([formula.weights, formula.intercept]), columns=names)
    genes = formula.genes.reset_index(drop=True).reindex(rows.index)
    genes.insert(0, "gene", [*formula.genes.index, "(intercept)"])
    return genes.join(rows)


def spreadsheet_formulas(formula: Formula) -> list[str]:
    """One for each score, of a sample in row 2 with its genes from column B on, in table order."""
    values = []
    for column, (offset, low, high, gap) in enumerate(formula.genes.to_numpy().tolist(), start=1):
        cell = f"{_letters(column)}2"
        value = cell if np.isnan(offset) else f"LOG(MAX({cell},0)+{offset:.15G},2)"
        values.append(f"IF(ISNUMBER({cell}),MEDIAN({low:.15G},{value},{high:.15G}),{gap:.15G})")
    return [
        f"={intercept:.15G}"
        + "".join(f"{w:+.15G}*{value}" for w, value in zip(weights, values, strict=True))
        for weights, intercept in zip(formula.weights.T, formula.intercept, strict=True)
    ]


def formula_section(model: Predictor) -> Block:
    if (formula := model.formula_) is None:
        return paragraphs("This model is from an earlier release, and has no formula.")
    two, rows = len(formula.classes) == 2, formula_table(formula)
    rule = f"Above 0, it calls “{formula.classes[1]}”." if two else "The highest score wins."
    text = paragraphs(
        "A score is the intercept plus each weight times its feature's value. Take log₂(value + "
        "offset) where an offset is given, then hold the result between Low and High. "
        f"{rule} {_scale_of(model)} formula.csv holds the table."
    )
    cells = spreadsheet_formulas(formula)
    if len(formula.genes) > _SHOWN or len(cells) > 6 or max(map(len, cells)) > _LONGEST_CELL:
        return text
    titles = ["Feature", "Log offset", "Low", "High", "If missing"]
    titles += ["Weight"] if two else [f"Weight for {label}" for label in formula.classes]
    numbers = rows.iloc[:, 1:].map(lambda x: "" if np.isnan(x) else f"{x:.15g}")
    text += table(pd.concat([rows["gene"], numbers], axis=1).set_axis(titles, axis=1), ("Feature",))
    text += paragraphs(
        "In a spreadsheet, put a sample in row 2, with its features in this order from column B "
        f"on, and paste {'this into a free cell' if two else 'each of these into a free cell'}."
    )
    return sum(map(code, cells), text)


def _scale_of(model: Predictor) -> str:
    steps = []
    if model.normaliser_ is not None:
        steps.append("after the model's normalisation of each sample")
    if model.cohort_scaler_:
        steps.append("on the scale of the largest training batch")
    return f"Values are taken {' and '.join(steps) or 'as in the training file'}."


def _letters(column: int) -> str:
    """Of a spreadsheet's column, counted from 0."""
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + ascii_uppercase[last]
