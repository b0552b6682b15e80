"""The result of `evaluate`: scores by split, their summaries, and the held-out predictions."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.errors import listed
from omicsurv.foundations.inference import check_level


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Held-out performance.

    Attributes
    ----------
    scores : DataFrame
        A row for each `model` and `split`, with its `status` ("ok" or "failed: ...") and any `warning` of
        the fit. Each measure is held out; with `train_` before it, it is on the training part; with
        `clinical_`, it is the baseline's, held out. NaN marks what a model or a split leaves undefined.
    predictions : DataFrame
        A row for each `model`, `split` and held-out patient: `row` (the position in X), `patient`, `time`,
        `event`, `risk`, `risk_quantile` (among that split's training risks) and `survival_<time>`, then
        the baseline's with `clinical_` before them.
    times : array
    measures : list of str
        `concordance`, `uno_concordance`, `auc_<time>`, `brier_<time>`, `integrated_brier` and `mse`.
    held_out : boolean array of shape (n_splits, n_patients)
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    times: Floats
    measures: list[str]
    held_out: Bools

    @property
    def models(self) -> list[Any]:
        return self.scores["model"].unique().tolist()

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """A row for each model and measure.

        The held-out `mean` has an interval (`lower`, `upper`), a `median` and an `sd` over `splits` splits.
        `train` and `clinical` are means too. `difference` is the model's figure less the baseline's, with
        `difference_lower`, `difference_upper` and a two-sided `p`. Intervals allow for overlapping splits.
        """
        check_level(level)
        rows = {}
        for model in self.models:
            scores = self._scores_of(model)
            for measure in self.measures:
                held_out = scores[measure].dropna()
                if held_out.empty:
                    continue
                mean, lower, upper, _ = self._interval(held_out, level)
                clinical = scores.get(f"clinical_{measure}", scores[measure] * np.nan)
                difference = self._interval((held_out - clinical).dropna(), level)
                rows[model, measure] = (
                    *(mean, np.maximum(lower, 0), upper if measure == "mse" else np.minimum(upper, 1)),
                    *(held_out.median(), held_out.std(), len(held_out)),
                    *(scores[f"train_{measure}"].mean(), clinical.mean(), *difference),
                )
        columns = ["mean", "lower", "upper", "median", "sd", "splits", "train", "clinical"]
        columns += ["difference", "difference_lower", "difference_upper", "p"]
        return _table(rows, ["model", "measure"], columns)

    def differences(self, reference: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Paired differences, `model` less `reference`, on the splits in which both were scored.

        By default each model is compared with every one before it.
        """
        check_level(level)
        if reference is None:
            pairs = [(later, earlier) for earlier, later in combinations(self.models, 2)]
        else:
            pairs = [(model, reference) for model in self.models if model != self._known(reference)]
        rows = {}
        for model, other in pairs:
            gaps = self._scores_of(model)[self.measures] - self._scores_of(other)[self.measures]
            for measure in self.measures:
                if len(values := gaps[measure].dropna()):
                    rows[model, other, measure] = (*self._interval(values, level), len(values))
        return _table(
            rows, ["model", "reference", "measure"], ["difference", "lower", "upper", "p", "splits"]
        )

    def by_patient(self, model: Any = None) -> pd.DataFrame:
        """A row for each patient ever held out, with their mean predictions over those `splits`.

        This suits plots. Rank by `risk_quantile`, since the risks of different fits share no scale.
        """
        model = self.models[0] if model is None else self._known(model)
        rows = self.predictions[self.predictions["model"] == model].drop(columns=["model", "split"])
        groups, fixed = rows.groupby("row"), ["patient", "time", "event"]
        means = groups[rows.columns.drop(["row", *fixed])].mean().dropna(axis=1, how="all")
        table = pd.concat([groups[fixed].first(), groups.size().rename("splits"), means], axis=1)
        return table.reset_index().set_index("patient")

    def __repr__(self) -> str:
        return f"Evaluation of {listed(self.models)} on {len(self.held_out)} splits: see summary() and scores"

    def _known(self, model: Any) -> Any:
        if model not in self.models:
            raise ValueError(f"There is no model {model!r}; the models are {listed(self.models, 20)}.")
        return model

    def _scores_of(self, model: Any) -> pd.DataFrame:
        return self.scores[self.scores["model"] == model].set_index("split")

    def _interval(self, values: pd.Series, level: float) -> tuple[float, float, float, float]:
        """The mean, its limits, and the p-value of a mean of 0, by Nadeau and Bengio's corrected t."""
        count, mean, share = len(values), values.mean(), self.held_out.mean()
        if count < 2:
            return mean, np.nan, np.nan, np.nan
        se = values.std() * np.sqrt(1 / count + share / (1 - share))
        margin = stdtrit(count - 1, (1 + level) / 2) * se
        p = 2 * stdtr(count - 1, -abs(mean) / se) if se else float(mean == 0)
        return mean, mean - margin, mean + margin, p


def _table(rows: dict[Any, Any], index: list[str], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame([(*key, *row) for key, row in rows.items()], columns=index + columns).set_index(index)
