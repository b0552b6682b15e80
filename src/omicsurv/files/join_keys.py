"""Which side of a matrix and which clinical column name the same samples."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, NoReturn

from omicsurv.files.cells import simplified
from omicsurv.files.clinical import ClinicalTable
from omicsurv.files.expression import guess_orientation
from omicsurv.files.identifiers import Evidence, could_be_row_numbers, loose_keys
from omicsurv.files.matrix import Matrix
from omicsurv.foundations.errors import listed


class JoinKey(NamedTuple):
    """If the genes are in columns, the first label of `matrix` names the samples."""

    matrix: Matrix
    genes_in: str
    identifier: str
    evidence: Evidence  # for the clinical column
    side_evidence: Evidence  # for the matrix's names
    shared: int
    shares_most: bool

    @property
    def merit(self) -> tuple[Evidence, Evidence, int]:
        # Row numbers match any numbered patients, so their count proves nothing against another column.
        return self.evidence, self.side_evidence, self.shared

    @property
    def is_credible(self) -> bool:
        """Any column of numbers matches a few numbered patients."""
        return self.shares_most or {self.evidence, self.side_evidence} <= {
            Evidence.ROW_NUMBERS,
            Evidence.NAMED,
        }


def find_join_key(
    matrix: Matrix, table: ClinicalTable, aliases: Mapping[str, str], notes: list[str]
) -> JoinKey:
    keys = sorted(_matches(matrix, table, aliases), key=lambda key: key.merit, reverse=True)
    key = _choose_side(matrix, keys) if keys else None
    if key is None or not key.is_credible:
        first = next(iter(table.identifier_candidates()))
        raise ValueError(
            f"No identifier is in both files. {matrix.name} has columns {listed(matrix.column_names, 3)} and "
            f"rows {listed(matrix.row_names, 3)}; {table.name} has {listed(table.identifiers(first), 3)} "
            f"under {first!r}. If they name the same patients, pair them with sample_map= (--sample-map). "
            "If another column names them, head it 'sample'."
        )
    _refuse_doubtful_numbers(key, keys, table)
    if key.genes_in == "columns" and key.matrix.row_names != matrix.row_names:
        notes.append(f"Samples were named by {key.matrix.labels[0][0]!r} of {matrix.name}.")
    has_rivals = any(other.identifier != key.identifier for other in keys)
    if key.evidence != Evidence.NAMED or key.identifier != table.cells.columns[0] or has_rivals:
        caution = " Check that its numbers name patients, not rows." * (key.evidence == Evidence.ROW_NUMBERS)
        notes.append(f"Samples were matched to {key.identifier!r} of {table.name}.{caution}")
    return key


def _refuse_doubtful_numbers(key: JoinKey, keys: list[JoinKey], table: ClinicalTable) -> None:
    """Where no heading speaks for a column of numbers, it must be the only one that fits."""
    (heading, names), known = key.matrix.labels[0], table.identifiers(key.identifier)
    for other in (other for other in keys if other.shares_most and other.genes_in == key.genes_in):
        if key.evidence == Evidence.DISTINCT_NUMBERS and table.identifiers(other.identifier) != known:
            _refuse_either(table.name, key.identifier, other.identifier)
        if key.side_evidence == Evidence.DISTINCT_NUMBERS and other.matrix.row_names != names:
            _refuse_either(key.matrix.name, heading, other.matrix.labels[0][0])
    if key.side_evidence != Evidence.ROW_NUMBERS:
        return
    for side, genes_in, _, evidence in _sides(key.matrix):
        if genes_in == "columns" and evidence > Evidence.DISTINCT_NUMBERS:
            _refuse_either(key.matrix.name, heading, side.labels[0][0])
    if "0" in loose_keys(names) - loose_keys(known):
        raise ValueError(
            f"The rows of {key.matrix.name} are numbered from 0, and {table.name} has no patient 0. "
            "Give the patients' identifiers in a column headed 'patient'."
        )


def _refuse_either(file: str, *headings: str) -> NoReturn:
    either = " or ".join("the row names" if name in ("", "column 1") else repr(name) for name in headings)
    raise ValueError(f"In {file}, either {either} could name the patients. Head the one that does 'patient'.")


def _choose_side(matrix: Matrix, keys: list[JoinKey]) -> JoinKey:
    """`keys` come best first."""
    sides = {key.genes_in: key for key in reversed(keys)}
    best, *others = sorted(sides.values(), key=lambda key: (key.evidence, key.shared), reverse=True)
    if all(2 * other.shared <= best.shared for other in others):
        return best
    # Numbered patients can match numbered genes; then only a heading can tell.
    doubts: list[str] = []
    genes_in = guess_orientation(matrix, doubts)
    if doubts:
        raise ValueError(
            f"Both the rows and the columns of {matrix.name} match the patients' identifiers. "
            "Head its first column 'gene' or 'patient', to say which it holds."
        )
    return sides[genes_in]


def _sides(matrix: Matrix) -> Iterator[tuple[Matrix, str, list[str], Evidence]]:
    """Each list of names that could be the samples'."""
    if matrix.genes_in != "columns":
        yield matrix, "rows", matrix.column_names, Evidence.NAMED
    if matrix.obs is not None:
        for heading, evidence in matrix.obs.join_candidates().items():
            names = matrix.obs.identifiers(heading)
            yield replace(matrix, labels=[(heading, names)]), "columns", names, evidence
    elif matrix.genes_in != "rows":
        for label in matrix.labels:
            others = [other for other in matrix.labels if other is not label]
            evidence = Evidence.ROW_NUMBERS if could_be_row_numbers(*label) else Evidence.NAMED
            yield replace(matrix, labels=[label, *others]), "columns", label[1], evidence


def _matches(matrix: Matrix, table: ClinicalTable, aliases: Mapping[str, str]) -> Iterator[JoinKey]:
    candidates = table.join_candidates()
    columns = {name: loose_keys(set(table.identifiers(name))) for name in candidates}
    for oriented, genes_in, names, side_evidence in _sides(matrix):
        # A spread of names tells as much as all of them, and a side may hold 450,000 genes.
        step = 1 + len(names) // 5000 if len(names) > 10 * len(table.cells) else 1
        keys = loose_keys(aliases.get(name, name) for name in names[::step])
        for identifier, known in columns.items():
            if shared := len(keys & known) * step:
                most = 2 * shared > min(len(names), len(known))
                ours, theirs = candidates[identifier], side_evidence
                is_in_both = genes_in == "columns" and simplified(oriented.labels[0][0]) == simplified(
                    identifier
                )
                if is_in_both and Evidence.ROW_NUMBERS not in (ours, theirs):
                    ours, theirs = max(ours, Evidence.PATIENT_NUMBERS), max(theirs, Evidence.PATIENT_NUMBERS)
                yield JoinKey(oriented, genes_in, identifier, ours, theirs, shared, most)
