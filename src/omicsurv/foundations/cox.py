"""The Cox model on arrays."""

from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.cox import Cohort, maximise_cox
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.errors import check_choice, check_number
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.foundations.outcome import Outcome


@dataclass(frozen=True)
class CoxFit:
    """`coef` is always finite.

    A term that is constant, collinear with earlier ones (both get the coefficient 0) or heading for
    infinity has an infinite variance, and `converged` is then False.
    """

    coef: Floats
    covariance: Floats
    log_likelihood: float
    converged: bool


def fit_cox(
    covariates: Floats,
    outcome: Outcome,
    *,
    weights: Floats | None = None,
    strata: Ints | None = None,
    ridge: float = 0.0,
    ties: str = "efron",
) -> CoxFit:
    """Maximise the log partial likelihood minus `ridge` × ‖coef‖² / 2.

    A weight counts patients: 2 equals repeating the row, also under Efron's rule for ties. `covariance`
    is the inverse of the penalised information; `log_likelihood` leaves the penalty out.
    """
    check_choice("ties", ties, ("efron", "breslow"))
    check_number("ridge", ridge, 0)
    cohort = Cohort(covariates, outcome.time, outcome.event, weights, strata)
    coef, covariance, value, converged = maximise_cox(cohort, ridge, ties == "efron")
    coef = coef / cohort.scale
    return CoxFit(
        coef,
        covariance / cohort.scale / cohort.scale[:, None],
        value + float(ridge * coef @ coef) / 2,
        converged and bool(np.isfinite(covariance).all()),
    )


def breslow_hazard(index: Floats, outcome: Outcome, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The distinct times, and at each the cumulative hazard of a patient whose linear index is 0.

    Centre `index` (covariates @ coef) first, and call this once for each stratum.
    """
    weights = np.ones(len(outcome)) if weights is None else weights
    table = risk_table(outcome.time, outcome.event, weights)
    risk = risk_table(outcome.time, outcome.event, weights * np.exp(np.clip(index, -600, 600))).at_risk
    return table.times, np.cumsum(np.divide(table.events, risk, out=np.zeros(len(risk)), where=risk > 0))
