"""What a model keeps of its training samples, to compare new ones with."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.neighbors import NearestNeighbors

from widesvm.assessment.predictor.alignment import FEWEST, align, expected_shares
from widesvm.assessment.predictor.formula import Formula
from widesvm.assessment.predictor.gene_scale import GeneScale
from widesvm.assessment.predictor.scale_check import TrainingScale

_TOLERANCE = 0.35  # of the distance between the classes
_SLIGHT = 0.25  # a shift that never matters
_MANY_GENES = 30  # with fewer, to pick the nearest samples would hide a shift
_NEARER = 1.5  # times, to another cohort than to that of the file as a whole
_COPY = 0.45  # of the distance to the nearest other patient


class Placement(NamedTuple):
    """For each new sample, the training cohort whose scale it has, and whether it is far from all.

    `shift` is the batch's distance from any mixture of the training classes.
    """

    cohorts: np.ndarray
    far: np.ndarray
    shift: float
    other_scale: bool

    @classmethod
    def unchecked(cls, samples: int) -> "Placement":
        return cls(np.full(samples, -1), np.zeros(samples, bool), 0.0, False)


@dataclass(repr=False)
class TrainingReference:
    """The training samples on a few genes, after any normaliser.

    Attributes
    ----------
    values : the panel's genes, then those that add to the broad score, then some that only watch.
    codes, cohorts : each sample's class, and its cohort if those were scaled, or else −1.
    panel, telling : how many of the first columns are the panel's, and how many tell the classes.
    scaled : `values` after the scaling of cohorts, if there was any.
    broad : the score that classifies an aligned cohort. None leaves that to the estimator.
    group_size : samples for each patient.
    sensitive : whether a slight shift counts. Clinical variables have them as patients differ.
    whole : whether a row is a sample. If not, only each column's distribution is known.
    """

    values: pd.DataFrame
    codes: np.ndarray
    cohorts: np.ndarray
    panel: int
    telling: int
    scaled: pd.DataFrame | None = None
    broad: Formula | None = None
    group_size: float = 1.0
    sensitive: bool = False
    whole: bool = True

    @property
    def inputs(self) -> pd.DataFrame:
        """As the estimator saw them."""
        return self.values if self.scaled is None else self.scaled

    def aligned(self, new: pd.DataFrame, shares: np.ndarray | None = None) -> pd.DataFrame:
        """A cohort with those class shares, on the scale of `inputs`."""
        if shares is None or not self.whole:
            shares = expected_shares(self.codes)
        return align(new, self.inputs, self.codes, shares)

    def place(self, new: pd.DataFrame) -> Placement:
        """The genes that `new` lacks are passed over."""
        genes = self._shared(new)
        values = new[genes].to_numpy(float)
        if not len(genes):
            return Placement.unchecked(len(new))
        cohorts = np.unique(self.cohorts[self.cohorts >= 0] if self.cohorts.max() >= 0 else -1)
        tries = [self._against(cohort, values, genes) for cohort in cohorts]
        best = min((placed for placed, _ in tries), key=lambda p: (p.other_scale, p.shift))
        # The file may hold samples from several of the training cohorts.
        distances = np.array([each for _, each in tries])
        strays = distances[cohorts == best.cohorts[0]] > _NEARER * distances.min(axis=0)
        several = len(genes) >= _MANY_GENES and strays.any() and not best.other_scale
        if len(cohorts) == 1 or not (several or best.other_scale or best.far.any()):
            return best
        nearest = cohorts[distances.argmin(axis=0)]
        far, shifted = np.zeros((2, len(values)), bool)
        for cohort in np.unique(nearest):
            rows = nearest == cohort
            part = self._against(cohort, values[rows], genes)[0]
            far[rows], shifted[rows] = part.far | part.other_scale, part.other_scale
        mixed = Placement(nearest, far, best.shift, bool(shifted.mean() > 0.1))
        if several and not mixed.other_scale:
            return mixed
        return min(best, mixed, key=lambda p: (p.other_scale, p.far.sum()))

    def guesses_cohort(self, new: pd.DataFrame) -> bool:
        """Whether `place` has too little to tell the training cohorts apart."""
        few = len(new) < FEWEST and len(self._shared(new)) < _MANY_GENES
        return few and self.scaled is not None

    def _against(
        self, cohort: int, values: np.ndarray, genes: pd.Index
    ) -> tuple[Placement, np.ndarray]:
        """Judged on the panel, and on all the genes at hand. Also each sample's distance."""
        rows, at = self.cohorts == cohort, self.values.columns.get_indexer(genes)
        training = self.values.to_numpy(float)[rows][:, at]
        widths = sorted({int(np.sum(at < self.panel)), len(at)} - {0})
        scales = [TrainingScale(training[:, :w], self.codes[rows], self.group_size) for w in widths]
        views = [(scale, values[:, :width]) for scale, width in zip(scales, widths, strict=True)]
        distances = np.array([scale.distances(part) / scale.lone_limit for scale, part in views])
        far = distances.max(axis=0) > 1
        most = far.mean() > 0.5
        kept = np.ones(len(far), bool) if most else ~far
        apart = scales[-1].separation()[at < self.telling]
        tolerance = np.inf
        if self.sensitive and len(apart):
            tolerance = max(_TOLERANCE * np.sqrt(np.square(apart).mean()), _SLIGHT)

        def differs(rows: np.ndarray) -> bool:
            return any(scale.differs(part[rows], tolerance) for scale, part in views)

        # Patients of a kind that training never saw move the mean too, but leave the others be.
        usual = distances[-1] * scales[-1].lone_limit <= scales[-1].usual
        two_kinds = len(at) >= _MANY_GENES and usual.sum() >= FEWEST and 0.25 < usual.mean() < 0.75
        other = most or (differs(kept) and (not two_kinds or differs(usual)))
        shift = max(scale.shift(part[kept])[0] for scale, part in views)
        return Placement(np.full(len(far), cohort), far, shift, bool(other)), distances[-1]

    def seen(self, new: pd.DataFrame) -> np.ndarray | None:
        """Which samples were trained on, even if rescaled since. None if that cannot be told."""
        genes = self._shared(new)
        training = self.values[genes]
        if not self.whole or _chance_of_a_match(training) * len(training) * len(new) > 0.01:
            return None
        found = np.zeros(len(new), bool)
        for cohort in np.unique(self.cohorts):
            own = training[self.cohorts == cohort].drop_duplicates()
            if len(own) < 2:
                continue
            scale = GeneScale.of(own.to_numpy(float), np.ones(len(own)))
            versions = [own, new[genes]]
            if len(new) >= FEWEST and len(genes) >= FEWEST:
                versions.append(align(new, own, np.zeros(len(own), int), np.ones(1))[genes])
            known, *others = (np.nan_to_num(scale.scores(v.to_numpy(float))) for v in versions)
            index = NearestNeighbors(n_neighbors=1).fit(known)
            apart = index.kneighbors()[0][:, 0]
            # With few genes that vary, a stranger comes close by chance.
            varying = max(np.sum(1 - (known == np.median(known, axis=0)).mean(axis=0)), 1)
            limits = np.minimum(apart, np.median(apart)) * min(1e-5 ** (1 / varying), _COPY)
            for distance, nearest in map(index.kneighbors, others):
                found |= distance[:, 0] < limits[nearest[:, 0]]
        return found

    def _shared(self, new: pd.DataFrame) -> pd.Index:
        present = new.reindex(columns=self.values.columns).notna().any()
        return self.values.columns[present & self.values.notna().any()]


def _chance_of_a_match(values: pd.DataFrame) -> float:
    """That two patients both have the commonest value of every gene."""
    n, repeats = (
        len(values),
        [gene.value_counts(dropna=False).max() - 1 for _, gene in values.items()],
    )
    return float(np.prod(np.maximum(repeats, 1 / n) / (n - 1)))


def reference_of_scaler(scaler: Any, genes: pd.Index) -> TrainingReference | None:
    """What can be made of a model without one: each gene's distribution, as its scaler holds it."""
    if hasattr(scaler, "quantiles_"):
        values = scaler.quantiles_
    elif hasattr(scaler, "mean_"):
        values = scaler.mean_ + scaler.scale_ * ndtri((np.arange(100)[:, None] + 0.5) / 100)
    else:
        return None
    alike = np.zeros(len(values), int)
    table = pd.DataFrame(values, columns=genes)
    return TrainingReference(table, alike, alike - 1, len(genes), len(genes), whole=False)
