"""Simulated tables whose genes carry no class signal, in each of which 0.1.0 found a panel."""

import json
from pathlib import Path

import pandas as pd
import pytest

from widesvm import assess, read_table
from widesvm.cli import main

TRAPS = Path(__file__).parent / "traps"
TABLES = [
    *("patients.csv", "duplicates.csv", "depth_counts.csv", "batch_feature.csv", "nearcopy.csv"),
    *("plate_feature.csv", "stage.csv", "outcome.csv", "accession.csv"),
    "patients_expr.tsv patients_labels.csv",
    "visits_table.tsv visits_metadata.tsv",
    "batch_expr.tsv batch_labels.csv",
]


def arguments(names, out):
    table, *labels = (str(TRAPS / f"{name}.gz") for name in names.split())
    return [
        table,
        *(["--labels", *labels] if labels else []),
        f"--out={out}",
        "--jobs=1",
        "--quiet",
    ]


def select(names, out, *options):
    words = ["select", *arguments(names, out), "--no-report", "--repeats=2", "--shuffles=19"]
    assert main([*words, "--overwrite", *options]) == 0
    return json.loads((out / "summary.json").read_bytes())


@pytest.mark.parametrize("names", TABLES)
def test_nothing_is_found(names, tmp_path):
    assert not select(names, tmp_path)["found"]


def test_the_decision_is_printed_and_can_be_undone(tmp_path, capsys):
    assert select("patients.csv", tmp_path)["data"]["groups"] == 24
    assert "'patient_id' names 24 individuals" in capsys.readouterr().err
    assert select("patients.csv", tmp_path, "--groups", "none")["found"]
    assert select(TABLES[-1], tmp_path, "--batch", "none")["found"]
    assert select("depth_counts.csv", tmp_path, "--normalise", "none")["found"]


def test_the_labels_bring_the_design_into_python():
    X, y = read_table(TRAPS / "batch_expr.tsv.gz", labels=TRAPS / "batch_labels.csv.gz")
    assert assess(X, y, repeats=1).summary["design"]["confounded"]


def test_compare_keeps_patients_apart_too(tmp_path, monkeypatch):
    monkeypatch.setattr("widesvm.cli.compare_files._figures", lambda *_: [])
    words = arguments("visits_table.tsv visits_metadata.tsv", tmp_path)
    assert main(["compare", *words, "--methods", "linear", "ftest", "--trials", "10"]) == 0
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert (summary["low"] < 0.5).all() and summary["auc"].between(0.2, 0.8).all()
