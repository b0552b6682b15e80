"""The prognostic index of a training set: impute the censored times, then weigh the (α, K) grid."""

from dataclasses import dataclass, replace

import numpy as np

from omicsurv._kernels.threads import on_threads
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.redundancy import independent_columns
from omicsurv.models.aft.fitting import fit_aft
from omicsurv.models.continuum.blend import Blend, best_model, last_model
from omicsurv.models.continuum.estimator import components_to_fit
from omicsurv.models.continuum.spectrum import Path
from omicsurv.models.continuum.validation import HeldOut
from omicsurv.models.cpr_aft.calibration import calibrate
from omicsurv.models.cpr_aft.recipe import Mix, Recipe
from omicsurv.models.cpr_aft.response import RESPONSES, LogTimes
from omicsurv.models.cpr_aft.training import Cohort, Nest, Training

IMPUTATIONS = ("cross-fitted", "in-sample")


@dataclass(frozen=True)
class IndexFit:
    """`responses` has a row for each α. `tuned` repeats this fit without any search."""

    blend: Blend
    responses: Floats
    press: Floats | None
    tuned: Recipe

    def response(self) -> Floats:
        return self.blend.shares.sum(axis=1) @ self.responses

    def r_squared(self) -> Floats:
        """α × K: the share of each response's variance that the covariates and the components fit."""
        spectrum = self.blend.spectrum
        weights, responses = spectrum.sample.weights, self.responses.T
        total = weights @ (responses - np.average(responses, axis=0, weights=weights)) ** 2
        remainder = weights @ spectrum.adjustment.residuals(responses) ** 2
        unexplained = remainder[:, None] - np.cumsum(self.blend.path.coefficients**2, axis=1)
        return 1 - unexplained / np.maximum(total, 1e-300)[:, None]


@dataclass(frozen=True)
class NestedFit:
    """`held_out` is each patient's index, free of the covariates, from the fit without their fold.

    A patient without weight is in no fold (−1): the fit to `everyone` has not seen them.
    `overlap_variance` is the folds' jackknife for the slopes of the index on the covariates, as ω varies.
    """

    everyone: IndexFit
    held_out: Floats
    folds: Ints
    overlap_variance: Floats


def fit_nested(cohort: Cohort, recipe: Recipe) -> NestedFit:
    nest = Nest(cohort, recipe.screen, inner=recipe.validates, outer=True)
    everyone = nest.training()
    asked = recipe.most if recipe.fewest > 1 else "auto"
    most = components_to_fit(asked, recipe.most, everyone.spectrum.rank)
    recipe = replace(recipe, fewest=min(recipe.fewest, most), most=most)
    fit = fit_index(everyone, recipe)
    held_out, folds = fit.blend.index(), np.full(len(cohort.outcome), -1)

    def without(fold: int) -> tuple[Floats, Floats]:
        blend = fit_index(nest.training(fold), recipe).blend
        raw = blend.raw_index()
        return blend.spectrum.adjustment.residuals(raw), everyone.spectrum.adjustment.coefficients(raw)[1]

    indices, overlaps = zip(*on_threads(without, range(len(nest.folds))), strict=True)
    for fold, (rows, index) in enumerate(zip(nest.folds, indices, strict=True)):
        held_out[rows], folds[rows] = index[rows], fold
    return NestedFit(fit, held_out, folds, (len(overlaps) - 1) * np.var(overlaps, axis=0))


def fit_index(training: Training, recipe: Recipe) -> IndexFit:
    target = RESPONSES[recipe.response](training.log_time, training.event, training.weights)
    responses, pilot = [target.observed], None
    if recipe.imputation and not training.event[training.weights > 0].all():
        impute = _cross_fitted if recipe.imputation == "cross-fitted" else _in_sample
        responses, pilot = impute(training, recipe, target)
    # One response serves every α, or each α has its own.
    tasks = list(zip(responses, np.split(recipe.alphas, len(responses)), strict=True))
    path = Path.joined([training.spectrum.path(*task, recipe.most) for task in tasks])
    held_out, press = None, None
    if recipe.searches:
        held_out = HeldOut.joined([training.held_out(*task, recipe.most) for task in tasks])
        press = held_out.press(training.weights)
    mix = recipe.weigh(held_out, training.weights)
    return IndexFit(
        Blend(training.spectrum, path, mix.shares, mix.stretch),
        np.repeat(responses, len(recipe.alphas) // len(responses), axis=0),
        press,
        replace(recipe, mix=mix, pilot=pilot),
    )


def _cross_fitted(training: Training, recipe: Recipe, target: LogTimes) -> tuple[list[Floats], Mix]:
    """Impute from the covariates alone, then from them and each patient's held-out index."""
    outcome, weights = (training.log_time, training.event), training.weights
    covariates = independent_columns(training.spectrum.sample.covariates, weights)
    start = target.imputed(fit_aft(covariates, *outcome, recipe.error, weights), covariates)
    held_out = training.held_out(start, recipe.alphas, recipe.most)
    pilot = recipe.pilot or recipe.weigh(held_out, weights)
    index = np.tensordot(held_out.index, pilot.shares * pilot.stretch, 2)
    fit = calibrate(covariates, index, *outcome, recipe.error, weights).used
    return [target.imputed(fit, np.column_stack([covariates, index]))], pilot


def _in_sample(training: Training, recipe: Recipe, target: LogTimes) -> tuple[list[Floats], Mix]:
    """Each α imputes from its own components, as many as suit PLS of the times taken as uncensored."""
    spectrum, weights = training.spectrum, training.weights
    pilot = recipe.pilot or Mix(last_model(recipe.most))
    if recipe.searches and recipe.fewest < recipe.most:
        pilot = Mix(
            best_model(training.held_out(target.observed, np.array([0.5]), recipe.most).press(weights))
        )
    responses = []
    for components in spectrum.path(target.observed, recipe.alphas, int(pilot.shares.argmax()) + 1).rows:
        terms = np.column_stack([spectrum.sample.covariates, spectrum.scores(components)])
        terms = independent_columns(terms, weights)
        fit = fit_aft(terms, training.log_time, training.event, recipe.error, weights)
        responses.append(target.imputed(fit, terms))
    return responses, pilot
