"""Reading a cohort, beside pandas reading the matrix alone."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from speed.harness import Row, seconds

import omicsurv as osv


def write_matrix(table, path):
    """As `to_csv` with four decimals would, in a tenth of the time."""
    line = "%s" + "\t%.4f" * table.shape[1] + "\n"
    with open(path, "w") as file:
        print("id", *table.columns, sep="\t", file=file)
        for name, row in zip(table.index, table.to_numpy(), strict=True):
            file.write(line % (name, *row.tolist()))


def rows():
    rng = np.random.default_rng(0)
    patients = pd.Index([f"P{i}" for i in range(1000)], name="patient")
    genes = pd.DataFrame(rng.normal(8, 2, (20_000, 1000)), [f"G{j}" for j in range(20_000)], patients)
    outcome = pd.DataFrame(
        {"time": rng.exponential(size=1000), "event": rng.integers(2, size=1000)}, patients
    )
    with tempfile.TemporaryDirectory() as folder:
        expression, clinical = Path(folder) / "expression.tsv", Path(folder) / "clinical.tsv"
        outcome.to_csv(clinical, sep="\t")
        for side, table in (("rows", genes), ("columns", genes.T)):
            write_matrix(table, expression)
            ours = seconds(lambda: osv.read_cohort(expression, clinical), repeats=3)
            theirs = seconds(lambda: pd.read_csv(expression, sep="\t", index_col=0), repeats=3)
            yield Row(
                f"`read_cohort`, 20,000 × 1,000, genes in {side}", ours, "`pandas.read_csv`", theirs, cost=1.3
            )
