"""`widesvm predict` and `widesvm validate`, as a user runs them."""

import io
import json
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from cohorts import cohort

from widesvm import ExactSVC, PanelSVC, load_model, load_validation, report, save_model
from widesvm.assessment.predictor import Predictor
from widesvm.cli import main

NAMES = {"g0": "<script>alert(1)</script>", "g1": "=SUM(A1)", "g2": "$a_b$", "g3": "β-actin"}
CASE = "<b>β</b> cancer"
STORED = Path(__file__).parent / "stored" / "format-1"


def labelled(*args, **options):
    X, y = cohort(*args, **options)
    return X.rename(columns=NAMES).assign(diagnosis=y.replace("cancer", CASE))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, X = tmp_path_factory.mktemp("results"), labelled(0)
    y = X.pop("diagnosis")
    save_model(
        Predictor(PanelSVC(8, 0, include=[*NAMES.values()], tolerance=None)).fit(X, y), folder
    )
    return folder


@pytest.fixture
def run(capsys, results, tmp_path):
    def call(command, table, *words, model=results):
        table.to_csv(tmp_path / "new.csv")
        words = [*words, "--out", tmp_path / "out"] if command == "validate" else words
        try:
            status = main([str(word) for word in (command, model, tmp_path / "new.csv", *words)])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call


def test_predict_needs_only_the_panel_in_any_order_or_orientation(run, results):
    new, model = labelled(1, 9), load_model(results)
    status, out, _ = run("predict", new)
    table = pd.read_csv(io.StringIO(out))
    assert status == 0
    assert [*table] == ["sample", "predicted", "score", f"probability_{CASE}", "probability_normal"]
    assert [*table["sample"]] == [*new.index]
    assert [*table["predicted"]] == [*model.predict(new)]
    panel = new[model.get_feature_names_out()[::-1]]
    assert run("predict", panel.T.rename_axis("gene"), "--quiet") == (0, out, "")
    spoilt = new.astype(object)
    spoilt.loc["s1-0", model.reference_.values.columns[-1]] = "see note"
    assert run("predict", spoilt)[:2] == (0, out)


def test_predict_says_what_is_wrong_with_the_samples(run):
    new = labelled(1, 9).drop(columns="diagnosis")
    status, out, error = run("predict", new.drop(columns=["β-actin", "$a_b$"]), "--quiet")
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert "β-actin" in error and "$a_b$" in error
    assert run("predict", new.drop(columns="β-actin"), "--allow-absent")[0] == 0
    new.loc["s1-0", "$a_b$"] = new.loc["s1-1"] = np.nan
    status, out, error = run("predict", new, "--quiet")
    assert (status, out.splitlines()[2]) == (0, "s1-1,,,,")
    assert "'s1-0' lack values of '$a_b$'" in error and "no prediction, for 's1-1'" in error


def test_predict_stops_on_another_scale_and_its_advice_works(run):
    new = labelled(1, lab=1)
    status, out, error = run("predict", new, "--quiet")
    assert (status, out) == (1, "") and "pass --align" in error
    options = "--case-share", "40%", "--prevalence", f"{CASE}=0.1,normal=0.9", "--formula"
    status, out, error = run("predict", new, "--quiet", "--align", *options)
    table = pd.read_csv(io.StringIO(out), index_col=0)
    assert status == 0 and f"about 40% “{CASE}”" in error and f"assume 10% “{CASE}”" in error
    assert np.mean(table["predicted"] == new["diagnosis"]) > 0.8
    assert np.mean((table["formula"] > 0) == (new["diagnosis"] == CASE)) > 0.8
    assert run("predict", new, "--as-is")[0] == 0
    assert run("predict", new, "--prevalence", "12")[0] == 2


def test_predict_takes_a_model_saved_from_python(run, tmp_path):
    X, y = pd.DataFrame({"a": [0.0, 1, 4, 5], "b": [1.0, 0, 1, 0]}), [-1, -1, 1, 1]
    save_model(model := ExactSVC(kernel="linear").fit(X, y), tmp_path)
    table = pd.read_csv(io.StringIO(run("predict", X[["b", "a"]], model=tmp_path)[1]))
    assert [*table["predicted"]] == y
    np.testing.assert_allclose(table["score"], model.decision_function(X), rtol=1e-5)
    save_model(ExactSVC().fit(X.to_numpy(), y), tmp_path)
    assert "without feature names" in run("predict", X, model=tmp_path)[2]


def test_validate_writes_its_files_and_names_stay_text(run, tmp_path):
    new, folder = labelled(1, lab=1), tmp_path / "out"
    new.insert(0, "patient", [f"p{row // 2}" for row in range(60)])
    status, out, _ = run("validate", new, "--quiet")
    assert status == 0 and {path.name for path in folder.iterdir()} == {*report.VALIDATION_NAMES}
    summary = json.loads((folder / "validation.json").read_bytes())
    table = pd.read_csv(folder / "predictions.csv")
    assert summary["aligned"] and summary["groups"] == 30 and summary["positive"] == CASE
    assert summary["balanced_accuracy"] == pytest.approx(
        np.mean(table["predicted"] == table["label"])
    )
    assert f"{summary['balanced_accuracy']:.1%}" in out.splitlines()[0]
    assert "Without alignment" in out and out.endswith(f"{summary['verdict']}\n")
    assert load_validation(folder).auc == summary["auc"]
    predicted = pd.read_csv(io.StringIO(run("predict", new, "--align")[1]))
    pd.testing.assert_frame_equal(table[[*predicted]], predicted)

    page = (folder / "report.html").read_text("utf-8")
    assert page.count("<img") == 3 and "<script" not in page and "<b>" not in page
    assert "&lt;script&gt;alert(1)" in page and "'=SUM(A1)" in (folder / "genes.csv").read_text(
        "utf-8"
    )
    nbformat.validate(nbformat.read(folder / "report.ipynb", 4))


def test_validate_asks_about_other_class_names_and_replaces_nothing_unasked(run, results, tmp_path):
    new = labelled(1).replace({CASE: "tumour"})
    status, _, error = run("validate", new)
    assert status == 1 and "--rename" in error and not (tmp_path / "out").exists()
    words = "--no-report", "--rename", f"tumour={CASE}"
    assert "beats chance" in run("validate", new, *words)[1]
    assert "already exists" in run("validate", new, *words)[2]
    new["patient"] = [f"p{row // 2}" for row in range(60)]
    assert run("validate", new, *words, "--overwrite", "--groups", "none")[0] == 0
    assert load_validation(tmp_path / "out").groups is None
    assert main(["validate", str(results), "colon", "--out", str(results), "--overwrite"]) == 1


def test_validate_takes_a_model_of_format_1(run, tmp_path):
    record = json.loads((STORED / "expected.json").read_bytes())
    new = pd.DataFrame(record["samples"]).assign(label=record["model"]["predicted"])
    new["smoker"] = new["smoker"].map({0: "no", 1: "yes"})
    assert run("validate", new, "--target", "label", "--as-is", model=STORED)[0] == 0
    assert load_validation(tmp_path / "out").balanced_accuracy == 1
    assert "gives no probabilities" in (tmp_path / "out" / "report.html").read_text("utf-8")
