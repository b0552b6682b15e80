"""The whole of stage 2 on arrays: layout, indices, bandwidth, then curves."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.outcome import Outcome
from omicsurv.models.index import search
from omicsurv.models.index.cox_link import cox_slope
from omicsurv.models.index.criteria import validated_information
from omicsurv.models.index.equations import COX, FINE_TOLERANCE, Equations
from omicsurv.models.index.exposure import cox_exposure, expose
from omicsurv.models.index.left_out import fit_sharpening
from omicsurv.models.index.sample import Layout, Sample, prepare_sample
from omicsurv.models.index.surface import Sharpening, Smoothing, Surface, fit_surface

MAX_AUTOMATIC_INDICES = 3
# Several indices cost patients², so their number is chosen on a part of a larger cohort.
COMPARED_PATIENTS = 4000
MAX_PAIRS = 10**10
EVENTS_PER_COEFFICIENT = 5
LAYOUT_MARGIN, COEFFICIENT_COST = 3.0, 1.5  # in units of log-likelihood
LEAST_SHRINKAGE_FACTOR = 0.3


@dataclass(frozen=True)
class CurveSettings:
    """`slope_factor` shrinks the guiding Cox slope; 0 leaves the plain kernel estimate."""

    smoothing: Smoothing
    slope_factor: float
    sharpening: Sharpening

    def surface(self, sample: Sample, directions: Floats, weights: Floats | None = None) -> Surface:
        index = sample.index(directions)
        slope = self.slope_factor * cox_slope(sample, index, weights)
        return fit_surface(
            sample, index, expose(sample, index, slope, weights), self.smoothing, self.sharpening
        )


@dataclass(frozen=True)
class IndexFit:
    """`rivals` are the samples of the layouts that lost, which the global test must allow for."""

    layout: int
    sample: Sample
    rivals: list[Sample]
    directions: Floats
    converged: bool
    equations: Equations
    curves: CurveSettings
    surface: Surface
    tuning: dict[str, pd.DataFrame]

    @property
    def coef(self) -> Floats:
        return self.sample.whitening @ self.directions.T


def fit_index(
    layouts: list[Layout], outcome: Outcome, strata: Ints, n_indices: Any, bandwidth: Any, published: bool
) -> IndexFit:
    tuned = bandwidth == "auto"
    equations = Equations(search.SEARCH_BANDWIDTH if tuned else float(bandwidth), published, tuned)
    tuning = {}
    samples = [prepare_sample(layout, outcome, strata) for layout in layouts]
    firsts = [search.first_index(sample, equations) for sample in samples]
    chosen = 0
    if len(samples) > 1:
        candidates = [search.scored_first(*pair) for pair in zip(samples, firsts, strict=True)]
        tuning["coefficients"] = _compare_layouts(*candidates)
        chosen = int(np.argmax(tuning["coefficients"]["criterion"]))
    sample, directions = samples.pop(chosen), firsts[chosen]

    if equations.is_cox:
        n_indices = 1
    elif n_indices == "auto":
        directions, tuning["n_indices"] = _choose_n_indices(sample, directions, equations)
        n_indices = len(directions)
    _check_size(sample, n_indices, published)
    while len(directions) < n_indices:
        directions = search.one_more_index(sample, directions, equations)

    curves = CurveSettings(Smoothing(1.0, 1.0, by_stratum=True), float(not published), Sharpening())
    if tuned:
        part = _part(sample) if n_indices > 1 else sample
        held_out = search.held_out_index(part, directions, equations)
        equations, smoothing, tuning["smoothing"] = _choose_link(part, held_out, equations)
        if not equations.is_cox:
            equations = equations.bridging(sample, directions)
            sharpening = fit_sharpening(part, held_out, cox_exposure(part, held_out), smoothing)
            curves = CurveSettings(smoothing, _shrinkage(sample, directions), sharpening)
    root = equations.solve(sample, directions, tolerance=FINE_TOLERANCE)
    if equations.is_cox:
        curves = CurveSettings(Smoothing(), _shrinkage(sample, root.directions), Sharpening())
    directions = _standard_basis(sample, root.directions, equations)
    surface = curves.surface(sample, directions)
    return IndexFit(chosen, sample, samples, directions, root.converged, equations, curves, surface, tuning)


def _choose_link(
    sample: Sample, held_out: Floats, equations: Equations
) -> tuple[Equations, Smoothing, pd.DataFrame]:
    """The Cox model, unless a kernel predicts held-out patients better.

    The kernel equations are biased where one term is a curved function of another, and an unknown link
    leaves the spacing of discrete levels open. So they are not used where they are not needed.
    """
    scores = search.likelihoods(sample, held_out, search.FINE_GRID, by_stratum=True)
    may_be_cox = held_out.shape[1] == 1 and not equations.published
    if may_be_cox:
        scores[Smoothing()] = max(scores[Smoothing()], search.held_out_cox_likelihood(sample))
    table = pd.DataFrame([{**vars(key), "log_likelihood": scores[key]} for key in scores])
    smoothing = search.best_smoothing(scores)
    if may_be_cox and smoothing == Smoothing():
        return COX, smoothing, table
    return replace(equations, bandwidth=search.choose_bandwidth(scores)), smoothing, table


def _check_size(sample: Sample, n_indices: int, published: bool) -> None:
    if n_indices > sample.covariates.shape[1]:
        raise ValueError(f"n_indices is {n_indices}, but there are only {sample.covariates.shape[1]} terms.")
    if (n_indices > 1 or published) and len(sample) * sample.n_events > MAX_PAIRS:
        raise ValueError(
            f"Several indices, and the published equations, are limited to patients × events = "
            f"{MAX_PAIRS:,}. Set n_indices=1, with the default equations."
        )


def _part(sample: Sample) -> Sample:
    if len(sample) <= COMPARED_PATIENTS:
        return sample
    spaced = np.linspace(0, len(sample) - 1, COMPARED_PATIENTS).astype(int)
    part = sample.take(np.sort(sample.dealing_order()[spaced]))
    return part if part.n_events else sample


def _compare_layouts(shared: search.Candidate, separate: search.Candidate) -> pd.DataFrame:
    """BIC would be too harsh here: dozens of coefficients are added at once, and each gains ½ by chance."""
    cost = LAYOUT_MARGIN + COEFFICIENT_COST * (separate.directions.size - shared.directions.size)
    values = np.array([shared.log_likelihood, separate.log_likelihood])
    table = {"log_likelihood": values, "criterion": values - [0, cost]}
    return pd.DataFrame(table, index=pd.Index(["shared", "per-stratum"], name="coefficients"))


def _choose_n_indices(sample: Sample, first: Floats, equations: Equations) -> tuple[Floats, pd.DataFrame]:
    """Add indices for as long as the criterion rises."""
    part, p = _part(sample), first.shape[1]
    most = min(MAX_AUTOMATIC_INDICES, p, part.n_events // (EVENTS_PER_COEFFICIENT * p))
    start = first if part is sample else equations.bridging(part, first).solve(part, first).directions
    candidates = [search.scored_first(part, start)]
    best = candidates[0]
    while best is candidates[-1] and len(candidates) < most:
        wider = search.one_more_index(part, best.directions, equations)
        candidates.append(search.scored(part, wider, search.MEDIUM_GRID))
        best = max(candidates, key=lambda candidate: candidate.criterion(part.n_events))
    table = pd.DataFrame(
        {
            "log_likelihood": [candidate.log_likelihood for candidate in candidates],
            "criterion": [candidate.criterion(part.n_events) for candidate in candidates],
            "vic": [validated_information(part, candidate.directions) for candidate in candidates],
        },
        index=pd.RangeIndex(1, len(candidates) + 1, name="n_indices"),
    )
    return first if best is candidates[0] else best.directions, table


def _shrinkage(sample: Sample, directions: Floats) -> float:
    """A fitted index overstates its own slope: van Houwelingen's factor, (χ² - df)/χ²."""
    index = sample.index(directions)
    slope = cox_slope(sample, index)
    chi_square = 2 * (
        expose(sample, index, slope).log_likelihood - expose(sample, index, 0 * slope).log_likelihood
    )
    free = directions.shape[1] - len(directions)
    return float(max(1 - free / max(chi_square, 1e-12), LEAST_SHRINKAGE_FACTOR))


def _standard_basis(sample: Sample, directions: Floats, equations: Equations) -> Floats:
    """Order the indices by how much the log hazard varies along them, and point each to higher risk."""
    if len(directions) > 1:
        slopes = equations.on(sample, len(directions)).terms(np.ascontiguousarray(directions))[1]
        directions = np.linalg.eigh(slopes.T @ slopes)[1].T[::-1] @ directions
    return np.ascontiguousarray(
        directions * np.where(cox_slope(sample, sample.index(directions)) < 0, -1, 1)[:, None]
    )
