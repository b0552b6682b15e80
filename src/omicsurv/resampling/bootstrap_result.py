"""What `bootstrap` returns: the replicates, and the tables drawn from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.errors import check_choice
from omicsurv.foundations.inference import check_level, reference_rows, wald_table
from omicsurv.resampling.stability import Tally

OK, UNCONVERGED, FAILED = "ok", "not converged", "failed"
_INFERENCE = ["lower", "upper", "p"]


@dataclass(frozen=True)
class CurveReplicates:
    patients: pd.Index
    times: Floats
    fitted: Floats
    survival: Floats  # replicates × patients × times


@dataclass(frozen=True, repr=False, eq=False)
class BootstrapResult:
    """A bootstrap of one fitted model.

    Attributes
    ----------
    model : estimator
        The fit that was resampled.
    replicates : DataFrame
        A row for each resample: its estimates, then `status`, which is "ok", "not converged", or "failed:"
        and the reason. Failed replicates have no estimates. Unconverged ones count in every table, since
        leaving out the hard samples would narrow the intervals.
    """

    model: Any
    refit: str
    estimates: pd.Series
    replicates: pd.DataFrame
    _cosines: Floats | None
    _testable: bool
    _after_global_test: slice | None
    _rare_terms: list[Any]
    _tallies: dict[str, Tally]
    _curves: CurveReplicates | None

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.status_counts.items())
        return f"<Bootstrap of {type(self.model).__name__}, refit={self.refit!r}: {counts}>"

    @property
    def status_counts(self) -> pd.Series:
        """How many replicates are "ok", "not converged" and "failed"."""
        return self.replicates.iloc[:, -1].str.partition(":")[0].value_counts().rename_axis("status")

    @property
    def shrunken(self) -> list[str]:
        """The names that `stability` takes."""
        return list(self._tallies)

    def summary(self, level: float = 0.95, *, reference: Any = None) -> pd.DataFrame:
        """The estimate `coef`; the replicates' `mean`, `median`, SD (`se`) and `mad`; an interval and `p`.

        `mad` is scaled to estimate a normal SD. Intervals are the replicates' percentiles, and `p` refers
        `coef / se` to the normal law. For index models, both first divide the replicates by their mean
        cosine with the fit; no `p` is below `global_p_`; and `reference` names a term for each index whose
        coefficient is fixed at 1, as in the paper's Table 3. A term that rests on so few events that
        resamples often miss them has no interval or `p`.
        """
        check_level(level)
        coef, draws = self.estimates.to_numpy(), self.replicates.iloc[self._usable(), :-1].to_numpy(float)
        spread = draws if self._cosines is None else _stretched(draws, self._cosines)
        p = wald_table(self.estimates.index, coef, spread.std(axis=0, ddof=1))["p"].to_numpy(copy=True)
        if (terms := self._after_global_test) is not None:
            p[terms] = np.fmax(p[terms], self.model.global_p_)
        if reference is not None:
            coef = self._relative_to(reference, coef[None])[0]
            spread = draws = self._relative_to(reference, draws)
        lower, upper = _percentiles(spread, level)
        table = {
            "coef": coef,
            "mean": draws.mean(axis=0),
            "median": np.median(draws, axis=0),
            "se": draws.std(axis=0, ddof=1),
            "mad": median_abs_deviation(draws, axis=0, scale="normal") if len(coef) else coef,
            "lower": lower,
            "upper": upper,
            "p": p,
        }
        summary = pd.DataFrame(table, index=self.estimates.index)
        if not self._testable:
            return summary.drop(columns=_INFERENCE)
        d = 1 if self._cosines is None else len(self._cosines)
        rare = np.tile(summary.index[: len(coef) // d].isin(self._rare_terms), d)
        summary.loc[rare, _INFERENCE] = np.nan
        return summary

    def bands(self, level: float = 0.95) -> pd.DataFrame:
        """Pointwise percentile bands around the survival curves of the patients in `curves_for`."""
        check_level(level)
        if (curves := self._curves) is None:
            raise ValueError("There are no curves. Pass the patients to bootstrap, as curves_for=.")
        lower, upper = _percentiles(curves.survival[self._usable()], level)
        table = {
            "patient": curves.patients.repeat(len(curves.times)),
            "time": np.tile(curves.times, len(curves.patients)),
            "survival": curves.fitted.ravel(),
            "lower": lower.ravel(),
            "upper": upper.ravel(),
        }
        return pd.DataFrame(table)

    def stability(self, name: str) -> pd.DataFrame:
        """How a shrunken quantity varies. It is biased by design, so it gets no p-value.

        `selected` is the share of replicates in which an entry is not 0, and `same_sign` the share in
        which it has the fit's sign (or is 0 like it). `mean_rank` is by magnitude, 1 for the largest.
        """
        if not self._tallies:
            raise ValueError(f"These replicates refit nothing shrunken (refit={self.refit!r}).")
        check_choice("name", name, self._tallies)
        self._usable()
        return self._tallies[name].table()

    def _usable(self) -> np.ndarray:
        status = self.replicates.iloc[:, -1]
        failed = status.str.startswith(FAILED).to_numpy(bool)
        if np.count_nonzero(~failed) < 2:
            raise ValueError(f"Fewer than two replicates could be fitted. The first {status[failed].iloc[0]}")
        return np.flatnonzero(~failed)

    def _relative_to(self, reference: Any, draws: Floats) -> Floats:
        if self._cosines is None:
            raise ValueError("reference applies to IndexSurvival and FactorSurvival only.")
        d, count = self._cosines.shape
        directions = draws.reshape(len(draws), d, count)
        rows = reference_rows(list(self.estimates.index[:count]), reference, d)
        return np.linalg.solve(directions[:, :, rows], directions).reshape(draws.shape)


def _percentiles(draws: Floats, level: float) -> Floats:
    # NumPy's default rule would cover only 93% with 100 replicates.
    return np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0, method="weibull")


def _stretched(draws: Floats, cosines: Floats) -> Floats:
    """Directions of fixed length scatter on a sphere, so that their mean falls short of the fit."""
    shortfall = np.sum(draws.mean(axis=0).reshape(cosines.shape) * cosines, axis=1)
    return draws / np.repeat(shortfall, cosines.shape[1])
