"""The prognostic index of one training set: impute the censored times, then weigh the (α, K) grid."""

from dataclasses import dataclass, replace

import numpy as np

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.models.aft.fitting import fit_aft
from omicsurv.models.continuum.blend import Blend, best_model, last_model
from omicsurv.models.continuum.estimator import components_to_fit
from omicsurv.models.continuum.spectrum import Path
from omicsurv.models.continuum.validation import HeldOut, on_threads
from omicsurv.models.cpr_aft.calibration import calibrate
from omicsurv.models.cpr_aft.training import Cohort, Nest, Training, independent_columns

IMPUTATIONS = ("cross-fitted", "in-sample")
# A model's weight is its likelihood to this power: held-out errors are far from independent.
TEMPERING = 1 / 4


@dataclass(frozen=True)
class Recipe:
    """The models have `fewest` to `most` components.

    `shares` (α × K) and `pilot`, the shares of the model that imputes, are tuned unless they are given.
    """

    alphas: Floats
    fewest: int
    most: int
    error: str
    screen: str | None
    imputation: str | None
    average: bool
    shares: Floats | None = None
    pilot: Floats | None = None

    @property
    def searches(self) -> bool:
        return self.shares is None and (len(self.alphas) > 1 or self.fewest < self.most)

    @property
    def validates(self) -> bool:
        return self.searches or self.imputation == "cross-fitted"

    def weigh(self, press: Floats | None, patients: float) -> Floats:
        if self.shares is not None:
            return self.shares
        allowed = np.arange(1, self.most + 1) >= self.fewest
        if press is None:
            return allowed[None].astype(float)
        press = np.where(allowed, np.maximum(press, 1e-300), np.inf)
        if not self.average:
            return best_model(press)
        shares = (press.min() / press) ** (TEMPERING * patients / 2)
        return shares / shares.sum()


@dataclass(frozen=True)
class IndexFit:
    """`responses` has a row for each α."""

    blend: Blend
    responses: Floats
    press: Floats | None
    pilot: Floats | None = None

    def response(self) -> Floats:
        return self.blend.shares.sum(axis=1) @ self.responses

    def best(self) -> tuple[int, int]:
        """The row and column of the single model with the greatest share."""
        row, column = np.argwhere(best_model(1 / np.maximum(self.blend.shares, 1e-300)))[0]
        return int(row), int(column)

    def r_squared(self) -> Floats:
        """α × K: the share of each response's variance that the covariates and the components fit."""
        spectrum = self.blend.spectrum
        weights, responses = spectrum.sample.weights, self.responses.T
        total = weights @ (responses - np.average(responses, axis=0, weights=weights)) ** 2
        remainder = weights @ spectrum.adjustment.residuals(responses) ** 2
        unexplained = remainder[:, None] - np.cumsum(self.blend.path.coefficients**2, axis=1)
        return 1 - unexplained / np.maximum(total, 1e-300)[:, None]


def fit_nested(cohort: Cohort, recipe: Recipe) -> tuple[Recipe, IndexFit, Floats, Ints]:
    """The recipe as far as the rank allows, its fit, and each patient's held-out index and outer fold.

    A patient without weight is in no fold (−1): the fit to everyone else has not seen them.
    """
    nest = Nest(cohort, recipe.screen, inner=recipe.validates, outer=True)
    everyone = nest.training()
    most = components_to_fit(
        recipe.most if recipe.fewest > 1 else "auto", recipe.most, everyone.spectrum.rank
    )
    recipe = replace(recipe, fewest=min(recipe.fewest, most), most=most)
    fit = fit_index(everyone, recipe)
    held_out, folds = fit.blend.index(), np.full(len(cohort.outcome), -1)
    indices = on_threads(lambda k: fit_index(nest.training(k), recipe).blend.index(), range(len(nest.folds)))
    for fold, (rows, index) in enumerate(zip(nest.folds, indices, strict=True)):
        held_out[rows], folds[rows] = index[rows], fold
    return recipe, fit, held_out, folds


def fit_index(training: Training, recipe: Recipe) -> IndexFit:
    if recipe.imputation == "in-sample":
        return _fit_in_sample(training, recipe)
    response, pilot, press = training.log_time, None, None
    if recipe.imputation and not training.event[training.weights > 0].all():
        response, pilot = _cross_fitted(training, recipe)
    if recipe.searches:
        press = _held_out(training, response, recipe.alphas, recipe.most).press(training.weights)
    path = training.spectrum.path(response, recipe.alphas, recipe.most)
    blend = Blend(training.spectrum, path, recipe.weigh(press, training.weights.sum()))
    return IndexFit(blend, np.tile(response, (len(recipe.alphas), 1)), press, pilot)


def _cross_fitted(training: Training, recipe: Recipe) -> tuple[Floats, Floats]:
    """Impute from the covariates alone, then from them and each patient's held-out index."""
    log_time, event, weights = training.log_time, training.event, training.weights
    covariates = independent_columns(training.spectrum.sample.covariates, weights)
    response = _impute(training, covariates, recipe.error)
    held_out = _held_out(training, response, recipe.alphas, recipe.most)
    pilot = recipe.weigh(held_out.press(weights), weights.sum()) if recipe.pilot is None else recipe.pilot
    index = np.tensordot(held_out.index, pilot, 2)
    fit = calibrate(covariates, index, log_time, event, recipe.error, weights).used
    return fit.law.impute(fit.predictor(np.column_stack([covariates, index])), log_time, event), pilot


def _fit_in_sample(training: Training, recipe: Recipe) -> IndexFit:
    """Each α imputes from its own components, as many as suit PLS of the times taken as uncensored."""
    spectrum, weights = training.spectrum, training.weights
    pilot = last_model(recipe.most) if recipe.pilot is None else recipe.pilot
    if recipe.searches and recipe.fewest < recipe.most:
        pilot = best_model(
            _held_out(training, training.log_time, np.array([0.5]), recipe.most).press(weights)
        )
    count = int(pilot.argmax()) + 1
    responses, paths, presses = [], [], []
    for alpha in recipe.alphas[:, None]:
        scores = spectrum.scores(spectrum.path(training.log_time, alpha, count).rows[0])
        terms = independent_columns(np.column_stack([spectrum.sample.covariates, scores]), weights)
        responses.append(_impute(training, terms, recipe.error))
        paths.append(spectrum.path(responses[-1], alpha, recipe.most))
        if recipe.searches:
            presses.append(_held_out(training, responses[-1], alpha, recipe.most).press(weights))
    press = np.vstack(presses) if presses else None
    path = Path(np.vstack([one.rows for one in paths]), np.vstack([one.coefficients for one in paths]))
    blend = Blend(spectrum, path, recipe.weigh(press, weights.sum()))
    return IndexFit(blend, np.array(responses), press, pilot)


def _impute(training: Training, terms: Floats, error: str) -> Floats:
    fit = fit_aft(terms, training.log_time, training.event, error, training.weights)
    return fit.law.impute(fit.predictor(terms), training.log_time, training.event)


def _held_out(training: Training, response: Floats, alphas: Floats, count: int) -> HeldOut:
    assert training.validation is not None
    return training.validation.predict(response, alphas, count)
