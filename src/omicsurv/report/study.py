"""Everything that a command found, as the report takes it."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from omicsurv.files.cohort import Cohort

MODEL_TITLES = {"factor": "the factor model", "acpr": "ACPR-AFT", "cpr": "CPR-AFT"}
_UNITS_IN_A_YEAR = {"days": 365, "months": 12, "years": 1}


@dataclass
class Fit:
    """A model fitted to the whole cohort, with the results that take time to compute."""

    model: Any
    summary: pd.DataFrame
    global_p: float
    predictions: pd.DataFrame
    index_checks: pd.Series | None = None
    bootstrap: Any = None
    bootstrap_summary: Any = None


@dataclass
class Study:
    """The report has a section for each part that is present. `models` and `fits` go by kind."""

    cohort: Cohort
    files: tuple[str, str]
    n_genes: int
    covariates: list[str]
    strata: str | None
    transform: str | None
    command: str
    notices: list[str]
    seed: int = 0
    simulated: bool = False
    models: dict[str, Any] = field(default_factory=dict)
    fits: dict[str, Fit] = field(default_factory=dict)
    evaluation: Any = None
    screen: Any = None
    checks: Any = None

    @property
    def clinical_columns(self) -> list[str]:
        return [*self.covariates, self.strata] if self.strata else self.covariates

    @property
    def unit(self) -> str | None:
        return self.cohort.endpoint.unit

    @property
    def year(self) -> int | None:
        return _UNITS_IN_A_YEAR.get(self.unit or "")

    def when(self, time: float) -> str:
        """A time in words: in years where it is a whole number of them."""
        if self.year and time % self.year == 0:
            return f"{time / self.year:g} year{'s' * bool(time != self.year)}"
        return f"{time:g} {self.unit}" if self.unit else f"time {time:g}"
