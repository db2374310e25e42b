import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.feature_selection import f_classif
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from widesvm.estimators.gene_table import describe_genes
from widesvm.estimators.nested_svms import nested_decisions
from widesvm.estimators.normal_scores import NormalScores, normal_scores
from widesvm.estimators.panel import sizing
from widesvm.estimators.panel.design import Design
from widesvm.estimators.panel.forward import forward_order
from widesvm.estimators.panel.pairs import joint_pairs
from widesvm.estimators.panel.scores import PanelScores
from widesvm.estimators.screen import class_correlations, relevance
from widesvm.plots.panel import plot_frequencies, plot_heatmap, plot_size_curve


def correlated(seed, n=60, genes=30, classes=3):
    rng = np.random.default_rng(seed)
    codes = np.minimum(np.arange(n) % (classes + 1), classes - 1)
    X = rng.standard_normal((n, genes)) + rng.standard_normal((n, 1))
    return X + 0.6 * rng.standard_normal((classes, genes))[codes], codes


@parametrize_with_checks([NormalScores(), PanelScores()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_normal_scores_with_ties_and_gaps_match_scipy():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 12, (40, 5000)).astype(float)
    X[:, ::50][rng.random((40, 100)) < 0.2] = np.nan
    X[:, 1] = np.nan
    ranks = stats.rankdata(np.nan_to_num(X, nan=99), axis=0)
    known = np.maximum((~np.isnan(X)).sum(axis=0), 1)
    expected = np.where(np.isnan(X), 0, stats.norm.ppf((ranks - 0.5) / known))
    np.testing.assert_allclose(normal_scores(X), expected, atol=1e-12)
    scores = NormalScores().fit_transform(X[:, :60])
    np.testing.assert_allclose(scores, expected[:, :60], atol=1e-12)


@pytest.mark.parametrize("centre", [1.0, -1.0, 0.0, 1e300])
def test_normal_scores_tell_neighbouring_floats_apart(centre):
    steps = np.random.default_rng(0).integers(-100, 100, (128, 20))
    X = centre + steps * abs(np.spacing(centre))
    expected = stats.norm.ppf((stats.rankdata(steps, axis=0) - 0.5) / 128)
    np.testing.assert_allclose(normal_scores(X), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_panel_scores_match_their_definition_on_training_and_new_calls(seed):
    X, codes = correlated(seed)
    X = np.exp(X).round(1)
    X[np.random.default_rng(seed).random(X.shape) < 0.05] = np.nan
    z = table = pd.DataFrame(X)
    for _ in range(3):
        z = ((z - z.mean()) / z.std(ddof=0)).clip(-2.5, 2.5)
    blend = ((stats.norm.ppf((table.rank() - 0.5) / table.count()) + z) / 2).fillna(0)
    within = blend.groupby(codes).var(ddof=0).mean()
    total = within + blend.groupby(codes).mean().var(ddof=0)
    expected = blend / np.sqrt(within + 0.1 * total)
    scaler = PanelScores()
    np.testing.assert_allclose(scaler.fit_transform(X, codes), expected, atol=1e-9)
    np.testing.assert_allclose(scaler.transform(X), expected, atol=1e-9)


def test_new_values_are_interpolated_and_held_to_the_training_range():
    scaler = NormalScores().fit([[0.0], [10.0], [1000.0]])
    top = stats.norm.ppf(2.5 / 3)
    new = scaler.transform([[-5], [5], [np.nan], [1e30]])
    assert new.ravel() == pytest.approx([-top, -top / 2, 0, top])


def test_relevance_is_the_anova_f():
    X, codes = correlated(0)
    rows = np.arange(60) % 7 > 0
    share = relevance(X.T, codes, rows[None] / rows.sum())[0]
    F = share / (1 - share) * (rows.sum() - 3) / 2
    assert F == pytest.approx(f_classif(X[rows], codes[rows])[0])


@pytest.mark.parametrize(("classes", "penalty", "forced"), [(2, 0.1, 0), (3, 3.0, 0), (4, 1.0, 2)])
def test_forward_order_matches_refitting_a_ridge_for_every_candidate(classes, penalty, forced):
    X, codes = correlated(classes, genes=12, classes=classes)
    design = Design.of(codes, np.array([np.arange(60) >= 0, np.arange(60) % 7 > 0]))
    shares, genes = design.shares, np.ascontiguousarray(X.T, np.float32)
    moments = class_correlations(genes, design.contrasts, shares)
    worth = np.ones((2, 12), np.float32)
    orders, fitted = forward_order(
        genes, shares.astype("f"), *moments, worth, penalty, 2.0, forced, 5
    )
    Y = np.eye(classes)[codes]

    def ridge(genes, share):
        Z = X[:, genes] - share @ X[:, genes]
        Z /= np.sqrt(share @ Z**2)
        return Z, Ridge(penalty).fit(Z, Y, share)

    def loss(genes, share):
        Z, model = ridge(genes, share)
        return (share @ (Y - model.predict(Z)) ** 2).sum() + penalty * (model.coef_**2).sum()

    for order, coefficients, share in zip(orders, fitted, shares, strict=True):
        expected = list(range(forced))
        while len(expected) < 5:
            losses = {g: loss([*expected, g], share) for g in range(12) if g not in expected}
            expected.append(min(losses, key=losses.get))
        assert list(order) == expected
        norms = np.linalg.norm(ridge(order, share)[1].coef_, axis=0) * np.sqrt(classes)
        assert np.linalg.norm(coefficients, axis=1) == pytest.approx(norms, rel=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
def test_nested_decisions_match_svc(classes):
    X, codes = correlated(1, classes=classes)
    train = np.arange(60) % 7 > 0
    weights = train * np.random.default_rng(0).uniform(0.5, 2, 60)
    sizes, costs, gammas = np.array([3, 8]), np.array([1.0, 4.0]), np.array([[0.1, 0.1], [0.02, 1]])
    found = nested_decisions(X.T, codes, weights, np.flatnonzero(~train), sizes, gammas, costs)
    for row, column in np.ndindex(2, 2):
        genes = X[:, : sizes[row]]
        oracle = SVC(C=costs[column], gamma=gammas[row, column], decision_function_shape="ovo")
        oracle.fit(genes[train], codes[train], weights[train])
        expected = oracle.decision_function(genes[~train])
        assert found[row, column].ravel() == pytest.approx(expected.ravel(), abs=5e-3)


def test_copies_of_a_patient_do_not_shrink_the_standard_error():
    values = np.random.default_rng(0).random((1, 50))
    expected = values.std() / np.sqrt(50)
    copies = values.repeat(3, axis=1), np.full(150, 1 / 150), np.arange(50).repeat(3)
    assert sizing.standard_error(*copies) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("means", "noise", "expected"),
    [
        ([0.3, 0.1, 0.1, 0.1], 0.0, 1),  # a plateau
        ([0.3, 0.1, 0.1, 0.1], 0.1, 3),  # the same, but unproven
        ([0.2, 0.1, 0.2, 0.3], 0.1, 1),  # further genes do harm
    ],
)
def test_the_size_rule(means, noise, expected):
    errors = np.array(means)[:, None] + noise * np.outer([1, 1, 1, 0], np.resize([1, -1], 50))
    assert sizing.smallest_sufficient(errors, np.full(50, 0.02), np.arange(50), 0.005) == expected


@pytest.mark.parametrize("minority", [40, 8])
@pytest.mark.parametrize("kind", ["normal", "mostly zeros"])
def test_noise_rarely_yields_a_pair(kind, minority):
    rng, codes, alarms = np.random.default_rng(0), (np.arange(80) < minority) * 1, 0
    design = Design.of(codes, np.ones((1, 80), bool))
    for _ in range(40):
        X = rng.standard_normal((80, 300))
        X = X if kind == "normal" else np.maximum(X, 1.3)
        alarms += len(joint_pairs(normal_scores(X, np.float32).T, design, 10)[0]) > 0
    assert alarms <= 5


def test_gene_descriptions_match_their_definitions():
    X, codes = correlated(0, classes=2)
    X[:, 0], X[:, 1] = X[:, 0] + 2 * codes, X[:, 1] - 2 * codes
    X[:, 2] = -X[:, 0] + 0.5 * np.random.default_rng(1).standard_normal(60)
    X[:4, 1] = np.nan
    table = describe_genes(X, np.array(["a", "b"])[codes], [0, 1])
    assert list(table["direction"]) == ["higher in b", "higher in a"]
    scores = normal_scores(X)
    assert list(table["observed"]) == ["all", "a 18/20; b 38/40"]
    for gene, high in ((0, codes == 1), (1, codes == 0)):
        z, values = scores[:, gene], np.nan_to_num(X[:, gene], nan=np.nanmedian(X[:, gene]))
        d = stats.ttest_ind(z[high], z[~high]).statistic * np.sqrt(1 / sum(high) + 1 / sum(~high))
        assert table["effect_size"][gene] == pytest.approx(d, rel=1e-5)
        assert table["auc"][gene] == pytest.approx(roc_auc_score(high, values))
    assert table["substitutes"][0].startswith(f"x2 ({np.corrcoef(scores.T)[0, 2]:.2f})")


def test_figures_show_the_tables_and_keep_names_as_text():
    names = ["$a_{$", "_b"]
    _, axes = plt.subplots(3)
    table = pd.DataFrame({"gene": names, "frequency": [1, 0.4], "direction": ["in $_$", "in a"]})
    plot_frequencies(table, axes[0])
    assert [bar.get_width() for bar in axes[0].patches] == [1, 0.4]
    assert [label.get_text() for label in axes[0].get_yticklabels()] == names
    curve = pd.DataFrame({"size": [1, 2], "balanced_accuracy": [0.6, 0.9], "error": 0.2})
    plot_size_curve(curve, 2, axes[1])
    assert axes[1].lines[0].get_xydata().tolist() == [[1, 0.6], [2, 0.9]]
    plot_heatmap(
        pd.DataFrame([[3, 1], [1, np.nan], [2, 2]], columns=names), ["z", "$_$", "z"], axes[2]
    )
    shown = axes[2].images[0].get_array()
    assert np.sign(shown[0]).tolist() == [-1, 1, 0] and shown.mask[1, 0]
    axes[0].figure.savefig(io.BytesIO(), format="png")
    plt.close(axes[0].figure)
