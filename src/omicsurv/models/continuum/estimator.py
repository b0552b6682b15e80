"""Continuum power regression for an uncensored response."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils.validation import column_or_1d

from omicsurv._kernels.threads import computing, on_threads
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.clinical_columns import MAX_MAGNITUDE
from omicsurv.foundations.columns import Columns, Design, learn_columns
from omicsurv.foundations.errors import check_choice, check_number, listed, notify
from omicsurv.foundations.estimator import Estimator
from omicsurv.foundations.folds import canonical_order
from omicsurv.foundations.replicates import BootstrapPlan, CurveRequest, Replicate
from omicsurv.models.continuum.blend import Blend, best_model, last_model
from omicsurv.models.continuum.genes import Genes, Scaling, weighted_moments
from omicsurv.models.continuum.spectrum import Sample, Spectrum
from omicsurv.models.continuum.validation import MAX_LEAVE_ONE_OUT, Folds, LeaveOneOut, fold_rows

MAX_COMPONENTS = 1000


class ContinuumRegression(RegressorMixin, Estimator):
    """Continuum power regression: PLS on a matrix whose singular values are raised to α/(1 − α).

    Parameters
    ----------
    alpha : float from 0 to 1, default=0.5
        0 is minimum-norm least squares, 0.5 is PLS and 1 is principal components regression.
    n_components : int or "auto", default="auto"
        "auto" takes the least PRESS: exact leave-one-out up to 2,000 patients, ten folds beyond.
    max_components : int, default=15
        The most that "auto" tries.
    scale : bool, default=True
        Give each gene unit variance. This is done once, not in each fold.
    covariates : list of column names or positions, optional
        Columns that enter unshrunk, beside the components.
    gene_transform : {"log2", "log-cpm"}, optional
        Applied to the genes in training and in prediction.

    Attributes
    ----------
    coef_, vip_ : ndarray of shape (n_genes,)
        Coefficients in the genes' own units, and variable importance in projection.
    covariate_coef_ : ndarray of shape (n_terms,)
    intercept_ : float
    n_components_ : int
    press_ : ndarray or None
        Under "auto", entry K − 1 is the held-out sum of squares with K components.
    """

    def __init__(
        self,
        alpha: float = 0.5,
        n_components: int | str = "auto",
        *,
        max_components: int = 15,
        scale: bool = True,
        covariates: Any = None,
        gene_transform: str | None = None,
    ) -> None:
        self.alpha = alpha
        self.n_components = n_components
        self.max_components = max_components
        self.scale = scale
        self.covariates = covariates
        self.gene_transform = gene_transform

    @computing()
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to a numeric response. A whole-number weight repeats the patient, who is left out whole."""
        check_number("alpha", self.alpha, 0, 1)
        check_components(self.n_components, self.max_components)
        check_choice("scale", self.scale, [True, False])
        columns, design = learn_columns(X, covariates=self.covariates, gene_transform=self.gene_transform)
        response = _check_numbers("y", y, design.patients)
        sample = self._sample(columns, design, sample_weight)
        spectrum, alphas = Spectrum(sample), np.array([self.alpha], dtype=float)
        count = components_to_fit(self.n_components, self.max_components, spectrum.rank)

        press, shares = None, last_model(count)
        if self.n_components == "auto":
            validation: LeaveOneOut | Folds
            if np.count_nonzero(sample.weights) <= MAX_LEAVE_ONE_OUT:
                validation = LeaveOneOut(spectrum)
            else:
                folds = fold_rows(_order(sample, response), sample.weights)
                validation = Folds(on_threads(lambda rows: (rows, Spectrum(sample.without(rows))), folds))
            press = validation.predict(response, alphas, count).press(sample.weights)
            shares = best_model(press)
        blend = Blend(spectrum, spectrum.path(response, alphas, count), shares)

        self.coef_, self.vip_, self.intercept_, self.covariate_coef_ = _coefficients(blend, response)
        self.n_components_ = int(shares.argmax()) + 1
        self.press_ = None if press is None else press[0]
        self._case_weights = None if sample_weight is None else sample.weights
        self._finish(columns, design, y)
        return self

    @computing()
    def predict(self, X: Any, *, allow_missing_genes: bool = False) -> Floats:
        """The predicted response."""
        design = self._design(X, allow_missing_genes)
        return design.genes @ self.coef_ + design.covariates @ self.covariate_coef_ + self.intercept_

    def _sample(self, columns: Columns, design: Design, sample_weight: Any) -> Sample:
        weights: Floats
        weights, mean, sd = np.ones(len(design.patients)), columns.gene_mean, columns.gene_sd
        if sample_weight is not None:
            weights = _check_numbers("sample_weight", sample_weight, design.patients)
            if (weights < 0).any() or np.count_nonzero(weights) < 2:
                raise ValueError("Sample weights must not be negative, nor zero for all but 1 sample.")
            mean, sd = weighted_moments(design.genes, weights)
            if not (sd := sd * columns.usable).any():
                raise ValueError("Every gene is constant among the patients with weight.")
        # Unscaled genes share one divisor, which changes no result but keeps their products in range.
        scaling = Scaling.of(mean, sd if self.scale else sd.max() * (sd > 0))
        return Sample.of(Genes(design.genes, scaling), design.covariates, weights)

    def _bootstrap_plan(self, X: Any, y: Any, refit: str, curves: CurveRequest | None) -> BootstrapPlan:
        if curves is not None or refit != "all":
            raise ValueError("ContinuumRegression has no survival stage: use refit='all', without curves.")
        design = self._design(X)
        response = _check_numbers("y", y, design.patients)
        sample = self._sample(self.columns_, design, self._case_weights)
        return BootstrapPlan(
            _Refit(sample, response, float(self.alpha), self.n_components_),
            pd.Series(self.covariate_coef_, index=self.columns_.terms),
            _order(sample, response),
            shrunken=gene_tables(self.columns_.genes, self.coef_, self.vip_),
        )


@dataclass(frozen=True)
class _Refit:
    sample: Sample
    response: Floats
    alpha: float
    count: int

    def __call__(self, weights: Floats) -> Replicate:
        if np.count_nonzero(weights := weights * self.sample.weights) < 2:
            raise ValueError("The sample holds fewer than 2 patients.")
        spectrum = Spectrum(self.sample.reweighted(weights))
        path = spectrum.path(self.response, np.array([self.alpha]), self.count)
        coef, vip, _, slopes = _coefficients(Blend(spectrum, path, last_model(self.count)), self.response)
        return Replicate(slopes, shrunken={"coef": coef[:, None], "vip": vip[:, None]})


def check_components(n_components: Any, max_components: Any) -> None:
    check_number("n_components", n_components, 1, MAX_COMPONENTS, whole=True, words=["auto"])
    check_number("max_components", max_components, 1, MAX_COMPONENTS, whole=True)


def components_to_fit(n_components: int | str, max_components: int, rank: int) -> int:
    """The length of the path: what was asked for, as far as the data allow."""
    if not rank:
        raise ValueError("The genes do not vary once the covariates are taken out.")
    if isinstance(n_components, str):
        return min(max_components, rank)
    if n_components > rank:
        notify(f"n_components is {n_components}, but the genes have rank {rank}; that many were used.")
    return min(n_components, rank)


def gene_tables(genes: pd.Index, coef: Floats, vip: Floats) -> dict[str, pd.DataFrame]:
    """The shrunken quantities of a bootstrap plan."""
    return {
        name: pd.DataFrame({name: values}, index=genes) for name, values in [("coef", coef), ("vip", vip)]
    }


def _coefficients(blend: Blend, response: Floats) -> tuple[Floats, Floats, float, Floats]:
    """Gene coefficients, VIP, the intercept and the covariates' slopes, all in the units of X."""
    genes = blend.spectrum.sample.genes
    scaling, n_genes = genes.scaling, genes.values.shape[1]
    weights, vip = blend.coefficients_and_vip()
    intercept, slopes = blend.spectrum.adjustment.coefficients(response - blend.raw_index())
    coef = weights * scaling.scale
    return (
        scaling.spread(coef, n_genes),
        scaling.spread(vip, n_genes),
        intercept - float(scaling.mean @ coef),
        slopes,
    )


def _order(sample: Sample, response: Floats) -> Ints:
    order = canonical_order(sample.row_summary())
    return order[np.argsort(response[order], kind="stable")]


def _check_numbers(name: str, values: Any, patients: pd.Index) -> Floats:
    if getattr(getattr(values, "dtype", None), "names", None):
        raise ValueError(f"{name} must be plain numbers. For a censored outcome, use ACPRAFT.")
    numbers = np.array(column_or_1d(values, warn=True), dtype=float)
    if len(numbers) != len(patients):
        raise ValueError(f"X has {len(patients)} patients but {name} has {len(numbers)}.")
    if (faulty := ~(np.abs(numbers) < MAX_MAGNITUDE)).any():
        raise ValueError(f"{name} is NaN, infinite or too large for patient(s) {listed(patients[faulty])}.")
    return numbers
