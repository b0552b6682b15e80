"""The FactorSurvival estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from omicsurv._kernels.threads import computing
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.clinical_columns import ClinicalColumn
from omicsurv.foundations.columns import Columns, Design, learn_columns
from omicsurv.foundations.errors import check_choice
from omicsurv.foundations.outcome import Outcome, check_outcome
from omicsurv.foundations.replicates import BootstrapPlan, CurveRequest
from omicsurv.models.factors import SparseFactorModel
from omicsurv.models.index import IndexSurvival
from omicsurv.models.index.base import IndexModel
from omicsurv.models.index.fitting import IndexFit, fit_index
from omicsurv.models.index.sample import MIN_EVENTS, Layout
from omicsurv.models.two_stage.refit import TwoStageRefit
from omicsurv.models.two_stage.terms import Terms, events_needed, per_stratum_terms, shared_terms

EVENTS_PER_AUTOMATIC_FACTOR = 4


class FactorSurvival(IndexModel):
    """Sparse pathway factors in each stratum, then survival through an unknown link of their indices.

    Parameters
    ----------
    n_factors, penalty, l1_ratio, pooling, unpenalized, gene_sets, pathway_weight, gene_transform
        As in `SparseFactorModel`. An automatic number of factors allows one for every four events.
    n_indices, bandwidth, equations
        As in `IndexSurvival`.
    strata : column name or position, optional
        Each stratum has its own loadings, risk sets and hazard.
    covariates : list of column names or positions, optional
        Clinical covariates, which enter the indices beside the factors.
    coefficients : {"auto", "shared", "per-stratum"}
        Whether the factors have one set of coefficients, as in the paper, or one in each stratum with
        enough events. "auto" chooses by leave-one-out likelihood with a penalty on each coefficient.

    Attributes
    ----------
    factor_model_ : SparseFactorModel
    index_model_ : IndexSurvival
        Stage 2, whose columns are `terms_` and the strata.
    coefficients_ : {"shared", "per-stratum"}
    coef_, terms_, n_indices_, bandwidth_, converged_, global_p_, tau_
        As in `IndexSurvival`.
    tuning_ : dict of DataFrame
        The criteria of each search that was run, in both stages.
    """

    def __init__(
        self,
        n_factors: int | str = "auto",
        penalty: float | str = "auto",
        l1_ratio: float = 1.0,
        pooling: float | str = "auto",
        strata: Any = None,
        unpenalized: Any = None,
        gene_sets: Any = None,
        pathway_weight: float | str = "auto",
        n_indices: int | str = "auto",
        bandwidth: float | str = "auto",
        covariates: Any = None,
        coefficients: str = "auto",
        equations: str = "stabilised",
        gene_transform: str | None = None,
    ) -> None:
        self.n_factors = n_factors
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.pooling = pooling
        self.strata = strata
        self.unpenalized = unpenalized
        self.gene_sets = gene_sets
        self.pathway_weight = pathway_weight
        self.n_indices = n_indices
        self.bandwidth = bandwidth
        self.covariates = covariates
        self.coefficients = coefficients
        self.equations = equations
        self.gene_transform = gene_transform

    @computing()
    def fit(self, X: Any, y: Any) -> Self:
        self._check_index_settings()
        check_choice("coefficients", self.coefficients, ("auto", "shared", "per-stratum"))
        columns, design = learn_columns(
            X, strata=self.strata, covariates=self.covariates, gene_transform=self.gene_transform
        )
        outcome = check_outcome(y, design.patients, min_events=MIN_EVENTS)
        factor_model = self._stage(SparseFactorModel)
        most = max(np.count_nonzero(outcome.event) // EVENTS_PER_AUTOMATIC_FACTOR, 1)
        factors = factor_model._fit_design(columns, design, max_factors=most)

        names = list(factor_model.get_feature_names_out())
        candidates = self._candidates(names, factors, columns, design, outcome)
        layouts, published = [layout for _, layout in candidates], self.equations == "published"
        fit = fit_index(layouts, outcome, design.strata, self.n_indices, self.bandwidth, published)
        self.term_blocks_, layout = candidates[fit.layout]
        self.coefficients_ = "shared" if layout.blocks is None else "per-stratum"
        self.factor_model_ = factor_model
        term_columns = _term_columns(layout.terms, columns.strata)
        term_design = replace(design, genes=design.genes[:, :0], covariates=layout.values)
        self.index_model_ = self._stage(IndexSurvival)._adopt(fit, term_columns, term_design, y)
        self._describe(fit, layout.terms)
        self._finish(columns, design, y)
        return self

    @property
    def tuning_(self) -> dict[str, pd.DataFrame]:
        return {**self.factor_model_.tuning_, **self.index_model_.tuning_}

    def top_pathways(self, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """The pathways that load most on each factor in a stratum: see `SparseFactorModel.top_pathways`."""
        check_is_fitted(self)
        return self.factor_model_.top_pathways(*args, **kwargs)

    def _stage(self, kind: Any) -> Any:
        return kind(**{name: getattr(self, name) for name in kind().get_params()})

    def _candidates(
        self, names: list[str], factors: Floats, columns: Columns, design: Design, outcome: Outcome
    ) -> list[tuple[Terms, Layout]]:
        shared = shared_terms(names, factors, columns, design)
        own = (
            None
            if self.coefficients == "shared"
            else per_stratum_terms(names, factors, columns, design, outcome)
        )
        if self.coefficients != "per-stratum":
            return [shared] if own is None else [shared, own]
        if own is None:
            raise ValueError(
                f"coefficients='per-stratum' needs two strata with at least {events_needed(len(names))} "
                "events each. Use 'shared' or 'auto'."
            )
        return [own]

    @property
    def _stage_two(self) -> IndexFit:
        return self.index_model_.fit_

    def _term_values(self, design: Design) -> Floats:
        return self.term_blocks_.values(self.factor_model_._factors(design), design.covariates, design.strata)

    def _bootstrap_plan(self, X: Any, y: Any, refit: str, curves: CurveRequest | None) -> BootstrapPlan:
        stage_two = self._survival_refit(curves)
        plan = stage_two.plan(self.terms_)
        if refit == "survival":
            return plan
        design = self._design(X)
        stage_one = self.factor_model_._design_plan(design)
        new = None if curves is None else self._design(curves.X)
        both = TwoStageRefit(
            stage_one.refit, stage_two, self.term_blocks_, design.covariates, design.strata, new
        )
        return replace(plan, refit=both, shrunken=stage_one.shrunken)


def _term_columns(terms: list[Any], strata: ClinicalColumn | None) -> Columns:
    names = pd.Index([*terms, strata.name] if strata else terms)
    covariates = [ClinicalColumn(term, None) for term in terms]
    return Columns(
        names, True, np.empty(0, dtype=np.int64), np.empty(0), np.empty(0), None, covariates, strata
    )
