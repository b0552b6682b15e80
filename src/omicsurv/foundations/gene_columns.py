"""Expression values: from users' columns to one finite matrix."""

import re
from typing import Any

import numpy as np
import pandas as pd

from omicsurv._kernels.moments import column_moments
from omicsurv.foundations.arrays import Bools, Floats, Ints
from omicsurv.foundations.errors import listed

GENE_TRANSFORMS = (None, "log2", "log-cpm")
_FEW_COLUMNS = 100
_ENSEMBL_VERSION = re.compile(r"^(ENS[A-Z]*\d+)\.\d+")


def gene_positions(genes: pd.Index, wanted: Any) -> Ints:
    """Where each name is among the genes, or -1. The number 7157 and the text "7157" are one name.

    Failing an exact match, an Ensembl identifier finds the only gene that differs from it in version alone.
    """
    wanted = pd.Index(np.asarray(wanted, dtype=object))
    if genes.inferred_type != wanted.inferred_type and (as_text := genes.astype(str)).is_unique:
        genes, wanted = as_text, wanted.astype(str)
    positions = genes.get_indexer(wanted)
    if absent := [i for i in np.flatnonzero(positions < 0) if str(wanted[i]).startswith("ENS")]:
        unversioned: dict[str, int] = {}
        for position, name in enumerate(map(_without_version, genes)):
            unversioned[name] = -1 if name in unversioned else position
        positions[absent] = [unversioned.get(_without_version(name), -1) for name in wanted[absent]]
    return positions


def _without_version(gene: Any) -> str:
    return _ENSEMBL_VERSION.sub(r"\1", str(gene))


def gene_matrix(frame: pd.DataFrame, positions: Ints) -> Floats:
    """The given columns as float64: a view of the user's memory where they form one block."""
    if frame.shape[1] - len(positions) <= _FEW_COLUMNS and (np.diff(positions) == 1).all():
        genes = _slice_columns(frame, positions[0], positions[-1])
    else:
        genes = frame.iloc[:, positions]
    odd_dtypes = {dtype for dtype in set(genes.dtypes.to_numpy()) if dtype.kind not in "fiub"}
    if odd_dtypes:
        _refuse_text(genes.loc[:, genes.dtypes.isin(odd_dtypes).to_numpy()])
        genes = genes.apply(pd.to_numeric)
    values = genes.to_numpy(dtype=float)
    return values if values.itemsize in values.strides else np.ascontiguousarray(values)


def _slice_columns(frame: pd.DataFrame, first: int, last: int) -> pd.DataFrame:
    """Before pandas 3, slicing copies a frame of several blocks, and deleting shatters a frame of one."""
    rest, names = frame.copy(deep=False), frame.columns
    for name in [*names[:first], *names[:last:-1]]:
        start = rest.columns.get_loc(names[first])
        if np.may_share_memory(rest.iloc[:, start : start + 1].to_numpy(), rest.iloc[:, start].to_numpy()):
            return rest.iloc[:, start : start + 1 + last - first]
        del rest[name]
    return rest


def _refuse_text(columns: pd.DataFrame) -> None:
    def holds_numbers(column: pd.Series) -> bool:
        if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind != "O":
            return False
        return pd.to_numeric(column, errors="coerce").count() == column.count()

    if text := [name for name, column in columns.items() if not holds_numbers(column)]:
        raise ValueError(
            f"Column(s) {listed(text)} do not hold real numbers, so they cannot be genes. "
            "Name them as strata or covariates, or drop them."
        )


def transform_genes(values: Floats, transform: str | None, genes: pd.Index) -> Floats:
    """log2(x + 1), after scaling each patient to a million counts under "log-cpm"."""
    if transform is None:
        return values
    if (negative := (values < 0).any(axis=0)).any():
        raise ValueError(
            f"The {transform} transform cannot take the negative values of {listed(genes[negative])}. "
            "If the values are unlogged, set those to 0 or to missing; if not, use no transform."
        )
    scale: Floats | float = 1.0
    if transform == "log-cpm":
        library = np.sum(values, axis=1, keepdims=True, where=np.isfinite(values))
        scale = 1e6 / np.where(library > 0, library, 1.0)
    logged = values * scale
    logged += 1
    return np.log2(logged, out=logged)


def suggest_transform(values: Floats) -> str | None:
    """The transform that raw counts or unlogged intensities need; None for anything else."""
    sample = values[:500, :: max(1, values.shape[1] // 200)]
    known = sample[np.isfinite(sample)]
    # Logged expression stays far below 100.
    if not (large := np.count_nonzero(known > 100)) or known.mean() < 1.3 * np.median(known):
        return None
    # Subtracting a background leaves some negatives; centred values, outliers or not, have far more.
    if np.count_nonzero(known < 0) > min(0.4 * len(known), 100 * int(large)):
        return None
    # Averaging a repeated gene leaves a few fractions among counts. Zeros are whole on any scale.
    return "log-cpm" if np.mean(known[known != 0] % 1 == 0) > 0.9 else "log2"


def describe_genes(values: Floats, genes: pd.Index, patients: pd.Index) -> tuple[Floats, Floats, Ints]:
    """Each gene's mean, its sum of squares about the mean, and how many of its values are missing."""
    mean, squares = column_moments(values)
    missing = np.zeros(len(mean), dtype=np.int64)
    incomplete = np.flatnonzero(~np.isfinite(squares))
    for columns in np.array_split(incomplete, 1 + len(incomplete) // 2048) if len(incomplete) else ():
        block = values[:, columns]
        absent = np.isnan(block)
        missing[columns] = absent.sum(axis=0)
        _refuse_infinite(np.abs(block) > 1e150, genes[columns], patients)
        mean[columns] = np.nansum(block, axis=0) / np.maximum(len(block) - missing[columns], 1)
        squares[columns] = np.nansum((block - mean[columns]) ** 2, axis=0)
    return mean, squares, missing


def _refuse_infinite(faulty: Bools, genes: pd.Index, patients: pd.Index) -> None:
    if faulty.any():
        raise ValueError(
            f"Gene(s) {listed(genes[faulty.any(axis=0)])} are infinite or too large for patient(s) "
            f"{listed(patients[faulty.any(axis=1)])}. Was a logarithm taken of 0?"
        )


def fill_missing(values: Floats, mean: Floats) -> Floats:
    filled = values.copy(order="K")
    np.copyto(filled, mean, where=np.isnan(values))
    return filled
