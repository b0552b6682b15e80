"""Held-out evaluation: everything that sees the outcome is refitted inside each split."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from omicsurv.foundations.arrays import Bools, Floats, Ints
from omicsurv.foundations.columns import as_frame, column_positions
from omicsurv.foundations.errors import FitWarning, collect_notices, notify
from omicsurv.foundations.outcome import check_outcome
from omicsurv.metrics.predictions import final_step, survival_at
from omicsurv.metrics.splitters import BalancedShuffleSplit
from omicsurv.resampling.clinical_baseline import ClinicalBaseline, named_columns
from omicsurv.resampling.evaluation import Evaluation
from omicsurv.resampling.parallel import run_tasks
from omicsurv.resampling.scoring import Predictions, Scoring, time_label


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    n_splits: int = 25,
    test_size: float = 1 / 3,
    times: Any = None,
    clinical: Any = None,
    auc_method: str = "ipcw",
    record: Callable[[Any], Mapping[str, Any]] | None = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
    progress: bool = False,
) -> Evaluation:
    """Fit to random parts of a cohort and score on the rest, beside the clinical columns alone.

    Parameters
    ----------
    model : estimator, or dict of estimators by name
        Each is cloned for every split, and all share the splits. Pipelines, searches and
        scikit-survival's estimators will do, if `predict` gives a risk.
    X, y
        The whole cohort, with no gene chosen on the outcome.
    n_splits : int
    test_size : float
        The share held out. Splits are balanced on events and on the models' strata.
    times : array-like, optional
        For the AUC and the Brier score; by default the quartiles of the event times. The last is the
        horizon of Uno's C and of the integrated Brier score.
    clinical : column or list of columns, optional
        The covariates of the baseline, a Cox model. By default, each model's `covariates` and `strata`.
    auc_method : {"ipcw", "km", "nne"}
        As in `metrics.roc_curve`.
    record : callable, optional
        Takes a fitted model, and returns a dict of further columns for its row of `scores`.
    n_jobs : int, optional
        Threads; -1 uses every core. Inside `joblib.parallel_config(backend="dask")` the cluster does the
        work. The results are the same in every case.
    random_state : int, Generator or RandomState, optional
    progress : bool
        Show a progress bar on stderr.
    """
    models, (frame, _) = _by_name(model), as_frame(X)
    scoring = Scoring.of(check_outcome(y, frame.index, min_events=2), times, auc_method)
    strata = {name: named_columns(each, frame.columns, "strata") for name, each in models.items()}
    all_strata = sorted(set().union(*strata.values()))
    own = {
        name: ClinicalBaseline(frame, named_columns(each, frame.columns, "covariates"), strata[name])
        for name, each in models.items()
    }
    baselines = own
    if clinical is not None:
        chosen = column_positions(frame.columns, clinical, "clinical")
        baselines = dict.fromkeys(
            models, ClinicalBaseline(frame, chosen, [j for j in chosen if j in all_strata])
        )

    splitter = BalancedShuffleSplit(n_splits, test_size, list(frame.columns[all_strata]), random_state)
    held_out = np.array([np.isin(np.arange(len(frame)), test) for _, test in splitter.split(frame, y)])
    for split in held_out:
        # No model can predict for a level that it has not seen, so those patients train instead.
        split &= ~np.any([baseline.unseen(split) for baseline in own.values()], axis=0)

    data = frame if isinstance(X, pd.DataFrame) else frame.to_numpy()
    task = _Trials(list(models.values()), list(baselines.values()), data, y, held_out, scoring, record)
    label = "evaluate" if progress else None
    trials = list(run_tasks(task, len(models) * n_splits, n_jobs=n_jobs, progress=label))
    by_model = {name: trials[k * n_splits : (k + 1) * n_splits] for k, name in enumerate(models)}
    _report(by_model)
    scores = [{"model": name, **trial.row} for name in models for trial in by_model[name]]
    predictions = _prediction_table(by_model, frame.index, scoring)
    return Evaluation(pd.DataFrame(scores), predictions, scoring.times, scoring.measures, held_out)


def _by_name(model: Any) -> dict[Any, Any]:
    models = dict(model) if isinstance(model, Mapping) else {type(model).__name__: model}
    usable = [hasattr(each, "get_params") and hasattr(each, "predict") for each in models.values()]
    if not usable or not all(usable) or any(isinstance(each, type) for each in models.values()):
        raise ValueError(f"evaluate takes a survival estimator, or a dict of them by name; got {model!r}.")
    return {name: clone(each) for name, each in models.items()}


@dataclass(frozen=True)
class _Trial:
    """One model on one split: its row of the scores, and columns of the held-out predictions."""

    row: dict[str, Any]
    predictions: dict[str, np.ndarray] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Trials:
    models: list[Any]
    baselines: list[ClinicalBaseline]
    X: Any
    y: np.ndarray
    held_out: Bools
    scoring: Scoring
    record: Callable[[Any], Mapping[str, Any]] | None

    def __call__(self, number: int) -> _Trial:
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
            return _Trial(row | {"status": f"failed: {error}"})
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
        return _Trial(row, columns, tuple(str(each) for each in notices if str(each) not in doubts), doubts)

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


def _prediction_table(
    by_model: dict[Any, list[_Trial]], patients: pd.Index, scoring: Scoring
) -> pd.DataFrame:
    tables = []
    for name, trials in by_model.items():
        if not (done := [trial for trial in trials if trial.predictions]):
            continue
        columns = {
            key: np.concatenate([trial.predictions[key] for trial in done]) for key in done[0].predictions
        }
        rows: Ints = columns.pop("row")
        splits = np.repeat([trial.row["split"] for trial in done], [len(t.predictions["row"]) for t in done])
        outcome = scoring.outcome.take(rows)
        known = {"split": splits, "row": rows, "patient": patients[rows], **vars(outcome)}
        tables.append(pd.DataFrame({"model": [name] * len(rows), **known, **columns}))
    return pd.concat(tables, ignore_index=True)


def _report(by_model: dict[Any, list[_Trial]]) -> None:
    """Say once what the splits said many times."""
    if not any(trial.predictions for trials in by_model.values() for trial in trials):
        raise ValueError(f"Every split failed. The first {next(iter(by_model.values()))[0].row['status']}")
    for name, trials in by_model.items():
        done, of_all = [trial for trial in trials if trial.predictions], f"of {len(trials)} splits of {name}"
        if failures := [trial.row["status"] for trial in trials if not trial.predictions]:
            notify(f"{len(failures)} {of_all} are left out. The first {failures[0]}")
        if doubts := [trial.doubts[0] for trial in done if trial.doubts]:
            notify(
                f"{len(doubts)} {of_all} were scored despite a warning. The first: {doubts[0]}", FitWarning
            )
        if notices := [trial.notices[0] for trial in done if trial.notices]:
            notify(f"{len(notices)} {of_all} gave a notice. The first: {notices[0]}")
        if unpaired := sum(np.isnan(trial.row["concordance"]) for trial in done):
            notify(f"{unpaired} {of_all} hold out no comparable pair of patients, and have no concordance.")
