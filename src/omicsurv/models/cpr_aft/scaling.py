"""The divisor of each gene: its standard deviation, or only the part of it that other genes do not share."""

from dataclasses import replace

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.columns import Columns
from omicsurv.foundations.errors import listed, notify
from omicsurv.models.continuum.genes import Genes, Scaling, weighted_moments
from omicsurv.models.continuum.spectrum import Sample, Spectrum

SCALES = ("total", "unique")
# The leading tenth of the principal components stand for what genes share.
SHARED_PART = 10
# Added to each gene's unique share of variance, so that none gets a boundless weight.
UNIQUE_FLOOR = 0.05


def gene_scaling(columns: Columns, values: Floats, weights: Floats, scale: str) -> Scaling:
    """From the patients of weight 1; the others have weight 0."""
    mean, sd = columns.gene_mean, columns.gene_sd
    if not weights.all():
        mean, sd = weighted_moments(values, weights)
        if not (sd := sd * columns.usable * np.sqrt(weights.sum() / (weights.sum() - 1))).any():
            raise ValueError("Every gene is constant among the patients who were followed up.")
    scaling = Scaling.of(mean, sd)
    return scaling if scale == "total" else _by_unique_variance(Genes(values, scaling), weights)


def _by_unique_variance(genes: Genes, weights: Floats) -> Scaling:
    """Factor analysis's scaling of standardised genes: equal noise, in place of equal variance."""
    spectrum = Spectrum(Sample.of(genes, np.empty((len(weights), 0)), weights))
    eigenvalues = spectrum.eigenvalues
    # Tied components are taken all or none, since their order is arbitrary.
    count = int((eigenvalues > eigenvalues[spectrum.rank // SHARED_PART] * (1 + 1e-9)).sum())
    if not count:
        return genes.scaling
    loadings = spectrum.gene_weights(np.eye(count, spectrum.rank) * eigenvalues)
    shared = np.einsum("jk,jk->j", loadings, loadings) / (weights.sum() - 1)
    return replace(genes.scaling, scale=genes.scaling.scale / np.sqrt(1 + UNIQUE_FLOOR - shared))


def within_reach(values: Floats, columns: Columns, n_training: int) -> Floats:
    """Hold new values within √n standard deviations, the furthest that a training value can lie.

    A gene that hardly varied in training would otherwise decide a patient's whole prediction.
    """
    reach = np.where(columns.usable, np.sqrt(n_training) * columns.gene_sd, np.inf)
    low, high = columns.gene_mean - reach, columns.gene_mean + reach
    if not (wild := (values.min(axis=0) < low) | (values.max(axis=0) > high)).any():
        return values
    notify(
        f"Gene(s) {listed(columns.genes[wild])} have values far beyond any in training. These were held at "
        f"{np.sqrt(n_training):.0f} standard deviations from the mean."
    )
    return values.clip(low, high)
