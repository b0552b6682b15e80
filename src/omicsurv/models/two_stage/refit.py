"""Bootstrap replicates of both stages."""

from dataclasses import dataclass, replace
from typing import Any

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.columns import Design
from omicsurv.foundations.replicates import Replicate
from omicsurv.models.index.refit import IndexRefit
from omicsurv.models.two_stage.terms import Terms


@dataclass(frozen=True)
class TwoStageRefit:
    stage_one: Any
    stage_two: IndexRefit
    terms: Terms
    covariates: Floats
    strata: Ints
    new: Design | None

    def __call__(self, weights: Floats) -> Replicate:
        first, factors, new_factors = self.stage_one.factors(weights, self.new)
        values, new_values = self.terms.values(factors, self.covariates, self.strata), None
        if self.new is not None:
            new_values = self.terms.values(new_factors, self.new.covariates, self.new.strata)
        second = self.stage_two(weights, values, new_values)
        return replace(second, converged=first.converged and second.converged, shrunken=first.shrunken)
