"""What CPRAFT and ACPRAFT share: the fit, its results and its predictions."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from omicsurv._kernels.threads import computing
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.columns import Design, learn_columns
from omicsurv.foundations.errors import FitWarning, check_choice, check_number, notify
from omicsurv.foundations.estimator import SurvivalEstimator
from omicsurv.foundations.inference import wald_table
from omicsurv.foundations.outcome import Outcome, check_outcome
from omicsurv.foundations.replicates import BootstrapPlan, CurveRequest
from omicsurv.models.aft.sample import make_sample
from omicsurv.models.aft.undetermined import check_determined
from omicsurv.models.continuum.blend import best_model
from omicsurv.models.continuum.estimator import gene_tables
from omicsurv.models.continuum.spectrum import Adjustment
from omicsurv.models.cpr_aft.calibration import Calibration, index_p
from omicsurv.models.cpr_aft.gene_index import GeneIndex
from omicsurv.models.cpr_aft.index import IndexFit, fit_nested
from omicsurv.models.cpr_aft.recipe import Recipe
from omicsurv.models.cpr_aft.replicates import Refit
from omicsurv.models.cpr_aft.scaling import within_reach
from omicsurv.models.cpr_aft.training import Cohort
from omicsurv.models.screening import goodness_of_fit

INDEX_TERM = "gene index"
# Where the index has no slope it still orders patients whom the covariates cannot tell apart.
_LEAST_RANKING_SLOPE = 1e-6


class ContinuumAFT(SurvivalEstimator):
    """Subclasses give `_recipe`."""

    covariates: Any
    gene_transform: str | None

    def _recipe(self) -> Recipe:
        """Check the settings, and gather them."""
        raise NotImplementedError

    @computing()
    def fit(self, X: Any, y: Any) -> Self:
        """Fit to genes and the named covariates in X, and an outcome from `make_outcome`."""
        recipe = self._recipe()
        columns, design = learn_columns(X, covariates=self.covariates, gene_transform=self.gene_transform)
        outcome = check_outcome(y, design.patients)
        cohort = Cohort.of(columns, design, outcome, recipe.scale)
        sample = make_sample(design.covariates, cohort.log_time, outcome.event, cohort.sample.weights)
        loose = np.flatnonzero(check_determined(sample, design, outcome.event, columns.terms))
        nested = fit_nested(cohort, recipe)
        index = GeneIndex.of(nested.everyone.blend)
        # Each fold's index is free of the covariates. Their coefficients must allow for the whole of Zω.
        held_out = nested.held_out + index.clinical_part(design.covariates)
        calibration = cohort.calibrated(held_out, recipe.error, cohort.sample.weights, inference=True)
        outcome.notify_early_events()
        self._keep_index(index, nested.everyone, len(columns.genes))
        self._keep_calibration(calibration)
        self._se[:-1] = np.sqrt(self._se[:-1] ** 2 + self.slope_**2 * nested.overlap_variance)
        self._se[loose] = np.nan
        self.global_p_ = index_p(design.covariates, held_out, outcome)
        clinical = self._clinical(design.covariates)
        self._typical = float(np.average(clinical, weights=cohort.sample.weights))
        risk = self._risk(np.column_stack([clinical, held_out]))
        self.held_out_ = pd.DataFrame(
            {
                "index": held_out,
                "risk": risk,
                "fold": nested.folds,
                "time": outcome.time,
                "event": outcome.event,
            },
            index=design.patients,
        )
        self._training_covariates = design.covariates
        self.unique_times_ = np.unique(outcome.time)
        self._finish(columns, design, y)
        return self

    def _keep_index(self, index: GeneIndex, fit: IndexFit, n_genes: int) -> None:
        def by_model(values: Floats) -> pd.DataFrame:
            sizes = pd.RangeIndex(1, recipe.most + 1, name="n_components")
            table = pd.DataFrame(values, index=pd.Index(recipe.alphas, name="alpha"), columns=sizes)
            return table.loc[:, recipe.fewest :]

        blend, recipe = fit.blend, fit.tuned
        self._index, self._tuned = index, recipe
        self._baseline = np.hstack(blend.spectrum.adjustment.coefficients(fit.response())) - index.overlap
        self.coef_, self.vip_ = self._index.by_gene(n_genes).values()
        self.selected_ = self._index.scaling.spread(np.ones(len(self._index.omega)), n_genes) > 0
        self.weights_, self.r_squared_ = by_model(blend.shares), by_model(fit.r_squared())
        self.press_ = None if fit.press is None else by_model(fit.press)
        tried = np.zeros((1, 1)) if self.press_ is None else self.press_.to_numpy()
        row, column = np.argwhere(best_model(tried))[0]
        self.alpha_, self.n_components_ = float(recipe.alphas[row]), recipe.fewest + int(column)

    def _keep_calibration(self, calibration: Calibration) -> None:
        fit = calibration.used
        self.intercept_, self.covariate_coef_, self.slope_ = fit.intercept, fit.coef[:-1], float(fit.coef[-1])
        self.error_law_, self.converged_ = fit.law, fit.converged
        self._se = calibration.standard_errors()
        if not fit.converged:
            notify("The AFT model of the held-out index did not converge.", FitWarning)
        elif np.isnan(self._se[: len(self._se) - (calibration.free is None)]).any():
            notify(
                "The AFT model of the held-out index ended on a boundary, so its standard errors are "
                "withheld. A smaller family, or error='saft', avoids that.",
                FitWarning,
            )

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """The AFT model behind the curves: the change in log time for one unit of each term.

        The last row is the held-out gene index. Its slope is 1 if the index needs no shrinking and 0 if it
        is useless; its `p` is `global_p_`, which is one-sided.
        """
        check_is_fitted(self)
        coef = np.append(self.covariate_coef_, self.slope_)
        table = wald_table([*self.columns_.terms, INDEX_TERM], coef, self._se, level)
        table.iloc[-1, table.columns.get_indexer(["lower", "p"])] = (
            max(table["lower"].iloc[-1], 0.0),
            self.global_p_,
        )
        return table

    def rank_features(self, by: str = "vip") -> pd.DataFrame:
        """Genes from the most important down, `by` "vip" or by "coef": the size of `standardised_coef`."""
        check_is_fitted(self)
        check_choice("by", by, ["vip", "coef"])
        standardised = self.coef_ * self.columns_.gene_sd
        table = pd.DataFrame(
            {"coef": self.coef_, "standardised_coef": standardised, "vip": self.vip_},
            index=self.columns_.genes.rename("gene"),
        )
        table = table.iloc[np.argsort(-(self.vip_ if by == "vip" else np.abs(standardised)), kind="stable")]
        return table.assign(rank=np.arange(1, len(table) + 1))

    @computing()
    def prognostic_index(self, X: Any, *, allow_missing_genes: bool = False) -> Floats:
        """The paper's index: log time as the continuum regression predicts it, before calibration."""
        design = self._design(X, allow_missing_genes)
        clinical = self._baseline[0] + design.covariates @ self._baseline[1:]
        return clinical + self._index(design.genes)

    @computing()
    def predict_log_time(self, X: Any, *, allow_missing_genes: bool = False) -> Floats:
        """The mean log time under the AFT model of the held-out index."""
        return self._predictor(self._prognosis(self._design(X, allow_missing_genes)))

    def risk_groups(self, X: Any = None, n_groups: int = 2, *, allow_missing_genes: bool = False) -> Ints:
        """Each patient's group, from 0 for the lowest risk, cut at quantiles of the held-out risks.

        Without X: the training patients, each by the risk from the fit that left them out.
        """
        check_is_fitted(self)
        held_out = self.held_out_["risk"].to_numpy()
        check_number("n_groups", n_groups, 2, len(held_out), whole=True)
        risk = held_out if X is None else self.predict(X, allow_missing_genes=allow_missing_genes)
        return np.searchsorted(np.quantile(held_out, np.arange(1, n_groups) / n_groups), risk)

    @computing()
    def check_index(self) -> pd.Series:
        """How the PH, PO and AFT models fit the held-out index: p-values, or NaN if untestable."""
        check_is_fitted(self)
        outcome = Outcome(self.held_out_["time"].to_numpy(), self.held_out_["event"].to_numpy())
        index = self.held_out_[["index"]].to_numpy()
        tests = goodness_of_fit(index, outcome, self._training_covariates)
        return tests.drop(columns="status").iloc[0].rename(INDEX_TERM)

    def _design(self, X: Any, allow_missing_genes: bool = False) -> Design:
        design = super()._design(X, allow_missing_genes)
        return replace(design, genes=within_reach(design.genes, self.columns_, len(self.held_out_)))

    def _clinical(self, covariates: Floats) -> Floats:
        return self.intercept_ + (covariates * self.covariate_coef_).sum(axis=1)

    def _prognosis(self, design: Design) -> Floats:
        return np.column_stack([self._clinical(design.covariates), self._index(design.genes)])

    def _predictor(self, prognosis: Floats) -> Floats:
        return prognosis[:, 0] + self.slope_ * prognosis[:, 1]

    def _risk(self, prognosis: Floats) -> Floats:
        return self._typical - prognosis[:, 0] - max(self.slope_, _LEAST_RANKING_SLOPE) * prognosis[:, 1]

    def _cumulative_hazard(self, prognosis: Floats, times: Floats) -> Floats:
        return self.error_law_.cumulative_hazard(self._predictor(prognosis), times)

    def _time_at_hazard(self, prognosis: Floats, hazard: float) -> Floats:
        return self.error_law_.time_at_hazard(self._predictor(prognosis), hazard)

    def _bootstrap_plan(self, X: Any, y: Any, refit: str, curves: CurveRequest | None) -> BootstrapPlan:
        design = self._design(X)
        outcome = check_outcome(y, design.patients)
        cohort, request = Cohort.of(self.columns_, design, outcome, self._tuned.scale), None
        if curves is not None:
            request = self._design(curves.X), np.minimum(curves.times, self.unique_times_[-1])
        whole, held_out = refit == "all", self.held_out_["index"].to_numpy()
        free_slope = cohort.calibrated(held_out, self._tuned.error, cohort.sample.weights).free_slope
        adjustment = Adjustment(design.covariates, cohort.sample.weights)
        return BootstrapPlan(
            Refit(
                cohort,
                adjustment,
                self._tuned,
                whole,
                self._index,
                held_out,
                self.slope_,
                free_slope,
                request,
            ),
            self.summary()["coef"],
            cohort.order,
            shrunken=gene_tables(self.columns_.genes, self.coef_, self.vip_) if whole else {},
            after_global_test=slice(-1, None),
        )
