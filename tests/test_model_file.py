import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.svm import SVC

from widesvm import MDSHSVC, SGDSVC, ExactSVC, PanelSVC, load_model, save_model
from widesvm.assessment.predictor import Predictor
from widesvm.report import sections
from widesvm.report.files import load_assessment
from widesvm.search import OPTIMIZERS

STORED = Path(__file__).parent / "stored" / "format-1"
NAMES = ["<script>", "=SUM(A1)", "$a_b$", "NA", "β-actin", "nul\0", "", "1"]
X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 8)), columns=NAMES)
CODES = X.iloc[:, :3].to_numpy().argmax(axis=1)
MODELS = [
    PanelSVC(4, include=("NA",), random_state=np.random.default_rng(0)),
    MDSHSVC(OPTIMIZERS["gwo"], 4, 2, class_weight={0: 2.0, 1: 1.0, 2: 1.0}),
    ExactSVC(float("inf"), "poly", coef0=1),
    SGDSVC(random_state=np.random.RandomState(0)),
    SGDSVC(kernel="linear", random_state=0),
]


@pytest.fixture
def saved(tmp_path):
    save_model(PanelSVC(3, random_state=0).fit(X, CODES), tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, change):
    """Edit the header, leaving a sound zip file."""
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes())
    change(header)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(path, **arrays)


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("estimator", MODELS, ids=lambda model: type(model).__name__)
def test_a_loaded_model_predicts_identically(estimator, named, tmp_path):
    model = clone(estimator)
    if not named and hasattr(model, "include"):
        model.include = None
    data = X if named else X.to_numpy()
    save_model(model.fit(data, CODES), tmp_path / "no suffix")
    loaded = load_model(tmp_path / "no suffix")
    assert type(loaded) is type(model)
    assert np.array_equal(loaded.decision_function(2 * data), model.decision_function(2 * data))
    assert list(getattr(loaded, "feature_names_in_", [])) == NAMES * named
    for name, value in vars(model).items():
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(loaded, name), value, check_exact=True)
    assert [path.name for path in tmp_path.iterdir()] == ["no suffix"]


@pytest.mark.parametrize(
    "labels",
    [
        np.array([-1, 2**60, 7]),
        np.array([3, 2, 1], np.uint8),
        np.array([1.0, 2.0, 3.0]),
        np.array([True, False, False]),
        np.array(["01", "1", "NA"]),
        np.array(["β", "=1+1", "nan"], object),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_keep_their_type(labels, tmp_path):
    model = PanelSVC(3, random_state=0).fit(X, labels[CODES])
    save_model(model, tmp_path)
    before, after = model.predict(X), load_model(tmp_path).predict(X)
    assert (after.dtype, after.tolist()) == (before.dtype, before.tolist())


def test_a_loaded_model_carries_on_learning(tmp_path):
    model = SGDSVC(kernel="linear", random_state=0).partial_fit(X[:15], CODES[:15], [0, 1, 2])
    save_model(model, tmp_path)
    kept, loaded = (each.partial_fit(X[15:], CODES[15:]) for each in (model, load_model(tmp_path)))
    assert np.array_equal(kept.coef_, loaded.coef_)


def test_damage_gives_an_error_or_the_same_model(saved):
    whole, expected = saved.read_bytes(), load_model(saved).decision_function(X)
    rng, refused = np.random.default_rng(0), 0
    for trial in range(400):
        data, at = bytearray(whole), int(rng.integers(len(whole)))
        if trial % 4 == 0:
            del data[at:]
        elif trial % 4 == 1:
            data[at] ^= 1 << int(rng.integers(8))
        elif trial % 4 == 2:
            data[at : at + 20] = rng.bytes(20)
        else:
            del data[at : at + int(rng.integers(1, 300))]
        saved.write_bytes(data)
        try:
            model = load_model(saved)
        except ValueError as error:
            assert "model.npz is damaged" in str(error)
            refused += 1
        else:
            assert np.array_equal(model.decision_function(X), expected)
            assert list(model.feature_names_in_) == NAMES
    assert refused > 300


def test_a_pickle_is_refused_unopened(saved, tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    arrays = dict(np.load(saved, allow_pickle=False))
    np.savez(saved, **arrays | {"array0": np.array([Marker()], object)})
    with pytest.raises(ValueError, match="damaged"):
        load_model(saved)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda header: header.update(format=3), "needs a newer widesvm"),
        (lambda header: header.update(kind="widesvm assessment"), "holds a widesvm assessment"),
        (lambda header: header.update(value=[1]), "holds a list"),
        (lambda header: header.update(value={"object": ["Popen", {}]}), "unknown entry"),
        (lambda header: header["value"]["object"][1].pop("svm_"), "damaged"),
        (lambda header: header["value"]["object"][1].update(n_features_in_=10**15), "damaged"),
    ],
)
def test_a_foreign_header_is_refused(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(ValueError, match=message):
        load_model(saved)


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "arrays.npz", X=X)
    (tmp_path / "empty.npz").touch()
    with zipfile.ZipFile(tmp_path / "nested.npz", "w") as archive, io.BytesIO() as inner:
        np.savez(inner, X=X)
        archive.writestr("header.npy", inner.getvalue())
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="not a widesvm model"):
            load_model(path)
    with pytest.raises(FileNotFoundError):
        load_model(tmp_path)


def test_a_failed_save_keeps_the_earlier_file(saved, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    before, model = saved.read_bytes(), load_model(saved)
    with pytest.raises(ValueError, match="not fitted"):
        save_model(PanelSVC(), saved)
    with pytest.raises(ValueError, match="got SVC"):
        save_model(SVC().fit(X, CODES), saved)
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        save_model(model, saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


# The files under stored/ were written once, in format 1. Never write them again.
@pytest.mark.parametrize("name", ["model", "mdsh", "exact", "sgd", "sgd_linear"])
def test_format_1_models_still_predict_the_same(name):
    record = json.loads((STORED / "expected.json").read_bytes())
    model, samples = load_model(STORED / f"{name}.npz"), pd.DataFrame(record["samples"])
    assert model.predict(samples).tolist() == record[name]["predicted"]
    np.testing.assert_allclose(model.decision_function(samples), record[name]["scores"], atol=1e-9)


def test_format_1_results_still_open_and_draw():
    import matplotlib.pyplot as plt

    from widesvm.plots import assessment as plots

    results = load_assessment(STORED)
    assert results.model.codings_ == {"smoker": {"no": 0, "yes": 1}}
    record = json.loads((STORED / "expected.json").read_bytes())
    assert f"{record['heldout_balanced_accuracy']:.1%}" in sections.verdict(results).text
    for part in ("accuracy", "panel", "recalls", "sizes", "methods"):
        assert getattr(sections, part)(results).text
    for part in ("verdict", "panel", "errors", "sizes", "search"):
        assert getattr(plots, f"plot_{part}")(results).axes[0].has_data()
    plt.close("all")


def stored_objects(node):
    if isinstance(node, dict) and "object" in node:
        yield node["object"]
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from stored_objects(child)


@pytest.mark.parametrize("estimator", MODELS, ids=lambda model: type(model).__name__)
def test_the_file_holds_every_public_attribute_and_no_private_one(estimator, tmp_path):
    save_model(model := Predictor(estimator).fit(X, CODES), tmp_path)
    header = json.loads(np.load(tmp_path / "model.npz")["header"].tobytes())
    objects = dict(stored_objects(header))
    assert header["format"] == 2
    assert not [name for state in objects.values() for name in state if name.startswith("_")]
    loaded = load_model(tmp_path)
    for before, after in ((model, loaded), (model.estimator_, loaded.estimator_)):
        public = {name for name in vars(before) if not name.startswith("_")}
        assert public - {"held_out_decisions_"} == {*vars(after)}  # those are of the patients
