"""Terms on which the events of an AFT model are silent."""

from typing import Any

import numpy as np

from omicsurv.foundations.arrays import Bools
from omicsurv.foundations.columns import Design
from omicsurv.foundations.redundancy import notify_undetermined, undetermined_terms
from omicsurv.models.aft.sample import Sample

# Where the events hold a smaller share of a covariate's spread, rounding hides their slope from the solvers.
_LEAST_SHARE = 1e-8


def check_determined(sample: Sample, design: Design, event: Bools, terms: list[Any]) -> Bools:
    """Mark, and warn of, the undetermined terms. Refuse one that is so only through a wild value."""
    loose = undetermined_terms(sample.columns, sample.to_coef, sample.event)
    for j in np.flatnonzero(loose):
        values = design.covariates[:, j]
        if np.ptp(values[event]) and values[event].std() < _LEAST_SHARE * values.std():
            furthest = np.abs(values - values[event].mean()).argmax()
            raise ValueError(
                f"Covariate {terms[j]!r} is {values[furthest]:g} for patient {design.patients[furthest]}, "
                "too far from the events' values to fit. Is that a code for a missing value?"
            )
    notify_undetermined(terms, loose)
    return loose
