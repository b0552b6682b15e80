"""Subtypes by the nearest centroid, as in PAM50."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from omicsurv.foundations import gene_columns
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.columns import as_frame
from omicsurv.foundations.errors import check_choice, listed, notify

MIN_GENES = 4
MIN_PATIENTS_TO_SCALE = 10
_ROBUST_QUANTILES = (0.025, 0.975)
# Published centroid tables carry these symbols, which have since been retired.
RENAMED_GENES = {"CDCA1": "NUF2", "KNTC2": "NDC80", "ORC6L": "ORC6"}
_IDENTIFIERS = re.compile(r"(?i:entrez|probe|(^|[\W_]|gene)id$)|[a-z]I[Dd]$")
_ROW_NUMBERS = re.compile(r"index|level_0|Unnamed: \d+|X|\.\.\.1")


def assign_subtypes(
    X: Any,
    centroids: pd.DataFrame,
    *,
    scale: str | None = "robust",
    gene_transform: str | None = None,
    aliases: Mapping[Any, Any] | None = None,
) -> pd.DataFrame:
    """Give each patient the subtype whose centroid has the highest Spearman correlation with them.

    Genes are scaled across the cohort, so a patient's subtype depends on who else is in X.

    Parameters
    ----------
    X : DataFrame
        Logged expression, with patients in rows. Columns that the centroids do not name are ignored.
    centroids : DataFrame
        Genes × subtypes. The genes are its index, or else its first column of text. Columns of Entrez or
        probe identifiers are not subtypes, and serve to find genes in X that go by those. Row numbers, and
        other columns of whole numbers beside columns of fractions, are ignored.
    scale : {"robust", "standard", None}
        "robust" maps each gene's 2.5% and 97.5% quantiles to −1 and 1; "standard" takes z-scores.
    gene_transform : {None, "log2"}
    aliases : dict, optional
        The name in X of any gene that the centroids call something else.

    Returns
    -------
    DataFrame
        By patient: `subtype`, `margin` (the best correlation less the next) and each centroid's correlation.
    """
    check_choice("scale", scale, ("robust", "standard", None))
    check_choice("gene_transform", gene_transform, (None, "log2"))
    frame = as_frame(X)[0]
    if scale and len(frame) < MIN_PATIENTS_TO_SCALE:
        raise ValueError(
            f"Scaling genes takes at least {MIN_PATIENTS_TO_SCALE} patients, and X has {len(frame)}. "
            "Add them to their cohort, or scale X as the centroids were and pass scale=None."
        )
    table, other_names = _split_centroids(centroids)
    positions = _find_genes(frame.columns, table.index, other_names, aliases or {})
    if np.count_nonzero(positions >= 0) < MIN_GENES:
        raise ValueError(
            f"X has fewer than {MIN_GENES} of the centroids' genes ({listed(table.index, 3)}). "
            f"Its columns are {listed(frame.columns, 3)}."
        )
    found = np.flatnonzero(positions >= 0)
    genes = table.index[found]
    values = gene_columns.gene_matrix(frame, positions[found])
    values = gene_columns.transform_genes(values, gene_transform, genes)
    missing = gene_columns.describe_genes(values, genes, frame.index)[2]
    if gene_transform is None and gene_columns.suggest_transform(values):
        notify("The expression values look unlogged: consider gene_transform='log2'.")
    values = _scaled(values[:, missing < len(values)], scale)
    usable = found[missing < len(values)][~np.isnan(values).all(axis=0)]
    if len(lost := table.index.delete(usable)):
        notify(f"{len(lost)} of {len(table)} centroid genes are absent from X, or constant: {listed(lost)}.")

    correlations = _spearman(values[:, ~np.isnan(values).all(axis=0)], table.to_numpy()[usable])
    if (undefined := np.isnan(correlations).any(axis=1)).any():
        raise ValueError(
            f"Patient(s) {listed(frame.index[undefined])} have fewer than {MIN_GENES} usable centroid genes, "
            "or the same value for all."
        )
    result = pd.DataFrame(correlations, frame.index, table.columns)
    ranked = np.sort(correlations, axis=1)
    result.insert(0, "margin", ranked[:, -1] - ranked[:, -2])
    result.insert(0, "subtype", table.columns[correlations.argmax(axis=1)])
    return result


def _split_centroids(centroids: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The subtypes' columns, and those that hold other names of the genes."""
    if not isinstance(centroids, pd.DataFrame):
        raise ValueError(
            "centroids must be a DataFrame, with a row for each gene and a column for each subtype."
        )
    is_name = np.array(
        [
            dtype.kind not in "fiu" or bool(_IDENTIFIERS.search(str(name)))
            for name, dtype in centroids.dtypes.items()
        ],
        dtype=bool,
    )
    names, table = centroids.loc[:, is_name], centroids.loc[:, ~is_name].astype(float)
    # Whole numbers beside fractions count or locate genes. Where all are whole, only a heading can tell.
    whole = (table.isna() | ((table >= 0) & (table == table.round()))).all() & table.notna().any()
    counts_rows = np.array([bool(_ROW_NUMBERS.fullmatch(str(name))) for name in table], dtype=bool)
    table = table.loc[:, ~(whole.to_numpy() & (counts_rows | (not whole.all())))]
    names = names.loc[:, [not _are_row_numbers(column) for _, column in names.items()]]
    if (isinstance(table.index, pd.RangeIndex) or _are_row_numbers(table.index)) and names.shape[1]:
        text = [column for _, column in names.items() if column.dtype.kind not in "fiu"]
        table.index = pd.Index(text[0] if text else names.iloc[:, 0])
    if table.shape[1] < 2 or {"subtype", "margin"} & set(table.columns):
        raise ValueError("centroids needs two or more columns of numbers, each named for its subtype.")
    if (faulty := table.index.duplicated() | ~np.isfinite(table.to_numpy()).all(axis=1)).any():
        raise ValueError(
            f"The centroids repeat, or lack a value for, the gene(s) {listed(table.index[faulty])}."
        )
    return table, names


def _are_row_numbers(values: pd.Index | pd.Series) -> bool:
    """Sorting and filtering leave them in any order and with gaps, but far below most Entrez numbers."""
    return values.dtype.kind in "iu" and bool((values <= 2 * len(values)).all())


def _find_genes(
    columns: pd.Index, genes: pd.Index, other_names: pd.DataFrame, aliases: Mapping
) -> np.ndarray:
    renamed = RENAMED_GENES | {new: old for old, new in RENAMED_GENES.items()}
    spellings = [[known.get(gene, gene) for gene in genes] for known in (aliases, renamed)]
    positions = np.full(len(genes), -1)
    for names in (*spellings, *other_names.to_numpy(dtype=object).T):
        positions = np.where(positions < 0, gene_columns.gene_positions(columns, names), positions)
    return positions


def _scaled(values: Floats, scale: str | None) -> Floats:
    """NaN for a gene without spread."""
    if scale is None or not values.size:
        return values
    if scale == "robust":
        low, high = np.nanquantile(values, _ROBUST_QUANTILES, axis=0)
        centre, spread = (low + high) / 2, (high - low) / 2
    else:
        centre, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    return (values - centre) / np.where(spread > 1e-13 * np.abs(centre), spread, np.nan)


def _spearman(values: Floats, centroids: Floats) -> Floats:
    """Patients × subtypes, each patient over the genes that they have; NaN where those are too few."""
    correlations = np.full((len(values), centroids.shape[1]), np.nan)
    patterns, pattern_of = np.unique(~np.isnan(values), axis=0, return_inverse=True)
    for number, present in enumerate(patterns):
        if present.sum() >= MIN_GENES:
            rows = pattern_of.ravel() == number
            correlations[rows] = _unit_ranks(values[rows][:, present]) @ _unit_ranks(centroids[present].T).T
    return correlations


def _unit_ranks(rows: Floats) -> Floats:
    ranks = rankdata(rows, axis=1) - (rows.shape[1] + 1) / 2
    lengths = np.linalg.norm(ranks, axis=1, keepdims=True)
    return ranks / np.where(lengths > 0, lengths, np.nan)
