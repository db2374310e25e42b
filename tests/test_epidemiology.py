import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from widesvm import epidemiology as epi

NAMES = ["blood pressure (mm Hg)", "$a_b$", "class", "1,2"]


@pytest.fixture(params=range(2))
def table(request):
    rng = np.random.default_rng(request.param)
    X = pd.DataFrame(rng.normal(size=(150, 4)) @ (np.eye(4) + 0.3), columns=NAMES)
    return X, (X[NAMES[0]] - X[NAMES[1]] + rng.logistic(size=150) > 0).astype(int)


def test_text_becomes_indicators_whatever_its_case():
    X = pd.DataFrame(
        {
            "smoker": ["no", "Yes", " yes", None, "NO", ""],
            "stage": pd.Categorical([*"ba", "c", "c", None, "a"], categories=[*"zcba"]),
            "dose": ["1", "2.5", None, "4", "5", "6"],
            7: pd.array([True, False, None, True, True, False], "boolean"),
        },
        index=[0, 0, 1, 1, 2, 2],
    )
    expected = {
        "smoker=Yes": [0, 1, 1, np.nan, 0, np.nan],
        "stage=b": [1, 0, 0, 0, np.nan, 0],
        "stage=a": [0, 1, 0, 0, np.nan, 1],
        "dose": [1, 2.5, np.nan, 4, 5, 6],
        "7": [1, 0, np.nan, 1, 1, 0],
    }
    pd.testing.assert_frame_equal(epi.encode(X), pd.DataFrame(expected, X.index, dtype=float))
    assert list(epi.continuous(X)) == ["dose"]
    assert list(epi.encode(X, "7, dose")) == ["7", "dose"]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"id": list("abcdef")}), "'id'.*identifier"),
        (pd.DataFrame({"day": pd.date_range("2020", periods=30)}), "'day'.*date"),
        (pd.DataFrame({"ldl": ["1", "2", "3", "3", "<0.5"]}), "'ldl'.*'<0.5'"),
        (pd.DataFrame({"a": [1, np.inf]}), "'a'.*infinite"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "Two variables"),
        (pd.DataFrame(np.ones((3, 2000))), "not 2,000"),
    ],
)
def test_unusable_columns_are_named(X, message):
    with pytest.raises(ValueError, match=message):
        epi.encode(X)


def test_outcome():
    y = pd.Series(["b", "a", None, "c"], name="kind")
    assert_allclose(epi.binary_outcome(y, "a"), [0, 1, np.nan, 0])
    assert epi.binary_outcome(y[:2]).name == "kind=b"
    assert list(epi.binary_outcome([0, 1], "0")) == [1, 0]
    for positive, message in (None, "3 classes"), ("d", "not among"):
        with pytest.raises(ValueError, match=message):
            epi.binary_outcome(y, positive)


def test_pearson_uses_the_rows_that_each_pair_has(table):
    X = table[0].mask(np.random.default_rng(0).random((150, 4)) < 0.2)
    ours = epi.pearson(X.assign(flat=1.0))
    assert ours.loc["flat"].p_holm.isna().all()
    ours = ours.drop("flat", level=0)
    for pair, row in ours.iterrows():
        both = X[list(pair)].dropna().to_numpy()
        assert_allclose([row.n, row.r, row.p], [len(both), *stats.pearsonr(*both.T)], rtol=1e-8)
    assert_allclose(ours.p_holm.min(), 6 * ours.p.min())


def test_partial_correlations_match_least_squares(table):
    X = table[0]
    for (first, second), row in epi.partial_correlations(X).iterrows():
        fit = sm.OLS(X[first], sm.add_constant(X.drop(columns=first))).fit()
        t = fit.tvalues[second]
        assert_allclose([row.r, row.p], [t / np.sqrt(t**2 + fit.df_resid), fit.pvalues[second]])


def test_regression_on_one_factor_is_the_two_by_two_table():
    X = pd.DataFrame({"smoker": ["yes"] * 50 + ["no"] * 70 + [None, "no"]})
    y = ["ill"] * 30 + ["well"] * 20 + ["ill"] * 10 + ["well"] * 60 + ["ill", None]
    fit = epi.logistic_regression(X, y, positive="ill")
    se = np.sqrt(1 / 30 + 1 / 20 + 1 / 10 + 1 / 60)
    row = fit.loc["smoker=yes", ["odds_ratio", "se", "low"]]
    assert_allclose(row, [9, se, 9 * np.exp(-1.959964 * se)], rtol=1e-6)
    assert fit.attrs["n"] == 120


def test_regression_ignores_units_and_redundant_columns(table):
    X, y = table
    ours, theirs = epi.logistic_regression(X, y), LogisticRegression(C=np.inf, tol=1e-10).fit(X, y)
    assert_allclose(ours.coefficient, [*theirs.intercept_, *theirs.coef_[0]], atol=1e-5)
    odd = (X * [1e-9, 1e9, 1, 1] + [0, 0, 1e6, 0]).assign(flat=3, total=X.sum(axis=1))
    other = epi.logistic_regression(odd, y)
    assert_allclose(other.wald[NAMES], ours.wald[NAMES], rtol=1e-6)
    assert other.loc[["flat", "total"]].isna().all(axis=None)


def test_regression_refuses_what_it_cannot_estimate(table):
    X, y = table
    for predictors, outcome, message in [
        (X.assign(leak=y), y, "'leak' predicts"),
        (X.assign(rare=(y.cumsum() <= 3) * y), y, "'rare' predicts"),
        (X, X[NAMES[0]] > X[NAMES[1]], "A combination"),
        (X.assign(gone=np.nan), y, "'gone' is missing in 150"),
        (X, y[::-1], "row labels"),
        (X, y[1:], "y has 149"),
    ]:
        with pytest.raises(ValueError, match=message):
            epi.logistic_regression(predictors, outcome)


def test_importance_and_selection_find_the_two_real_predictors(table):
    X, y = table
    importance = epi.variable_importance(X, y)
    assert set(importance.index[:2]) == set(importance.forest.nlargest(2).index) == set(NAMES[:2])
    full, without = (
        log_loss(y, LogisticRegression(C=np.inf, tol=1e-10).fit(part, y).predict_proba(part))
        for part in (X, X.drop(columns=NAMES[0]))
    )
    assert_allclose(importance.deviance[NAMES[0]], 2 * len(y) * (without - full), rtol=1e-5)
    p = sm.Logit(y, sm.add_constant(X)).fit(disp=False).pvalues[NAMES]
    assert_allclose(epi.SignificantVariables().fit_transform(X, y), X.loc[:, p < 0.05])
    assert epi.SignificantVariables(0).fit(X, y).support_.all()
    assert epi.SignificantVariables().fit(X.assign(leak=y), y).support_.all()


@pytest.mark.parametrize("count", [1, 2, 4])
def test_rotation_keeps_what_the_components_explain(table, count):
    X = table[0]
    fitted = epi.RotatedComponents(count).fit(X.assign(flat=0))
    left, values, _ = np.linalg.svd(X.corr())
    explained = left[:, :count] * values[:count] @ left[:, :count].T
    assert_allclose(fitted.loadings_ @ fitted.correlations_ @ fitted.loadings_.T, explained)
    assert_allclose(fitted.transform(X).std(), 1)
    assert_allclose(fitted.transform(X.iloc[:3, ::-1]), fitted.transform(X)[:3])


def test_components_of_new_rows_use_the_levels_seen_in_fit(table):
    X = table[0].assign(site=["a", "b", "c"] * 50)
    fitted = epi.RotatedComponents(2).fit(X)
    assert_allclose(fitted.transform(X[1:3]), fitted.transform(X)[1:3])
    with pytest.raises(ValueError, match=r"'site'.*'d'"):
        fitted.transform(X.assign(site="d"))


def test_adequacy_of_two_variables(table):
    X = table[0][NAMES[:2]]
    found = epi.sampling_adequacy(X.assign(flat=1))
    assert_allclose(found.kmo, 0.5)  # the partial correlation is the correlation
    assert_allclose(found.chi_square, -(149 - 9 / 6) * np.log(1 - X.corr().iloc[0, 1] ** 2))


def test_a_class_called_none_is_not_the_default_case():
    outcome = epi.binary_outcome(["None", "Severe", "None"])
    assert (outcome.name, outcome.tolist()) == ("y=Severe", [0, 1, 0])
    assert epi.binary_outcome(["None", "Severe"], "None").tolist() == [1, 0]


def test_components_keep_categories_that_differ_only_in_case(table):
    X = table[0].assign(allele=pd.Categorical(["AA", "Aa", "aa"] * 50))
    expected = epi.RotatedComponents(2).fit_transform(epi.encode(X))
    assert_allclose(epi.RotatedComponents(2).fit_transform(X), expected)
    with pytest.raises(ValueError, match="whole number"):
        epi.RotatedComponents(2.0).fit(X)
