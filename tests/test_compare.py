import shutil

import numpy as np
import pandas as pd
import pytest

from widesvm import MDSHSVC
from widesvm.cli import compare_files, main
from widesvm.estimators.references.svm import FTestSVM
from widesvm.io.markup import latex_table, markdown_table
from widesvm.io.results import load_results
from widesvm.study.run import run_study

NAME = "$a_b$ 50%.csv"
QUICK = "--target class --groups patient --population 5 --iterations 3 --jobs 1 --quiet"


def compare(folder, options="", data=NAME):
    words = f"{QUICK} --trials 3 {'' if '--methods' in options else '--methods mdsh ftest'}"
    return main(
        ["compare", str(folder / data), "--out", str(folder / "out"), *f"{words} {options}".split()]
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    patient = np.arange(36) // 2
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(36, 12))).add_prefix("gene")
    table["=SUM(A1)"] = table.pop("gene0") + 5 * (patient % 2)
    table.loc[3, "gene5"] = np.nan
    table = table.assign(patient=patient, **{"class": np.where(patient % 2, "ill", "well")})
    table.to_csv(folder / NAME, index=False)
    assert compare(folder) == 0
    return folder


@pytest.fixture
def folder(finished, tmp_path, monkeypatch):
    monkeypatch.setattr(compare_files, "_figures", lambda *_: [])  # drawing is most of the time
    return shutil.copytree(finished, tmp_path / "copy")


def test_it_writes_tables_that_agree_with_the_trials(finished):
    out = finished / "out"
    assert {path.name for path in out.iterdir()} ^ {*compare_files.NAMES} == {
        "trials",
        "failures.csv",
    }
    trials = pd.read_csv(out / "comparison.csv")
    assert (trials["n_test"] % 2 == 0).all()  # whole patients
    assert list(trials["evaluations"][:3]) == [5 + 3 * 6] * 3
    means = trials.groupby("method")["balanced_accuracy"].mean()
    summary = pd.read_csv(out / "summary.csv", index_col="method")
    assert dict(summary["balanced_accuracy"]) == pytest.approx(dict(means), abs=1e-5)
    (difference,) = pd.read_csv(out / "tests.csv")["difference"]
    assert difference == pytest.approx(means["ftest"] - means["mdsh"], abs=1e-5)
    assert f"{means['mdsh']:.3f}" in (out / "summary.md").read_text().splitlines()[2]
    comment, body = (out / "summary.tex").read_text().split("\n", 1)
    assert comment.startswith("% $a_b$ 50%.csv: ")
    assert "\nMDSH & 3 & " in body and ".csv" not in body
    assert list(pd.read_csv(out / "features.csv").iloc[0]) == ["'=SUM(A1)", 1, 1]


def test_a_second_run_resumes_and_may_add_trials_and_methods(folder):
    before = load_results(folder / "out").trials
    assert compare(folder, "--trials 4 --methods mdsh ftest GA") == 0
    after = load_results(folder / "out").trials
    assert len(after) == len(contents(folder / "out" / "trials")) == 12
    assert len(before.merge(after)) == len(before)  # times included


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--seed 1", "other splits"),
        ("--trials 2", "more trials"),
        ("--iterations 4", "other methods or settings"),
        ("--methods ftest", "other methods or settings"),
        ("--ignore gene1", "other data"),
        ("--baseline ga", "not among"),
        ("--sparsity -1", "--sparsity"),
    ],
)
def test_another_study_does_not_replace_the_results_unasked(folder, options, cause, capsys):
    before = contents(folder)
    assert compare(folder, options) == 1
    assert cause in capsys.readouterr().err
    assert contents(folder) == before


def test_overwrite_leaves_no_stale_result_and_touches_no_other_file(folder):
    (folder / "out" / "notes.txt").write_text("mine")
    assert compare(folder, "--methods linear --trials 1 --overwrite") == 0
    assert list(load_results(folder / "out").trials["method"]) == ["linear"]
    assert not [*(folder / "out").glob("tests.*"), *(folder / "out").glob("convergence.*")]
    assert (folder / "out" / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["summary.csv", "comparison.json"])
def test_a_users_file_with_the_name_of_a_result_is_kept(folder, name):
    shutil.rmtree(folder / "out")
    (folder / "out").mkdir()
    (folder / "out" / name).write_text("[1]")
    assert compare(folder) == 1
    assert contents(folder / "out") == {name: b"[1]"}


@pytest.mark.filterwarnings("default::RuntimeWarning")
def test_failed_trials_are_listed_and_the_rest_are_written(folder, monkeypatch, capsys):
    monkeypatch.setattr(FTestSVM, "_rank", lambda *_: 1 / 0)
    shutil.rmtree(folder / "out" / "trials")  # the store knows widesvm by its source files
    assert compare(folder, "--baseline ftest") == 1
    assert "3 of 6 trials failed" in capsys.readouterr().err
    assert pd.read_csv(folder / "out" / "failures.csv")["error"].str.contains("ZeroDiv").sum() == 3
    assert list(pd.read_csv(folder / "out" / "summary.csv")["method"]) == ["mdsh"]


def test_markup_in_a_name_stays_text():
    table = pd.DataFrame({"p": ["<0.001"]}, pd.Index(["[a|b]\n<i>\\x & 5%"], name="set"))
    assert r"| \[a\|b\] &lt;i&gt;\\x &amp; 5% | &lt;0.001 |" in markdown_table(table)
    row = r"{[}a\textbar{}b] \textless{}i\textgreater{}\textbackslash{}x \& 5\% & \textless{}0.001"
    assert row in latex_table(table)


def test_figures_show_the_studys_numbers_under_literal_names():
    import matplotlib.pyplot as plt

    from widesvm.plots.study import plot_accuracy, plot_convergence

    X, y = np.random.default_rng(0).normal(size=(30, 8)), np.arange(30) % 2
    methods = {"_mine": MDSHSVC("ga", 4, 3), r"$\bad$": MDSHSVC("pso", 4, 3)}
    study = run_study({r"$\set$": (X, y)}, methods, 3, progress=False)
    means = study.trials.groupby("method", sort=False).mean(numeric_only=True)
    curves, dots = plot_convergence(study), plot_accuracy(study)
    assert [text.get_text() for text in curves.legends[0].get_texts()] == list(methods)
    ends = [line.get_ydata()[-1] for line in curves.axes[0].lines]
    assert ends == pytest.approx(list(means["search_score"]))
    assert list(dots.axes[0].lines[0].get_xdata()) == pytest.approx(
        list(means["balanced_accuracy"])
    )
    for figure in (curves, dots):
        figure.draw_without_rendering()  # raises if a name is parsed as mathematics
        plt.close(figure)
