"""The second paper's designs: times come first, and gene values are then dealt to the patients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtri

from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.errors import check_choice, check_number
from omicsurv.foundations.outcome import make_outcome

CENSORING_RATES = (0.33, 0.67, 0.8)


@dataclass(frozen=True)
class _Hazard:
    """A gene's log hazard ratio at time t is its effect times `shape(t)`."""

    time_at_survival: Callable[[Floats], Floats]
    shape: Callable[[Floats], Floats]
    small_and_large: dict[int, tuple[float, float]]  # by scheme


def _weibull(survival: Floats) -> Floats:
    return 2 * np.sqrt(-np.log(survival))


def _log_logistic(survival: Floats) -> Floats:
    return np.sqrt(1 / survival - 1) / 2


HAZARDS = {
    "W1": _Hazard(_weibull, lambda t: np.full(len(t), np.log(2)), {1: (0.599, 2), 2: (0.289, 0.577)}),
    "W2": _Hazard(_weibull, lambda t: np.log(3 * t), {1: (0.372, 1.458), 2: (0.133, 0.266)}),
    "LL1": _Hazard(
        _log_logistic,
        lambda t: np.log((1 + 4 * t**2) / (2 + 4 * t**2)),
        {1: (-0.630, -2.104), 2: (-0.810, -1.621)},
    ),
    "LL2": _Hazard(
        _log_logistic,
        lambda t: np.log(3 * (1 + 2 * t**4) / (8 * t * (1 + t**3))),
        {1: (0.207, 0.845), 2: (-0.439, -0.878)},
    ),
    "LN": _Hazard(lambda s: np.exp(-ndtri(s)), lambda t: t**2 - 1, {1: (0.346, 2.098), 2: (0.031, 0.063)}),
}


@dataclass(frozen=True)
class SchemeSample:
    """Genes `X`, the outcome `y`, and each gene's `effects`: 0 for those unrelated to survival."""

    X: pd.DataFrame
    y: np.ndarray
    effects: pd.Series


def scheme(
    number: int = 1,
    hazard: str = "W1",
    censoring: float = 0.33,
    *,
    n_patients: int = 200,
    n_genes: int = 5000,
    n_effects: int | None = None,
    one_block: bool = False,
    random_state: Any = None,
) -> SchemeSample:
    """Simulate a cohort from scheme 1 or 2 of the (A)CPR-AFT paper.

    Parameters
    ----------
    number : {1, 2}, default=1
        In scheme 1 each gene is tied to survival on its own. In scheme 2 the genes act jointly, and the
        first 30% of them form four correlated blocks.
    hazard : {"W1", "W2", "LL1", "LL2", "LN"}, default="W1"
        Weibull, log-logistic or log-normal times. Hazards are proportional under "W1", converge under
        "LL1", and cross under the others.
    censoring : float from 0 to 0.99, default=0.33
        The expected share censored, by a uniform time. The paper uses 0.33, 0.67 and 0.8.
    n_patients, n_genes : int
    n_effects : int, optional
        The first half of these genes get the small effect and the rest the large; 8% of the genes by default.
    one_block : bool, default=False
        Make scheme 2's four blocks one, as the authors' code does.
    random_state : int or numpy.random.Generator, optional
    """
    check_choice("number", number, (1, 2))
    check_choice("hazard", hazard, HAZARDS)
    check_number("censoring", censoring, 0, 0.99)
    check_number("n_patients", n_patients, 2, whole=True)
    check_number("n_genes", n_genes, 1, whole=True)
    n_effects = round(0.08 * n_genes) if n_effects is None else n_effects
    check_number("n_effects", n_effects, 0, n_genes, whole=True)
    rng, model = np.random.default_rng(random_state), HAZARDS[hazard]

    time, event = _ascending_times(model, censoring, n_patients, rng)
    effects = np.zeros(n_genes)
    effects[: n_effects // 2], effects[n_effects // 2 : n_effects] = model.small_and_large[number]
    # A censored patient takes any of the values left, with equal chances.
    tilts = np.where(event, model.shape(time), 0.0)
    values = rng.standard_normal((n_patients, n_genes))
    if number == 1:
        real = values[:, :n_effects]
        real[:] = np.take_along_axis(real, _deal(real * effects[:n_effects], tilts, rng), axis=0)
    else:
        _add_blocks(values, one_block, rng)
        values = values[_deal((values @ effects)[:, None], tilts, rng)[:, 0]]

    shuffled, genes = rng.permutation(n_patients), [f"gene{j + 1}" for j in range(n_genes)]
    X = pd.DataFrame(values[shuffled], columns=genes, copy=False)
    return SchemeSample(X, make_outcome(time[shuffled], event[shuffled]), pd.Series(effects, index=genes))


def _ascending_times(
    model: _Hazard, censoring: float, n: int, rng: np.random.Generator
) -> tuple[Floats, Bools]:
    time, limit = model.time_at_survival(rng.uniform(1e-16, 1 - 1e-16, n)), np.full(n, np.inf)
    if censoring > 0:
        # Under C ~ U(0, τ), a patient with time T is censored with probability min(T/τ, 1).
        quantiles = model.time_at_survival((np.arange(20_000) + 0.5) / 20_000)
        end = brentq(lambda tau: np.minimum(quantiles / tau, 1).mean() - censoring, 1e-4, 10 / censoring)
        limit = rng.uniform(1e-5, end, n)
    order = np.argsort(observed := np.minimum(time, limit))
    return observed[order], (time <= limit)[order]


def _deal(scores: Floats, tilts: Floats, rng: np.random.Generator) -> np.ndarray:
    """For each column, the row that each patient takes in turn, with chances ∝ exp(tilt × score)."""
    n, count = scores.shape
    rows, columns = np.repeat(np.arange(n)[:, None], count, axis=1), np.arange(count)
    for i, tilt in enumerate(tilts):
        # Gumbel noise turns the largest entry into a draw from the softmax, which cannot overflow.
        keys = tilt * scores[rows[i:], columns] + rng.gumbel(size=(n - i, count)) if tilt else None
        taken = i + (rng.integers(n - i, size=count) if keys is None else keys.argmax(axis=0))
        rows[i], rows[taken, columns] = rows[taken, columns], rows[i].copy()
    return rows


def _add_blocks(values: Floats, one_block: bool, rng: np.random.Generator) -> None:
    n, p = values.shape
    shifts = [np.where(np.arange(n) < n // 2, -1.0, 1.0)]
    shifts += [
        np.where(rng.random(n) < chance, size, 0.0) for size, chance in [(1.5, 0.4), (0.5, 0.7), (1.5, 0.3)]
    ]
    ends = [p * percent // 100 for percent in (0, 5, 10, 20, 30)]
    for first, end, shift in zip(ends[:-1], ends[1:], shifts, strict=True):
        values[:, first:end] += (shifts[-1] if one_block else shift)[:, None]
