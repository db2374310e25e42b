"""A PanelSVC fit beside SVM-RFE tuned by 5-fold cross-validation: scikit-learn's, and our own."""

from contextlib import suppress
from functools import partial

from harness import best_time, one_thread, save
from sklearn.datasets import make_classification
from sklearn.feature_selection import RFECV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from widesvm import PanelSVC, datasets
from widesvm.evaluation.methods import make_method


def tables():
    for name in ("colon", "srbct", "leukemia", "ovarian", "prostate", "breast", "cns"):
        with suppress(FileNotFoundError):
            yield name, *(part.to_numpy() for part in datasets.load(name))
    # Colon's shape; then ten times its genes, and ten times its samples.
    for shape in ((62, 2000), (62, 20_000), (620, 2000)):
        yield "simulated", *make_classification(*shape, n_informative=8, random_state=5)


def main():
    # Ten coarse rounds of elimination and one C: as quick as RFECV is ever run.
    svm = SVC(kernel="linear", class_weight="balanced")
    rfecv = make_pipeline(StandardScaler(), RFECV(svm, step=0.1, cv=5, scoring="balanced_accuracy"))
    models = PanelSVC(random_state=0), make_method("rfe", 0), rfecv
    rows = []
    for name, X, y in tables():
        if not rows:
            for model in models:
                model.fit(X, y)
        with one_thread():
            ours, own_rfe = (best_time(partial(model.fit, X, y)) for model in models[:2])
            peer = best_time(partial(rfecv.fit, X, y), 3 if X.size < 500_000 else 1)
        rows.append(
            {
                "data": name,
                "samples": len(X),
                "features": X.shape[1],
                "panel_s": ours,
                "rfecv_s": peer,
                "rfecv_ratio": peer / ours,
                "own_rfe_s": own_rfe,
                "own_rfe_ratio": own_rfe / ours,
            }
        )
    save("panel", rows)


if __name__ == "__main__":
    main()
