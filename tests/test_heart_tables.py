"""Tables 2 to 4 of the ESGD-SVM paper, held to three decimals, and the verdicts on them."""

from pathlib import Path

import pandas as pd
import pytest

from widesvm import datasets
from widesvm import epidemiology as epi
from widesvm.paper import printed_tables as printed

FOLDER = Path(__file__).parents[1] / "data" / "printed"


def read(number, *keys):
    return printed.read_printed(FOLDER / f"table{number}.csv", *keys)


def three_decimals(values):
    return pytest.approx(values, abs=0.0005)


@pytest.fixture(scope="module")
def heart():
    return datasets.load("heart")


def test_table_2(heart):
    table, ours = read(2, "variable", "with"), epi.pearson(epi.continuous(heart[0]))
    corrected = {("typea", "ldl"): 0.044, ("age", "obesity"): 0.292, ("alcohol", "adiposity"): 0.1}
    assert ours.r.to_dict() == three_decimals(table.r.astype(float).to_dict() | corrected)
    assert ours.p["tobacco", "sbp"] == pytest.approx(4e-6, abs=0.5e-6)
    verdicts = printed.compare_correlations(table, ours).verdict
    assert set(verdicts.index[verdicts.r != "reproduced"]) == set(corrected)
    assert set(verdicts.p) == {"not reproduced"}


def test_table_3(heart):
    X, y = heart
    table, ours = read(3, "variable"), epi.logistic_regression(X.assign(famhist=1 - X.famhist), y)
    corrected = {"tobacco": 0.079, "typea": 0.040, "age": 0.045, "alcohol": 0.000}
    expected = table.coefficient.astype(float).to_dict() | corrected
    assert ours.coefficient.to_dict() == three_decimals(expected)
    for name in ("se", "wald", "odds_ratio"):
        assert ours[name].to_dict() == three_decimals(table[name].astype(float).to_dict())
    assert list(ours.index[ours.p < 0.05][1:]) == ["tobacco", "ldl", "famhist", "typea", "age"]
    verdicts = printed.compare_regression(table, ours).verdict.to_dict()
    assert verdicts == dict.fromkeys(expected, "reproduced") | dict.fromkeys(
        corrected, "misprinted"
    )
    other_coding = printed.compare_regression(table, epi.logistic_regression(X, y))
    assert other_coding.verdict["famhist"] == "not reproduced"


def test_table_4(heart):
    components = epi.RotatedComponents().fit(epi.continuous(heart[0]))
    assert components.eigenvalues_[:3] == three_decimals([2.810, 1.197, 1.058])
    loadings = components.loadings_.stack()
    assert loadings[loadings.abs() >= 0.4].to_dict() == three_decimals(
        {
            ("ldl", "RC1"): 0.747,
            ("adiposity", "RC1"): 0.868,
            ("obesity", "RC1"): 0.877,
            ("age", "RC1"): 0.477,
            ("tobacco", "RC2"): 0.683,
            ("alcohol", "RC2"): 0.853,
            ("typea", "RC3"): 0.959,
        }
    )
    table = read(4, "variable")
    assert set(printed.compare_loadings(table, components.loadings_).verdict) == {"reproduced"}
    shifted = printed.compare_loadings(table, components.loadings_ + 0.01)
    assert set(shifted.verdict) == {"not reproduced"}  # sbp's 0.398 is then no longer blank


def test_five_printed_accuracies_are_inconsistent():
    verdicts = {}
    for table in read(1, "n", "solver", "kernel"), read(5, "model"):
        ours = pd.DataFrame(1.0, table.index, table.columns).assign(low=86.0, high=97.0)
        verdicts |= printed.compare_accuracies(table, ours)["verdict", "printed is"].to_dict()
    assert {row for row, verdict in verdicts.items() if "inconsistent" in verdict} == {
        (100, "sgd", "rbf"),
        (200, "sgd", "poly"),
        (200, "sgd", "sigmoid"),
        "SVM linear",
        "SVM rbf",
    }
    assert [verdicts[name] for name in ("naive Bayes", "random forest", "SVM poly")] == [
        "below ours",
        "within ours",
        "above ours",
    ]
