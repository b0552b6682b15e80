"""One model on one split: fitting it, predicting and scoring."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone

from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.errors import FitWarning, collect_notices
from omicsurv.metrics.predictions import final_step, survival_at
from omicsurv.resampling.clinical_baseline import ClinicalBaseline
from omicsurv.resampling.scoring import Predictions, Scoring, time_label


@dataclass(frozen=True)
class Trial:
    """One model on one split: its row of the scores, and columns of the held-out predictions."""

    row: dict[str, Any]
    predictions: dict[str, np.ndarray] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trials:
    """Task number k is model k // n_splits on split k % n_splits."""

    models: list[Any]
    baselines: list[ClinicalBaseline]
    X: Any
    y: np.ndarray
    held_out: Bools
    scoring: Scoring
    record: Callable[[Any], Mapping[str, Any]] | None

    def __call__(self, number: int) -> Trial:
        which, split = divmod(number, len(self.held_out))
        train, test = np.flatnonzero(~self.held_out[split]), np.flatnonzero(self.held_out[split])
        scoring, row = self.scoring, {"split": split, "status": "ok"}
        try:
            with collect_notices() as notices:
                training = self.X.take(train, axis=0)
                model = clone(self.models[which]).fit(training, self.y[train])
            fitted = self._predict(model, training)
            del training
            predicted = self._predict(model, self.X.take(test, axis=0))
            risk, survival = self.baselines[which].predict(scoring.outcome, train, scoring.curve_times)
            clinical = Predictions(risk[test], survival[test])
            parts = {"": (test, predicted), "train_": (train, fitted), "clinical_": (test, clinical)}
            figures = {prefix: scoring(*part) for prefix, part in parts.items()}
        except (ValueError, ArithmeticError) as error:
            return Trial(row | {"status": f"failed: {error}"})
        for prefix, values in figures.items():
            row |= {prefix + name: value for name, value in zip(scoring.measures, values, strict=True)}
        del row["clinical_mse"]
        doubts = tuple(str(notice) for notice in notices if isinstance(notice, FitWarning))
        row |= {"warning": " ".join(doubts), **(self.record(model) if self.record else {})}
        columns = {
            "row": test,
            **self._columns("", predicted, fitted.risk),
            **self._columns("clinical_", clinical, risk[train]),
        }
        return Trial(row, columns, tuple(str(each) for each in notices if str(each) not in doubts), doubts)

    def _predict(self, model: Any, X: Any) -> Predictions:
        model, X = final_step(model, X)
        has_curves = hasattr(model, "predict_survival_function")
        return Predictions(
            np.asarray(model.predict(X), dtype=float),
            survival_at(model, X, self.scoring.curve_times) if has_curves else None,
            model.predict_log_time(X) if hasattr(model, "predict_log_time") else None,
        )

    def _columns(self, prefix: str, predicted: Predictions, training_risk: Floats) -> dict[str, np.ndarray]:
        columns = {"risk": predicted.risk, "risk_quantile": _quantiles(predicted.risk, training_risk)}
        if predicted.survival is not None:
            for k, time in enumerate(self.scoring.times):
                columns[f"survival_{time_label(time)}"] = predicted.survival[:, k].copy()
        return {prefix + name: values for name, values in columns.items()}


def _quantiles(risk: Floats, training_risk: Floats) -> Floats:
    """The share of training patients with a lower risk, equal ones counting a half."""
    rising = np.sort(training_risk)
    return (np.searchsorted(rising, risk, "left") + np.searchsorted(rising, risk, "right")) / (
        2 * len(rising)
    )
