import importlib
import os
import pickle
import runpy
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import loguniform
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import widesvm
from widesvm import MDSHSVC
from widesvm.evaluation.held_out import seeded
from widesvm.evaluation.methods import METHODS, make_method
from widesvm.evaluation.provenance import data_fingerprint
from widesvm.study.fingerprint import fingerprint

# Each defines `it`, as a notebook cell would, with a number in a different kind of place.
CELLS = [
    "def it(search): yield {}",
    "def it(search, rate={}): yield rate",
    "def it(search, *, rate={}): yield rate",
    "RATE = {}\ndef it(search): yield RATE",
    "def step(): return {}\ndef it(search): yield [step() for _ in search]",
    "def step(n): return step(n - 1) if n else {}\nSTEPS = dict(a=step)\nit = lambda: STEPS['a']",
    "it = (lambda rate: lambda search: rate)({})",
    "import numpy\nW = numpy.zeros(5000); W[2500] = {}\ndef it(): return W",
    "import pandas\nW = pandas.DataFrame(dict(a=['x'], b=[{}]))\ndef it(): return W",
    "import functools\n@functools.cache\ndef it(): return {}",
    "import contextlib\n@contextlib.contextmanager\ndef it(): yield {}",
    "import numba\n@numba.njit\ndef step(): return {}\ndef it(): yield step()",
    "class Base:\n def fit(self): return {}\nclass Mine(Base): pass\nit = Mine()",
    "import dataclasses\n@dataclasses.dataclass\nclass Mine:\n rate: int = {}\nit = Mine",
    "from sklearn.svm import SVC\nclass Mine(SVC):\n def fit(self, X, y): return {}\nit = Mine()",
    "class Mine:\n @property\n def rate(self): return {}\nit = Mine()",
    "class Mine:\n @staticmethod\n def step(): return {}\nit = Mine().step",
    "class Mine:\n def step(self): return self.rate\nm = Mine(); m.rate = {}; it = m.step",
]


def defined(cell):
    namespace = {"__name__": "__main__"}
    exec(cell, namespace)
    return namespace["it"]


@pytest.mark.parametrize("cell", CELLS)
def test_edited_code_gets_a_new_fingerprint_and_rerun_code_keeps_its_own(cell):
    first, moved, edited = cell.format(1), "# a comment\n\n" + cell.format(1), cell.format(2)
    prints = [fingerprint(MDSHSVC(defined(text))) for text in (first, moved, edited)]
    assert prints[0] == prints[1] != prints[2]


@pytest.mark.parametrize(
    "cell",
    [
        "import my_steps\ndef it(): yield my_steps.step()",
        "def it():\n from my_steps import step\n yield step()",
    ],
)
def test_an_edit_in_the_users_other_module_is_noticed(cell, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    prints = []
    for number in (1, 1, 2):
        (tmp_path / "my_steps.py").write_text(f"def step(): return {number}")
        importlib.invalidate_caches()
        prints.append(fingerprint(defined(cell)))
        sys.modules.pop("my_steps", None)
    assert prints[0] == prints[1] != prints[2]


def test_an_edit_to_a_checkout_of_widesvm_is_noticed(tmp_path):
    copy = tmp_path / "widesvm"
    shutil.copytree(Path(widesvm.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?"))

    def of_the_copy():
        return runpy.run_path(copy / "study" / "fingerprint.py")["fingerprint"](MDSHSVC())

    assert of_the_copy() == fingerprint(MDSHSVC())
    with (copy / "solvers" / "smo.py").open("a") as file:
        file.write("EDITED = True\n")
    assert of_the_copy() != fingerprint(MDSHSVC())


def test_a_method_that_cannot_be_hashed_never_reuses_a_trial():
    model = MDSHSVC(defined("import threading\nLOCK = threading.Lock()\ndef it(): yield LOCK"))
    with pytest.warns(RuntimeWarning, match="cannot be reused.*lock"):
        assert fingerprint(model) != fingerprint(model)


def test_every_setting_counts_at_any_depth():
    X, y = np.arange(8.0)[:, None], np.arange(8) // 4
    models = [
        *(SVC(C=C) for C in (1.0, 1.0 + 1e-15)),
        *(make_pipeline(SVC(kernel=partial(np.dot, out=out))) for out in (None, X)),
        *(GridSearchCV(SVC(), {"C": [1]}, cv=KFold(folds)) for folds in (3, 4)),
        *(RandomizedSearchCV(SVC(), {"C": loguniform(1, high)}) for high in (10, 100)),
        *(FrozenEstimator(SVC().fit(X, labels)) for labels in (y, 1 - y)),
        *(MDSHSVC(optimizer_params={"alpha": alpha}) for alpha in (0.1, 0.2)),
    ]
    assert len({fingerprint(seeded(model, 0)) for model in models}) == len(models)


def test_fingerprints_are_the_same_in_another_process_and_after_use():
    models = [make_method(name, iterations=1) for name in METHODS]
    models.append(RandomizedSearchCV(SVC(), {"C": loguniform(1, 10)}, n_iter=2))
    script = (
        "import numba; numba.types.UniTuple(numba.int8, 77);"  # numba numbers the types it meets
        "import pickle, sys; from widesvm.study.run import fingerprint, run_trial, seeded;"
        "print(*(fingerprint(seeded(model, 0)) for model in pickle.load(sys.stdin.buffer)))"
    )
    fresh = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps(models),
        env={**os.environ, "PYTHONHASHSEED": "7"},
    )
    for model in models:
        seeded(model, 0).fit(np.random.default_rng(0).normal(size=(20, 5)), np.arange(20) % 2)
    assert fresh.decode().split() == [fingerprint(seeded(model, 0)) for model in models]


def test_compiling_changes_no_fingerprint():
    optimiser = defined("import numba\n@numba.njit\ndef step(): return 1\ndef it(): return step()")
    before = fingerprint(optimiser)
    assert optimiser() == 1
    assert fingerprint(optimiser) == before


def test_any_change_to_the_data_changes_its_fingerprint():
    X = pd.DataFrame(np.arange(12.0).reshape(4, 3), columns=list("abc"))
    y, nudged = np.array([0, 0, 1, 1]), X.copy()
    nudged.iloc[2, 1] += 1e-12
    cases = [
        (X, y),
        (nudged, y),
        (X, y[::-1]),
        (X[::-1], y),
        (X.rename(columns={"a": "z"}), y),
        *((X, y, np.array(groups)) for groups in ([0, 1, 2, 3], [0, 1, 2, 2])),
        *((X.assign(a=list(text)), y) for text in ("mfmf", "mfmm")),
    ]
    assert len({data_fingerprint(*case) for case in cases}) == len(cases)
    values = X.to_numpy()
    assert data_fingerprint(values.copy("C"), y) == data_fingerprint(values.copy("F"), y)
