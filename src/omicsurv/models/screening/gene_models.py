"""Each regression fitted without a gene, and from there the compiled loop that adds one gene at a time."""

import numpy as np

from omicsurv._kernels.buckley_james import impute_residuals
from omicsurv._kernels.cox import Cohort
from omicsurv._kernels.gene_aft import AftLoop
from omicsurv._kernels.gene_likelihood import ConcordanceLoop, CoxLoop, OddsLoop, maximise_concordance
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.cox import breslow_hazard, fit_cox
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.foundations.outcome import Outcome
from omicsurv.models.aft.sample import Sample
from omicsurv.models.aft.semiparametric_fit import fit_slopes
from omicsurv.models.screening.patients import GeneLoop, Patients


class CoxModel:
    """`residual` is the score's derivative by each patient's value of a gene, as in the other models."""

    def __init__(self, patients: Patients) -> None:
        self.patients, outcome = patients, patients.outcome
        self.cohort = Cohort(patients.covariates, outcome.time, outcome.event)
        self.coef = fit_cox(patients.covariates, outcome, ties="breslow").coef
        self.index = patients.covariates @ self.coef
        times, hazard = breslow_hazard(self.index, outcome)
        risk = np.exp(np.minimum(self.index, 600))
        self.residual = outcome.event - risk * hazard[np.searchsorted(times, outcome.time)]

    def estimates(self, genes: Floats) -> GeneLoop:
        return CoxLoop(genes, self.patients.rows, self.cohort, self.coef)

    def check(self, genes: Floats, robust: bool = True) -> GeneLoop:
        trend = _trend(self.patients.outcome)
        return CoxLoop(genes, self.patients.rows, self.cohort, self.coef, trend=trend, robust=robust)


class OddsModel(CoxModel):
    """Proportional odds, started from the Cox model."""

    def check(self, genes: Floats, robust: bool = True) -> GeneLoop:
        trend = _trend(self.patients.outcome)
        return OddsLoop(genes, self.patients.rows, self.cohort, self.coef, trend, robust=robust)


class ConcordanceModel:
    def __init__(self, patients: Patients) -> None:
        self.patients, outcome = patients, patients.outcome
        self.cohort = Cohort(patients.covariates, outcome.time, outcome.event)
        # Dividing by n gives the objective the scale of a log-likelihood, which the tolerance assumes.
        self.weights = pair_weights(outcome) / len(outcome)
        self.coef, self.residual = maximise_concordance(self.cohort, self.weights)
        self.index = patients.covariates @ self.coef

    def estimates(self, genes: Floats) -> GeneLoop:
        return ConcordanceLoop(genes, self.patients.rows, self.cohort, self.coef, self.weights)


class AftModel:
    """Buckley-James."""

    def __init__(self, patients: Patients) -> None:
        self.patients, event = patients, patients.outcome.event
        n, terms = patients.covariates.shape
        log_time, self.basis = patients.outcome.log_time(), patients.covariates.T.copy() / np.sqrt(n)
        self.cohort = Cohort(patients.covariates, log_time, event)
        sample = Sample(self.basis, log_time, event, np.ones(n), np.zeros(terms), np.eye(terms))
        self.coef = fit_slopes(sample, "buckley-james").coef
        self.index = self.coef @ self.basis
        self.residual = impute_residuals(log_time - self.index, event)
        self.residual -= self.residual.mean()

    def estimates(self, genes: Floats) -> GeneLoop:
        return AftLoop(genes, self.patients.rows, self.cohort, self.basis, self.coef)

    def check(self, genes: Floats, robust: bool = True) -> GeneLoop:
        return AftLoop(
            genes, self.patients.rows, self.cohort, self.basis, self.coef, check=True, robust=robust
        )


SCREENS: dict[str, type[AftModel | ConcordanceModel | CoxModel]] = {
    "saft": AftModel,
    "concordance": ConcordanceModel,
    "cox": CoxModel,
}
METHODS = tuple(SCREENS)
CHECKS: dict[str, type[AftModel | CoxModel]] = {"ph": CoxModel, "po": OddsModel, "aft": AftModel}


def pair_weights(outcome: Outcome) -> Floats:
    """For the pairs in which a patient fails first: those expected without censoring, over those seen.

    As in R's concreg, those seen are counted at the distinct time before.
    """
    n = len(outcome)
    if outcome.event.all():
        return np.ones(n)
    table = risk_table(outcome.time, outcome.event)
    expected = n * table.survival(outcome.time, just_before=True) - 1
    seen = np.append(n, table.at_risk)[np.searchsorted(table.times, outcome.time)] - 1
    uncensored = risk_table(outcome.time, ~outcome.event).survival(outcome.time, just_before=True)
    return np.divide(expected, seen * uncensored, out=np.ones(n), where=seen * uncensored > 0)


def _trend(outcome: Outcome) -> Floats:
    """The Kaplan-Meier probability of failing earlier, standardised over the events."""
    failed = 1 - risk_table(outcome.time, outcome.event).survival(outcome.time, just_before=True)
    spread = failed[outcome.event].std()
    return (failed - failed[outcome.event].mean()) / spread if spread > 1e-12 else np.zeros(len(failed))
