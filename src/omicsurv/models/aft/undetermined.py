"""Terms on which the events of an AFT model are silent."""

from typing import Any

import numpy as np

from omicsurv.foundations.arrays import Bools
from omicsurv.foundations.columns import Design
from omicsurv.foundations.errors import FitWarning, listed, notify
from omicsurv.foundations.redundancy import flat_directions
from omicsurv.models.aft.sample import Sample

# Where the events hold a smaller share of a covariate's spread, rounding hides their slope from the solvers.
_LEAST_SHARE = 1e-8


def undetermined_terms(sample: Sample, design: Design, event: Bools, terms: list[Any]) -> Bools:
    """Find, and warn of, the terms that can move together without changing any event's fitted time."""
    rows = np.flatnonzero(sample.event)
    # A few of the events usually fix every term already.
    for some in (rows[: 20 * len(sample.columns)], rows):
        loose = flat_directions(sample.columns[:, some], sample.to_coef)[1]
        if not loose.any():
            return loose
    for j in np.flatnonzero(loose):
        values = design.covariates[:, j]
        if np.ptp(values[event]) and values[event].std() < _LEAST_SHARE * values.std():
            furthest = np.abs(values - values[event].mean()).argmax()
            raise ValueError(
                f"Covariate {terms[j]!r} is {values[furthest]:g} for patient {design.patients[furthest]}, "
                "too far from the events' values to fit. Is that a code for a missing value?"
            )
    notify(
        f"The events do not determine {listed([terms[j] for j in np.flatnonzero(loose)])}, as when a "
        "group has no event. Those estimates may be arbitrary, and their errors are withheld.",
        FitWarning,
    )
    return loose
