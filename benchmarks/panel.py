"""A PanelSVC fit, calibration included, beside R's cv.glmnet and scikit-learn's SVM-RFE.

Times are CPU-seconds on one thread, the best of three; RFECV runs once.
"""

import argparse
import time

import numpy as np
from harness import one_thread, save
from panel_data import add_folders, every_cohort
from panel_glmnet import glmnet
from sklearn.datasets import make_classification
from sklearn.feature_selection import RFECV
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from widesvm import PanelSVC


def cpu_seconds(model, X, y, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        model.fit(X, y)
        times.append(time.process_time() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_folders(parser)
    tables = [*every_cohort(parser.parse_args()).items()]
    # Colon's shape; then ten times its genes, and ten times its samples.
    for shape in ((62, 2000), (62, 20_000), (620, 2000)):
        tables.append(("simulated", make_classification(*shape, n_informative=8, random_state=5)))
    # Ten coarse rounds of elimination and one C: as quick as RFECV is ever run.
    svm = SVC(kernel="linear", class_weight="balanced")
    rfecv = RFECV(svm, step=0.1, cv=5, scoring="balanced_accuracy")
    rfecv = make_pipeline(SimpleImputer(), StandardScaler(), rfecv)
    rows = []
    for name, (X, y) in tables:
        codes = np.unique(y, return_inverse=True)[1]
        with one_thread():
            ours, peer = cpu_seconds(PanelSVC(random_state=0), X, y), cpu_seconds(rfecv, X, y, 1)
            lasso = min(fit.cpu_seconds for fit in glmnet([(X, codes, X[:2])] * 3, alpha=1))
        rows.append(
            {
                "data": name,
                "samples": len(X),
                "features": X.shape[1],
                "classes": codes.max() + 1,
                "panel_s": ours,
                "glmnet_s": lasso,
                "glmnet_ratio": lasso / ours,
                "rfecv_s": peer,
                "rfecv_ratio": peer / ours,
            }
        )
    save("panel", rows)


if __name__ == "__main__":
    main()
