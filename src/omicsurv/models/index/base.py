"""What IndexSurvival and FactorSurvival share: predictions and inference from a fitted stage 2."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from omicsurv._kernels.threads import computing
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.columns import Design
from omicsurv.foundations.curves import check_times
from omicsurv.foundations.errors import check_choice, check_number
from omicsurv.foundations.estimator import SurvivalEstimator
from omicsurv.foundations.outcome import Outcome
from omicsurv.foundations.replicates import CurveRequest
from omicsurv.models.index.covariance import coefficient_covariance
from omicsurv.models.index.fitting import IndexFit
from omicsurv.models.index.global_test import global_p
from omicsurv.models.index.refit import IndexRefit, NewPatients
from omicsurv.models.index.summary import coefficient_table

MAX_INDICES = 8


class IndexModel(TransformerMixin, SurvivalEstimator):
    """Subclasses give `_stage_two` and `_term_values`."""

    n_indices: Any
    bandwidth: Any
    equations: str
    terms_: list[Any]
    coef_: Floats
    tau_: float

    @property
    def _stage_two(self) -> IndexFit:
        raise NotImplementedError

    def _term_values(self, design: Design) -> Floats:
        return design.covariates

    def _check_index_settings(self) -> None:
        check_number("n_indices", self.n_indices, 1, MAX_INDICES, whole=True, words=["auto"])
        if self.bandwidth != np.inf:
            check_number("bandwidth", self.bandwidth, 0.05, 1000, words=["auto"])
        elif self.n_indices not in (1, "auto"):
            raise ValueError("An infinite bandwidth is the Cox model, which has one index: set n_indices=1.")
        check_choice("equations", self.equations, ("stabilised", "published"))

    def _describe(self, fit: IndexFit, terms: list[Any]) -> None:
        self.terms_, self.coef_, self.n_indices_ = terms, fit.coef, len(fit.directions)
        self.bandwidth_, self.converged_ = fit.equations.bandwidth, fit.converged
        self.unique_times_, self.tau_ = np.unique(fit.sample.outcome.time), _horizon(fit.sample.outcome)

    @property
    def global_p_(self) -> float:
        """The p-value of "nothing predicts survival", computed when it is read."""
        check_is_fitted(self)
        with computing():
            return global_p([self._stage_two.sample, *self._stage_two.rivals])

    @computing()
    def summary(self, level: float = 0.95, *, reference: Any = None) -> pd.DataFrame:
        """Coefficients with standard errors, intervals and p-values, a row for each term.

        No p-value is below `global_p_`. With several indices, each term is tested jointly over them.

        Parameters
        ----------
        level : float
            The confidence level of `lower` and `upper`.
        reference : term or list of terms, optional
            One term for each index, whose coefficient is fixed at 1 as in the paper.
        """
        p, fit = self.global_p_, self._stage_two
        covariance = coefficient_covariance(fit.sample, fit.directions, fit.equations)
        table = coefficient_table(self.terms_, self.coef_, covariance, p, level, reference)
        table.loc[fit.sample.undetermined_terms(), ~table.columns.str.startswith("coef")] = np.nan
        return table

    @computing()
    def transform(self, X: Any, *, allow_missing_genes: bool = False) -> Floats:
        """Each patient's indices, which have mean 0 and variance 1 in the training data."""
        return self._indices(self._design(X, allow_missing_genes))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"index{number + 1}" for number in range(self.n_indices_)], dtype=object)

    @computing()
    def hazard_table(self, times: Any = None, indices: Any = None) -> pd.DataFrame:
        """The cumulative hazard and the hazard in each stratum, by time and by the first index.

        Further indices are held at their mean. The hazard is the cumulative one's mean slope over a tenth
        of `tau_` on either side. Both grids default to the range of the training data.
        """
        check_is_fitted(self)
        times = np.linspace(0, self.tau_, 51) if times is None else check_times(times)
        if indices is None:
            fitted = self._stage_two.sample.index(self._stage_two.directions)[:, 0]
            indices = np.linspace(np.quantile(fitted, 0.025), np.quantile(fitted, 0.975), 21)
        indices = np.asarray(indices, dtype=float).ravel()
        if not np.isfinite(indices).all():
            raise ValueError("indices must be finite numbers.")
        names = self.columns_.stratum_names
        index = np.zeros((len(names) * len(indices), self.n_indices_))
        index[:, 0] = np.tile(indices, len(names))
        prognosis = self._prognosis_at(index, np.repeat(np.arange(len(names)), len(indices)))
        before, after = np.maximum(times - self.tau_ / 10, 0), times + self.tau_ / 10
        rise = self._hazard_at(prognosis, after) - self._hazard_at(prognosis, before)
        table = pd.MultiIndex.from_product([names, indices, times], names=["stratum", "index", "time"])
        return table.to_frame(index=False).assign(
            cumulative_hazard=self._hazard_at(prognosis, times).ravel(),
            hazard=(rise / (after - before)).ravel(),
        )

    def _indices(self, design: Design) -> Floats:
        # Unlike BLAS, einsum rounds a patient's sum alike in any batch, so equal patients stay tied.
        return np.einsum("ij,ja->ia", self._term_values(design) - self._stage_two.sample.centre, self.coef_)

    def _prognosis(self, design: Design) -> Floats:
        return self._prognosis_at(self._indices(design), design.strata)

    def _prognosis_at(self, index: Floats, strata: Ints) -> Floats:
        """The stratum, then the hazard ratio in each period."""
        strata = self._stage_two.sample.stratum_codes[strata]
        return np.column_stack([strata, self._stage_two.surface.period_ratios(index, strata)])

    def _risk(self, prognosis: Floats) -> Floats:
        return -self._stage_two.surface.restricted_mean(
            prognosis[:, 1:], prognosis[:, 0].astype(int), self.tau_
        )

    def _cumulative_hazard(self, prognosis: Floats, times: Floats) -> Floats:
        return self._stage_two.surface.cumulative_hazard(prognosis[:, 1:], prognosis[:, 0].astype(int), times)

    def _survival_refit(self, curves: CurveRequest | None) -> IndexRefit:
        if curves is None:
            return IndexRefit(self._stage_two, None)
        new = self._design(curves.X)
        return IndexRefit(self._stage_two, NewPatients(self._term_values(new), new.strata, curves.times))


def _horizon(outcome: Outcome) -> float:
    """The time by which nine tenths of follow-ups have ended, or later if no event comes before it."""
    horizon = float(np.quantile(outcome.time, 0.9))
    first_event = outcome.time[outcome.event].min()
    return horizon if first_event < horizon else float(2 * first_event or outcome.time.max() or 1.0)
