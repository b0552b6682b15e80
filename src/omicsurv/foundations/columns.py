"""The one validator of X: which column is what in training, and finding those columns again."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from omicsurv.foundations import gene_columns
from omicsurv.foundations.arrays import Bools, Floats, Ints
from omicsurv.foundations.clinical_columns import ClinicalColumn
from omicsurv.foundations.errors import check_choice, listed, notify
from omicsurv.foundations.redundancy import refuse_redundant

# The key in `X.attrs` under which readers list the columns that came from the clinical table.
CLINICAL_COLUMNS = "clinical_columns"
SINGLE_STRATUM = "all"
MAX_PATIENTS = 2_000_000
MAX_COLUMNS = 5_000_000
MAX_VALUES = 4_000_000_000
MAX_COVARIATES = 500


@dataclass(frozen=True)
class Design:
    """X as finite arrays. `genes` may be the user's own memory, in either order: never write to it."""

    genes: Floats
    covariates: Floats
    strata: Ints
    patients: pd.Index


@dataclass(frozen=True)
class Columns:
    """What training made of each column of X."""

    names: pd.Index
    named: bool
    gene_positions: Ints
    gene_mean: Floats
    gene_sd: Floats  # 0 for a gene that is constant or mostly missing, which gets zero weight
    gene_transform: str | None
    covariates: list[ClinicalColumn]
    strata: ClinicalColumn | None

    @property
    def genes(self) -> pd.Index:
        return self.names[self.gene_positions]

    @property
    def usable(self) -> Bools:
        return self.gene_sd > 0

    @property
    def terms(self) -> list[Any]:
        """The names of the columns of `Design.covariates`."""
        return [term for covariate in self.covariates for term in covariate.terms]

    @property
    def stratum_names(self) -> list[Any]:
        """The stratum that each code in `Design.strata` stands for."""
        return (self.strata and self.strata.levels) or [SINGLE_STRATUM]

    def design(self, X: Any, *, allow_missing_genes: bool = False, model: str = "the model") -> Design:
        frame = self._matched(X, model)
        genes = self._find_genes(frame, allow_missing_genes)
        return Design(genes, *_clinical_arrays(frame, self.covariates, self.strata), frame.index)

    def covariate_values(self, X: Any) -> Floats:
        """The design's covariates, without the cost of its genes."""
        return _clinical_arrays(self._matched(X), self.covariates, None)[0]

    def _matched(self, X: Any, model: str = "the model") -> pd.DataFrame:
        """Match the columns of new patients by name, or by position where either side has no names."""
        frame, named = as_frame(X)
        if not (named and self.named):
            if frame.shape[1] != len(self.names):
                raise ValueError(
                    f"X has {frame.shape[1]} features, but {model} is expecting {len(self.names)} "
                    "features as input."
                )
            frame = pd.DataFrame(frame, copy=False)
            frame.columns = self.names
        clinical = [column.name for column in (*self.covariates, self.strata) if column]
        if absent := [name for name in clinical if name not in frame.columns]:
            raise ValueError(f"X lacks the column(s) {listed(absent)}, which the model uses.")
        return frame

    def _find_genes(self, frame: pd.DataFrame, allow_missing: bool) -> Floats:
        if not len(self.gene_positions):
            return np.empty((len(frame), 0))
        genes = self.genes
        same_layout = frame.columns.equals(self.names)
        positions = self.gene_positions if same_layout else frame.columns.get_indexer(genes)
        present = positions >= 0
        if present.all():
            values = gene_columns.gene_matrix(frame, positions)
        else:
            if not present.any() or (not allow_missing and self.usable[~present].any()):
                advice = " Pass allow_missing_genes=True to use their training means." * bool(present.any())
                raise ValueError(f"X lacks the gene(s) {listed(genes[~present])}.{advice}")
            values = np.full((len(frame), len(genes)), np.nan)
            values[:, present] = gene_columns.gene_matrix(frame, positions[present])
        values = gene_columns.transform_genes(values, self.gene_transform, genes)
        missing = gene_columns.describe_genes(values, genes, frame.index)[2]
        if count := missing[self.usable].sum():
            notify(f"{count} missing expression value(s) were given their gene's training mean.")
        return gene_columns.fill_missing(values, self.gene_mean) if missing.any() else values


def as_frame(X: Any) -> tuple[pd.DataFrame, bool]:
    """X as a DataFrame on the same memory, and whether its columns have names."""
    if issparse(X):
        raise ValueError("X is a sparse matrix; pass a dense one, such as X.toarray().")
    if not isinstance(X, pd.DataFrame):
        X = np.asarray(X) if hasattr(X, "__array__") else np.array(X, dtype=object)
        if X.dtype.kind == "c":
            raise ValueError("Complex data not supported: X must hold real numbers.")
        if X.ndim != 2:
            raise ValueError(
                f"X must have patients in rows and features in columns, but its shape is {X.shape}. "
                "Reshape your data; for one patient use X.iloc[[i]] or X[[i]]."
            )
    n, p = X.shape
    if not n or not p:
        lacking = "feature" if n else "sample"
        raise ValueError(f"X is empty: 0 {lacking}(s) (shape={X.shape}) while a minimum of 1 is required.")
    if n > MAX_PATIENTS or p > MAX_COLUMNS or n * p > MAX_VALUES:
        raise ValueError(
            f"X is {n:,} by {p:,}. The limits are {MAX_PATIENTS:,} patients, {MAX_COLUMNS:,} columns "
            f"and {MAX_VALUES:,} values."
        )
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, copy=False)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise ValueError(f"X has more than one column named {listed(repeated)}.")
    return frame, not frame.columns.equals(pd.RangeIndex(p))


def learn_columns(
    X: Any,
    *,
    strata: Any = None,
    covariates: Any = None,
    has_genes: bool = True,
    gene_transform: str | None = None,
) -> tuple[Columns, Design]:
    """Validate training data. The columns not named are genes or, without `has_genes`, covariates."""
    check_choice("gene_transform", gene_transform, gene_columns.GENE_TRANSFORMS)
    frame, named = as_frame(X)
    stratum_position = column_positions(frame.columns, strata, "strata")
    if len(stratum_position) > 1:
        raise ValueError("strata takes one column. Join several into one, as in X['a'] + '/' + X['b'].")
    covariate_positions = column_positions(frame.columns, covariates, "covariates")
    if set(stratum_position) & set(covariate_positions):
        raise ValueError(f"Column {strata!r} cannot be both the strata and a covariate.")
    is_gene = np.ones(frame.shape[1], dtype=bool)
    is_gene[stratum_position + covariate_positions] = False
    adjustments = []
    if has_genes:
        clinical = frame.columns.get_indexer(frame.attrs.get(CLINICAL_COLUMNS, []))
        if unused := [position for position in clinical if position >= 0 and is_gene[position]]:
            is_gene[unused] = False
            adjustments.append(f"Unused clinical column(s) were left out: {listed(frame.columns[unused])}.")
        if not is_gene.any():
            raise ValueError("X has no gene: every column is a stratum, a covariate or clinical.")
    else:
        covariate_positions, is_gene[:] = np.flatnonzero(is_gene).tolist(), False
        if not covariate_positions:
            raise ValueError("X has no covariate besides the strata.")
    if len(covariate_positions) > MAX_COVARIATES:
        raise ValueError(
            f"There are {len(covariate_positions):,} covariates; the limit is {MAX_COVARIATES}. "
            "For genes, use FactorSurvival or ACPRAFT."
        )

    coded = [ClinicalColumn.learn(frame[frame.columns[position]]) for position in covariate_positions]
    stratum = None
    if stratum_position:
        stratum = ClinicalColumn.learn(frame[frame.columns[stratum_position[0]]], categorical=True)
    positions = np.flatnonzero(is_gene)
    genes, mean, sd = _learn_genes(frame, positions, gene_transform, adjustments)
    columns = Columns(frame.columns, named, positions, mean, sd, gene_transform, coded, stratum)
    design = Design(genes, *_clinical_arrays(frame, coded, stratum), frame.index)
    if constant := [covariate.name for covariate in coded if not covariate.terms]:
        raise ValueError(f"Covariate(s) {listed(constant)} are constant. Leave them out.")
    if coded:
        refuse_redundant(design.covariates, columns.terms, design.strata)
    if adjustments:
        notify(" ".join(adjustments))
    return columns, design


def column_positions(names: pd.Index, wanted: Any, argument: str) -> list[int]:
    """Where the columns that an argument gives, by name or by position, are."""
    if wanted is None:
        return []
    positions = []
    for key in [wanted] if np.isscalar(wanted) else wanted:
        if key in names:
            positions.append(names.get_loc(key))
        elif isinstance(key, Integral) and -len(names) <= int(key) < len(names):
            positions.append(int(key) % len(names))
        else:
            raise ValueError(f"{argument} names {key!r}, which is not a column of X ({listed(names)}).")
    return sorted(set(positions))


def _learn_genes(
    frame: pd.DataFrame, positions: Ints, transform: str | None, adjustments: list[str]
) -> tuple[Floats, Floats, Floats]:
    n = len(frame)
    if not len(positions):
        return np.empty((n, 0)), np.empty(0), np.empty(0)
    if n < 2:
        raise ValueError("X has 1 sample; a fit needs more patients.")
    genes = frame.columns[positions]
    values = gene_columns.transform_genes(gene_columns.gene_matrix(frame, positions), transform, genes)
    mean, squares, missing = gene_columns.describe_genes(values, genes, frame.index)
    sd = np.sqrt(squares / (n - 1))
    sd[(sd <= 1e-13 * np.abs(mean)) | (missing > n / 2)] = 0.0
    if not sd.any():
        raise ValueError("Every gene is constant, or missing in over half of the patients.")
    if not sd.all():
        adjustments.append(
            f"{np.count_nonzero(sd == 0)} gene(s) that are constant, or missing in over half of the "
            f"patients, get zero weight: {listed(genes[sd == 0])}."
        )
    if count := missing[sd > 0].sum():
        adjustments.append(f"{count} missing expression value(s) were given their gene's mean.")
    if transform is None and (advised := gene_columns.suggest_transform(values)):
        adjustments.append(f"The expression values look unlogged: consider gene_transform={advised!r}.")
    return gene_columns.fill_missing(values, mean) if missing.any() else values, mean, sd


def _clinical_arrays(
    frame: pd.DataFrame, covariates: list[ClinicalColumn], strata: ClinicalColumn | None
) -> tuple[Floats, Ints]:
    blocks = [covariate.encode(frame[covariate.name]) for covariate in covariates]
    codes = strata.codes(frame[strata.name]) if strata else np.zeros(len(frame), dtype=np.int64)
    return np.hstack([np.empty((len(frame), 0)), *blocks]), codes
