"""The first paper's three scenarios, from the genes to the outcome."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.errors import check_choice, check_number
from omicsurv.simulate.index_designs import FIVE_COEFFICIENTS, censor, event_times

NOISE_VARIANCE = 0.5


@dataclass(frozen=True)
class _Settings:
    patients: int
    genes: int
    factors: int
    censored: float
    stratum_shares: tuple[int, ...]
    coef: tuple[float, ...]  # the factors', then the clinical covariates'


_SCENARIOS = {
    1: _Settings(500, 200, 4, 0.2, (1, 1), FIVE_COEFFICIENTS),
    2: _Settings(500, 500, 8, 0.2, (1,) * 5, (1, 0.2, 0.3, 0.5, -0.5, -0.3, -0.2, -1, 0.2, 0.2, -0.1, 0.1)),
    3: _Settings(
        1000, 19_149, 8, 0.9, (185, 107, 428, 248, 10), (1, 0.3, 0.4, 0.7, -0.7, -0.4, -0.3, -1, 0.1)
    ),
}


@dataclass(frozen=True)
class FactorCohort:
    """`X` holds the genes, the `covariates` and "stratum". The rest is the truth behind them.

    `coef` is indexed by the factors and the covariates, and `index` is their combination.
    """

    X: pd.DataFrame
    y: np.ndarray
    covariates: list[str]
    factors: Floats
    loadings: dict[Any, pd.DataFrame]
    coef: pd.Series
    index: Floats
    event_time: Floats


def scenario(
    number: int,
    n_patients: int | None = None,
    n_genes: int | None = None,
    *,
    n_factors: int | None = None,
    censored: float | None = None,
    loadings: Mapping[Any, pd.DataFrame] | None = None,
    random_state: Any = None,
) -> FactorCohort:
    """Genes B_k f + noise of variance 1/2 in stratum k, and T = |z| / (2 + (z + 1.5)²) + U/2.

    The factors f and the covariates are standard normal, z is their combination, and U is uniform.

    1. As published: 500 patients in two strata, 200 genes, 4 factors and one covariate. The loadings are
       successive principal directions of a random matrix, so those of two strata are orthogonal.
    2. Five strata, 8 factors and four covariates. We chose equal strata, 500 genes, and scenario 1's laws.
    3. The size and strata of the breast cancer cohort, 8 factors and one covariate. The paper takes its
       fitted loadings as the truth; ours are sparse, of falling strength, and mostly shared by the strata.
       We chose 90% censoring, independent of all else.

    Parameters
    ----------
    n_patients, n_genes, censored : optional
        In place of the scenario's own.
    n_factors : int, optional
        Keep only the first few factors, as the paper's Table 1 does.
    loadings : dict of DataFrame, optional
        True loadings for each of the scenario's strata, such as the `loadings_` of a fitted model.
    """
    check_choice("number", number, _SCENARIOS)
    usual = _SCENARIOS[number]
    n = usual.patients if n_patients is None else n_patients
    p = usual.genes if n_genes is None else n_genes
    q = usual.factors if n_factors is None else n_factors
    share = usual.censored if censored is None else censored
    count = len(usual.stratum_shares)
    check_number("n_factors", q, 2, usual.factors, whole=True)
    check_number("n_patients", n, count * q, whole=True)
    check_number("n_genes", p, count * q, whole=True)
    check_number("censored", share, 0, 0.99)
    rng = np.random.default_rng(random_state)
    edges = np.cumsum(usual.stratum_shares) / sum(usual.stratum_shares)
    strata = np.searchsorted(edges, (np.arange(n) + 0.5) / n)

    covariates = [f"w{j + 1}" for j in range(len(usual.coef) - usual.factors)]
    factors = [f"factor{j + 1}" for j in range(q)]
    coef = pd.Series([*usual.coef[:q], *usual.coef[usual.factors :]], factors + covariates, dtype=float)
    if loadings is None:
        drawn = _sparse_loadings(count, p, q, rng) if number == 3 else _orthogonal_loadings(strata, p, q, rng)
        genes = pd.Index([f"g{j + 1}" for j in range(p)])
        loadings = {k + 1: pd.DataFrame(values, genes, factors) for k, values in enumerate(drawn)}
    tables = list(loadings.values())
    if len(tables) != count or any(
        one.shape[1] != q or not one.index.equals(tables[0].index) for one in tables
    ):
        raise ValueError(f"loadings must hold {count} tables, each of the same genes by {q} factors.")

    terms = rng.standard_normal((n, len(coef)))
    values = rng.normal(scale=NOISE_VARIANCE**0.5, size=(n, len(tables[0])))
    for k, table in enumerate(tables):
        rows = slice(*np.searchsorted(strata, [k, k + 1]))
        values[rows] += terms[rows, :q] @ table.to_numpy().T
    X = pd.DataFrame(values, columns=tables[0].index.rename(None), copy=False)
    X[covariates], X["stratum"] = terms[:, q:], pd.Index(list(loadings))[strata]
    index = terms @ coef.to_numpy()
    time = event_times("scenario 1", index[:, None], rng)
    y = censor("table 3" if number == 3 else "scenario 1", time, terms, share, rng)
    return FactorCohort(X, y, covariates, terms[:, :q], dict(loadings), coef, index, time)


def _orthogonal_loadings(strata: Ints, p: int, q: int, rng: np.random.Generator) -> list[Floats]:
    """Neighbouring genes of the random matrix correlate from 0 in the first stratum to 1/2 in the last."""
    count = strata[-1] + 1
    matrix = rng.standard_normal((len(strata), p))
    for k, correlation in enumerate(np.linspace(0, 0.5, count)):
        innovations = matrix[strata == k]
        innovations[:, 1:] *= np.sqrt(1 - correlation**2)
        matrix[strata == k] = lfilter([1.0], [1.0, -correlation], innovations)
    _, spread, directions = np.linalg.svd(matrix, full_matrices=False)
    loadings = directions[: count * q].T * spread[: count * q] / np.sqrt(len(strata))
    # The signs of singular vectors differ between builds of LAPACK.
    return np.split(loadings * np.sign(loadings[0]), count, axis=1)


def _sparse_loadings(count: int, p: int, q: int, rng: np.random.Generator) -> list[Floats]:
    """A fifth of the genes load on each factor; a tenth of a loading's variance is its stratum's own."""
    strength = (rng.random((p, q)) < 0.2) * np.geomspace(0.6, 0.25, q)
    shared = np.sqrt(0.9) * rng.standard_normal((p, q))
    return [strength * (shared + np.sqrt(0.1) * rng.standard_normal((p, q))) for _ in range(count)]
