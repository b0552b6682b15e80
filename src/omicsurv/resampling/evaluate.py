"""Held-out evaluation: everything that sees the outcome is refitted inside each split."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from omicsurv.foundations.arrays import Ints
from omicsurv.foundations.clinical_columns import ClinicalColumn
from omicsurv.foundations.columns import MAX_COVARIATES, as_frame, column_positions
from omicsurv.foundations.errors import FitWarning, check_number, notify
from omicsurv.foundations.estimator import SurvivalEstimator
from omicsurv.foundations.outcome import check_outcome
from omicsurv.metrics.splitters import BalancedShuffleSplit
from omicsurv.resampling.clinical_baseline import ClinicalBaseline, named_columns
from omicsurv.resampling.evaluation import Evaluation
from omicsurv.resampling.parallel import run_tasks
from omicsurv.resampling.scoring import Scoring
from omicsurv.resampling.trials import Trial, Trials

# Splits × patients.
MAX_PREDICTIONS = 100_000_000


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
    check_number("n_splits", n_splits, 1, MAX_PREDICTIONS // len(frame), whole=True)
    strata, covariates = (
        [named_columns(each, frame.columns, setting) for each in models.values()]
        for setting in ("strata", "covariates")
    )
    all_strata = sorted(set().union(*strata))
    if clinical is None:
        baselines = [ClinicalBaseline(frame, *columns) for columns in zip(covariates, strata, strict=True)]
    else:
        chosen = column_positions(frame.columns, clinical, "clinical")
        baselines = [ClinicalBaseline(frame, chosen, [j for j in chosen if j in all_strata])] * len(models)

    splitter = BalancedShuffleSplit(n_splits, test_size, list(frame.columns[all_strata]), random_state)
    held_out = np.array([np.isin(np.arange(len(frame)), test) for _, test in splitter.split(frame, y)])
    for codes in _levels(models.values(), frame, set().union(*covariates), all_strata):
        # No model can predict for a level that it has not seen, so those patients train instead.
        for split in held_out:
            split &= np.bincount(codes, ~split)[codes] > 0

    data = frame if isinstance(X, pd.DataFrame) else frame.to_numpy()
    task = Trials(list(models.values()), baselines, data, y, held_out, scoring, record)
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


def _levels(
    models: Iterable[Any], frame: pd.DataFrame, covariates: set[int], strata: list[int]
) -> Iterator[Ints]:
    """The codes of each categorical or binary column that a model uses."""
    takes_all = any(
        isinstance(each, SurvivalEstimator) and not hasattr(each, "covariates") for each in models
    )
    if takes_all and frame.shape[1] <= MAX_COVARIATES + len(strata):
        covariates = set(range(frame.shape[1]))
    for position in sorted({*covariates, *strata}):
        column = frame.iloc[:, position]
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        if position in strata or codes.max() == 1 or ClinicalColumn.learn(column).levels is not None:
            yield codes


def _prediction_table(by_model: dict[Any, list[Trial]], patients: pd.Index, scoring: Scoring) -> pd.DataFrame:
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


def _report(by_model: dict[Any, list[Trial]]) -> None:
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
