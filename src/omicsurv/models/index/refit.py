"""Bootstrap replicates of stage 2."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.replicates import BootstrapPlan, Replicate
from omicsurv.models.index.fitting import IndexFit
from omicsurv.models.index.search import aligned


@dataclass(frozen=True)
class NewPatients:
    """Those whose curves each replicate predicts."""

    values: Floats
    strata: Ints
    times: Floats


@dataclass(frozen=True)
class IndexRefit:
    fit: IndexFit
    new: NewPatients | None

    def __call__(
        self, weights: Floats, values: Floats | None = None, new_values: Floats | None = None
    ) -> Replicate:
        """`values` and `new_values` replace the terms where stage 1 has been refitted too."""
        sample = self.fit.sample
        if values is not None:
            sample = replace(sample, covariates=sample.whiten(values[sample.rows]))
        weights = weights[sample.rows]
        if not weights @ sample.outcome.event:
            raise ValueError("The sample has no event.")
        root = self.fit.equations.solve(sample, self.fit.directions, weights)
        directions = aligned(root.directions, self.fit.directions)
        directions = _unit_variance(sample.index(directions), weights / weights.sum()) @ directions

        survival = None
        if self.new is not None:
            surface = self.fit.curves.surface(sample, directions, weights)
            index = sample.whiten(self.new.values if new_values is None else new_values) @ directions.T
            strata = sample.stratum_codes[self.new.strata]
            hazard = surface.cumulative_hazard(surface.period_ratios(index, strata), strata, self.new.times)
            survival = np.exp(-hazard * (self.new.times > 0))
        return Replicate((directions @ sample.whitening.T).ravel(), root.converged, survival=survival)

    def plan(self, terms: list[Any]) -> BootstrapPlan:
        sample, d = self.fit.sample, len(self.fit.directions)
        names = [*terms, *(f"{term} (index {number})" for number in range(2, d + 1) for term in terms)]
        estimates = pd.Series(self.fit.coef.T.ravel(), index=pd.Index(names, name="term"))
        units = np.linalg.norm(sample.whitening, axis=1)
        cosines = self.fit.directions @ np.linalg.pinv(sample.whitening / units[:, None]) / units
        strata = sample.strata[np.argsort(sample.rows)]
        return BootstrapPlan(
            self,
            estimates,
            sample.rows,
            strata,
            cosines=cosines,
            after_global_test=slice(None),
            undetermined=list(compress(terms, sample.undetermined_terms())),
        )


def _unit_variance(index: Floats, shares: Floats) -> Floats:
    centred = index - shares @ index
    covariance = (centred.T * shares) @ centred
    variances, axes = (covariance[0], np.ones((1, 1))) if len(covariance) == 1 else np.linalg.eigh(covariance)
    if variances[0] < 1e-12:
        raise ValueError("An index is constant in the sample.")
    return (axes / np.sqrt(variances)) @ axes.T
