"""Samples' and patients' identifiers: matching two spellings, and TCGA's barcodes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from omicsurv.files.cells import heads_identifiers, simplified
from omicsurv.foundations.arrays import Ints

_BARCODE = re.compile(r"(TCGA)[-._ ](\w{2})[-._ ]([^\W_]{4})(?:[-._ ](\d{2})(?!\d).*)?", re.I)
# R turns 12-a into X12.a, and spreadsheets turn 012 into 12 or 12.0.
_ADDED, _PUNCTUATION = re.compile(r"^X(?=\d)|(?<=\d)\.0$"), re.compile(r"[-._\s]")
# What programs write above row numbers, once simplified. "column 1" is our name for a blank heading.
_NO_HEADING = re.compile(r"|column\d+|unnamed\d+|x\d?|v?1|index|level0|row(names?|id|number)?|n[or]")
_PATIENT_NUMBER = re.compile(r"(case|pat|patient|subject|sample|record)(no|nr|num|number)|case")
_PRIMARY_TUMOURS = ("01", "03", "09")
_FIRST_NORMAL_TISSUE = "10"


class Evidence(IntEnum):
    """Why a column could be the identifier, from the weakest reason up."""

    ROW_NUMBERS = 0
    DISTINCT_NUMBERS = 1
    PATIENT_NUMBERS = 2
    NAMED = 3


class Barcode(NamedTuple):
    patient: str
    tissue: str  # blank in a patient's barcode


def could_be_row_numbers(heading: str, cells: Sequence[str]) -> bool:
    """Distinct whole numbers without a real heading. Sorting and filtering leave any order, and gaps."""
    if not _NO_HEADING.fullmatch(simplified(heading)):
        return False
    # A total or a footer may stand among them.
    return len(set(filter(str.isdecimal, cells))) > 0.9 * sum(map(bool, cells))


def are_row_numbers(heading: str, cells: Sequence[str]) -> bool:
    """All of 1 to n, or of 0 to n − 1, without a real heading."""
    if not could_be_row_numbers(heading, cells):
        return False
    numbers = set(filter(str.isdecimal, cells))
    return any(numbers == set(map(str, range(first, first + len(numbers)))) for first in (0, 1))


def heads_patient_numbers(heading: str) -> bool:
    """True of PatNr and record_id, but not of run_order."""
    return heads_identifiers(heading) or bool(_PATIENT_NUMBER.fullmatch(simplified(heading)))


def are_varied(cells: Sequence[str]) -> bool:
    """Identifiers may repeat, but a few values on many rows each are groups, such as hospitals."""
    return len(set(cells)) ** 2 > len(cells)


def parse_barcode(identifier: str) -> Barcode | None:
    match = _BARCODE.fullmatch(identifier)
    return Barcode("-".join(match.group(1, 2, 3)).upper(), match[4] or "") if match else None


def tissue_code(identifier: str) -> str:
    barcode = parse_barcode(identifier)
    return barcode.tissue if barcode else ""


def is_wanted_tissue(identifier: str, tissues: Collection[str] | None) -> bool:
    if not (tissue := tissue_code(identifier)):
        return True
    return tissue < _FIRST_NORMAL_TISSUE if tissues is None else tissue in tissues


def preference(identifier: str) -> tuple[bool, str, str]:
    """Sorts one patient's samples: the primary tumour, then by tissue code, then by name."""
    tissue = tissue_code(identifier)
    return tissue not in _PRIMARY_TUMOURS, tissue, identifier


def _spelling(identifier: str) -> str:
    name = _ADDED.sub("", identifier)
    return (name.lstrip("0") or "0") if name.isdecimal() else _PUNCTUATION.sub("-", name.casefold())


def match_identifiers(wanted: Iterable[str], known: Sequence[str]) -> Ints:
    """Each wanted identifier's position in `known`, or -1.

    An exact match comes first; then the only one with the same spelling but for letter case,
    punctuation and leading zeros; then, for TCGA, the same tissue of the patient; then the patient.
    """
    wanted = list(wanted)
    exact = {identifier: i for i, identifier in reversed(list(enumerate(known))) if identifier}
    positions = np.array([exact.get(identifier, -1) for identifier in wanted], dtype=np.int64)
    if (positions >= 0).all():
        return positions
    taken = set(positions.tolist())
    spelled: dict[str, int] = {}
    by_barcode: dict[Barcode, int] = {}
    for identifier in sorted(exact, key=preference):
        i, key = exact[identifier], _spelling(identifier)
        spelled[key] = -1 if key in spelled or i in taken else i
        if barcode := parse_barcode(identifier):
            by_barcode.setdefault(barcode, i)
            by_barcode.setdefault(Barcode(barcode.patient, ""), i)
    claims = Counter(map(_spelling, set(wanted)))
    for j in np.flatnonzero(positions < 0):
        key = _spelling(wanted[j])
        positions[j] = spelled.get(key, -1) if claims[key] == 1 else -1
        if positions[j] < 0 and (barcode := parse_barcode(wanted[j])):
            positions[j] = by_barcode.get(barcode, by_barcode.get(Barcode(barcode.patient, ""), -1))
    return positions


def loose_keys(identifiers: Iterable[str]) -> set[str]:
    """Keys that two lists share where `match_identifiers` could pair them."""
    keys = (
        barcode.patient if (barcode := parse_barcode(identifier)) else _spelling(identifier)
        for identifier in identifiers
    )
    return set(keys) - {""}
