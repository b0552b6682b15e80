"""Which side of a matrix and which clinical column name the same samples."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from omicsurv.files.clinical import ClinicalTable, Evidence
from omicsurv.files.expression import guess_orientation
from omicsurv.files.identifiers import are_row_numbers, could_be_row_numbers, loose_keys
from omicsurv.files.matrix import Matrix
from omicsurv.foundations.errors import listed


class JoinKey(NamedTuple):
    """If the genes are in columns, the first label of `matrix` names the samples."""

    matrix: Matrix
    genes_in: str
    identifier: str
    evidence: Evidence  # for the clinical column
    side_is_named: bool  # False if the matrix's names could be row numbers
    shared: int
    shares_most: bool

    @property
    def merit(self) -> tuple[Evidence, bool, int]:
        # Row numbers match any numbered patients, so their count proves nothing against another column.
        return self.evidence, self.side_is_named, self.shared


def find_join_key(
    matrix: Matrix, table: ClinicalTable, aliases: Mapping[str, str], notes: list[str]
) -> JoinKey:
    candidates = table.identifier_candidates()
    first = next(iter(candidates))
    if table.has_identifier_heading():
        candidates = {
            name: evidence
            for name, evidence in candidates.items()
            if evidence != Evidence.ROW_NUMBERS or not are_row_numbers(name, table.identifiers(name))
        }
    keys = sorted(_matches(matrix, table, candidates, aliases), key=lambda key: key.merit, reverse=True)
    key = _choose_side(matrix, keys) if keys else None
    if key is None or (key.evidence == Evidence.DISTINCT_NUMBERS and not key.shares_most):
        raise ValueError(
            f"No identifier is in both files. {matrix.name} has columns {listed(matrix.column_names, 3)} and "
            f"rows {listed(matrix.row_names, 3)}; {table.name} has {listed(table.identifiers(first), 3)} "
            f"under {first!r}. If they name the same patients, pair them with sample_map= (--sample-map). "
            "If another column names them, head it 'sample'."
        )
    has_rivals = any(other.identifier != key.identifier for other in keys)
    if key.evidence != Evidence.NAMED or key.identifier != table.cells.columns[0] or has_rivals:
        caution = " Check that its numbers name patients, not rows." * (key.evidence == Evidence.ROW_NUMBERS)
        notes.append(f"Samples were matched to {key.identifier!r} of {table.name}.{caution}")
    return key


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


def _matches(
    matrix: Matrix, table: ClinicalTable, candidates: dict[str, Evidence], aliases: Mapping[str, str]
) -> Iterator[JoinKey]:
    columns = {name: loose_keys(set(table.identifiers(name))) for name in candidates}
    sides = [(matrix, "rows", matrix.column_names, True)] if matrix.genes_in != "columns" else []
    for label in matrix.labels if matrix.genes_in != "rows" else ():
        others = [other for other in matrix.labels if other is not label]
        sides.append(
            (replace(matrix, labels=[label, *others]), "columns", label[1], not could_be_row_numbers(*label))
        )
    for oriented, genes_in, names, is_named in sides:
        # A spread of names tells as much as all of them, and a side may hold 450,000 genes.
        step = 1 + len(names) // 5000 if len(names) > 10 * len(table.cells) else 1
        keys = loose_keys(aliases.get(name, name) for name in names[::step])
        for identifier, known in columns.items():
            if shared := len(keys & known) * step:
                most = 2 * shared > min(len(names), len(known))
                yield JoinKey(oriented, genes_in, identifier, candidates[identifier], is_named, shared, most)
