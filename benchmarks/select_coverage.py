"""How often `select`'s 95% interval holds the saved model's accuracy on fresh samples.

Each draw is a new Gaussian table, in which a few of 500 genes differ between the classes.
`too_high` is the share of intervals that lie wholly above the truth. `uncorrected` is the coverage
of Wilson's interval without the allowance for overlapping folds. The other columns with `_1` are
for one round of folds in place of five.
"""

from itertools import product

import numpy as np
import pandas as pd
from harness import one_thread, save

from widesvm import PanelSVC
from widesvm.assessment.design.settle import Design
from widesvm.assessment.folds import Problem, fit_fold
from widesvm.assessment.scoring import method_row
from widesvm.evaluation.balanced_accuracy import effective_size, shares, wilson
from widesvm.evaluation.splits import outer_splits

DRAWS, GENES, FRESH = 100, 500, 4000
DESIGNS = (12, 12), (15, 35), (50, 50)  # samples in each class
SIGNALS = {"noise": (0, 0.0), "10 genes, 0.7 SD": (10, 0.7), "3 genes, 1.5 SD": (3, 1.5)}


def table(codes: np.ndarray, signal: str, rng: np.random.Generator) -> np.ndarray:
    genes, shift = SIGNALS[signal]
    X = rng.standard_normal((len(codes), GENES))
    X[:, :genes] += shift * codes[:, None]
    return X


def draw(codes: np.ndarray, signal: str, seed: int, fresh: tuple) -> dict[str, float]:
    X = table(codes, signal, np.random.default_rng([seed, len(codes)]))
    model = PanelSVC(random_state=seed).fit(X, codes)
    truth = (model.predict(fresh[0]) == fresh[1]) @ shares(fresh[1])
    splits = outer_splits(codes, repeats=5, seed=seed)
    folds = [fit_fold(model, Problem(X, Design()), codes, split) for split in splits]
    result = {"truth": truth}
    for suffix, part in (("", folds), ("_1", folds[:5])):
        row = method_row(part, codes, Design())
        low, high = wilson(row["balanced_accuracy"], effective_size(codes))
        result |= {
            f"estimate{suffix}": row["balanced_accuracy"],
            f"covered{suffix}": row["low"] <= truth <= row["high"],
            f"too_high{suffix}": row["low"] > truth,
            f"uncorrected{suffix}": low <= truth <= high,
        }
    return result


def main() -> None:
    rows, labels = [], np.arange(FRESH) % 2
    for sizes, signal in product(DESIGNS, SIGNALS):
        fresh = table(labels, signal, np.random.default_rng(FRESH)), labels
        codes = np.repeat([0, 1], sizes)
        draws = pd.DataFrame(draw(codes, signal, seed, fresh) for seed in range(DRAWS))
        rows.append({"samples": "{} + {}".format(*sizes), "signal": signal, **draws.mean()})
    save("select_coverage", rows)


if __name__ == "__main__":
    with one_thread():
        main()
