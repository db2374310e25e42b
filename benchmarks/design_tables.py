"""Simulated studies with one artefact each, with or without a real signal."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

ARTEFACTS = (
    *("none", "patients", "replicates", "partial batch", "total batch"),
    *("depth", "level", "batch gaps", "class gaps"),
)
SAMPLES, GENES, TELLING = 60, 300, 10


class Simulated(NamedTuple):
    """`metadata` is what the sample sheet says; `told` is the true design, as arguments."""

    X: pd.DataFrame
    y: np.ndarray
    metadata: pd.DataFrame
    told: dict


def simulate(artefact: str, signal: bool, seed: int) -> Simulated:
    rng = np.random.default_rng([ARTEFACTS.index(artefact), signal, seed])
    y, sheet = np.arange(SAMPLES) % 2, {"sex": rng.choice(["f", "m"], SAMPLES)}
    told = {"groups": "none", "batch": "none", "normalise": "none"}
    X, effect = _background(rng), signal * rng.choice([-1.0, 1.0], TELLING)
    strength = rng.uniform(0.5, 1) if signal else 0.0  # from hard to find to nearly certain
    if artefact in ("patients", "replicates"):
        person = np.arange(SAMPLES) % rng.choice([20, 30])
        own = rng.uniform(0.5, 0.85) if artefact == "patients" else rng.uniform(0.05, 0.6)
        X = np.sqrt(1 - own**2) * X[person] + own * rng.normal(size=X.shape)
        told["groups"], effect = person, 1.4 * effect
        if artefact == "patients":
            sheet["subject"] = [f"P{number}" for number in person]
    elif "batch" in artefact:
        plate = np.arange(SAMPLES) // 20 if artefact != "total batch" else np.arange(SAMPLES) % 4
        if artefact != "total batch":
            y = (np.arange(SAMPLES) % 20 < np.array([17, 10, 3])[plate]).astype(int)
        if artefact == "batch gaps":
            rates = rng.choice([0.02, 0.7], (3, GENES), p=[0.85, 0.15])
            X[rng.random(X.shape) < rates[plate]] = np.nan
        else:
            X += rng.normal(0, rng.uniform(0.5, 1.5), (4, GENES))[plate]
        sheet["plate"], told["batch"], effect = plate + 1, plate, 1.3 * effect
    elif artefact == "level":
        X += (rng.uniform(0.2, 1) * y + rng.normal(0, 0.3, SAMPLES))[:, None]
        told["normalise"] = "level"
    elif artefact == "class gaps":
        X[rng.random(X.shape) < np.array([0.03, rng.uniform(0.1, 0.3)])[y, None]] = np.nan
        told["normalise"], effect = "level", 1.2 * effect
    X[:, :TELLING] += y[:, None] * effect * strength
    X += rng.normal(8, 2, GENES)
    if rng.random() < 0.5:  # as intensities, rather than their logarithms
        X = 2 ** (X / 2)
    if artefact == "depth":
        X, told["normalise"] = _thinned_counts(rng, y, strength), "counts"
    labels = np.array(["control", "case"])[y]
    return Simulated(pd.DataFrame(X).add_prefix("g"), labels, pd.DataFrame(sheet), told)


def _background(rng: np.random.Generator) -> np.ndarray:
    """Unit variance, a quarter of it from five factors that the genes share."""
    shared = rng.normal(size=(SAMPLES, 5)) @ rng.normal(size=(5, GENES)) / np.sqrt(5)
    return 0.5 * shared + np.sqrt(0.75) * rng.normal(size=(SAMPLES, GENES))


def _thinned_counts(rng: np.random.Generator, y: np.ndarray, strength: float) -> np.ndarray:
    """Random samples and genes of real counts. One class keeps 30 to 70% of its reads."""
    counts = _real_counts()
    rows, genes = (rng.choice(*pair, replace=False) for pair in zip(counts.shape, (SAMPLES, GENES)))  # noqa: B905
    counts, kept = counts[np.ix_(rows, genes)], np.ones((SAMPLES, GENES))
    kept[y == 1] *= rng.uniform(0.3, 0.7)
    if strength:
        for turn, gene in enumerate(rng.permutation(np.argsort(-counts.mean(0))[:150])[:TELLING]):
            kept[y == turn % 2, gene] *= 0.7**strength
    return rng.binomial(counts, kept).astype(float)


@cache
def _real_counts() -> np.ndarray:
    """Pickrell et al. (2010), from the folder `counts` beside $WIDESVM_DATA."""
    path = Path(os.environ["WIDESVM_DATA"]).parent / "counts" / "lcl_counts.tsv.gz"
    return pd.read_csv(path, sep="\t", index_col=0).to_numpy(int).T
