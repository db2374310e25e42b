import re
from math import isnan, log
from statistics import median

import numpy as np
import pytest
from cohorts import cohort
from sklearn.metrics import balanced_accuracy_score

from widesvm import PanelSVC
from widesvm.assessment.predictor import Predictor
from widesvm.assessment.predictor.formula import fit_formula
from widesvm.report.formula import formula_section, formula_table, spreadsheet_formulas

FUNCTIONS = {
    "IF": lambda test, then, otherwise: then if test else otherwise,
    "ISNUMBER": lambda x: not isnan(x),
    "MEDIAN": lambda *numbers: median(numbers),
    "MAX": max,
    "LOG": log,
}


def in_a_spreadsheet(cell, row):
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    columns = [*letters, *(f"A{letter}" for letter in letters)][1:]
    return eval(cell[1:], FUNCTIONS | dict(zip((f"{c}2" for c in columns), row, strict=False)))


@pytest.mark.parametrize("classes", [2, 3])
def test_the_spreadsheet_gives_our_score(classes):
    X, new = (cohort(seed)[0].iloc[:, :30].copy() for seed in (0, 1))
    for table in (X, new):
        table[["g0", "g1"]] = 2 ** table[["g0", "g1"]] * [1e-9, 1e6]
        table["g2"], table["g3"] = -table["g2"], 5.0
    new.iloc[0, 0], new.iloc[1, 1], new.iloc[2, 5] = -1, np.nan, 1e9
    formula = fit_formula(X, np.arange(60) * classes // 60, np.arange(classes))
    assert formula.genes["log_offset"].notna().tolist()[:4] == [True, True, False, False]
    cells = spreadsheet_formulas(formula)
    expected = [[in_a_spreadsheet(cell, row) for cell in cells] for row in new.to_numpy()]
    np.testing.assert_allclose(formula.decision_function(new), np.squeeze(expected), atol=1e-9)


def test_it_is_positive_for_the_positive_class_and_holds_no_patients_value():
    (X, y), (new, truth) = cohort(0), cohort(1, 400)
    model = Predictor(PanelSVC(6, random_state=0)).fit(2**X, y).add_formula()
    scores = model.formula_.decision_function(2**new)
    assert np.array_equal(model.formula_predict(2**new) == "cancer", scores > 0)
    assert balanced_accuracy_score(truth == "cancer", scores > 0) > 0.85
    table = formula_table(model.formula_)
    assert [*table][-1] == "weight_cancer"
    assert not np.isclose(
        table.iloc[:, 1:].to_numpy().ravel()[:, None], 2 ** X.to_numpy().ravel(), rtol=1e-9, atol=0
    ).any()
    assert re.search("Above 0,\\sit\\scalls\\s“cancer”", formula_section(model).text)
