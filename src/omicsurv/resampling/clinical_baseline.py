"""What the clinical columns predict without the genes: the figure that a model has to beat."""

from typing import Any

import numpy as np
import pandas as pd

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.clinical_columns import ClinicalColumn
from omicsurv.foundations.columns import column_positions
from omicsurv.foundations.cox import breslow_hazard, fit_cox
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.foundations.outcome import Outcome

# A normal prior of SD 2 on log hazard ratios. It keeps a level with no event finite, and moves little else.
RIDGE = 0.25


def named_columns(model: Any, names: pd.Index, setting: str) -> list[int]:
    """The positions of a model's `strata` or `covariates`. Inside a pipeline or a search, names count."""
    positions = set()
    for key, value in model.get_params().items():
        if key == setting:
            positions |= set(column_positions(names, value, setting))
        elif key.endswith(f"__{setting}") and value is not None and not key.endswith(f"cv__{setting}"):
            wanted = [value] if np.isscalar(value) else value
            positions |= {names.get_loc(name) for name in wanted if isinstance(name, str) and name in names}
    return sorted(positions)


class ClinicalBaseline:
    """A Cox model of the covariates and the strata's indicators; Kaplan-Meier if there are none."""

    def __init__(self, frame: pd.DataFrame, covariates: list[int], strata: list[int]) -> None:
        blocks: list[Floats] = [np.empty((len(frame), 0))]
        is_indicator = []
        for position in sorted({*covariates, *strata}):
            column = frame.iloc[:, position]
            coding = ClinicalColumn.learn(column, categorical=position in strata)
            if coding.levels is None:
                blocks.append(coding.encode(column))
            else:
                # Every level has a term, so that the ridge favours no reference level.
                blocks.append(np.eye(len(coding.levels))[coding.codes(column)])
            is_indicator += [coding.levels is not None] * blocks[-1].shape[1]
        self.terms, self.is_indicator = np.hstack(blocks), np.array(is_indicator, dtype=bool)

    def predict(self, outcome: Outcome, training: Ints, times: Floats) -> tuple[Floats, Floats]:
        """Fit to the training rows; return the risk and the survival at `times` of every patient."""
        outcome, n = outcome.take(training), len(self.terms)
        if not self.terms.shape[1]:
            return np.zeros(n), np.tile(risk_table(outcome.time, outcome.event).survival(times), (n, 1))
        sd = self.terms[training].std(axis=0)
        terms = (self.terms - self.terms[training].mean(axis=0)) / np.where(
            self.is_indicator | (sd == 0), 1, sd
        )
        risk = (terms * fit_cox(terms[training], outcome, ridge=RIDGE).coef).sum(axis=1)
        steps, hazard = breslow_hazard(risk[training], outcome)
        hazard = np.append(0.0, hazard)[np.searchsorted(steps, times, "right")]
        return risk, np.exp(-np.outer(np.exp(np.minimum(risk, 300)), hazard))
