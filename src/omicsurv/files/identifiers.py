"""Samples' and patients' identifiers: matching two spellings, and TCGA's barcodes."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from omicsurv.foundations.arrays import Ints

_BARCODE = re.compile(r"(TCGA)[-._ ](\w{2})[-._ ]([^\W_]{4})(?:[-._ ](\d{2})(?!\d).*)?", re.I)
# R turns 12-a into X12.a, and spreadsheets turn 12 into 12.0.
_ADDED, _PUNCTUATION = re.compile(r"^X(?=\d)|(?<=\d)\.0$"), re.compile(r"[-._\s]")
_PRIMARY_TUMOURS = ("01", "03", "09")
_FIRST_NORMAL_TISSUE = "10"


class Barcode(NamedTuple):
    patient: str
    tissue: str  # blank in a patient's barcode


def parse_barcode(identifier: str) -> Barcode | None:
    match = _BARCODE.fullmatch(identifier)
    return Barcode("-".join(match.group(1, 2, 3)).upper(), match[4] or "") if match else None


def is_wanted_tissue(identifier: str, tissues: Collection[str] | None) -> bool:
    barcode = parse_barcode(identifier)
    if not barcode or not barcode.tissue:
        return True
    return barcode.tissue < _FIRST_NORMAL_TISSUE if tissues is None else barcode.tissue in tissues


def preference(identifier: str) -> tuple[bool, str, str]:
    """Sorts one patient's samples: the primary tumour, then by tissue code, then by name."""
    barcode = parse_barcode(identifier)
    tissue = barcode.tissue if barcode else ""
    return tissue not in _PRIMARY_TUMOURS, tissue, identifier


def _spelling(identifier: str) -> str:
    return _PUNCTUATION.sub("-", _ADDED.sub("", identifier).casefold())


def match_identifiers(wanted: Iterable[str], known: Sequence[str]) -> Ints:
    """Each wanted identifier's position in `known`, or -1.

    An exact match comes first; then the only one with the same spelling but for letter case and
    punctuation; then, for TCGA, the same tissue of the patient; then the patient.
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
    for j in np.flatnonzero(positions < 0):
        positions[j] = spelled.get(_spelling(wanted[j]), -1)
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
