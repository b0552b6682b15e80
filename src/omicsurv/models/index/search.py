"""Choosing among roots, bandwidths and numbers of indices, by one leave-one-out likelihood."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.folds import deal_folds
from omicsurv.foundations.procrustes import nearest_orthonormal
from omicsurv.models.index.cox_link import cox_direction
from omicsurv.models.index.equations import COX, Equations
from omicsurv.models.index.exposure import cox_exposure
from omicsurv.models.index.left_out import smoothing_likelihoods
from omicsurv.models.index.sample import Sample
from omicsurv.models.index.starts import contrast_directions
from omicsurv.models.index.surface import Smoothing

# Multiples of the rule of thumb, over the index and over time.
COARSE_GRID = ((1.0,), (2.0,))
MEDIUM_GRID = ((0.6, 1.0, 1.7, 3.0), (1.0, 2.5, np.inf))
FINE_GRID = ((0.25, 0.35, 0.5, 0.7, 1.0, 1.5, 2.2, 3.5), (0.3, 0.6, 1.2, 2.5, np.inf))
# The best of many kernel fits beats a true Cox model by chance; it must win by this much.
KERNEL_MARGIN = 3.0
SEARCH_BANDWIDTH = 2.0
LINEAR_BANDWIDTH = 6.0  # for the published equations or several indices, if no kernel beats the Cox link
SEARCH_STEPS = 30
SAME_DIRECTION = np.cos(np.radians(20))
N_FOLDS = 5


@dataclass(frozen=True)
class Candidate:
    directions: Floats
    log_likelihood: float

    def criterion(self, n_events: int) -> float:
        """The penalised likelihood; higher is better.

        Searching for a further index gains up to a unit for each term by chance; its link pays BIC's price.
        """
        d, p = self.directions.shape
        return self.log_likelihood - d * (p + np.log(n_events) / 2)


def likelihoods(
    sample: Sample, index: Floats, grid: tuple[tuple[float, ...], ...], by_stratum: bool = False
) -> dict[Smoothing, float]:
    exposure = cox_exposure(sample, index)
    return smoothing_likelihoods(sample, index, exposure, grid[0], grid[1], by_stratum)


def best_smoothing(scores: dict[Smoothing, float]) -> Smoothing:
    def merit(smoothing: Smoothing) -> float:
        return scores[smoothing] - KERNEL_MARGIN * (np.isfinite(smoothing.index) + smoothing.by_stratum)

    return max(scores, key=merit)


def scored(sample: Sample, directions: Floats, grid: tuple[tuple[float, ...], ...]) -> Candidate:
    return Candidate(directions, max(likelihoods(sample, sample.index(directions), grid).values()))


def scored_first(sample: Sample, root: Floats) -> Candidate:
    """One index, credited with the Cox model's likelihood if that is higher: it may yet be that model."""
    kernel = scored(sample, root, MEDIUM_GRID).log_likelihood
    cox = cox_exposure(sample, sample.index(cox_direction(sample))).log_likelihood
    return Candidate(root, max(kernel, cox))


def held_out_cox_likelihood(sample: Sample) -> float:
    return cox_exposure(sample, held_out_index(sample, cox_direction(sample), COX)).log_likelihood


def _rough_root(sample: Sample, start: Floats, equations: Equations, weights: Floats | None = None) -> Floats:
    return equations.bridging(sample, start).solve(sample, start, weights, max_steps=SEARCH_STEPS).directions


def first_index(sample: Sample, equations: Equations) -> Floats:
    """The root from the Cox direction, unless one from another start is clearly better."""
    p = sample.covariates.shape[1]
    roots = [_rough_root(sample, cox_direction(sample), equations)]

    def is_new(direction: Floats) -> bool:
        return all(abs(np.vdot(direction, root)) < SAME_DIRECTION for root in roots)

    for start in contrast_directions(sample, np.empty((0, p))):
        if is_new(start):
            root = _rough_root(sample, start[None], equations)
            if is_new(root):
                roots.append(root)
    if len(roots) == 1:
        return roots[0]
    # A search over curved links gains about one unit for each coefficient, by chance.
    merits = [scored(sample, root, COARSE_GRID).log_likelihood - p * (root is not roots[0]) for root in roots]
    return roots[int(np.argmax(merits))]


def one_more_index(sample: Sample, known: Floats, equations: Equations) -> Floats:
    starts = [np.vstack([known, extra]) for extra in contrast_directions(sample, known)]
    roots = [_rough_root(sample, start, equations) for start in starts]
    return max(roots, key=lambda root: scored(sample, root, COARSE_GRID).log_likelihood)


def choose_bandwidth(scores: dict[Smoothing, float]) -> float:
    """The equations need a derivative of the hazard, which wants twice the bandwidth of the hazard itself.

    Below the rule of thumb the equations grow rough, and beyond three times it a curved link is lost.
    """
    best = best_smoothing(scores).index
    return LINEAR_BANDWIDTH if np.isinf(best) else float(np.clip(2 * best, 1.0, 3.0))


def held_out_index(sample: Sample, directions: Floats, equations: Equations) -> Floats:
    """Each patient's indices from a fit to the other folds."""
    index = sample.index(directions)
    # With so many events for each coefficient, no patient moves their own index.
    if sample.n_events > 200 * directions.size:
        return index
    folds = deal_folds(sample.dealing_order(), N_FOLDS)
    for held_out in folds == np.arange(N_FOLDS)[:, None]:
        if (sample.outcome.event & ~held_out).any():
            refit = _rough_root(sample, directions, equations, 1.0 - held_out)
            index[held_out] = sample.covariates[held_out] @ aligned(refit, directions).T
    return index


def aligned(directions: Floats, target: Floats) -> Floats:
    """The basis of the same span that lies nearest to `target`."""
    if len(target) == 1:
        return directions if np.vdot(directions, target) >= 0 else -directions
    return nearest_orthonormal(target @ directions.T) @ directions
