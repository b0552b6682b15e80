"""The IndexSurvival estimator."""

from typing import Any, Self

import numpy as np

from omicsurv._kernels.threads import computing
from omicsurv.foundations.columns import Columns, Design, learn_columns
from omicsurv.foundations.errors import FitWarning, listed, notify
from omicsurv.foundations.outcome import check_outcome
from omicsurv.foundations.redundancy import notify_undetermined
from omicsurv.foundations.replicates import BootstrapPlan, CurveRequest
from omicsurv.models.index.base import IndexModel
from omicsurv.models.index.fitting import IndexFit, fit_index
from omicsurv.models.index.sample import MIN_EVENTS, Layout


class IndexSurvival(IndexModel):
    """Survival that depends on a few linear indices of the covariates, through an unknown link.

    Parameters
    ----------
    n_indices : int or "auto"
        The number of indices, d. "auto" chooses up to three by penalised leave-one-out likelihood.
    bandwidth : float or "auto"
        A multiple of the rule of thumb. A number also leaves the curves at the rule of thumb. `np.inf`
        is the Cox model, which "auto" keeps unless a kernel predicts held-out patients better.
    strata : column name or position, optional
        Each stratum has its own risk sets and its own hazard. Every other column of X is a covariate.
    equations : {"stabilised", "published"}
        "published" uses the paper's weights and one bandwidth throughout.

    Attributes
    ----------
    coef_ : ndarray of shape (n_terms, n_indices_)
        Each index has unit variance and points towards higher risk.
    terms_ : list
        The rows of `coef_`; a text covariate has a term for each level but the reference.
    n_indices_, bandwidth_, converged_
        What was used, and whether the estimating equations were solved.
    global_p_ : float
        Tests that nothing predicts survival.
    tau_ : float
        The risk is minus the mean survival time up to this horizon.
    tuning_ : dict of DataFrame
        The criteria of each search that was run.
    """

    def __init__(
        self,
        n_indices: int | str = "auto",
        bandwidth: float | str = "auto",
        strata: Any = None,
        equations: str = "stabilised",
    ) -> None:
        self.n_indices = n_indices
        self.bandwidth = bandwidth
        self.strata = strata
        self.equations = equations

    @computing()
    def fit(self, X: Any, y: Any) -> Self:
        self._check_index_settings()
        columns, design = learn_columns(X, strata=self.strata, has_genes=False)
        outcome = check_outcome(y, design.patients, min_events=MIN_EVENTS)
        layout, published = Layout(columns.terms, design.covariates), self.equations == "published"
        fit = fit_index([layout], outcome, design.strata, self.n_indices, self.bandwidth, published)
        return self._adopt(fit, columns, design, y)

    def _adopt(self, fit: IndexFit, columns: Columns, design: Design, y: Any) -> Self:
        if not fit.converged:
            notify(
                "The index model did not converge; its coefficients are the nearest found to a root. "
                "This is usual when little predicts survival: see global_p_.",
                FitWarning,
            )
        events = np.bincount(fit.sample.strata, fit.sample.outcome.event)[fit.sample.stratum_codes]
        if eventless := [columns.stratum_names[code] for code in np.flatnonzero(events == 0)]:
            notify(f"Stratum(s) {listed(eventless)} have no event, so their curves borrow from the cohort.")
        notify_undetermined(columns.terms, fit.sample.undetermined_terms())
        self.fit_, self.tuning_ = fit, fit.tuning
        self._describe(fit, columns.terms)
        self._finish(columns, design, y)
        return self

    @property
    def _stage_two(self) -> IndexFit:
        return self.fit_

    def _bootstrap_plan(self, X: Any, y: Any, refit: str, curves: CurveRequest | None) -> BootstrapPlan:
        return self._survival_refit(curves).plan(self.terms_)
