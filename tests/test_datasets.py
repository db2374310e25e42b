from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import Bunch

from widesvm import datasets


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    def unreachable(**request):
        raise URLError("no network")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", unreachable)
    monkeypatch.setenv("WIDESVM_DATA", str(tmp_path))


@pytest.fixture
def lookalike():
    """Random numbers in the shape of the leukemia data."""
    X = pd.DataFrame(np.random.default_rng(0).integers(99, size=(72, 7129))).add_prefix("g")
    return X, pd.Series(["ALL"] * 47 + ["AML"] * 25, name="class")


@pytest.mark.parametrize(
    ("name", "shape", "first_value", "first_label"),
    [
        ("heart", (462, 9), 160, 1),
        ("Colon", (62, 2000), 8589.4163, "tumor"),
        ("srbct", (83, 2308), 3.2025, "EWS"),
    ],
)
def test_bundled(name, shape, first_value, first_label):
    X, y = datasets.load(name)
    assert (X.shape, X.iloc[0, 0], y.iloc[0]) == (shape, first_value, first_label)
    assert X.columns.is_unique
    assert X.index.equals(y.index)


def test_family_history_is_one_when_present():
    assert datasets.load("heart")[0].famhist[:2].tolist() == [1, 0]


def test_local_folder(lookalike, tmp_path):
    X, y = lookalike
    pd.concat([y, X], axis=1).to_csv(tmp_path / "leukemia.csv.gz", index=False)
    loaded, labels = datasets.load("leukemia")
    pd.testing.assert_frame_equal(loaded, X.astype(float))
    assert labels.tolist() == y.tolist()


def test_download(lookalike, monkeypatch):
    X, y = lookalike
    served = {1104: Bunch(data=X, target=y.str.lower().astype("category").rename("CLASS"))}
    monkeypatch.setattr("sklearn.datasets.fetch_openml", lambda data_id, **_: served[data_id])
    loaded, labels = datasets.load("leukemia")
    pd.testing.assert_frame_equal(loaded, X.astype(float))
    assert labels.tolist() == y.tolist()

    served[1104].data = X.iloc[:, 1:]
    with pytest.raises(ValueError, match="OpenML data set 1104 is not the leukemia data"):
        datasets.load("leukemia")


def test_wrong_class_counts_are_refused(lookalike, tmp_path):
    X, y = lookalike
    y[0] = "AML"
    pd.concat([y, X], axis=1).to_csv(tmp_path / "leukemia.csv.gz", index=False)
    with pytest.raises(ValueError, match="is not the leukemia data"):
        datasets.load("leukemia")


@pytest.mark.parametrize("name", ["ovarian", "prostate"])
def test_the_error_says_how_to_get_the_file(name):
    with pytest.raises(FileNotFoundError, match=rf"as {name}\.csv\.gz.*set WIDESVM_DATA"):
        datasets.load(name)


def test_unknown_name():
    with pytest.raises(ValueError, match="Choose from heart, colon"):
        datasets.load("lung")


def test_a_built_in_set_does_not_ignore_another_target():
    assert datasets.resolve("heart", "chd")[1].name == "chd"
    for options in {"target": "famhist"}, {"labels": "outcomes.csv"}:
        with pytest.raises(ValueError, match="its label is 'chd'"):
            datasets.resolve("heart", **options)
