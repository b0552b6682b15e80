"""The paper's validated information criterion, which is reported but decides nothing."""

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.models.index.equations import Equations
from omicsurv.models.index.sample import Sample


def validated_information(sample: Sample, directions: Floats) -> float:
    """VIC(d), on the whitened covariates; lower is better.

    The fit is widened by one index in two ways that keep its span, and the published estimating
    function is evaluated there. The covariates go in falling order of their weight in the fit.
    """
    (d, p), n = directions.shape, len(sample)
    penalty = p * d * np.log(n)
    if d + 1 >= p:
        return float(penalty)
    order = np.argsort(-np.linalg.norm(directions, axis=0))
    lower = (np.linalg.pinv(directions[:, order[:d]]) @ directions[:, order[d:]]).T
    kernel = Equations(1.0, published=True).on(sample, d + 1)
    misfit = 0.0
    for extra in (np.ones((p - d - 1, 1)), np.zeros((p - d - 1, 1))):
        wider = np.vstack([np.eye(d + 1), np.hstack([lower[1:] - extra * lower[0], extra])])
        length = np.linalg.norm(wider, axis=0)
        _, slopes, residuals, _ = kernel.terms(np.ascontiguousarray((wider / length)[np.argsort(order)].T))
        misfit += np.sum(((slopes / length).T @ residuals[:, order[d + 1 :]] / n) ** 2)
    return float(np.sqrt(n) / 2 * misfit + penalty)
