"""Joining an expression matrix to a clinical table, by identifier."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.files.cells import MISSING_WORDS
from omicsurv.files.clinical import PATIENT_HEADINGS, ClinicalTable, load_clinical
from omicsurv.files.endpoints import Endpoint, find_endpoint
from omicsurv.files.expression import Matrix, guess_orientation, load_matrix, samples_by_genes
from omicsurv.files.identifiers import (
    is_wanted_tissue,
    loose_keys,
    match_identifiers,
    parse_barcode,
    preference,
)
from omicsurv.files.tables import Source
from omicsurv.foundations.columns import CLINICAL_COLUMNS
from omicsurv.foundations.errors import listed, notify
from omicsurv.foundations.outcome import make_outcome

# The column of the joined rows that names each sample's patient. No heading can clash with it.
_PATIENT = 0
_TISSUE_HEADINGS = ("sampletype", "tissuetype", "tissue")
_NORMAL_TISSUE = re.compile(r"\b(normal|non[- ]?tumou?r(al|ous)?|healthy)\b", re.I)


@dataclass(frozen=True)
class Cohort:
    """X and y, with an account of how they were read. `left_out` gives each dropped sample's reason."""

    X: pd.DataFrame
    y: np.ndarray
    endpoint: Endpoint
    notes: list[str]
    left_out: pd.Series
    clinical_headings: list[str]


class _Selection:
    """The samples still in the cohort, and why each of the others is not."""

    def __init__(self, samples: pd.Index, notes: list[str]) -> None:
        self.samples, self.notes = samples, notes
        self.left_out: dict[str, str] = {}

    def drop(self, faulty: Any, reason: str) -> None:
        dropped = self.samples[np.asarray(faulty, dtype=bool)]
        if len(dropped) == len(self.samples):
            raise ValueError(f"No sample is left: the last {len(dropped)} were dropped ({reason}).")
        if len(dropped):
            self.notes.append(f"{len(dropped)} sample(s) were left out ({reason}): {listed(dropped)}.")
            self.left_out |= dict.fromkeys(dropped, reason)
            self.samples = self.samples.drop(dropped)

    def keep_tissues(self, tissues: Collection[str] | None) -> None:
        reason = "normal tissue" if tissues is None else "another tissue"
        if tissues is not None:
            tissues = [f"{code:0>2}" for code in ([tissues] if isinstance(tissues, str) else tissues)]
        self.drop([not is_wanted_tissue(sample, tissues) for sample in self.samples], reason)

    def keep_one_each(self, patients: Mapping[str, str]) -> None:
        chosen: dict[str, str] = {}
        for sample in sorted(self.samples, key=preference):
            barcode = parse_barcode(sample)
            chosen.setdefault(barcode.patient if barcode else patients.get(sample, sample), sample)
        self.drop(~self.samples.isin(list(chosen.values())), "a further sample of the same patient")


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
    table = load_clinical(clinical)
    endpoint = find_endpoint(table, time, event)
    wanted = _wanted_columns(table, columns)
    if leaked := [name for name, column in wanted.items() if column in endpoint.columns]:
        raise ValueError(f"Column(s) {listed(leaked)} are the outcome, so they cannot also predict it.")
    genes, rows, chosen = _join(expression, table, wanted, endpoint.columns, sample_map, tissues)
    times, status = endpoint.values(rows, table.decimal, event_value)
    outcome = pd.DataFrame({"time": times, "status": status}, rows.index)
    chosen.drop(outcome["status"][chosen.samples].isna(), "no status")
    chosen.drop(~np.isfinite(outcome["time"][chosen.samples]), "no time")
    chosen.drop(outcome["time"][chosen.samples] < 0, "negative time")
    X = _finish(genes, rows, wanted, chosen)
    y = make_outcome(outcome["time"][X.index], outcome["status"][X.index])
    left_out = pd.Series(chosen.left_out, name="reason", dtype=object).rename_axis("sample")
    return Cohort(X, y, endpoint, chosen.notes, left_out, list(table.cells.columns))


def read_new_patients(
    expression: Source,
    clinical: Source | None,
    genes: Collection[str],
    columns: Sequence[str],
    sample_map: Mapping[str, str] | None = None,
    tissues: Collection[str] | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """X for prediction, chosen as `read_cohort` would but with no need of an outcome; and the notes."""
    if clinical is not None:
        table = load_clinical(clinical)
        wanted = _wanted_columns(table, columns)
        values, rows, chosen = _join(expression, table, wanted, [], sample_map, tissues)
        return _finish(values, rows, wanted, chosen), chosen.notes
    notes: list[str] = []
    matrix = load_matrix(expression)
    values = samples_by_genes(matrix, guess_orientation(matrix, notes, genes), notes)
    chosen = _Selection(values.index, notes)
    chosen.keep_tissues(tissues)
    return _finish(values, pd.DataFrame(index=values.index), {}, chosen), notes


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
) -> tuple[pd.DataFrame, pd.DataFrame, _Selection]:
    """All samples' genes; the clinical row of each sample that has one; and those samples."""
    notes: list[str] = []
    aliases = {} if sample_map is None else {str(key): str(name) for key, name in sample_map.items()}
    matrix, genes_in, identifier = _find_identifiers(load_matrix(expression), table, aliases)
    genes = samples_by_genes(matrix, genes_in, notes)
    chosen = _Selection(genes.index, notes)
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
    _refuse_shared_names(genes, cells, {*wanted, *used}, matrix.name, table.name)
    rows[_PATIENT] = _patients(table, cells, matched)
    for name in table.headed(*_TISSUE_HEADINGS) if tissues is None else ():
        normal = [bool(_NORMAL_TISSUE.search(str(cell))) for cell in cells[name][chosen.samples]]
        if not all(normal):
            chosen.drop(normal, f"normal tissue, by {name}")
    return genes, rows, chosen


def _patients(table: ClinicalTable, cells: pd.DataFrame, matched: list[str]) -> list[str]:
    for name in table.headed(*PATIENT_HEADINGS):
        column = cells[name].astype(str).str.strip()
        # A column with few values, such as yes and no, names nobody.
        if 4 * column.nunique() > len(column):
            blank = column.isin(MISSING_WORDS) | cells[name].isna()
            return [
                row if absent else f"patient {cell}"
                for row, cell, absent in zip(matched, column, blank, strict=True)
            ]
    return matched


def _find_identifiers(
    matrix: Matrix, table: ClinicalTable, aliases: dict[str, str]
) -> tuple[Matrix, str, str]:
    """The side of the matrix and the clinical column that share the most identifiers."""
    candidates = {name: loose_keys(set(table.identifiers(name))) for name in table.identifier_candidates()}
    sides = [(matrix, "rows", matrix.column_names)] if matrix.genes_in != "columns" else []
    for label in matrix.labels if matrix.genes_in != "rows" else ():
        others = [other for other in matrix.labels if other is not label]
        sides.append((replace(matrix, labels=[label, *others]), "columns", label[1]))
    best: dict[str, tuple[float, Matrix, str]] = {}
    for oriented, genes_in, names in sides:
        # A spread of names tells as much as all of them, and a side may hold 450,000 genes.
        step = 1 + len(names) // 5000 if len(names) > 10 * len(table.cells) else 1
        keys = loose_keys(aliases.get(name, name) for name in names[::step])
        for identifier, known in candidates.items():
            if (shared := len(keys & known) * step) > best.get(genes_in, (0,))[0]:
                best[genes_in] = (shared, oriented, identifier)
    if not best:
        first = next(iter(candidates))
        raise ValueError(
            f"No identifier is in both files. {matrix.name} has columns {listed(matrix.column_names, 3)} and "
            f"rows {listed(matrix.row_names, 3)}; {table.name} has {listed(table.identifiers(first), 3)} "
            f"under {first!r}. If they name the same patients, pair them with sample_map= (--sample-map)."
        )
    genes_in = max(best, key=lambda side: best[side][0])
    if len(best) == 2 and 2 * min(shared for shared, _, _ in best.values()) > best[genes_in][0]:
        # Numbered patients can match numbered genes; then only a heading can tell.
        doubts: list[str] = []
        genes_in = guess_orientation(matrix, doubts)
        if doubts:
            raise ValueError(
                f"Both the rows and the columns of {matrix.name} match the patients' identifiers. "
                "Head its first column 'gene' or 'patient', to say which it holds."
            )
    return best[genes_in][1], genes_in, best[genes_in][2]


def _refuse_shared_names(
    genes: pd.DataFrame, cells: pd.DataFrame, used: set[str], expression: str, clinical: str
) -> None:
    """A clinical column that is also in the expression file would be taken for a gene."""

    def is_copy(name: str) -> bool:
        numbers = pd.to_numeric(cells[name], errors="coerce").to_numpy(dtype=float)
        return bool(np.allclose(numbers, genes[name][cells.index], equal_nan=True))

    names = dict.fromkeys([*sorted(used), *cells.columns])
    if shared := [name for name in names if name in genes.columns and (name in used or is_copy(name))]:
        raise ValueError(
            f"{listed(shared)} is the name of both a gene in {expression} and a column in {clinical}. "
            "Remove or rename one of them."
        )


def _finish(
    genes: pd.DataFrame, rows: pd.DataFrame, wanted: dict[str, str], chosen: _Selection
) -> pd.DataFrame:
    for name, column in wanted.items():
        chosen.drop(rows[column][chosen.samples].isna(), f"no {name}")
    values = genes.to_numpy()
    suspects = genes.index[np.isnan(values[:, 0])].intersection(chosen.samples)
    blank = suspects[np.isnan(values[genes.index.get_indexer(suspects)]).all(axis=1)]
    chosen.drop(chosen.samples.isin(blank), "no expression values")
    chosen.keep_one_each(rows[_PATIENT].to_dict() if _PATIENT in rows else {})
    if len(chosen.samples) < len(genes):
        values = values[genes.index.get_indexer(chosen.samples)]
    X = pd.DataFrame(values, chosen.samples, genes.columns, copy=False)
    for name, column in wanted.items():
        X[name] = rows[column][chosen.samples]
    X.attrs[CLINICAL_COLUMNS] = list(wanted)
    return X
