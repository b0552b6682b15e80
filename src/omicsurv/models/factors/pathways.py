"""Gene sets as the signed membership matrix G, over the genes that were measured."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from omicsurv._kernels.admm import Solver, SparseRows
from omicsurv.foundations.arrays import Bools, Ints
from omicsurv.foundations.errors import listed, notify
from omicsurv.foundations.gene_columns import gene_positions

MIN_SET_SIZE = 3
_COLUMN_NAMES = {"source": "set", "target": "gene", "weight": "sign"}


@dataclass(frozen=True)
class Membership:
    """Row i of `matrix` is the gene at position `genes[i]`; every other gene is a set of its own."""

    matrix: csr_array
    genes: Ints
    overlap: pd.DataFrame

    @property
    def names(self) -> pd.Index:
        return self.overlap.index[self.overlap["used"]]

    @cached_property
    def _rows(self) -> tuple[SparseRows, SparseRows]:
        return SparseRows(self.matrix), SparseRows(self.matrix.T.tocsr())

    def solver(self, q: int, p: int) -> Solver:
        return Solver(*self._rows, self.genes, q, p)

    def __reduce__(self) -> tuple[Any, ...]:
        return Membership, (self.matrix, self.genes, self.overlap)


def match_gene_sets(gene_sets: Any, genes: pd.Index, usable: Bools) -> Membership:
    table = _as_table(gene_sets)
    sets, names = pd.factorize(table["set"])
    members, symbols = pd.factorize(table["gene"])
    signs = np.sign(pd.to_numeric(table["sign"], errors="coerce").to_numpy(dtype=float))
    if (faulty := (sets < 0) | (members < 0) | np.isnan(signs)).any():
        raise ValueError(f"gene_sets lacks a set, a gene or a sign in row(s) {listed(table.index[faulty])}.")
    # A gene listed twice counts once, and not at all if its signs cancel.
    matrix = csr_array((signs, (members, sets)), shape=(len(symbols), len(names))).sign()
    matrix.eliminate_zeros()
    sizes = np.bincount(matrix.indices, minlength=len(names))

    positions = gene_positions(genes, symbols)
    found = np.flatnonzero((positions >= 0) & usable[positions])
    found = found[np.unique(positions[found], return_index=True)[1]]
    matrix = matrix[found]
    measured = np.bincount(matrix.indices, minlength=len(names))
    used = measured >= MIN_SET_SIZE
    if not used.any():
        raise ValueError(
            f"No gene set has {MIN_SET_SIZE} genes in X. The sets name genes such as {listed(symbols, 3)}, "
            f"and X has {listed(genes, 3)}."
        )
    matrix = matrix[:, np.flatnonzero(used)]
    annotated = np.flatnonzero(np.diff(matrix.indptr))
    index = pd.Index(np.asarray(names, dtype=object), name="set")
    overlap = pd.DataFrame({"genes": sizes, "measured": measured, "used": used}, index=index)
    return Membership(matrix[annotated], positions[found[annotated]], overlap)


def notify_overlap(membership: Membership) -> None:
    if dropped := np.count_nonzero(~membership.overlap["used"]):
        notify(
            f"{dropped} of {len(membership.overlap)} gene sets have fewer than {MIN_SET_SIZE} genes in X and "
            f"were left out; the others cover {len(membership.genes)} genes. See gene_set_overlap_."
        )


def _as_table(gene_sets: Any) -> pd.DataFrame:
    if isinstance(gene_sets, Mapping):
        if text := [name for name, members in gene_sets.items() if np.isscalar(members)]:
            raise ValueError(f"Gene set(s) {listed(text)} must be a list of genes, or a dict of their signs.")
        rows = [
            (name, gene, members[gene] if isinstance(members, Mapping) else 1)
            for name, members in gene_sets.items()
            for gene in members
        ]
        return pd.DataFrame(rows, columns=["set", "gene", "sign"])
    if isinstance(gene_sets, pd.DataFrame):
        table = gene_sets if "set" in gene_sets.columns else gene_sets.rename(columns=_COLUMN_NAMES)
        if {"set", "gene"} <= set(table.columns):
            return table if "sign" in table.columns else table.assign(sign=1)
    raise ValueError(
        "gene_sets must be what read_gene_sets returns (a table with the columns set, gene and sign), "
        "or a dict from each set's name to its genes."
    )


def strongest_pathways(pathway_loadings: pd.DataFrame, n: int) -> pd.DataFrame:
    """For each factor, the n most positive and the n most negative loadings, in descending order."""
    parts = []
    for factor, column in pathway_loadings.items():
        ranked = column.sort_values(ascending=False, kind="stable")
        kept = pd.concat([ranked[ranked > 0].head(n), ranked[ranked < 0].tail(n)])
        parts.append(pd.DataFrame({"factor": factor, "pathway": kept.index, "loading": kept.to_numpy()}))
    return pd.concat(parts, ignore_index=True)
