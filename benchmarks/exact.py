"""ExactSVC beside scikit-learn's SVC: fit and predict, on narrow and on wide tables."""

from functools import partial

from harness import best_time, one_thread, save
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from widesvm import ExactSVC, datasets


def tables():
    for name in ("heart", "colon", "srbct"):
        yield name, *datasets.load(name)
    for shape in ((250, 15_000), (5000, 20)):
        yield "simulated", *make_classification(*shape, n_informative=8, random_state=5)


def main():
    rows = []
    for name, X, y in tables():
        X, y = scale(X), list(y)
        for kernel in ("linear", "poly", "rbf", "sigmoid"):
            row = {"data": name, "samples": len(X), "features": X.shape[1], "kernel": kernel}
            models = ExactSVC(kernel=kernel), SVC(kernel=kernel)
            for step, arguments in (("fit", (X, y)), ("predict", (X,))):
                with one_thread():
                    jobs = (partial(getattr(model, step), *arguments) for model in models)
                    ours, peer = (best_time(job, 30 if len(X) < 100 else 3) for job in jobs)
                row |= {f"{step}_ms": 1e3 * ours, f"{step}_ratio": peer / ours}
            rows.append(row)
    save("exact", rows)


if __name__ == "__main__":
    main()
