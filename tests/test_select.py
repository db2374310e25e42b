"""`widesvm select` and `widesvm predict`, as a user runs them."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from html.parser import HTMLParser

import matplotlib as mpl
import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import psutil
import pytest

from widesvm import load_model, report
from widesvm.cli import main
from widesvm.io import limits
from widesvm.notebooks import execute
from widesvm.plots import assessment as plots
from widesvm.plots.style import use_style
from widesvm.report import page
from widesvm.report.files import load_assessment, save_assessment

GENES = ["<script>alert(1)</script>", "=SUM(A1)", "$a_b$", "NA", "β-actin", "*x* {{7*7}}"]
LABELS = ["$\\x_$", "<b>β</b>", "=1+1"]
QUICK = ["--repeats", "1", "--shuffles", "0", "--jobs", "1", "--no-report", "--quiet"]
COMMAND = [sys.executable, "-m", "widesvm"]


def cohort(seed, n=45):
    rng, codes = np.random.default_rng(seed), np.arange(n) % 3
    table = pd.DataFrame(rng.normal(size=(n, 20)), columns=GENES + [f"g{j}" for j in range(14)])
    table[GENES] += 4 * (codes[:, None] == np.arange(6) % 3)
    table["smoker"] = rng.choice(["yes", "no"], n)
    table.insert(0, "sample", [f"s{seed}-{row}" for row in range(n)])
    return table.assign(diagnosis=np.array(LABELS)[codes])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "{a} &amp; $b$.csv"
    cohort(0).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def results(data):
    out = data.with_name("results {x}")
    out.mkdir()
    (out / "pandas.py").write_text("raise SystemExit")  # a user's file that must not be imported
    words = ["select", str(data), "--out", str(out), *QUICK[:6], "--include", *GENES, "smoker"]
    assert main(words) == 0
    (out / "pandas.py").unlink()
    return out


@pytest.fixture
def run(capsys):
    def call(*words):
        capsys.readouterr()
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_page_is_self_contained_and_names_stay_text(results, data):
    assert {path.name for path in results.iterdir()} == {*report.NAMES}
    html = (results / "report.html").read_text(encoding="utf-8")
    parsed = Page(html)
    assert not parsed.tags & {"script", "link", "b", "i", "em", "iframe"}
    assert len(parsed.links) == 7
    assert all(link.startswith("data:image/png") for link in parsed.links)
    assert "url(" not in html and "@import" not in html
    for text in (*GENES, *LABELS, data.name, "predicts better than chance"):
        assert text in parsed.text


def test_the_notebook_holds_no_user_code_and_runs_after_a_move(results, tmp_path):
    moved = shutil.copytree(results, tmp_path / "moved")
    before = nbformat.read(moved / "report.ipynb", 4)
    template = nbformat.read(page._HERE / "template.ipynb", 4)
    assert [cell.source for cell in before.cells] == [cell.source for cell in template.cells]
    assert str(results.parent) not in json.dumps(before)
    execute(moved / "report.ipynb", moved / "again.ipynb")
    first, second = (
        [output.data.get("text/html") for cell in book.cells for output in cell.get("outputs", [])]
        for book in (before, nbformat.read(moved / "again.ipynb", 4))
    )
    assert first == second
    assert all("mathjax_ignore" in html for html in filter(None, first))


def test_names_stay_text_in_figures_and_spreadsheets(results):
    assessment, shown = load_assessment(results), []
    with mpl.rc_context():
        use_style()
        for figure in (plots.plot_panel(assessment), plots.plot_errors(assessment)):
            figure.canvas.draw()
            shown += [t.get_text() for t in figure.findobj(mpl.text.Text) if not t.get_parse_math()]
    plt.close("all")
    assert {*GENES, *LABELS} <= {*shown}
    for name in ("panel.csv", "heldout.csv"):
        with (results / name).open(encoding="utf-8-sig", newline="") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert not any(cell.startswith("=") for cell in cells)
        assert cells >= (
            {"'=SUM(A1)", *GENES[2:]} if name == "panel.csv" else {"'=1+1", *LABELS[:2]}
        )


def test_a_search_on_a_built_in_set_leads_with_held_out_accuracy(run, tmp_path):
    search = "--method", "MDSH", "--iterations", 2, "--population", 6
    status, out, error = run(
        "select", "srbct", "--classes", "bl", "NB", "--out", tmp_path, *search, *QUICK
    )
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    first, *others = out.splitlines()
    assert (status, error) == (0, "")
    assert first.startswith("Held-out") and f"{summary['heldout_balanced_accuracy']:.1%}" in first
    assert f"{summary['search_accuracy']:.1%} (not held out" in others[2]
    assert summary["data"]["classes"] == [["BL", 11], ["NB", 18]]
    genes = pd.read_csv(tmp_path / "panel.csv")
    assert len(genes) == summary["n_features"] == load_model(tmp_path).support_.sum()
    assert len(run("predict", tmp_path, "srbct")[1].splitlines()) == 1 + 83
    assert plots.plot_search(load_assessment(tmp_path)).axes[0].get_xlabel() == "Iteration"
    plt.close("all")


def test_noise_says_so_twice(run, tmp_path):
    cohort(2).drop(columns=GENES).to_csv(tmp_path / "noise.csv", index=False)
    out = run("select", tmp_path / "noise.csv", "--out", tmp_path, *QUICK, "--shuffles", 19)[1]
    assert "Nothing was found" in out
    assert (
        "did not show this model to beat chance"
        in run("predict", tmp_path, tmp_path / "noise.csv")[2]
    )


def test_results_are_replaced_only_when_asked_and_nothing_else_is(results, data, run, tmp_path):
    out = shutil.copytree(results, tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    status, _, error = run("select", data, "--out", out, *QUICK)
    assert status == 1 and "--overwrite" in error
    assert run("select", out / "heldout.csv", "--out", out, "--overwrite")[0] == 1
    assert run("select", data, "--out", out, "--overwrite", "--include", "absent", *QUICK)[0] == 1
    for write in (page.write_report, partial(save_assessment, load_assessment(out))):
        with pytest.raises(FileExistsError):
            write(out)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before
    assert run("select", data, "--out", out, "--overwrite", "--max-features", 1, *QUICK)[0] == 0
    assert {path.name for path in out.iterdir()} == {*before} - {"report.html", "report.ipynb"}
    assert load_model(out).support_.sum() == 1


def test_a_failure_while_saving_keeps_the_earlier_run(results, data, run, tmp_path, monkeypatch):
    def fail(*args, **options):
        raise OSError("No space left on device")

    out = shutil.copytree(results, tmp_path / "out")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    monkeypatch.setattr("widesvm.report.files.write_csv", fail)
    assert run("select", data, "--out", out, "--overwrite", *QUICK)[0] == 1
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


def test_a_failing_report_keeps_the_model(data, run, tmp_path, monkeypatch):
    def fail(*args, **options):
        raise RuntimeError("No font")

    monkeypatch.setattr(page, "run_cells", fail)
    status, out, error = run("select", data, "--out", tmp_path, "--quiet", *QUICK[:6])
    *decisions, error = error.splitlines()
    assert (status, [line for line in decisions if line.startswith("widesvm")]) == (1, [])
    assert "Held-out" in out and "are saved" in error and "No font" in error
    assert load_assessment(tmp_path).summary["found"]


@pytest.mark.parametrize(
    "words, message",
    [
        ("select absent.csv --out o", "absent.csv"),
        ("select colon", "--out"),
        ("select colon --out o --method svm", "invalid choice"),
        ("select colon --out o --seed -3", "whole number"),
        ("select colon --out o --iterations 5", "does not apply"),
        ("select colon --out o --target x", "built in"),
        ("select colon --out o --classes tumor", "one class"),
        ("select colon --out o --shuffles 5", "19"),
        ("select colon --out file/o", "not one"),
        ("predict o colon", "No such file"),
        ("predict file colon", "not a widesvm model"),
        ("fit", "invalid choice"),
    ],
)
def test_errors_take_one_line_and_leave_nothing(words, message, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    status, out, error = run(*words.split(), "--quiet")
    assert status in (1, 2) and out == "" and error.count("\n") == 1 and message in error
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_job_too_large_for_memory_is_refused_before_any_fit(data, run, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 10**8)
    monkeypatch.setattr("widesvm.assessment.assess.fit_all", None)
    status, _, error = run("select", data, "--out", tmp_path, "--quiet")
    assert status == 1 and "GB of memory" in error


def test_a_large_table_is_not_copied_for_every_core(data, run, tmp_path, monkeypatch):
    def refuse(*args, n_jobs, **options):
        raise ValueError(f"{n_jobs} jobs")

    monkeypatch.setattr("widesvm.assessment.assess.assess", refuse)
    monkeypatch.setattr("joblib.effective_n_jobs", lambda n_jobs: 64 if n_jobs == -1 else n_jobs)
    monkeypatch.setattr(limits, "free_memory", lambda: 30e9)
    assert " 64 jobs" in run("select", data, "--out", tmp_path)[2]
    monkeypatch.setattr("widesvm.assessment.effort.fit_memory", lambda *args: 3e9)
    assert " 2 jobs" in run("select", data, "--out", tmp_path)[2]
    assert " 10 jobs" in run("select", data, "--out", tmp_path, "--jobs", 16)[2]


@pytest.mark.parametrize("command", ["select", "predict"])
def test_help_imports_nothing_heavy(command):
    words = [sys.executable, "-X", "importtime", *COMMAND[1:], command, "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "example" in done.stdout and "argparse" in done.stderr and "numpy" not in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="POSIX pipes")
def test_a_closed_pipe_is_quiet(results, data):
    words = [*COMMAND, "predict", results, data, "--quiet"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(os.name != "posix", reason="POSIX signals")
def test_ctrl_c_is_quiet_and_stops_the_workers(data, tmp_path):
    words = [
        *COMMAND,
        "select",
        data,
        "--out",
        tmp_path / "o",
        "--jobs",
        "2",
        "--shuffles",
        "99999",
    ]
    with subprocess.Popen(
        words,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(line.startswith(b"Fitting") for line in process.stderr)
        workers = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        error = process.stderr.read()  # ends only when every worker has closed it
    assert workers and process.returncode == 130
    assert error.endswith(b"widesvm: interrupted.\n") and error.count(b"\n") == 1
    assert not (tmp_path / "o").exists()
