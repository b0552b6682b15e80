"""The first paper's Table 1, and how often each criterion finds the true number of factors.

Needs R's sva package for its row; without it the row is left out.
"""

import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np

import omicsurv as osv

SAMPLES = 40
SVA = """
if (!suppressMessages(require(sva))) quit(status = 3)
for (file in Sys.glob("*.in")) {
  table <- as.matrix(read.table(file))
  design <- model.matrix(~ factor(table[, ncol(table)]))
  write.table(sva(t(table[, -ncol(table)]), design, n.sv = 3)$sv, paste0(file, ".out"),
              row.names = FALSE, col.names = FALSE)
}
"""


def projection_error(found, truth, strata):
    """The mean absolute difference of the projection matrices, averaged over strata by size."""
    errors = []
    for stratum in np.unique(strata):
        one, other = (np.linalg.qr(values[strata == stratum])[0] for values in (found, truth))
        errors.append(np.abs(one @ one.T - other @ other.T).mean())
    return np.average(errors, weights=np.unique(strata, return_counts=True)[1])


def principal_components(X):
    factors = np.empty((len(X), 3))
    for rows in X.groupby("stratum").indices.values():
        values = X.to_numpy()[rows, :-1]
        factors[rows] = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)[0][:, :3]
    return factors


def surrogate_variables(tables):
    """With the strata as covariates, as in the paper."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        for number, X in enumerate(tables):
            np.savetxt(Path(folder) / f"{number}.in", X)
        run = subprocess.run(["Rscript", "-e", SVA], cwd=folder, capture_output=True, check=False)
        if run.returncode == 3:
            return None
        run.check_returncode()
        return [np.loadtxt(Path(folder) / f"{number}.in.out") for number in range(len(tables))]


def table_1():
    cohorts = [osv.simulate.scenario(1, n_factors=3, random_state=seed) for seed in range(SAMPLES)]
    tables, rng = [cohort.X.drop(columns="w1") for cohort in cohorts], np.random.default_rng(0)
    methods = {
        "`SparseFactorModel`": [osv.SparseFactorModel(3, strata="stratum").fit_transform(X) for X in tables],
        "principal components of each stratum": [principal_components(X) for X in tables],
        "sva": surrogate_variables(tables),
        "random factors": [rng.standard_normal((len(X), 3)) for X in tables],
    }
    print("| method | mean error | SD |\n|---|---|---|")
    for name, found in methods.items():
        if found is not None:
            pairs = zip(found, cohorts, strict=True)
            errors = [projection_error(one, truth.factors, truth.X["stratum"]) for one, truth in pairs]
            print(f"| {name} | {np.mean(errors):.5f} | {np.std(errors, ddof=1):.5f} |", flush=True)


def true_counts():
    print("\n| scenario | true q | samples | auto | Bai-Ng | Ahn-Horenstein |\n|---|---|---|---|---|---|")
    for number, samples, genes in ((1, SAMPLES, None), (2, SAMPLES // 2, None), (3, SAMPLES // 8, 4000)):
        chosen = []
        for seed in range(samples):
            truth = osv.simulate.scenario(number, n_genes=genes, random_state=seed)
            model = osv.SparseFactorModel(penalty=0, strata="stratum")
            table = model.fit(truth.X.drop(columns=truth.covariates)).tuning_["n_factors"]
            chosen.append([model.n_factors_, table["bai_ng"].idxmin(), table["ahn_horenstein"].idxmax()])
        q = truth.factors.shape[1]
        right = " | ".join(map(str, np.equal(chosen, q).sum(axis=0)))
        print(f"| {number}{f', {genes:,} genes' if genes else ''} | {q} | {samples} | {right} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    table_1()
    true_counts()
