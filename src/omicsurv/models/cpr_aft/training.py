"""The training sets of a nested cross-validation: screened, decomposed and ready for any response."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from omicsurv._kernels.threads import on_threads
from omicsurv.foundations.arrays import Bools, Floats, Ints
from omicsurv.foundations.columns import Columns, Design
from omicsurv.foundations.folds import canonical_order, originals
from omicsurv.foundations.outcome import Outcome
from omicsurv.foundations.redundancy import independent_columns
from omicsurv.models.continuum.genes import Genes
from omicsurv.models.continuum.spectrum import Adjustment, Sample, Spectrum
from omicsurv.models.continuum.validation import Folds, HeldOut, LeaveOneOut, fold_rows
from omicsurv.models.cpr_aft.calibration import Calibration, calibrate
from omicsurv.models.cpr_aft.scaling import gene_scaling
from omicsurv.models.screening import screen_genes

N_FOLDS = 5
MAX_LEAVE_ONE_OUT = 500
SCREENING_LEVEL, FEWEST_SCREENED = 0.05, 20


@dataclass(frozen=True)
class Cohort:
    """All the patients, with their canonical `order` and the `original` of which each is a copy."""

    sample: Sample
    outcome: Outcome
    log_time: Floats
    order: Ints
    original: Ints

    @classmethod
    def of(cls, columns: Columns, design: Design, outcome: Outcome, scale: str) -> "Cohort":
        covariates, weights = design.covariates, outcome.informative.astype(float)
        times, needed = outcome.time[outcome.event], max(N_FOLDS, covariates.shape[1] + 3)
        if len(times) < needed:
            raise ValueError(f"There are {len(times)} event(s); this model needs at least {needed}.")
        if times.min() == times.max():
            raise ValueError("All events are tied at one time, so the law of the times cannot be estimated.")
        log_time = outcome.log_time()
        genes = Genes(design.genes, gene_scaling(columns, design.genes, weights, scale))
        sample = Sample.of(genes, covariates, weights)
        leverage = np.square(Adjustment(covariates, np.ones(len(weights))).basis).sum(axis=1)
        summary = sample.row_summary() + leverage
        return cls(sample, outcome, log_time, canonical_order(summary, outcome), originals(summary, outcome))

    def reweighted(self, weights: Floats) -> "Cohort":
        return replace(self, sample=self.sample.reweighted(weights))

    def calibrated(
        self, index: Floats, error: str, weights: Floats, *, inference: bool = False
    ) -> Calibration:
        covariates, event = self.sample.covariates, self.outcome.event
        return calibrate(covariates, index, self.log_time, event, error, weights, inference=inference)

    def folds(self) -> list[Bools]:
        weights = self.sample.weights
        with_copies: np.ndarray = np.bincount(self.original, weights, len(weights))
        return [rows[self.original] & (weights > 0) for rows in fold_rows(self.order, with_copies, N_FOLDS)]


@dataclass(frozen=True)
class Training:
    """The patients with weight in `spectrum`. `validation` predicts each of them from the others."""

    spectrum: Spectrum
    validation: LeaveOneOut | Folds | None
    log_time: Floats
    event: Bools

    @property
    def weights(self) -> Floats:
        return self.spectrum.sample.weights

    def held_out(self, response: Floats, alphas: Floats, count: int) -> HeldOut:
        assert self.validation is not None
        return self.validation.predict(response, alphas, count)


class Nest:
    """Gives the training set that lacks any one outer fold, or none.

    Where leaving out single patients is too slow, or the screen would have to be repeated for each, the
    other outer folds serve as the inner ones. Each pair of folds is then left out once: 16 screens and
    decompositions in all, where separate inner folds would need 36 or more.
    """

    def __init__(self, cohort: Cohort, screen: str | None, *, inner: bool, outer: bool) -> None:
        self._cohort, self._screen, self._inner = cohort, screen, inner
        self.folds = cohort.folds()
        self._spectra: dict[frozenset[int], Spectrum] = {}
        if inner and (screen or np.count_nonzero(cohort.sample.weights) > MAX_LEAVE_ONE_OUT):
            sizes = range(3 if outer else 2)
            keys = [frozenset(key) for size in sizes for key in combinations(range(len(self.folds)), size)]
            self._spectra = dict(zip(keys, on_threads(self._decompose, keys), strict=True))

    def training(self, fold: int | None = None) -> Training:
        left_out = frozenset([] if fold is None else [fold])
        validation: LeaveOneOut | Folds | None
        if self._spectra:
            spectrum = self._spectra[left_out]
            others = [other for other in range(len(self.folds)) if other != fold]
            validation = Folds([(self.folds[other], self._spectra[left_out | {other}]) for other in others])
        else:
            spectrum = self._decompose(left_out)
            validation = LeaveOneOut(spectrum) if self._inner else None
        return Training(spectrum, validation, self._cohort.log_time, self._cohort.outcome.event)

    def _decompose(self, left_out: frozenset[int]) -> Spectrum:
        sample, rows = self._cohort.sample, np.zeros(len(self._cohort.outcome), dtype=bool)
        for fold in left_out:
            rows |= self.folds[fold]
        if self._screen is None:
            return Spectrum(sample.without(rows))
        weights = sample.weights * ~rows
        genes = _screened(self._cohort, weights, self._screen)
        return Spectrum(Sample.of(genes, sample.covariates, weights))


def _screened(cohort: Cohort, weights: Floats, method: str) -> Genes:
    genes, covariates = cohort.sample.genes, independent_columns(cohort.sample.covariates, weights)
    p = screen_genes(genes.values, cohort.outcome, covariates, method, weights).p[genes.scaling.columns]
    kept = (p < SCREENING_LEVEL) | (p <= np.sort(p)[:FEWEST_SCREENED][-1])
    return Genes(genes.values, genes.scaling.select(kept))
