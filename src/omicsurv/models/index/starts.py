"""Starting directions, from the data alone."""

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.models.index.cox_link import cox_slope
from omicsurv.models.index.exposure import expose
from omicsurv.models.index.sample import Sample

TIME_SLICES = 3


def contrast_directions(sample: Sample, known: Floats) -> Floats:
    """Unit rows, orthogonal to `known`, along which events differ most from their risk sets.

    Means by slice of time find effects that change sign; second moments find U shapes and interactions.
    """
    index = sample.index(known)
    residuals = expose(sample, index, cox_slope(sample, index) if len(known) else np.empty(0)).residuals()
    covariates = sample.bounded_covariates()
    beyond = np.eye(covariates.shape[1]) - known.T @ known
    means, moments = np.zeros((2, *beyond.shape))
    for periods in np.array_split(residuals, TIME_SLICES, axis=1):
        weighted = covariates.T * periods.sum(axis=1)
        mean, moment = weighted.sum(axis=1), weighted @ covariates
        means += np.outer(mean, mean)
        moments += moment @ moment
    total = (covariates.T * residuals.sum(axis=1)) @ covariates
    # The shift keeps the known directions last even when no contrast is left.
    contrasts = beyond @ np.array([means, moments + total @ total]) @ beyond + beyond
    return np.linalg.eigh(contrasts)[1][:, :, -1]
