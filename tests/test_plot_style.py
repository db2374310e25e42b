import io

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

from widesvm import epidemiology as epi
from widesvm.paper.plots import plot_decision_regions
from widesvm.plots import epidemiology as plots
from widesvm.plots.roc import plot_roc
from widesvm.plots.style import figure_saver, use_style

BAD_MATHS = r"$\nope_{$"  # raises if it is ever parsed


@pytest.fixture(autouse=True)
def style():
    with mpl.rc_context():
        use_style()
        yield
    plt.close("all")


def test_log_ticks_are_plain_text():
    _, ax = plt.subplots()
    ax.set(xscale="log", xlim=(1e-7, 1e7), xticks=[1e-6, 0.01, 1, 1000, 1e6])
    labels = [label.get_text() for label in ax.get_xticklabels()]
    assert labels == ["10⁻⁶", "0.01", "1", "1,000", "10⁶"]


@pytest.mark.parametrize("classes", [2, 3])
def test_names_are_drawn_as_they_are(classes):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=[BAD_MATHS, "_b"])
    y = np.resize([BAD_MATHS, "_other", "third"][:classes], 30)
    fig, (regions, roc, network, paths) = plt.subplots(1, 4, figsize=(12, 3))
    plot_decision_regions(SVC().fit(X, y), X, y, regions)
    plot_roc(y == BAD_MATHS, {"_model": y == BAD_MATHS}, roc)
    plots.plot_network(epi.pearson(X), network)
    plots.plot_path_diagram(epi.RotatedComponents().fit(X).loadings_, paths)
    fig.savefig(io.BytesIO())
    assert [text.get_text() for text in regions.get_legend().texts] == sorted(set(y))
    assert roc.get_legend().texts[0].get_text().startswith("_model: 1.00 (")
    assert {text.get_text() for text in network.texts} == set(X)


def test_saved_figures_have_the_same_bytes_each_time(tmp_path, monkeypatch):
    monkeypatch.setenv("WIDESVM_FIGURES", str(tmp_path / "new"))
    for name, day in ("first", 0), ("second", 86400):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(day))
        fig, ax = plt.subplots()
        ax.plot([0, 1])
        figure_saver("nb", "png, PDF")(fig, name)
    for suffix in "png", "pdf":
        first, second = sorted((tmp_path / "new").glob(f"nb_*.{suffix}"))
        assert first.read_bytes() == second.read_bytes()
    with pytest.raises(ValueError, match="got doc"):
        figure_saver("nb", ["doc"])
