"""Joining an expression matrix to a clinical table, by identifier."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.files.clinical import ClinicalTable, load_clinical
from omicsurv.files.endpoints import Endpoint, find_endpoint
from omicsurv.files.expression import guess_orientation, samples_by_genes
from omicsurv.files.identifiers import loose_keys, match_identifiers
from omicsurv.files.join_keys import find_join_key
from omicsurv.files.leaks import refuse_outcome_copies, refuse_shared_names
from omicsurv.files.matrix import load_matrix
from omicsurv.files.one_file import separate
from omicsurv.files.selection import Selection
from omicsurv.files.tables import Source
from omicsurv.foundations.columns import CLINICAL_COLUMNS
from omicsurv.foundations.errors import listed, notify
from omicsurv.foundations.gene_columns import gene_positions
from omicsurv.foundations.outcome import make_outcome


@dataclass(frozen=True)
class Cohort:
    """X and y, with an account of how they were read. `left_out` gives each dropped sample's reason."""

    X: pd.DataFrame
    y: np.ndarray
    endpoint: Endpoint
    notes: list[str]
    left_out: pd.Series
    clinical_headings: list[str]


def read_cohort(
    expression: Source,
    clinical: Source,
    time: str | None = None,
    event: str | None = None,
    columns: Sequence[str] | None = None,
    event_value: Any = None,
    *,
    sample_map: Mapping[str, str] | None = None,
    tissues: Collection[str] | None = None,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Read an expression matrix and a clinical table, and join them by identifier.

    One notice says which columns were taken, and what was dropped or merged.

    Parameters
    ----------
    expression, clinical : path or DataFrame
        Whatever `read_expression` and `read_clinical` take. Genes may be in rows or in columns.
    time, event : str, optional
        Columns of the clinical table. By default, overall survival under a portal's usual names.
    columns : list of str, optional
        Clinical columns to put in X, for use as strata or covariates. Patients who lack one are dropped.
    event_value : scalar or list, optional
        The status or statuses that mean an event, where the coding is not plain.
    sample_map : mapping, optional
        From the expression file's identifiers to the clinical table's, where they differ.
    tissues : list of str, optional
        TCGA tissue codes to keep, such as `["01", "06"]`. By default, any tumour.

    Returns
    -------
    X : DataFrame
        One row for each patient: the genes, then `columns`.
    y : structured array
        The event, then the time.
    """
    cohort = assemble_cohort(expression, clinical, time, event, columns, event_value, sample_map, tissues)
    said = cohort.notes
    if said or (time, event) != (cohort.endpoint.time, cohort.endpoint.event) or cohort.endpoint.follow_up:
        size = f"There are {len(cohort.y)} patients, with {cohort.y['event'].sum()} event(s)."
        notify(" ".join([cohort.endpoint.describe(), *said, size]))
    return cohort.X, cohort.y


def assemble_cohort(
    expression: Source,
    clinical: Source,
    time: str | None = None,
    event: str | None = None,
    columns: Sequence[str] | None = None,
    event_value: Any = None,
    sample_map: Mapping[str, str] | None = None,
    tissues: Collection[str] | None = None,
) -> Cohort:
    """`read_cohort`, returning its account instead of giving a notice."""
    expression, clinical = separate(expression, clinical, lambda table: find_endpoint(table, time, event))
    table = load_clinical(clinical)
    endpoint = find_endpoint(table, time, event)
    wanted = _wanted_columns(table, columns)
    if leaked := [name for name, column in wanted.items() if column in endpoint.columns]:
        raise ValueError(f"Column(s) {listed(leaked)} are the outcome, so they cannot also predict it.")
    genes, rows, chosen = _join(expression, table, wanted, endpoint.columns, sample_map, tissues)
    times, status = endpoint.values(rows, table.decimal, event_value, chosen.notes)
    outcome = pd.DataFrame({"time": times, "status": status}, rows.index)
    chosen.drop(outcome["status"][chosen.samples].isna(), "no status")
    chosen.drop(~np.isfinite(outcome["time"][chosen.samples]), "no time")
    chosen.drop(outcome["time"][chosen.samples] < 0, "negative time")
    X = _finish(genes, rows, wanted, chosen)
    y = make_outcome(outcome["time"][X.index], outcome["status"][X.index])
    refuse_outcome_copies(genes, X.index, y)
    left_out = pd.Series(chosen.left_out, name="reason", dtype=object).rename_axis("sample")
    return Cohort(X, y, endpoint, chosen.notes, left_out, list(table.cells.columns))


def read_new_patients(
    expression: Source,
    clinical: Source | None,
    genes: pd.Index,
    columns: Mapping[str, list[Any] | None],
    sample_map: Mapping[str, str] | None = None,
    tissues: Collection[str] | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """X for prediction, chosen as `read_cohort` would but with no need of an outcome; and the notes.

    `genes` and `columns`, each with its levels, are a model's. X takes their spelling.
    """
    if clinical is not None:
        expression, clinical = separate(
            expression,
            clinical,
            lambda table: _wanted_columns(table, list(columns)) or find_endpoint(table, None, None),
        )
        table = load_clinical(clinical)
        wanted = _wanted_columns(table, list(columns))
        text_levels = {
            wanted[name]: levels
            for name, levels in columns.items()
            if levels and all(isinstance(level, str) for level in levels)
        }
        table = replace(table, levels=text_levels)
        values, rows, chosen = _join(expression, table, wanted, [], sample_map, tissues)
    else:
        notes: list[str] = []
        matrix = load_matrix(expression)
        values = samples_by_genes(matrix, guess_orientation(matrix, notes, genes), notes)
        wanted, rows, chosen = {}, pd.DataFrame(), Selection(values.index, sample_map or {}, notes)
        chosen.keep_tissues(tissues)
    values.columns = _as_genes(values.columns, genes, chosen.notes)
    return _finish(values, rows, wanted, chosen), chosen.notes


def _as_genes(names: pd.Index, genes: pd.Index, notes: list[str]) -> pd.Index:
    """Another release of Ensembl gives the same genes other versions."""
    found = pd.Series(genes, gene_positions(names, genes))
    found = found[(found.index >= 0) & ~found.index.duplicated(keep=False)]
    renamed = {old: new for old, new in zip(names[found.index], found, strict=True) if old != new}
    if versions := [f"{old} as {new}" for old, new in renamed.items() if old != str(new)]:
        notes.append(f"{len(versions)} gene(s) were matched apart from their version: {listed(versions, 2)}.")
    return pd.Index([renamed.get(name, name) for name in names])


def _wanted_columns(table: ClinicalTable, columns: Sequence[str] | None) -> dict[str, str]:
    names = [columns] if isinstance(columns, str) else [] if columns is None else columns
    return {name: table.column(name) for name in names}


def _join(
    expression: Source,
    table: ClinicalTable,
    wanted: dict[str, str],
    outcome_columns: list[str],
    sample_map: Mapping[str, str] | None,
    tissues: Collection[str] | None,
) -> tuple[pd.DataFrame, pd.DataFrame, Selection]:
    """All samples' genes; the clinical row of each sample that has one; and those samples."""
    notes: list[str] = []
    aliases = {} if sample_map is None else {str(key): str(name) for key, name in sample_map.items()}
    matrix, genes_in, identifier, *_ = find_join_key(load_matrix(expression), table, aliases, notes)
    genes = samples_by_genes(matrix, genes_in, notes)
    chosen = Selection(genes.index, aliases, notes)
    chosen.keep_tissues(tissues)

    known = list(dict.fromkeys(filter(None, table.identifiers(identifier))))
    positions = match_identifiers((aliases.get(sample, sample) for sample in chosen.samples), known)
    chosen.drop(positions < 0, f"not in {table.name}")
    matched = [known[i] for i in positions[positions >= 0]]
    if unmatched := len(loose_keys(known) - loose_keys(matched)):
        notes.append(f"{unmatched} patient(s) in {table.name} have no sample to use.")

    used = list(dict.fromkeys([*wanted.values(), *outcome_columns]))
    rows = table.by_patient(identifier, used, notes, only=matched).loc[matched].set_axis(chosen.samples)
    first_rows = table.cells.set_axis(table.identifiers(identifier))
    cells = first_rows[~first_rows.index.duplicated()].loc[matched].set_axis(chosen.samples)
    covariates, files = {*wanted, *wanted.values()}, (matrix.name, table.name)
    refuse_shared_names(genes, cells, table.decimal, covariates, outcome_columns, files)
    chosen.describe(table, cells, matched)
    if tissues is None:
        chosen.drop_normal_tissue()
    return genes, rows, chosen


def _finish(
    genes: pd.DataFrame, rows: pd.DataFrame, wanted: dict[str, str], chosen: Selection
) -> pd.DataFrame:
    for name, column in wanted.items():
        chosen.drop(rows[column][chosen.samples].isna(), f"no {name}")
    values = genes.to_numpy()
    suspects = genes.index[np.isnan(values[:, 0])].intersection(chosen.samples)
    blank = suspects[np.isnan(values[genes.index.get_indexer(suspects)]).all(axis=1)]
    chosen.drop(chosen.samples.isin(blank), "no expression values")
    chosen.keep_one_each()
    chosen.note_mixed_tissues()
    if len(chosen.samples) < len(genes):
        values = values[genes.index.get_indexer(chosen.samples)]
    X = pd.DataFrame(values, chosen.samples, genes.columns, copy=False)
    for name, column in wanted.items():
        X[name] = rows[column][chosen.samples]
    X.attrs[CLINICAL_COLUMNS] = list(wanted)
    return X
