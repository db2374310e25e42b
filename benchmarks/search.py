"""A whole MDSHSVC fit beside the loops that people run today, on the candidates it visits.

Our time is all of `fit`, from raw values to the calibrated model, over the candidates scored. The
peers' is the scoring alone, of standardised values. Each is the best of three runs.
"""

import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from harness import best_time, one_thread, save
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC, _libsvm  # libsvm without scikit-learn's checks: the strongest peer

from widesvm import MDSHSVC, datasets
from widesvm.estimators.mdsh import screened_pool
from widesvm.estimators.normal_scores import normal_scores
from widesvm.fitness import CVFitness
from widesvm.search import OPTIMIZERS, Space

SEED = 11


def fit_and_sample(optimizer, X, y, size, **options):
    """A default fit, its time, and `size` of the candidates it visited, spread over the run."""
    visited = []

    def recording(search):
        steps, scores = OPTIMIZERS[optimizer](search), None
        picks = np.random.default_rng(0).choice(search.budget, size, replace=False)
        while True:
            batch, spent = steps.send(scores), search.evaluations
            rows = picks[(picks >= spent) & (picks < spent + len(batch))] - spent
            sample = batch[rows]
            search.space.repair(sample, np.random.default_rng(0))
            visited.append(sample)
            scores = yield batch

    model = MDSHSVC(recording, random_state=SEED, **options)
    seconds = best_time(lambda: model.fit(X, y), 1)
    return model, seconds, sum(visited[1:], visited[0])


def sklearn_loop(X, y, folds, candidates):
    splits = list(PredefinedSplit(folds).split())
    return [
        cross_val_score(SVC(C=C, gamma=gamma), X[:, mask], y, cv=splits).mean()
        for (C, gamma), mask in zip(2**candidates.params, candidates.masks, strict=True)
    ]


def gram_loop(genes, y, folds, candidates):
    """`genes` is X transposed and contiguous, so that taking a mask is cheap."""
    splits, y, scores = list(PredefinedSplit(folds).split()), y.astype(float), []
    for (C, gamma), mask in zip(2**candidates.params, candidates.masks, strict=True):
        chosen = genes[mask]
        gram = (chosen.T @ chosen).astype(float, copy=False)
        K = np.exp(-gamma * (gram.diagonal()[:, None] + gram.diagonal() - 2 * gram))
        right = []
        for train, test in splits:
            rows = K.take(train, axis=1)
            model = _libsvm.fit(rows[train], y[train], kernel="precomputed", C=C)
            predicted = _libsvm.predict(rows[test], *model[:7], kernel="precomputed")
            right.append(np.mean(predicted == y[test]))
        scores.append(np.mean(right))
    return scores


def beside_peers(X, y, folds, candidates, ours):
    """Milliseconds an evaluation, and each peer's time as a multiple of ours."""
    peers = {
        "sklearn": partial(sklearn_loop, X),
        "gram": partial(gram_loop, np.ascontiguousarray(X.T)),
        "gram32": partial(gram_loop, np.ascontiguousarray(X.T, np.float32)),
    }
    row = {"ours_ms": 1e3 * ours}
    for name, peer in peers.items():
        peer(y, folds, candidates[:1])
        seconds = best_time(partial(peer, y, folds, candidates), 3)
        row[f"{name}_ms"] = 1e3 * seconds / len(candidates)
        row[f"{name}_ratio"] = seconds / len(candidates) / ours
    return row


def whole_fit(name, raw, y):
    model, _, sample = fit_and_sample("mdsh", raw, y, 50)
    seconds = best_time(lambda: MDSHSVC(random_state=SEED).fit(raw, y))
    threaded = best_time(lambda: MDSHSVC(random_state=SEED, n_jobs=2).fit(raw, y), 2)
    row = beside_peers(scale(raw), y, model.folds_, sample, seconds / model.n_evaluations_)
    extra = {"fit_s": seconds, "two_threads": seconds / threaded}
    return {"data": name, "job": "whole fit", **row, **extra}, model.folds_


def capped_fit(name, raw, y):
    model, _, sample = fit_and_sample("mdsh", raw, y, 50, max_features=20)
    seconds = best_time(lambda: MDSHSVC(random_state=SEED, max_features=20).fit(raw, y))
    Z = normal_scores(raw)
    pool = Z[:, screened_pool(Z, y, sample.masks.shape[1])]
    row = beside_peers(pool, y, model.folds_, sample, seconds / model.n_evaluations_)
    return {"data": name, "job": "capped fit", **row, "fit_s": seconds}


def small_masks(name, X, y, folds):
    rng = np.random.default_rng(SEED)
    candidates = Space(X.shape[1]).sample(200, rng)
    candidates.masks[:] = False
    for mask in candidates.masks:
        mask[rng.choice(len(mask), 20, replace=False)] = True
    engines = [CVFitness(X, y, folds, 0.01) for _ in range(3)]  # fresh: nothing is looked up
    seconds = best_time(lambda: engines.pop()(candidates))
    row = beside_peers(X, y, folds, candidates, seconds / len(candidates))
    return {"data": name, "job": "20 genes", **row}


def peak_megabytes(name):
    MDSHSVC(random_state=SEED, n_jobs=2).fit(*datasets.load(name))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    _libsvm.set_verbosity_wrap(0)
    names, rows = ("colon", "leukemia", "ovarian"), []
    # First, while this process is small: a child inherits its parent's high-water mark.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        peaks = dict(zip(names, pool.map(peak_megabytes, names), strict=True))
    for name in names:
        X, y = datasets.load(name)
        raw, codes = X.to_numpy(), np.unique(y, return_inverse=True)[1]
        with one_thread():
            row, folds = whole_fit(name, raw, codes)
            rows += [{**row, "peak_mb": peaks[name]}, small_masks(name, scale(raw), codes, folds)]
            rows.append(capped_fit(name, raw, codes))
    save("search", rows)


if __name__ == "__main__":
    main()
