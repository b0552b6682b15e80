"""Covariates and survival times whose true index is known, for testing stage 2."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.errors import check_choice, check_number
from omicsurv.foundations.outcome import make_outcome

FIVE_COEFFICIENTS = (1.0, 0.0, 0.3, -0.3, -1.0)
TABLE_3_COEFFICIENTS = (1.0, -2.46, 2.56, 1.96, -2.12, 2.05, 1.86, 1.70, 0.08)
SECOND_COEFFICIENTS = (0.0, 1.0, 0.7, 0.7, 0.0)
DESIGNS = ("scenario 1", "proportional", "u shape", "spread", "table 3", "two indices", "null")


@dataclass(frozen=True)
class IndexCohort:
    """`coef` is covariates × indices, and `event_time` is the time before censoring."""

    X: pd.DataFrame
    y: np.ndarray
    coef: Floats
    event_time: Floats

    def angle(self, coef: Any) -> float:
        """The largest angle, in degrees, between the true span and that of `coef`."""
        truth, found = (np.linalg.qr(np.reshape(c, (len(self.coef), -1)))[0] for c in (self.coef, coef))
        return float(np.degrees(np.arccos(min(np.linalg.svd(truth.T @ found, compute_uv=False)[-1], 1.0))))


def index_design(
    name: str, n_patients: int | None = None, *, censored: float | None = None, random_state: Any = None
) -> IndexCohort:
    """Standard normal covariates x, and times that depend on z = x1 + 0.3 x3 - 0.3 x4 - x5.

    With U uniform, E exponential and N normal:

    - "scenario 1": T = |z| / (2 + (z + 1.5)²) + U/2, as in the first paper; 20% censored;
    - "proportional": T = E exp(-0.7 z); "u shape": T = E exp(-0.4 z²); "spread": log T = N exp(0.4 z);
    - "two indices": T = E exp(-0.7 z - 0.4 w²), with w = x2 + 0.7 x3 + 0.7 x4; "null": T = E;
    - "table 3": log T = 0.8 u + log(E)/1.2, with u the unit-variance index of the paper's nine
      coefficients; 978 patients, 90% censored.

    Otherwise there are 500 patients, 40% of them censored. Censoring depends on x2, except in "table 3".
    """
    check_choice("name", name, DESIGNS)
    usual_size, usual_share = {"scenario 1": (500, 0.2), "table 3": (978, 0.9)}.get(name, (500, 0.4))
    n, share = usual_size if n_patients is None else n_patients, usual_share if censored is None else censored
    check_number("n_patients", n, 2, whole=True)
    check_number("censored", share, 0, 0.99)
    rng = np.random.default_rng(random_state)
    directions = [TABLE_3_COEFFICIENTS if name == "table 3" else FIVE_COEFFICIENTS]
    coef = np.transpose([*directions, SECOND_COEFFICIENTS] if name == "two indices" else directions)
    x = rng.standard_normal((n, len(coef)))
    time = event_times(name, x @ coef, rng)
    X = pd.DataFrame(x, columns=[f"x{number + 1}" for number in range(len(coef))])
    return IndexCohort(X, censor(name, time, x, share, rng), coef, time)


def censor(name: str, time: Floats, x: Floats, share: float, rng: np.random.Generator) -> np.ndarray:
    """One constant shifts or scales the design's censoring times, so that `share` are censored."""
    if name == "scenario 1":
        limit = ndtr(2 * x[:, 1] + 2 * x[:, 2])
        limit = np.maximum(limit + np.quantile(time - limit, 1 - share), 0.0)
    else:
        limit = rng.exponential(size=len(x)) * (1.0 if name == "table 3" else np.exp(x[:, 1] / 2))
        limit *= np.quantile(time / limit, 1 - share)
    limit = limit if share else np.full(len(x), np.inf)
    return make_outcome(np.minimum(time, limit), time <= limit)


def event_times(name: str, indices: Floats, rng: np.random.Generator) -> Floats:
    z, n = indices[:, 0], len(indices)
    if name == "scenario 1":
        return np.abs(z) / (2 + (z + 1.5) ** 2) + rng.uniform(size=n) / 2
    if name == "spread":
        return np.exp(np.clip(rng.standard_normal(n) * np.exp(0.4 * z), -300, 300))
    noise = rng.exponential(size=n)
    if name == "table 3":
        return np.exp(0.8 * z / np.linalg.norm(TABLE_3_COEFFICIENTS)) * noise ** (1 / 1.2)
    log_hazard = {
        "proportional": 0.7 * z,
        "u shape": 0.4 * z**2,
        "two indices": 0.7 * z + 0.4 * indices[:, -1] ** 2,
        "null": 0 * z,
    }
    return noise * np.exp(-log_hazard[name])
