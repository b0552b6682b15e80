"""The scikit-learn face of stage 1."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from omicsurv._kernels.threads import computing
from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.columns import Columns, Design, learn_columns
from omicsurv.foundations.errors import FitWarning, check_number, listed, notify
from omicsurv.foundations.estimator import Estimator
from omicsurv.foundations.gene_columns import gene_positions
from omicsurv.foundations.replicates import BootstrapPlan, CurveRequest
from omicsurv.models.factors import pathways
from omicsurv.models.factors.factor_map import learn_map
from omicsurv.models.factors.fitting import Fit, cosines
from omicsurv.models.factors.refit import FactorRefit, Start, pooled_start, variance_shares
from omicsurv.models.factors.sample import Cohort, Sample, pack_genes
from omicsurv.models.factors.shrinkage import Penalty
from omicsurv.models.factors.structure import CRITERIA
from omicsurv.models.factors.tuning import tune_and_fit

MAX_FACTORS = 200
_WORTH_THREADS = 1_000_000


class SparseFactorModel(TransformerMixin, Estimator):
    """Sparse latent factors of gene expression, within strata and tied to gene sets.

    Genes are centred within strata and scaled. In each stratum, X ≈ F Bᵀ with FᵀF/n = I.

    Parameters
    ----------
    n_factors : int or {"auto", "bai-ng", "ahn-horenstein"}
        "auto" chooses on held-out blocks, and goes beyond 10 only up to a clear gap in the eigenvalues.
    penalty : float or "auto"
        The threshold on loadings, which are on the scale of correlations.
    l1_ratio : float
        The share of the penalty that is L1; the rest is a ridge.
    pooling : float or "auto"
        The number of patients that the pooled loadings count as in each stratum. 0 fits strata apart,
        and infinity gives them all the pooled loadings.
    strata : column name or position, optional
    unpenalized : list of genes, optional
        Genes that are exempt from the penalty.
    gene_sets : DataFrame or dict, optional
        As from `read_gene_sets`, or each set's name with a list of genes or a dict of their signs.
    pathway_weight : float from 0 to 1, or "auto"
        How strongly the loadings B of genes in sets are drawn to GV. At 0, V only describes B.
    gene_transform : {None, "log2", "log-cpm"}

    Attributes
    ----------
    loadings_, pathway_loadings_ : dict of DataFrame
        For each stratum, B (genes × factors) and V (sets × factors). The one stratum is "all" by default.
    pooled_loadings_ : DataFrame
    n_factors_, penalty_, pooling_, pathway_weight_ : the values used
    pooled_strata_ : list
        The strata that took the pooled loadings.
    agreement_ : DataFrame, strata × factors
        The cosine between a stratum's loadings and the pooled ones.
    variance_share_ : DataFrame, strata × factors
        The mean squared loading.
    gene_set_overlap_ : DataFrame
        For each set: its `genes`, how many were `measured`, and whether it was `used`.
    tuning_ : dict of DataFrame
        The held-out `error` and its `se` at each value tried, for each setting that was automatic.
    converged_ : bool
    n_iter_ : int
        The most passes over its genes that any stratum, or the pooled fit, took.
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
        self.gene_transform = gene_transform

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to X, with patients in rows. `y` is ignored."""
        self._fit_table(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Fit, and return the training patients' factors."""
        return self._fit_table(X)

    @computing()
    def transform(self, X: Any, *, allow_missing_genes: bool = False) -> Floats:
        """Patients × factors, by the linear map that gives the training patients theirs."""
        return self._factors(self._design(X, allow_missing_genes))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """factor1, factor2 and so on."""
        check_is_fitted(self)
        return _factor_names(self.n_factors_).to_numpy(dtype=object)

    def top_pathways(self, stratum: Any = None, n: int = 2) -> pd.DataFrame:
        """For each factor, the n gene sets with the most positive and the n with the most negative loading.

        The columns are `factor`, `pathway` and `loading`. With several strata and none named, the table
        covers them all and starts with a column `stratum`.
        """
        check_is_fitted(self)
        check_number("n", n, 1, whole=True)
        if self.gene_set_overlap_.empty:
            raise ValueError("The model was fitted without gene_sets, so it has no pathways.")
        known = self.pathway_loadings_
        if stratum is None and len(known) > 1:
            tables = [self.top_pathways(name, n).assign(stratum=name) for name in known]
            return pd.concat(tables, ignore_index=True)[["stratum", "factor", "pathway", "loading"]]
        if stratum is not None and stratum not in known:
            raise ValueError(f"There is no stratum {stratum!r}; the model knows {listed(known, 20)}.")
        return pathways.strongest_pathways(known[next(iter(known)) if stratum is None else stratum], n)

    @computing()
    def _fit_table(self, X: Any) -> Floats:
        return self._fit_design(*learn_columns(X, strata=self.strata, gene_transform=self.gene_transform))

    def _fit_design(self, columns: Columns, design: Design, max_factors: int | None = None) -> Floats:
        """Fit and return the training factors. `max_factors` caps a number that is chosen from the data."""
        check_number("n_factors", self.n_factors, 1, MAX_FACTORS, whole=True, words=CRITERIA)
        check_number("penalty", self.penalty, 0, words=["auto"])
        check_number("l1_ratio", self.l1_ratio, 0, 1)
        check_number("pooling", self.pooling, 0, np.inf, words=["auto"])
        check_number("pathway_weight", self.pathway_weight, 0, 1, words=["auto"])
        cohort = Cohort.of(columns, design)
        sample, genes = Sample(cohort), columns.genes[cohort.gene_order]
        automatic = {"penalty"} if self.penalty == "auto" else set()
        membership, weight = None, 0.0
        if self.gene_sets is not None:
            membership = pathways.match_gene_sets(self.gene_sets, genes, sample.scale > 0)
            pathways.notify_overlap(membership)
            if self.pathway_weight == "auto":
                automatic.add("pathway_weight")
            else:
                weight = float(self.pathway_weight)
        strength = 0.0 if "penalty" in automatic else float(self.penalty)
        penalty = Penalty(strength, float(self.l1_ratio), self._penalised(genes), membership, weight)
        with computing(None if cohort.genes.size > _WORTH_THREADS else 1):
            tuned = tune_and_fit(sample, self.n_factors, self.pooling, penalty, automatic, max_factors)

        fit, strata = tuned.fit, range(len(columns.stratum_names))
        whitening = np.array([fit[k].whitening for k in strata])
        factor_map, factors = learn_map(sample, [fit[k].loadings for k in strata], whitening, fit.own)
        self.map_ = replace(factor_map, scale=cohort.to_user(sample.scale))
        self.penalty_, self.pathway_weight_ = tuned.penalty.strength, tuned.penalty.pathway_weight
        self.pooling_, self.tuning_ = tuned.pooling, tuned.tables
        self.penalised_ = cohort.to_user(penalty.penalised)
        self._describe(fit, columns, cohort, membership)
        _notify_lone_patients(factors, design.patients)
        self._finish(columns, design, None)
        return factors

    def _penalised(self, genes: pd.Index) -> Bools:
        penalised = np.ones(len(genes), dtype=bool)
        if self.unpenalized is None:
            return penalised
        wanted = [self.unpenalized] if np.isscalar(self.unpenalized) else list(self.unpenalized)
        positions = gene_positions(genes, wanted)
        if absent := [gene for gene, position in zip(wanted, positions, strict=True) if position < 0]:
            if len(absent) == len(wanted):
                raise ValueError(f"None of the unpenalized genes ({listed(absent)}) is a gene of X.")
            notify(f"{len(absent)} of {len(wanted)} unpenalized genes are not in X: {listed(absent)}.")
        penalised[positions[positions >= 0]] = False
        return penalised

    def _describe(
        self, fit: Fit, columns: Columns, cohort: Cohort, membership: pathways.Membership | None
    ) -> None:
        self.n_factors_, self.converged_ = len(fit.pooled.loadings), fit.converged
        self.n_iter_ = max(solution.passes for solution in (fit.pooled, *fit.own.values()))
        names, factors = columns.stratum_names, _factor_names(self.n_factors_)
        genes = columns.genes.rename("gene")
        sets = membership.names if membership else pd.Index([], dtype=object, name="set")
        solutions = {name: fit[k] for k, name in enumerate(names)}

        def table(values: Floats | None, index: pd.Index) -> pd.DataFrame:
            values = np.empty((len(factors), 0)) if values is None else values
            return pd.DataFrame(values.T, index=index, columns=factors, copy=False)

        self.pooled_loadings_ = table(cohort.to_user(fit.pooled.loadings), genes)
        self.loadings_ = {name: table(cohort.to_user(one.loadings), genes) for name, one in solutions.items()}
        self.pathway_loadings_ = {name: table(one.pathway_loadings, sets) for name, one in solutions.items()}
        strata = pd.Index(names, name="stratum", tupleize_cols=False)
        agreement = [np.diagonal(cosines(one.loadings, fit.pooled.loadings)) for one in solutions.values()]
        shares = [variance_shares(one.loadings, self.map_.scale) for one in solutions.values()]
        self.agreement_ = pd.DataFrame(np.array(agreement), index=strata, columns=factors)
        self.variance_share_ = pd.DataFrame(np.array(shares), index=strata, columns=factors)
        empty = pd.DataFrame({"genes": 0, "measured": 0, "used": False}, index=sets[:0])
        self.gene_set_overlap_ = membership.overlap if membership else empty
        self.pooled_strata_ = [name for k, name in enumerate(names) if k not in fit.own]
        if len(names) > 1 and self.pooled_strata_ and self.pooling_ < np.inf:
            notify(
                f"Stratum(s) {listed(self.pooled_strata_)} cannot support {self.n_factors_} factor(s) of "
                "their own, and take the pooled loadings."
            )
        if not fit.converged:
            notify("The factors did not converge: the last may be poorly separated from noise.", FitWarning)

    def _factors(self, design: Design) -> Floats:
        loadings = [table.to_numpy().T for table in self.loadings_.values()]
        return self.map_.factors(pack_genes(self.columns_, design), design.strata, loadings)

    def _bootstrap_plan(self, X: Any, y: Any, refit: str, curves: CurveRequest | None) -> BootstrapPlan:
        if refit != "all" or curves is not None:
            raise ValueError(
                "SparseFactorModel has no survival stage: use refit='all' and ask for no curves."
            )
        return self._design_plan(self._design(X))

    def _design_plan(self, design: Design) -> BootstrapPlan:
        """Replicates of this model on its training data. The estimates are `variance_share_`."""
        columns, cohort = self.columns_, Cohort.of(self.columns_, design)
        sample, membership = Sample(cohort), None
        factor_map = replace(self.map_, scale=cohort.from_user(self.map_.scale))
        if not self.gene_set_overlap_.empty:
            genes = columns.genes[cohort.gene_order]
            membership = pathways.match_gene_sets(self.gene_sets, genes, factor_map.scale > 0)
        penalised = cohort.from_user(self.penalised_)
        penalty = Penalty(self.penalty_, self.l1_ratio, penalised, membership, self.pathway_weight_)
        loadings = [cohort.from_user(table.to_numpy().T) for table in self.loadings_.values()]
        pooled = pooled_start(sample, cohort.from_user(self.pooled_loadings_.to_numpy().T), penalty)
        factors = factor_map.factors(cohort.genes, cohort.strata, loadings)
        own = {
            k: Start(factors, table.to_numpy().T if membership else None)
            for k, (name, table) in enumerate(self.pathway_loadings_.items())
            if name not in self.pooled_strata_
        }
        shrunken = {"loadings": _side_by_side(self.loadings_)}
        if membership:
            shrunken["pathway_loadings"] = _side_by_side(self.pathway_loadings_)
        shares = self.variance_share_
        terms = [f"{stratum}:{factor}" for stratum in shares.index for factor in shares.columns]
        estimates = pd.Series(shares.to_numpy().ravel(), index=terms if len(shares) > 1 else shares.columns)
        refit = FactorRefit(columns, cohort, penalty, self.pooling_, pooled, own)
        return BootstrapPlan(refit, estimates, cohort.order, design.strata, shrunken, testable=False)


def _notify_lone_patients(factors: Floats, patients: pd.Index) -> None:
    squares = np.square(factors)
    # In a tiny cohort one patient can hold most of a factor by chance.
    is_lone = squares.max(axis=0) > max(0.5, 25 / len(squares)) * squares.sum(axis=0)
    if is_lone.any():
        pairs = zip(
            _factor_names(len(is_lone))[is_lone], patients[squares.argmax(axis=0)[is_lone]], strict=True
        )
        notify(
            f"One patient holds most of the variance of {listed([f'{name} ({who})' for name, who in pairs])}."
            " Check that sample's quality, and consider leaving it out."
        )


def _factor_names(q: int) -> pd.Index:
    return pd.Index([f"factor{number + 1}" for number in range(q)], name="factor")


def _side_by_side(tables: dict[Any, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, axis=1, names=["stratum", "factor"])
