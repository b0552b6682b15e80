"""Which samples stay in a cohort: no normal tissue, and one for each patient."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.files.cells import MISSING_WORDS, as_text, simplified
from omicsurv.files.clinical import PATIENT_HEADINGS, ClinicalTable
from omicsurv.files.identifiers import is_wanted_tissue, parse_barcode, preference, tissue_code
from omicsurv.foundations.errors import listed

_TISSUE_HEADINGS = ("sampletype", "specimentype", "tissuetype", "tissue")
# The first kind whose pattern fits is the tissue's: "metastatic tumor" is not primary.
_TISSUE_KINDS = {
    "normal": re.compile(
        r"\b(normal(tissue)?|healthy|adjacent|(non|peri|para) ?(tumou?r|cancer|malignant|neoplastic)\w*)\b"
        r"|\btumou?r free\b"
    ),
    "secondary": re.compile(r"(?<!non )\b(metasta|recurren|relapse|mets?\b)"),
    "primary": re.compile(r"\b(primary|tumou?r(al)?|cancer|\w*carcinoma)\b|^t$"),
}
# These describe a tumour, and do not name the tissue.
_QUALIFIER = re.compile(
    r" (with|without|including) .*|\bnormal (breast )?(like|karyotyp|cytogen)\w*"
    r"|\b(cytogenetic|karyotypic)ally normal"
)
# Only beside a tumour: N could also mean no, and a control could be a trial's arm.
_NORMAL_BESIDE_TUMOUR = re.compile(r"(n|nt|nat|ctrl|controls?)( tissue| sample)?")


class Selection:
    """The samples still in the cohort, and why each of the others is not."""

    def __init__(self, samples: pd.Index, aliases: Mapping[str, str], notes: list[str]) -> None:
        self.samples, self.aliases, self.notes = samples, aliases, notes
        self.left_out: dict[str, str] = {}
        self._patients = dict(aliases)
        # By column, each sample's words for its tissue, and their kind.
        self._tissues: dict[str, dict[str, tuple[str, str | None]]] = {}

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
        wanted = [all(is_wanted_tissue(name, tissues) for name in self._names(s)) for s in self.samples]
        self.drop(np.logical_not(wanted), reason)

    def describe(self, table: ClinicalTable, cells: pd.DataFrame, matched: list[str]) -> None:
        """Learn each sample's patient and tissue from its clinical row, whose identifier is in `matched`."""
        self._patients = dict(zip(cells.index, _patients(table, cells, matched), strict=True))
        for name in table.headed(*_TISSUE_HEADINGS):
            self._tissues[name] = dict(zip(cells.index, _tissues(cells[name]), strict=True))

    def drop_normal_tissue(self) -> None:
        for name, tissues in self._tissues.items():
            if not all(normal := [tissues[sample][1] == "normal" for sample in self.samples]):
                values = dict.fromkeys(repr(tissues[sample][0]) for sample in self.samples[normal])
                self.drop(normal, f"normal tissue, by {name}: {listed(values, 10)}")

    def note_mixed_tissues(self) -> None:
        for name, tissues in self._tissues.items():
            if _are_mixed(kept := [tissues[sample] for sample in self.samples if tissues[sample][0]]):
                counts = [f"{text!r} ({count})" for (text, _), count in Counter(kept).most_common()]
                self.notes.append(f"Samples of more than one {name} were kept: {listed(counts, 10)}.")

    def keep_one_each(self) -> None:
        chosen = list(self.samples)
        # Samples are of one patient if either their own barcodes or their mapped identifiers say so.
        for patient_of in (_barcode_patient, self._patient):
            groups: dict[str, list[str]] = {}
            for sample in chosen:
                groups.setdefault(patient_of(sample) or sample, []).append(sample)
            chosen = [self._best(group) if len(group) > 1 else group[0] for group in groups.values()]
        self.drop(~self.samples.isin(chosen), "a further sample of the same patient")

    def _names(self, sample: str) -> tuple[str, str]:
        return self.aliases.get(sample, sample), sample

    def _patient(self, sample: str) -> str | None:
        return _barcode_patient(self.aliases.get(sample, sample)) or self._patients.get(sample)

    def _best(self, group: list[str]) -> str:
        coded = [name for sample in group for name in self._names(sample) if tissue_code(name)]
        if not coded:
            return min(self._by_tissue_columns(group))
        best = min(coded, key=preference)
        return min(sample for sample in group if best in self._names(sample))

    def _by_tissue_columns(self, group: list[str]) -> list[str]:
        for tissues in self._tissues.values():
            group = [sample for sample in group if tissues[sample][1] == "primary"] or group
        for name, tissues in self._tissues.items():
            kinds = dict(tissues[sample] for sample in group)
            if _are_mixed(kinds.items()):
                raise ValueError(
                    f"Samples {listed(group)} are of one patient, and their {name} "
                    f"({listed(list(map(repr, kinds)))}) does not tell which is the primary tumour. "
                    "Write 'primary' there, or keep one row for each patient."
                )
        return group


def _barcode_patient(identifier: str) -> str | None:
    barcode = parse_barcode(identifier)
    return barcode.patient if barcode else None


def _are_mixed(tissues: Collection[tuple[str, str | None]]) -> bool:
    """Different words for one known kind are not."""
    return len({(kind, None if kind else simplified(text)) for text, kind in tissues}) > 1


def _tissues(column: pd.Series) -> list[tuple[str, str | None]]:
    cells = as_text(column)
    words = {cell: re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", cell).strip().lower() for cell in set(cells)}
    kinds = {cell: _kind(_QUALIFIER.sub("", words[cell])) for cell in words}
    if {"primary", "secondary"} & set(kinds.values()):
        kinds |= {cell: "normal" for cell in words if _NORMAL_BESIDE_TUMOUR.fullmatch(words[cell])}
    return [(cell, kinds[cell]) for cell in cells]


def _kind(words: str) -> str | None:
    return next((kind for kind, pattern in _TISSUE_KINDS.items() if pattern.search(words)), None)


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
