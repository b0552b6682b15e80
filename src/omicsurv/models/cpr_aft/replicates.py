"""One bootstrap replicate of a fitted (A)CPR-AFT model."""

from dataclasses import dataclass, replace

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.columns import Design
from omicsurv.foundations.replicates import Replicate
from omicsurv.models.continuum.spectrum import Adjustment
from omicsurv.models.cpr_aft.calibration import FOLD_DEPENDENCE
from omicsurv.models.cpr_aft.gene_index import GeneIndex
from omicsurv.models.cpr_aft.index import fit_index
from omicsurv.models.cpr_aft.recipe import Recipe
from omicsurv.models.cpr_aft.training import Cohort, Nest


@dataclass(frozen=True)
class Refit:
    """Refits the AFT model to the held-out index as it stands and, with `whole`, the gene weights too.

    `free_slope` is the fitted `slope` before it was held at 0 or above.
    """

    cohort: Cohort
    adjustment: Adjustment  # over the whole cohort, not the resample
    recipe: Recipe
    whole: bool
    index: GeneIndex
    held_out: Floats
    slope: float
    free_slope: float
    curves: tuple[Design, Floats] | None

    def __call__(self, weights: Floats) -> Replicate:
        cohort, recipe, index, shrunken = self.cohort, self.recipe, self.index, {}
        weights = weights * cohort.sample.weights
        calibration = cohort.calibrated(self.held_out, recipe.error, weights)
        if self.whole:
            nest = Nest(cohort.reweighted(weights), recipe.screen, inner=recipe.validates, outer=False)
            index = GeneIndex.of(fit_index(nest.training(), recipe).blend, self.adjustment)
            by_gene = index.by_gene(cohort.sample.genes.values.shape[1])
            shrunken = {name: values[:, None] for name, values in by_gene.items()}
        fit, survival = calibration.used, None
        # The AFT fit allows for the fitted index's overlap with the covariates, not for this one's.
        shift = fit.coef[-1] * (self.index.overlap - index.overlap)
        fit = replace(fit, intercept=fit.intercept + shift[0], coef=fit.coef + np.append(shift[1:], 0.0))
        if self.curves is not None:
            new, times = self.curves
            predictor = fit.predictor(np.column_stack([new.covariates, index(new.genes)]))
            survival = np.exp(-fit.law.cumulative_hazard(predictor, times))
        # Resampling a fixed index misses the dependence between its folds.
        slope = self.slope + FOLD_DEPENDENCE * (calibration.free_slope - self.free_slope)
        return Replicate(np.append(fit.coef[:-1], max(slope, 0.0)), fit.converged, shrunken, survival)
