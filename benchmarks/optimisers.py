"""Each baseline optimiser's whole fit, beside niapy's with a scikit-learn objective."""

from functools import partial

import numpy as np
from harness import best_time, one_thread, save
from niapy.algorithms import basic
from niapy.problems import Problem
from niapy.task import Task
from search import SEED, fit_and_sample, sklearn_loop
from sklearn.preprocessing import scale

from widesvm import MDSHSVC, datasets
from widesvm.search import Candidates, Space

PEERS = {
    "ga": basic.GeneticAlgorithm,
    "pso": basic.ParticleSwarmAlgorithm,
    "gwo": basic.GreyWolfOptimizer,
    "hho": basic.HarrisHawksOptimization,
}


class Selection(Problem):
    """The usual encoding: everything in [0, 1], and a gene is in above one half."""

    def __init__(self, X, y, folds):
        super().__init__(X.shape[1] + 2, 0, 1)
        self.space, self.accuracy = Space(X.shape[1]), partial(sklearn_loop, X, y, folds)

    def _evaluate(self, x):
        mask = x[2:] > 0.5
        mask[0] |= not mask.any()
        params = self.space.lower + x[:2].clip(0, 1) * self.space.width
        return 0.01 * mask.mean() - self.accuracy(Candidates(params[None], mask[None]))[0]


def compare(name, optimizer, raw, y):
    model, seconds, sample = fit_and_sample(optimizer, raw, y, 20)
    ours = seconds / model.n_evaluations_
    problem = Selection(scale(raw), y, model.folds_)
    task = Task(problem, max_evals=150, max_iters=2)  # its whole schedule, compressed
    niapy = best_time(lambda: PEERS[optimizer](50, seed=SEED).run(task), 1) / task.evals
    # A long run can reach sparser masks than a short one, so time the objective on those too.
    objective = best_time(lambda: problem.accuracy(sample), 1) / len(sample)
    return {
        "data": name,
        "optimizer": optimizer,
        "ours_ms": 1e3 * ours,
        "niapy_ms": 1e3 * niapy,
        "niapy_ratio": niapy / ours,
        "objective_ms": 1e3 * objective,
        "objective_ratio": objective / ours,
    }


def main():
    rows = []
    for name in ("colon", "leukemia", "ovarian"):
        X, y = datasets.load(name)
        raw, codes = X.to_numpy(), np.unique(y, return_inverse=True)[1]
        with one_thread():
            MDSHSVC(iterations=1).fit(raw, codes)
            rows += [compare(name, optimizer, raw, codes) for optimizer in PEERS]
    save("optimisers", rows)


if __name__ == "__main__":
    main()
