"""Programs written for release 0.1.0 still run, and what it stored opens whole."""

import gzip
import io
import json
import runpy
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

from widesvm import load_assessment, load_model, load_results, save_assessment, save_model
from widesvm.cli import main
from widesvm.notebooks import execute
from widesvm.report.cells import run_cells

STORED = Path(__file__).parent / "stored" / "release-0.1.0"
EXPECTED = json.loads((STORED / "expected.json").read_bytes())


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Run an example of that release's docs in an empty folder, and give its variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # n_jobs=-1 then starts no process
    return lambda page: runpy.run_path(STORED / "examples" / f"{page}.py")


def assert_holds(table_text, old_text):
    """Every column of the old CSV is in the new one, with the same values."""
    new, old = (pd.read_csv(io.StringIO(text)) for text in (table_text, old_text))
    pd.testing.assert_frame_equal(new[old.columns], old, rtol=1e-6)


def test_api_example(example, capsys):
    assert 1 <= len(example("api")["genes"]) <= 20
    assert float(capsys.readouterr().out.split()[0]) > 0.7


def test_panel_example(example):
    genes = list(example("panel")["model"].panel_["gene"])
    assert 1 <= len(genes) <= 10 and "Hsa.549" not in genes


def test_mdsh_example(example):
    history = example("mdsh")["model"].history_
    assert history.best_score.iloc[-1] > history.best_score.iloc[0]
    assert history.spread.notna().any()


def test_sgd_example(example):
    names = example("sgd")
    assert names["model"].score(names["X"], names["y"]) > 0.7


def test_heart_example(example):
    names = example("heart")
    fit = names["epi"].logistic_regression(names["X"], names["y"])
    assert fit.loc["age", "odds_ratio"] == pytest.approx(1.046, abs=1e-3)


def test_studies_example(example):
    trials = example("studies")["study"].trials
    assert dict(trials["method"].value_counts()) == {"mdsh": 5, "l1": 5, "bayes": 5}
    assert len(list(Path("my_trials").iterdir())) == 15


def test_commands_example(example, capsys):
    data = pd.read_csv(STORED / "train.csv").query("kind != 'B'").rename(columns={"kind": "class"})
    data[["sample", "g0", "g1", "smoker", "patient", "class"]].to_csv("my_data.csv", index=False)
    assert example("commands")["result"].summary["found"]
    assert "data:image/png" in Path("results/report.html").read_text("utf-8")
    for model in ("results", "panel.npz"):
        assert load_model(model).codings_ == {"smoker": {"no": 0, "yes": 1}}
        capsys.readouterr()
        assert main(["predict", model, "my_data.csv"]) == 0
        predicted = pd.read_csv(io.StringIO(capsys.readouterr().out))["predicted"]
        assert np.mean(predicted.to_numpy() == data["class"].to_numpy()) > 0.8


def test_input_formats_example(example):
    ids = [f"GSM{number}" for number in range(12)]
    values = np.random.default_rng(0).normal(8, 1, (12, 3)).round(3)
    genes = pd.DataFrame(values, pd.Index(ids, name="sample"), ["TP53", "MYC", "EGFR"])
    tissue, people = ["tumor", "liver"] * 6, [f"P{row // 2}" for row in range(12)]
    genes.to_csv("expression.csv")
    genes.to_excel("new_patients.xlsx")
    pd.Series(tissue, genes.index, name="diagnosis")[::-1].to_csv("clinical.csv")
    rows = [
        ["!Series_title", "Simulated"],
        ["!Sample_geo_accession", *ids],
        ["!Sample_characteristics_ch1", *(f"Tissue: {name}" for name in tissue)],
        ["!Sample_characteristics_ch1", *(f"Individual: {name}" for name in people)],
        ["!series_matrix_table_begin"],
    ]
    matrix = genes.T.rename_axis("ID_REF").to_csv(sep="\t") + "!series_matrix_table_end\n"
    with gzip.open("GSE14520_series_matrix.txt.gz", "wt") as file:
        file.write("".join("\t".join(row) + "\n" for row in rows) + matrix)

    names = example("input-formats")

    assert list(names["y"]) == list(names["table"].y) == tissue
    assert list(names["table"].groups) == people
    for read in (names["X"], names["table"].X):
        np.testing.assert_allclose(read, values)
    np.testing.assert_allclose(names["new"][["TP53", "MYC"]], values[:, :2])


def test_notebook_11(tmp_path, monkeypatch):
    monkeypatch.setenv("WIDESVM_FIGURES", str(tmp_path))
    notebook = json.loads((STORED / "examples" / "11_your_own_data.ipynb").read_bytes())
    run_cells(notebook, {"repeats": 1, "shuffles": 0})
    right, _, _, total, *_ = notebook["cells"][-1]["outputs"][0]["text"].split()
    assert int(right) >= 19 and total == "21"


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", EXPECTED["folders"])
def test_a_results_folder_opens_whole_and_predicts_the_same(name, saved_again, tmp_path, capsys):
    folder, expected = STORED / name, EXPECTED["folders"][name]
    if saved_again:
        save_assessment(load_assessment(folder), folder := tmp_path)
    result = load_assessment(folder)
    for part, text in expected["tables"].items():
        assert_holds(getattr(result, part).to_csv(), text)
    summary = json.loads((STORED / name / "summary.json").read_bytes())
    del summary["format"], summary["verdict"]
    assert {key: json.loads(json.dumps(result.summary[key])) for key in summary} == summary
    assert main(["predict", str(folder), str(STORED / "new.csv")]) == 0
    assert_holds(capsys.readouterr().out, expected["predict"])


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_opens_whole_and_predicts_the_same(name, tmp_path):
    expected, old = EXPECTED["models"][name], load_model(STORED / "models" / f"{name}.npz")
    samples = pd.read_csv(STORED / "complete.csv", index_col=0)
    samples = samples.to_numpy() if "unnamed" in name else samples
    save_model(old, tmp_path)
    for model in (old, load_model(tmp_path)):
        assert [each for each in expected["attributes"] if not hasattr(model, each)] == []
        assert model.predict(samples).tolist() == expected["predicted"]
        np.testing.assert_allclose(model.decision_function(samples), expected["scores"], atol=1e-6)


def test_a_study_opens_whole():
    study, expected = load_results(STORED / "study"), EXPECTED["study"]
    assert_holds(study.summary().to_csv(), expected["summary"])
    assert_holds(study.tests("mdsh").to_csv(), expected["tests"])
    assert_holds(study.convergence("simulated", "mdsh").to_csv(), expected["convergence"])
    assert study.masks("simulated", "panel").tolist() == expected["masks"]


def assert_reports(notebook, folder):
    shown = [out.get("data", {}) for cell in notebook["cells"] for out in cell.get("outputs", [])]
    accuracy = json.loads((folder / "summary.json").read_bytes())["heldout_balanced_accuracy"]
    assert sum("image/png" in data for data in shown) == 5
    assert f"{accuracy:.1%}" in " ".join(data.get("text/html", "") for data in shown)


def test_its_report_runs_in_jupyter(tmp_path):
    folder = shutil.copytree(STORED / "panel", tmp_path / "results")
    execute(folder / "report.ipynb", folder / "report.ipynb")
    assert_reports(nbformat.read(folder / "report.ipynb", 4), folder)


def test_its_report_runs_on_a_search():
    notebook = json.loads((STORED / "panel" / "report.ipynb").read_bytes())
    run_cells(notebook, {"folder": STORED / "search"})
    assert_reports(notebook, STORED / "search")
