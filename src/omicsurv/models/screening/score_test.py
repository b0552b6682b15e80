"""A permutation test of each gene's score, without drawing permutations.

Every screen's score is a sum of the gene times residuals that do not depend on it. Under the null, patients
of like risk can swap residuals. Four cumulants of the score over those swaps have a closed form, and fix a
Pearson curve, whose tail holds for skewed genes and few events where the normal tail does not.
"""

import numpy as np
from scipy.special import ndtr

from omicsurv._kernels.gene_score import ScoreLoop
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.redundancy import centre_within
from omicsurv.models.screening.patients import GeneLoop, Patients

# Risk groups are narrow at either end, where the residuals' law changes fastest.
_CUTS = (0.1, 0.3, 0.7, 0.9)
_LEAST_GROUP = 15
_TILT_STEPS = 4
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(12)


def score_loop(genes: Floats, patients: Patients, index: Floats, residual: Floats) -> GeneLoop:
    """`index` and `residual` come from the model without genes."""
    groups = risk_groups(index)
    order = np.argsort(groups, kind="stable")
    groups, covariates, residual = groups[order], patients.covariates[order], residual[order]
    sizes = np.bincount(groups)
    spread = _residual_spread(centre_within(residual[:, None], groups)[:, 0], covariates, groups)

    levels = spread[:, None] * (groups[:, None] == np.arange(len(sizes)))
    levels /= np.linalg.norm(levels, axis=0)
    slopes = covariates * spread[:, None]
    axes, lengths, _ = np.linalg.svd(slopes - levels @ (levels.T @ slopes), full_matrices=False)
    basis = axes[:, lengths > 1e-7 * np.linalg.norm(spread)]
    adjusted_for = np.hstack([levels, basis])
    standard = residual / spread
    standard -= adjusted_for @ (adjusted_for.T @ standard)

    # Adjusting takes degrees of freedom that a permutation would hand back. So the residuals are scaled to
    # make the variance unbiased for a gene that is pure noise.
    noise = np.bincount(groups, _adjusted_variance(spread, adjusted_for))
    unscaled = cumulant_factors(standard, groups)[:, 0] @ noise
    inflation = np.linalg.norm(spread * standard) / np.sqrt(unscaled) if unscaled > 1e-20 else 0.0
    factors = cumulant_factors(standard * inflation, groups)
    excess = _excess_variance(standard * inflation, groups)
    return ScoreLoop(genes, patients.rows[order], sizes, spread, basis.T, standard, excess, factors)


def _excess_variance(residual: Floats, groups: Ints) -> Floats:
    """Squared residuals, less their line on the residuals in each group. What is left reflects follow-up.

    A gene that varies most where follow-up is longest, as between batches, has a score that varies more
    than its permutations do.
    """
    centred, squares = centre_within(np.column_stack([residual, residual**2]), groups).T
    slopes = np.bincount(groups, centred * squares) / np.maximum(np.bincount(groups, centred**2), 1e-300)
    return squares - slopes[groups] * centred


def _adjusted_variance(spread: Floats, axes: Floats) -> Floats:
    """Of independent noise with these SDs, once it is made orthogonal to the axes."""
    mixed = axes @ ((axes.T * spread**2) @ axes)
    return spread**2 + ((mixed - 2 * axes * spread[:, None] ** 2) * axes).sum(axis=1)


def risk_groups(index: Floats) -> Ints:
    """Groups by quantile of the index. Tied patients stay together."""
    n = len(index)
    order = np.argsort(index)
    places = np.flatnonzero(np.diff(index[order]) > 1e-9) + 1
    cuts = [0, n]
    for share in _CUTS:
        wanted = np.clip(share * n, _LEAST_GROUP, n - _LEAST_GROUP)
        if len(allowed := places[np.abs(places[:, None] - cuts).min(axis=1) >= _LEAST_GROUP]):
            cuts.append(allowed[np.abs(allowed - wanted).argmin()])
    groups = np.empty(n, dtype=np.int64)
    groups[order] = np.searchsorted(np.sort(cuts), np.arange(n), "right") - 1
    return groups


def _residual_spread(residual: Floats, covariates: Floats, groups: Ints) -> Floats:
    """Each patient's residual SD: their group's, tilted by the covariates, which may drive censoring."""
    squares = residual**2
    if not squares.any():
        return np.ones(len(groups))
    squares /= squares.mean()
    centred, slopes = centre_within(covariates, groups), np.zeros(covariates.shape[1])
    totals = np.maximum(np.bincount(groups, squares), 1e-8 * np.bincount(groups))

    def variances() -> Floats:
        tilt = np.exp(np.clip(centred @ slopes, -2, 2))
        return tilt * (totals / np.bincount(groups, tilt))[groups]

    # Newton's steps for a log-linear fit, shrunk as by a prior SD of 1/2 for each slope.
    for _ in range(_TILT_STEPS):
        fitted = variances()
        ridge = 1 + 4 * np.mean((squares - fitted) ** 2)
        information = (centred.T * fitted) @ centred + ridge * np.eye(len(slopes))
        slopes += np.linalg.solve(information, centred.T @ (squares - fitted) - ridge * slopes)
    return np.sqrt(variances())


def cumulant_factors(residual: Floats, groups: Ints) -> Floats:
    """For each group, what multiplies a centred gene's power sums: see csrc/permutation_moments.h."""
    n = np.bincount(groups).astype(float)
    squares, cubes, fourths = (np.bincount(groups, residual**power) for power in (2, 3, 4))
    pairs = n * np.maximum(n - 1, 1)
    triples = pairs * np.maximum(n - 2, 1)
    quadruples = triples * np.maximum(n - 3, 1)
    # Means of products of distinct residuals, by their pattern of powers.
    three_one, two_two = -fourths / pairs, (squares**2 - fourths) / pairs
    two_one_one, ones = (2 * fourths - squares**2) / triples, (3 * squares**2 - 6 * fourths) / quadruples
    second = n * squares / pairs
    by_fourths = fourths / n - 4 * three_one - 3 * two_two + 12 * two_one_one - 6 * ones
    by_squares = 3 * (two_two - 2 * two_one_one + ones - second**2)
    return np.column_stack([second, n**2 * cubes / triples, by_fourths, by_squares])


def pearson_p(statistic: Floats, skewness: Floats, kurtosis: Floats) -> Floats:
    """Twice the nearer tail of the Pearson curve with mean 0, variance 1 and this excess kurtosis.

    The curve's density is exp(−r²/2) / v(x), with v a quadratic and r² = 2 ∫ x / v. Barndorff-Nielsen's r*
    gives the tail of every type at once. A skewed curve's short tail ends too soon, since noise from the
    gene's ordinary values remains; a floor under v continues it as a normal tail.
    """
    bend = (kurtosis - 1.5 * skewness**2) / (3 * np.maximum(kurtosis + 2 - skewness**2, 1e-3))
    bend = np.clip(bend, -0.5, 1 / 3)
    x = np.copysign(np.maximum(np.abs(statistic), 1e-5), statistic)
    linear, quadratic = skewness * (0.5 - bend) * x, bend * x**2
    floor, ratio = np.minimum(0.3 + np.abs(skewness), 0.65), np.zeros(len(x))
    for node, weight in zip((_NODES + 1) / 2, _NODE_WEIGHTS, strict=True):
        ratio += weight * node / np.maximum(1 - bend + node * (linear + node * quadratic), floor)
    root = x * np.sqrt(ratio)
    return 2 * ndtr(-np.abs(root - np.log((1 - bend) * ratio) / (2 * root)))
