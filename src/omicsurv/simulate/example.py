"""A cohort shaped like a real one, for the demo and the examples."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.foundations.errors import check_number
from omicsurv.foundations.outcome import make_outcome

_PATHWAYS = ("proliferation", "immune response", "stroma", "hypoxia")
# A standard deviation of each pathway's activity multiplies survival time by exp(effect).
_EFFECTS = np.array([-0.6, 0.4, 0.0, 0.0])
_SUBTYPES = {"luminal": (0.5, 0.25), "basal": (0.3, -0.25), "mesenchymal": (0.2, 0.0)}  # share, effect
_INACTIVE_SETS = 8


@dataclass(frozen=True)
class ExampleCohort:
    """`X` holds the genes, `age` and `subtype`; times are in days. `gene_sets` lists genes by set."""

    X: pd.DataFrame
    y: np.ndarray
    gene_sets: dict[str, list[str]]

    def write(self, folder: str | os.PathLike[str]) -> tuple[Path, Path, Path]:
        """Write expression.tsv, clinical.tsv and pathways.gmt to a folder, and return their paths."""
        expression, clinical, sets = (
            Path(folder, name) for name in ("expression.tsv", "clinical.tsv", "pathways.gmt")
        )
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.X.drop(columns=["age", "subtype"]).T.to_csv(expression, sep="\t", index_label="gene")
        outcome = {"os_days": self.y["time"], "os_event": self.y["event"].astype(int)}
        self.X[["age", "subtype"]].assign(**outcome).to_csv(clinical, sep="\t")
        lines = ("\t".join([name, "simulated", *genes]) + "\n" for name, genes in self.gene_sets.items())
        sets.write_text("".join(lines), "utf-8")
        return expression, clinical, sets


def example_cohort(n_patients: int = 300, n_genes: int = 400, *, random_state: Any = None) -> ExampleCohort:
    """Simulate log expression driven by four pathways, with log-logistic survival times.

    Proliferation and age shorten survival, and the immune response lengthens it. Stroma and hypoxia move
    their genes but not survival. Eight more gene sets are random. About half of the patients are censored.
    """
    check_number("n_patients", n_patients, 1, whole=True)
    check_number("n_genes", n_genes, 20, whole=True)
    rng, size = np.random.default_rng(random_state), n_genes // 10
    genes = np.array([f"GENE{number + 1}" for number in range(n_genes)])
    members = rng.permutation(n_genes)[: len(_PATHWAYS) * size].reshape(len(_PATHWAYS), size)
    loadings = np.zeros((len(_PATHWAYS), n_genes))
    np.put_along_axis(loadings, members, rng.uniform(0.4, 1.2, members.shape), axis=1)
    shares, subtype_effects = np.array(list(_SUBTYPES.values())).T
    subtype = rng.choice(len(_SUBTYPES), n_patients, p=shares)
    activity = rng.standard_normal((n_patients, len(_PATHWAYS)))
    means = rng.uniform(5, 11, n_genes) + rng.normal(0, 0.3, (len(_SUBTYPES), n_genes))
    values = means[subtype] + activity @ loadings + rng.standard_normal((n_patients, n_genes))

    age = rng.normal(60, 11, n_patients).round()
    shift = activity @ _EFFECTS + subtype_effects[subtype] - 0.025 * (age - 60)
    time = np.ceil(1800 * np.exp(shift + rng.logistic(0, 0.5, n_patients)))
    end = rng.integers(200, 3650, n_patients)
    patients = pd.Index([f"P{number + 1:03}" for number in range(n_patients)], name="patient")
    X = pd.DataFrame(values.round(3), patients, genes).assign(
        age=age, subtype=np.array(list(_SUBTYPES))[subtype]
    )
    gene_sets = dict(zip(_PATHWAYS, genes[members].tolist(), strict=True))
    for number in range(_INACTIVE_SETS):
        gene_sets[f"random set {number + 1}"] = rng.choice(genes, size, replace=False).tolist()
    return ExampleCohort(X, make_outcome(np.minimum(time, end), time <= end), gene_sets)
