"""Weighted patients with whitened covariates, so that no solver sees units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from omicsurv.foundations.arrays import Bools, Floats


@dataclass(frozen=True)
class Sample:
    """The patients of positive weight. `columns` is terms × patients, centred and orthonormal under the
    weights; coefficients on it become coefficients on the covariates as `to_coef @ coefficients`.
    """

    columns: Floats
    log_time: Floats
    event: Bools
    weights: Floats
    mean: Floats
    to_coef: Floats

    @cached_property
    def leverage(self) -> Floats:
        """For one unit of each patient's weight."""
        return np.einsum("ji,ji->i", self.columns, self.columns)

    def least_squares(self) -> Floats:
        """Slopes that ignore censoring."""
        return self.columns @ (self.weights * self.log_time)

    def residuals(self, coef: Floats) -> Floats:
        return self.log_time - coef @ self.columns

    def spread(self, values: Floats) -> float:
        """The weighted standard deviation."""
        share = self.weights / self.weights.sum()
        return float(np.sqrt(share @ (values - share @ values) ** 2))


def make_sample(covariates: Floats, log_time: Floats, event: Bools, weights: Floats | None = None) -> Sample:
    columns = np.array(covariates.T, dtype=float, order="C")
    weights = np.ones(len(event)) if weights is None else np.asarray(weights, dtype=float)
    if not (kept := weights > 0).all():
        columns = np.compress(kept, columns, axis=1)
        log_time, event, weights = log_time[kept], event[kept], weights[kept]
    if not event.any():
        raise ValueError("There is no event among the patients.")
    mean = columns @ weights / weights.sum()
    columns -= mean[:, None]
    spare = columns * weights
    scatter = spare @ columns.T
    length = np.sqrt(scatter.diagonal())
    if not (length > 1e-13 * np.sqrt(weights.sum()) * np.abs(mean)).all():
        raise ValueError("A covariate is constant among the patients.")
    variances, axes = np.linalg.eigh(scatter / length / length[:, None])
    if (variances < 1e-14).any():
        raise ValueError("The covariates are collinear among the patients.")
    to_coef = (axes / np.sqrt(variances)) @ axes.T / length[:, None]
    return Sample(np.matmul(to_coef.T, columns, out=spare), log_time, event, weights, mean, to_coef)
