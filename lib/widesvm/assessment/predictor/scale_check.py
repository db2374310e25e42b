"""Tell a change of scale from a change of patients.

Whatever its share of cases, a batch on the training scale has its mean among the mixtures of the
training classes' means. A batch on another scale has not. Distances are root mean squares over
genes, in standard deviations within a class.
"""

import numpy as np
from scipy.optimize import nnls
from scipy.special import chdtri

from widesvm.assessment.predictor.alignment import FEWEST
from widesvm.assessment.predictor.gene_scale import GeneScale, known_mean
from widesvm.evaluation.balanced_accuracy import shares

_FALSE_ALARMS = 1e-4
_CAP = 8.0  # on one value's distance
_FLOOR = 0.1  # of a gene's variance, added to that within classes
_LARGE = 1.0  # a shift that matters, however far apart the classes are
_LONE = 3.0  # the least distance at which one sample is far
_SPREAD = 2.5  # times wider or narrower than any class, that no choice of patients explains


class TrainingScale:
    """Where the samples of one training cohort lie, on some genes.

    `group_size` is the number of samples that count as one patient.
    """

    def __init__(self, values: np.ndarray, codes: np.ndarray, group_size: float) -> None:
        codes = np.unique(codes, return_inverse=True)[1]
        members, balance = np.eye(codes.max() + 1)[codes].T, shares(codes)
        self.scale, self.group_size = GeneScale.of(values, balance), group_size
        z = self.scale.scores(values)
        means = known_mean(z, members)
        self.unit = np.sqrt(known_mean(np.square(z - means[codes]), balance) + _FLOOR)
        self.means, self.counts = means / self.unit, members.sum(axis=1)
        residuals = np.nan_to_num(z - means[codes]) / self.unit
        self.variances = members @ np.square(residuals).mean(axis=1) / self.counts
        freedom = _effective_genes(residuals)
        self.chance = chdtri(freedom, _FALSE_ALARMS) / freedom  # the most that a mean square gets
        self.usual = np.quantile(self.distances(values), 0.98)
        self.lone_limit = max(_LONE, 1.6 * self.usual, 1.3 * np.sqrt(self.chance))

    def separation(self) -> np.ndarray:
        """For each gene, the distance between the two classes that differ most in it."""
        return np.ptp(self.means, axis=0)

    def distances(self, values: np.ndarray) -> np.ndarray:
        """Of each sample from the nearest class, or from the middle of them all."""
        z, each = self._scores(values), np.ones(values.shape[1])
        centres = [*self.means, self.means.mean(axis=0)]
        squares = [known_mean(np.square(z - c).clip(max=_CAP**2).T, each) for c in centres]
        return np.sqrt(np.min(squares, axis=0))

    def shift(self, values: np.ndarray) -> tuple[float, float]:
        """How far the batch's mean is from any mixture of classes, and how far chance takes it."""
        mean = known_mean(self._scores(values), np.ones(len(values)))
        heavy = 1e3 * np.sqrt(len(mean))  # this row makes the shares sum to 1
        system = np.vstack([self.means.T, np.full(len(self.means), heavy)])
        mix = nnls(system, np.append(mean, heavy), maxiter=100 * len(self.means))[0]
        distance = np.sqrt(np.square(mean - mix @ self.means).mean())
        patients = max(np.isfinite(values).sum(axis=0).mean() / self.group_size, 1)
        noise = 1 / patients + self.group_size * np.sum(mix**2 / self.counts)
        # One odd patient moves a small batch's mean by more than normal theory allows.
        within = max(mix @ self.variances, self.variances.mean())
        return distance, np.sqrt(self.chance * within * noise + (self.lone_limit / patients) ** 2)

    def spread_differs(self, values: np.ndarray) -> bool:
        if len(values) < FEWEST * self.group_size or values.shape[1] < FEWEST:
            return False
        z, each = self._scores(values), np.ones(len(values))
        variance = known_mean(np.square(z - known_mean(z, each)), each).mean()
        widest = self.variances.max() + np.square(self.separation() / 2).mean()
        return not self.variances.min() / _SPREAD**2 <= variance <= widest * _SPREAD**2

    def differs(self, values: np.ndarray, tolerance: float) -> bool:
        """Whether the batch is shifted beyond both chance and `tolerance`, or stretched."""
        distance, chance = self.shift(values)
        return distance > max(chance, min(tolerance, _LARGE)) or self.spread_differs(values)

    def _scores(self, values: np.ndarray) -> np.ndarray:
        z = self.scale.scores(values) / self.unit
        return z.clip(self.means.min(axis=0) - _CAP, self.means.max(axis=0) + _CAP)


def _effective_genes(residuals: np.ndarray) -> float:
    """How many independent genes would vary as these do together (Satterthwaite's rule)."""
    n, genes = residuals.shape
    products = residuals.T @ residuals if genes < n else residuals @ residuals.T
    share = np.square(products).sum() / max(np.trace(products) ** 2, 1e-300)
    return 1 / np.clip(share - 1 / n, 1 / genes, 1)
