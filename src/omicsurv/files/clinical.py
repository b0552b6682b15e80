"""Clinical tables: their identifiers, their columns by name, and one row for each patient."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.files.cells import (
    MISSING_WORDS,
    as_text,
    clean,
    decimal_mark,
    heads_identifiers,
    is_number,
    simplified,
    typed,
)
from omicsurv.files.identifiers import (
    Evidence,
    are_row_numbers,
    are_varied,
    could_be_row_numbers,
    heads_patient_numbers,
)
from omicsurv.files.levels import as_levels, one_spelling, respelled
from omicsurv.files.table_layout import GEO_SAMPLES
from omicsurv.files.tables import Source, Table, is_h5ad, load_h5ad, load_table
from omicsurv.foundations.errors import listed, notify

PATIENT_HEADINGS = ("patientid", "patient", "patientidentifier", "bcrpatientbarcode", "subjectid", "subject")
_ID_HEADINGS = (
    *("obsnames", "sampleid", "sample", "geoaccession", "casessubmitterid", "casesubmitterid", "submitterid"),
    *(*PATIENT_HEADINGS, "barcode", "id", "caseid"),
)
_GDC_TABLES = "cases|demographic|diagnoses|follow_ups|exposures|samples"
_GDC_AFFIX = re.compile(rf"^({_GDC_TABLES})\.|\.({_GDC_TABLES})$", re.I)
FOLLOW_UP_HEADINGS = ("daystolastfollowup", "daystofollowup", "lastcontactdaysto", "daystolastknownalive")
TIME_WORDS = "time|days|months|years|surv|follow|duration"


@dataclass(frozen=True)
class ClinicalTable:
    """Cells as the file has them. They are typed once the rows that matter are known."""

    name: str
    cells: pd.DataFrame
    decimal: str | None
    # By column, the levels of a fitted model, whose spelling the cells are to take.
    levels: Mapping[str, list[str]] = field(default_factory=dict)

    def headed(self, *keys: str) -> list[str]:
        """The columns whose simplified names are among `keys`, in the order of the keys."""
        found = [(name, {simplified(name), simplified(_GDC_AFFIX.sub("", name))}) for name in self.cells]
        return list(dict.fromkeys(name for key in keys for name, spellings in found if key in spellings))

    def column(self, wanted: str) -> str:
        """The file's spelling of a column that the user named."""
        if wanted in self.cells:
            found = [wanted] + [name for name in self.cells if name == f"{wanted} (repeated)"]
        else:
            found = self.headed(simplified(wanted))
            found += [f"{name} (repeated)" for name in found if f"{name} (repeated)" in self.cells]
        if len(found) > 1:
            raise ValueError(
                f"{self.name} has more than one column that {wanted!r} could mean: {listed(found)}."
            )
        if not found:
            similar = [name for name in self.cells if simplified(wanted) in simplified(name)]
            hint = (
                f"Similar names: {listed(similar, 8)}"
                if similar
                else f"It has {listed(self.cells.columns, 30)}"
            )
            raise ValueError(f"{self.name} has no column {wanted!r}. {hint}.")
        return found[0]

    def identifiers(self, column: str) -> list[str]:
        """Blank where a row has none."""
        return ["" if name in MISSING_WORDS else name for name in as_text(self.cells[column])]

    def identifier_candidates(self) -> dict[str, Evidence]:
        """Columns that could name the rows, the likeliest first."""
        head = self.cells.head(200)

        def looks_like_names(name: str) -> bool:
            cells = {cell for cell in head[name].tolist() if isinstance(cell, str)} - MISSING_WORDS
            return 2 * len(cells) > len(head) and not all(map(is_number, cells))

        def is_serial(name: str) -> bool:
            cells = [cell.removesuffix(".0") for cell in as_text(head[name]) if cell not in MISSING_WORDS]
            return len(head) < 2 * len(cells) == 2 * len(set(cells)) and all(map(str.isdecimal, cells))

        columns = list(self.cells.columns)
        counters = [name for name in columns[:3] if could_be_row_numbers(name, self.identifiers(name))]
        columns = [name for name in columns if name not in counters]
        leading = [name for name in columns[:1] if name == "column 1" and looks_like_names(name)]
        first = [name for name in columns[:1] if not counters or self._heads_identifiers(name)]
        named = [*leading, *self.headed(*_ID_HEADINGS), *filter(looks_like_names, columns), *first]
        serial = [
            name
            for name in columns
            if name not in named and not re.search(TIME_WORDS, name, re.I) and is_serial(name)
        ]
        return (
            dict.fromkeys(named, Evidence.NAMED)
            | dict.fromkeys(counters, Evidence.ROW_NUMBERS)
            | dict.fromkeys(serial, Evidence.DISTINCT_NUMBERS)
            | dict.fromkeys(filter(heads_patient_numbers, serial), Evidence.PATIENT_NUMBERS)
        )

    def join_candidates(self) -> dict[str, Evidence]:
        """The candidates, without 1 to n where another column is headed as an identifier."""
        has_heading = self.headed(*_ID_HEADINGS) or any(map(self._heads_identifiers, self.cells))
        return {
            name: evidence
            for name, evidence in self.identifier_candidates().items()
            if not (has_heading and are_row_numbers(name, self.identifiers(name)))
        }

    def _heads_identifiers(self, column: str) -> bool:
        return heads_identifiers(column) and are_varied(list(filter(None, self.identifiers(column))))

    def by_patient(
        self, identifier: str, columns: Iterable[str], notes: list[str], only: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """The typed columns, with one row for each identifier (of those in `only`)."""
        index = pd.Index(self.identifiers(identifier), name=identifier)
        cells = self.cells.set_axis(index)[index != "" if only is None else index.isin(list(only))]
        table = pd.DataFrame({name: self._typed(cells[name], notes) for name in columns}, cells.index)
        if table.index.is_unique:
            return table
        repeated = table.index[table.index.duplicated()].unique()
        if self.headed("daystodeath") and self.headed("submitterid", "casesubmitterid"):
            notes.append(f"The rows of {len(repeated)} patient(s) were merged, by their primary diagnosis.")
            return self._merge_gdc_rows(table, cells)
        rows = table.groupby(level=0, sort=False, observed=True)
        if (conflicts := rows.nunique() > 1).any(axis=None):
            raise ValueError(
                f"{self.name} has rows for {listed(conflicts.index[conflicts.any(axis=1)])} that disagree on "
                f"{listed(conflicts.columns[conflicts.any()])}. Keep one row for each."
            )
        notes.append(f"Repeated rows of {len(repeated)} patient(s) were merged: {listed(repeated)}.")
        return rows.first()

    def _typed(self, cells: pd.Series, notes: list[str]) -> pd.Series:
        cells = respelled(cells, clean)
        column = typed(cells, self.decimal)
        if cells.name in self.levels:
            return as_levels(cells, column, self.levels[cells.name])
        return one_spelling(column, notes)

    def _merge_gdc_rows(self, table: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
        """GDC writes a row for each treatment of each diagnosis, recurrences and earlier cancers included."""
        keep = np.ones(len(table), dtype=bool)
        for name in self.headed("diagnosisisprimarydisease"):
            primary = cells[name].astype(str).str.lower() == "true"
            keep = (primary | ~primary.groupby(level=0).transform("any")).to_numpy()
        merged = table[keep].groupby(level=0, sort=False).first().reindex(table.index.unique())
        for name in self.headed(*FOLLOW_UP_HEADINGS):
            if name in table and table[name].dtype.kind in "fi":
                merged[name] = table[name].groupby(level=0).max()
        return merged


def read_clinical(source: Source, *, identifier: str | None = None) -> pd.DataFrame:
    """Read a clinical table, with one row for each patient or sample.

    Parameters
    ----------
    source : path or DataFrame
        Delimited text (including the layouts of cBioPortal, Xena and GDC), xlsx or Parquet; the
        sample characteristics of a GEO series matrix; or the `obs` of an h5ad file.
    identifier : str, optional
        The column that names the rows. By default it is told from the headings.

    Returns
    -------
    DataFrame
        Indexed by the identifier. The portals' words for a missing value become NaN.
    """
    table = load_clinical(source)
    identifier = next(iter(table.identifier_candidates())) if identifier is None else table.column(identifier)
    notes: list[str] = []
    if unnamed := table.identifiers(identifier).count(""):
        notes.append(f"{unnamed} row(s) with no {identifier} were left out.")
    clinical = table.by_patient(identifier, table.cells.columns.drop(identifier), notes)
    if notes:
        notify(" ".join(notes))
    return clinical


def obs_table(adata: Any, name: str) -> ClinicalTable:
    """AnnData's default names are row numbers, which say nothing of the patients in another file."""
    is_numbered = could_be_row_numbers(str(adata.obs.index.name or ""), adata.obs_names.tolist())
    return replace(load_clinical(adata.obs if is_numbered else adata.obs.rename_axis("obs_names")), name=name)


def load_clinical(source: Source) -> ClinicalTable:
    if is_h5ad(source):
        return obs_table(load_h5ad(Path(source), values=False), Path(source).name)
    table = load_table(source)
    if any(row[0] == GEO_SAMPLES for row in table.preamble):
        table = _geo_characteristics(table)
    if table.body.empty:
        raise ValueError(f"{table.name} has a header but no rows of patients.")
    names: dict[str, int] = {}
    for j, heading in enumerate(table.header):
        if heading or not table.body[j].isin([""]).all():
            name = heading or f"column {j + 1}"
            if name in names and table.body[j].equals(table.body[names[name]]):
                continue
            names[f"{name} (repeated)" if name in names else name] = j
    return ClinicalTable(
        table.name, table.body[list(names.values())].set_axis(list(names), axis=1), table.decimal
    )


def _geo_characteristics(table: Table) -> Table:
    samples = next(row[1:] for row in table.preamble if row[0] == GEO_SAMPLES)
    records = [{"geo_accession": sample} for sample in samples]
    for heading, *cells in table.preamble:
        for record, cell in zip(records, cells, strict=False):
            # A sample that lacks one characteristic has the later ones moved up, so go by key.
            if heading.startswith("!Sample_characteristics") and ":" in cell:
                key, _, value = cell.partition(":")
                record.setdefault(clean(key), clean(value))
            elif heading in ("!Sample_title", "!Sample_source_name_ch1"):
                record[heading.removeprefix("!Sample_")] = clean(cell)
    frame = pd.DataFrame(records, dtype=object).fillna("")
    decimal = decimal_mark(pd.unique(frame.to_numpy().ravel()))
    return Table(table.name, list(frame.columns), frame.set_axis(range(frame.shape[1]), axis=1), decimal)
