import json
import logging
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from widesvm import MDSHSVC, datasets
from widesvm.evaluation.methods import make_method
from widesvm.evaluation.splits import outer_splits
from widesvm.evaluation.statistics import mean_interval
from widesvm.io.results import load_results, save_results
from widesvm.study.run import run_study
from widesvm.study.workers import run_jobs

TIMES = ["seconds", "cpu_seconds"]


def small_data():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = rng.normal(size=(40, 60)) + np.outer(y, np.arange(60) < 5)
    frame = pd.DataFrame(X).add_prefix("g")
    return {"plain": (X, y), "paired": (frame, np.array(["no", "yes"])[y], np.arange(40) // 2)}


def small_study(**options):
    methods = {
        "mdsh": MDSHSVC(population=10, iterations=8),
        "l1": LogisticRegression(l1_ratio=1, solver="liblinear"),  # its generator is global
    }
    return run_study(small_data(), methods, 6, progress=False, **options)


@pytest.fixture(scope="module")
def serial():
    return small_study()


def assert_same(study, expected):
    tables = (part.trials.drop(columns=TIMES) for part in (study, expected))
    assert_frame_equal(*tables, check_exact=True)
    assert_frame_equal(study.curves, expected.curves, check_exact=True)
    assert_frame_equal(study.genes, expected.genes)
    assert study.settings == expected.settings


def test_two_processes_give_the_serial_table(serial):
    assert len(serial.trials) == 2 * 2 * 6
    assert_same(small_study(n_jobs=2), serial)


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    scheduler = {"allowed_failures": 0, "dashboard_address": "127.0.0.1:0"}  # its health check
    options |= {"scheduler_kwargs": scheduler, "silence_logs": logging.CRITICAL}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        yield cluster


def test_a_dask_cluster_gives_the_serial_table(serial, cluster):
    assert_same(small_study(scheduler=cluster.scheduler_address), serial)
    with cluster.get_client() as client:
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) >= len(serial.trials)


def test_a_job_that_kills_its_dask_worker_is_reported_and_the_study_goes_on(cluster):
    def job(values, fatal):
        return os._exit(1) if fatal else values.sum()

    values = np.ones(10_000)
    jobs = {str(number): (values, number == 1) for number in range(12)}
    ended = {key: rest for key, *rest in run_jobs(job, jobs, scheduler=cluster.scheduler_address)}
    assert "process died" in ended.pop("1")[1]
    assert list(ended.values()) == [[10_000, None]] * 11


def test_a_killed_study_resumes_to_the_serial_table(serial, tmp_path):
    script = """
import os, signal, sys, test_study

writes = iter(range(3))  # the fourth trial dies half-stored
os.fsync = lambda _: next(writes, None) is None and os.kill(os.getpid(), signal.SIGKILL)
test_study.small_study(store=sys.argv[1])
"""
    run = subprocess.run([sys.executable, "-B", "-c", script, tmp_path], cwd=Path(__file__).parent)
    assert run.returncode == -signal.SIGKILL
    survivors = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.json")}
    assert len(survivors) == 3
    assert_same(small_study(store=tmp_path), serial)
    assert len(list(tmp_path.glob("*.json"))) == len(serial.trials)
    assert all(path.stat().st_mtime_ns == written for path, written in survivors.items())


def test_damaged_trial_files_are_recomputed(serial, tmp_path):
    small_study(store=tmp_path)
    files = sorted(tmp_path.glob("*.json"))
    whole = files[0].read_bytes()
    for path, content in zip(files, [whole[:99], whole, b"", b"[]", b"\xff" * 9], strict=False):
        path.write_bytes(content)
    assert_same(small_study(store=tmp_path), serial)


def test_a_stored_trial_is_reused_only_for_the_same_data_and_settings(tmp_path):
    X, y = small_data()["plain"]

    def newly_run(data=(X, y), C=1, trials=2, name="svm", **options):
        before = set(tmp_path.iterdir())
        run_study({"set": data}, {name: SVC(C=C)}, trials, tmp_path, progress=False, **options)
        return len(set(tmp_path.iterdir()) - before)

    assert [newly_run(), newly_run(), newly_run(name="other"), newly_run(trials=3)] == [2, 0, 0, 1]
    changes = [{"C": 2}, {"seed": 1}, {"folds": 4}]
    changes += [{"data": data} for data in [(X + 1e-9, y), (X, 1 - y), (X, y, np.arange(40) // 2)]]
    assert [newly_run(**change) for change in changes] == [2] * len(changes)


@pytest.mark.parametrize(
    ("how", "n_jobs", "error"), [("raise", 1, "KeyError: 'bad luck'"), ("exit", 2, "process died")]
)
def test_a_failing_trial_is_reported_and_loses_no_other(how, n_jobs, error, tmp_path):
    data = {"plain": small_data()["plain"]}
    unlucky = outer_splits(data["plain"][1], 4)[1].seed
    fault = tmp_path / "fault"

    class Flaky(SVC):
        def fit(self, X, y):
            if self.random_state == unlucky and fault.exists():
                if how == "exit":
                    os._exit(1)
                raise KeyError("bad luck")
            return super().fit(X, y)

    arguments = data, {"flaky": Flaky(), "sound": SVC()}, 4, tmp_path / "store"
    fault.touch()
    with pytest.warns(RuntimeWarning, match=f"1 of 8 .*flaky on plain, trial 1: .*{error}"):
        study = run_study(*arguments, n_jobs, progress=False)
    assert study.failures[["method", "trial"]].to_numpy().tolist() == [["flaky", 1]]
    assert list(study.summary()["trials"]) == [3, 4]
    fault.unlink()
    mended = run_study(*arguments, progress=False)
    assert mended.failures.empty
    assert_frame_equal(mended.trials.drop(index=1).reset_index(drop=True), study.trials)


def test_on_shuffled_labels_the_search_looks_good_and_held_out_accuracy_is_chance():
    X, y = datasets.load("colon")
    X, rng = X.to_numpy(), np.random.default_rng(0)
    shuffles = {str(number): (X, rng.permutation(y.to_numpy())) for number in range(40)}
    methods = {"mdsh": MDSHSVC(population=20, iterations=4, density=0.01)}
    methods["ftest"] = make_method("ftest")
    study = run_study(shuffles, methods, 1, progress=False)
    for _, trials in study.trials.groupby("method"):
        low, high = mean_interval(trials["balanced_accuracy"], ratio=0, level=0.99)
        assert low < 0.5 < high < 0.62
    search = study.trials.query("method == 'mdsh'")
    assert search["search_accuracy"].mean() > search["accuracy"].mean() + 0.1


def test_trials_that_all_score_the_same_get_no_interval(serial):
    X, y = small_data()["plain"]
    easy = {"easy": (X + 9 * y[:, None], y)}
    summary = run_study(easy, ["linear"], 3, progress=False, design=False).summary()
    assert summary.loc[0, "balanced_accuracy"] == 1
    assert summary[["low", "high"]].isna().all(axis=None)
    assert serial.summary().eval("low < balanced_accuracy < high").all()


def test_results_survive_their_files_whatever_the_names(tmp_path):
    methods = {"=SUM(A1)": MDSHSVC(population=4, iterations=3), "NA": SVC(), "007": SVC()}
    study = run_study({"β, 1": small_data()["plain"]}, methods, 3, progress=False)
    save_results(study, tmp_path)
    assert "'=SUM(A1)" in (tmp_path / "comparison.csv").read_text("utf-8-sig")
    loaded = load_results(tmp_path)
    assert_frame_equal(loaded.trials, study.trials, atol=1e-4)
    assert_frame_equal(loaded.curves, study.curves)
    assert loaded.settings == study.settings
    sizes = loaded.masks("β, 1", "=SUM(A1)").sum(axis=1)
    assert list(sizes) == list(study.trials["n_features"][:3])
    final = loaded.convergence("β, 1", "=SUM(A1)").iloc[-1]
    assert list(final) == list(study.trials["search_score"][:3])
    (tmp_path / "comparison.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(ValueError, match="newer widesvm"):
        load_results(tmp_path)


def test_bad_arguments_are_refused_before_any_work():
    X, y = small_data()["plain"]
    reordered = pd.DataFrame(X), pd.Series(y)[::-1]
    for data, methods, message in [
        ((X, y), ["linear"], "dict of name"),
        ({"a": X}, ["linear"], r"\(X, y\)"),
        ({"a": (X, y[1:])}, ["linear"], "shape"),
        ({"a": reordered}, ["linear"], "different orders"),
        ({"a": (X, y)}, ["svm"], "No method is called 'svm'"),
        ({"a": (X, y)}, [SVC()], "a name"),
        ({"a": (X, y)}, {"svm": SVC}, "estimator"),
        ({"a": (X, y)}, [], "at least one"),
    ]:
        with pytest.raises(ValueError, match=message):
            run_study(data, methods)


@pytest.mark.skipif(os.name != "posix", reason="POSIX signals")
@pytest.mark.parametrize("killed", [False, True])
def test_local_workers_end_with_their_study(killed, tmp_path):
    script = f"""
import pathlib, signal, time, tqdm.auto
from widesvm.study.workers import run_jobs
def job(name):
    tqdm.auto.tqdm(disable=True)
    pathlib.Path({str(tmp_path)!r}, name).touch()
    time.sleep(99)
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    list(run_jobs(job, dict(a=("a",), b=("b",)), 2))
except KeyboardInterrupt:
    pass
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        while len(list(tmp_path.iterdir())) < 2 and process.poll() is None:
            time.sleep(0.02)
        process.kill() if killed else os.killpg(process.pid, signal.SIGINT)
        error = process.communicate(timeout=30)[1]  # the pipe closes once every worker has ended
    assert killed or error == b""
