"""The first paper's simulation tables, from the genes and with default settings.

An argument multiplies the number of samples. The model never sees the truth. Only to report coefficients
are its factors rotated onto the true ones, in each stratum; its index is then expressed in those factors.
"""

import sys
import warnings

import numpy as np
from factor_table_1 import projection_error

import omicsurv as osv
from omicsurv.foundations.redundancy import centre_within

# Scenario, patients, genes, censored, samples.
DESIGNS = [
    *((1, 500, 200, censored, 20) for censored in (0.0, 0.2, 0.4)),
    *((2, 500, 500, censored, 5) for censored in (0.0, 0.2, 0.4)),
    (2, 1000, 1000, 0.2, 5),
    *((3, n, p, 0.2, 5) for n, p in ((250, 250), (500, 1000), (1000, 4000))),
    (3, 1000, 19_149, 0.9, 5),
]


def span_distance(found, truth):
    """The root mean square sine of the principal angles; a projection matrix on all genes would be vast."""
    one, other = np.linalg.qr(found)[0], np.linalg.qr(truth)[0]
    return np.sqrt(max(1 - np.sum((one.T @ other) ** 2) / other.shape[1], 0))


def measure(truth):
    model = osv.FactorSurvival(strata="stratum", covariates=truth.covariates).fit(truth.X, truth.y)
    stage_one, strata = model.factor_model_, truth.X["stratum"].to_numpy()
    factors, index = stage_one.transform(truth.X), model.transform(truth.X)[:, 0]
    correlation = np.corrcoef(index, truth.index)[0, 1]
    index = np.sign(correlation) * (index - index.mean()) / index.std() * truth.index.std()
    # Loadings are fitted to genes scaled by their spread within strata.
    genes = truth.X[stage_one.pooled_loadings_.index].to_numpy()
    spread = centre_within(genes, strata - 1).std(axis=0)[:, None]
    aligned, loading_errors = np.empty_like(truth.factors), []
    for name, loadings in truth.loadings.items():
        rows = strata == name
        left, _, right = np.linalg.svd(factors[rows].T @ truth.factors[rows], full_matrices=False)
        aligned[rows] = factors[rows] @ left @ right
        loading_errors.append(span_distance(stage_one.loadings_[name] * spread, loadings))
    terms = np.column_stack([aligned, truth.X[truth.covariates], np.ones(len(index))])
    coef = np.linalg.lstsq(terms, index)[0][:-1]
    errors = [
        projection_error(factors, truth.factors, strata),
        np.average(loading_errors, weights=np.unique(strata, return_counts=True)[1]),
        np.abs(index - truth.index + truth.index.mean()).mean(),
        abs(correlation),
    ]
    return errors, coef / coef[0] - truth.coef.to_numpy()


def main(multiple=1):
    warnings.simplefilter("ignore", UserWarning)
    print("| scenario | n | p | censored | samples | F | B | index | correlation |\n|" + "---|" * 9)
    coefficient_rows = []
    for number, n, p, censored, samples in DESIGNS:
        seeds = range(samples * int(multiple))
        cohorts = (
            osv.simulate.scenario(number, n, p, censored=censored, random_state=seed) for seed in seeds
        )
        errors, offsets = map(np.array, zip(*map(measure, cohorts), strict=True))
        design = f"| {number} | {n:,} | {p:,} | {censored:.0%} |"
        print(
            design,
            len(seeds),
            "| {:.4f} | {:.3f} | {:.3f} | {:.3f} |".format(*errors.mean(axis=0)),
            flush=True,
        )
        pairs = zip(offsets.mean(axis=0)[1:], offsets.std(axis=0, ddof=1)[1:], strict=True)
        coefficient_rows.append(f"{design} {', '.join(f'{bias:.2f} ({sd:.2f})' for bias, sd in pairs)} |")
    print("\n| scenario | n | p | censored | bias (SD) of each coefficient after the first |\n|" + "---|" * 5)
    print("\n".join(coefficient_rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
