"""One bootstrap replicate of a fitted (A)CPR-AFT model."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.columns import Design
from omicsurv.foundations.replicates import Replicate
from omicsurv.models.cpr_aft.calibration import FOLD_DEPENDENCE, calibrate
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
        calibration = calibrate(
            cohort.sample.covariates,
            self.held_out,
            cohort.log_time,
            cohort.outcome.event,
            recipe.error,
            weights,
        )
        if self.whole:
            nest = Nest(cohort.reweighted(weights), recipe.screen, inner=recipe.validates, outer=False)
            index = GeneIndex.of(fit_index(nest.training(), recipe).blend)
            by_gene = index.by_gene(cohort.sample.genes.values.shape[1])
            shrunken = {name: values[:, None] for name, values in by_gene.items()}
        fit, survival = calibration.used, None
        if self.curves is not None:
            new, times = self.curves
            # The covariates' coefficients allow for the fitted index's clinical part, not this one's.
            shift = self.index.clinical_part(new.covariates) - index.clinical_part(new.covariates)
            predictor = fit.predictor(np.column_stack([new.covariates, index(new.genes) + shift]))
            survival = np.exp(-fit.law.cumulative_hazard(predictor, times))
        # Resampling a fixed index misses the dependence between its folds.
        slope = self.slope + FOLD_DEPENDENCE * (calibration.free_slope - self.free_slope)
        return Replicate(np.append(fit.coef[:-1], max(slope, 0.0)), fit.converged, shrunken, survival)
