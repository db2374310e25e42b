"""Simulated cohorts for the tests of prediction and validation."""

import numpy as np
import pandas as pd

GENES = [f"g{j}" for j in range(80)]
_LEVELS = np.random.default_rng(99).uniform(4, 10, len(GENES))
_EFFECTS = np.append([1.6, -1.4, 1.2, 1.0, -1.0, 0.9], np.zeros(len(GENES) - 6))


def cohort(seed, n=60, cases=0.5, effect=1.0, lab=None):
    """Log₂ values. Each `lab` has its own level and gain for every gene."""
    rng, case = np.random.default_rng(seed), np.arange(n) < round(cases * n)
    values = rng.normal(size=(n, len(GENES))) + effect * case[:, None] * _EFFECTS
    if lab is not None:
        own = np.random.default_rng(1000 + lab)
        values = values * own.uniform(0.5, 2, len(GENES)) + own.normal(0, 3, len(GENES))
    samples = pd.Index([f"s{seed}-{row}" for row in range(n)], name="sample")
    y = pd.Series(np.where(case, "cancer", "normal"), samples, name="class")
    return pd.DataFrame(values + _LEVELS, samples, GENES), y


def pooled(*parts):
    X, y = (pd.concat(side) for side in zip(*parts, strict=True))
    return X, y, np.repeat(np.arange(len(parts)), [len(part[1]) for part in parts])
