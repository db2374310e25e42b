"""How often `assess` finds a panel in studies with an artefact, with and without a real signal.

    python benchmarks/design_study.py [FIRST_SEED LAST_SEED]

It adds to data/results/design.csv the rows that are not yet there. `told` is the same analysis,
given the true design. The rules were developed on seeds below 1040, and the table starts there.
`design_release.py` gives the rows of release 0.1.0. The counts need $WIDESVM_DATA.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from design_tables import ARTEFACTS, simulate
from threadpoolctl import threadpool_limits

from widesvm import PanelSVC, assess
from widesvm.assessment import folds, schedule, shuffling
from widesvm.assessment.design.settle import designed

TABLE = Path(__file__).parents[1] / "data" / "results" / "design.csv"
COLUMNS = ["artefact", "signal", "seed", "analysis", "found", "balanced_accuracy"]
# These take most of the time, and no part in the verdict.
schedule.BASELINES, shuffling.HELD_OUT_SHUFFLES = (), 0
PanelSVC.staged_predict = lambda self, X: {1: np.zeros(len(X), int)}
folds._companions = lambda held, fold, *_: {"formula": fold}


def verdict(X, y, **design):
    """That of the defaults with 19 shuffles. They are run only if the interval passes."""
    s = assess(X, y, shuffles=0, verbose=False, **design).summary
    found = s["heldout_interval"][0] > s["chance"]
    if found:  # the test uses the first round alone
        test = assess(X, y, repeats=1, shuffles=19, verbose=False, **design).summary
        found = test["shuffled_labels"]["p_value"] <= shuffling.ALPHA
    return found, round(s["heldout_balanced_accuracy"], 4)


def same_design(X, y, metadata, told):
    """Then the two analyses are one, and it is run once."""
    own, true = designed("", X, y, metadata=metadata)[3], designed("", X, y, **told)[3]
    parts = (np.array_equal(getattr(own, n), getattr(true, n)) for n in ("groups", "batches"))
    return all(parts) and repr(own.normaliser) == repr(true.normaliser)


def main(first=1040, last=1239):
    if not TABLE.exists():
        TABLE.write_text(",".join(COLUMNS) + "\n")
    done = {*pd.read_csv(TABLE).query("analysis == 'default'")[COLUMNS[:3]].itertuples(False, None)}
    for signal, seed, artefact in product((False, True), range(first, last + 1), ARTEFACTS):
        if (artefact, signal, seed) in done or (signal and artefact == "total batch"):
            continue
        X, y, metadata, told = simulate(artefact, signal, seed)
        results = {"default": verdict(X, y, metadata=metadata)}
        if signal and artefact != "none":
            same = same_design(X, y, metadata, told)
            results["told"] = results["default"] if same else verdict(X, y, **told)
        rows = [(artefact, signal, seed, name, *result) for name, result in results.items()]
        pd.DataFrame(rows).to_csv(TABLE, mode="a", header=False, index=False)
    rates = pd.read_csv(TABLE).groupby(["signal", "artefact", "analysis"])["found"]
    print(rates.agg(["mean", "size"]).unstack().round(3).to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
