"""What release 0.1.0 finds in the tables of `design_study.py`. Run it with that release's lib/.

PYTHONPATH=OLD/lib python benchmarks/design_release.py FIRST END >> data/results/design.csv
"""

import sys

from design_tables import ARTEFACTS, simulate

from widesvm import assess
from widesvm.evaluation import fitting

fitting.BASELINES = ()  # they take no part in the verdict
for seed in range(int(sys.argv[1]), int(sys.argv[2])):
    for artefact, signal in [("none", True), *((name, False) for name in ARTEFACTS)]:
        X, y, *_ = simulate(artefact, signal, seed)
        summary = assess(X, y, shuffles=0).summary
        found = summary["heldout_interval"][0] > 0.5 and assess(X, y, shuffles=19).summary["found"]
        print(artefact, signal, seed, "release", found, sep=",", end=",")
        print(f"{summary['heldout_balanced_accuracy']:.4f}", flush=True)
