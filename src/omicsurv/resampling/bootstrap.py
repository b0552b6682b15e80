"""The bootstrap, for every estimator. A resample is a vector of case weights, never a copy of the data."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from omicsurv._kernels.threads import computing
from omicsurv.foundations.arrays import Bools, Floats, Ints
from omicsurv.foundations.curves import check_times
from omicsurv.foundations.errors import check_choice, check_number, listed, notify
from omicsurv.foundations.estimator import Estimator, SurvivalEstimator
from omicsurv.foundations.folds import seed_from
from omicsurv.foundations.outcome import check_outcome
from omicsurv.foundations.replicates import BootstrapPlan, CurveRequest, Replicate
from omicsurv.resampling.bootstrap_result import FAILED, OK, UNCONVERGED, BootstrapResult, CurveReplicates
from omicsurv.resampling.parallel import run_tasks, thread_limit
from omicsurv.resampling.rare_levels import RareLevels
from omicsurv.resampling.stability import Tally, magnitude_ranks

MAX_RESAMPLES = 1_000_000
MAX_CURVE_VALUES = 500_000_000
DEFAULT_TIMES = 50
# A term that more of the resamples miss has no 95% interval.
MOST_MISSED = 0.025


def bootstrap(
    model: Estimator,
    X: Any,
    y: Any = None,
    *,
    n_resamples: int = 1000,
    refit: str = "all",
    n_jobs: int | None = None,
    random_state: Any = None,
    progress: bool = False,
    curves_for: Any = None,
    times: Any = None,
) -> BootstrapResult:
    """Refit a model to resampled patients, with its tuning as fitted.

    Parameters
    ----------
    model : estimator
        Unless it is already fitted to X and y, a clone is fitted first.
    X, y
        The training data.
    n_resamples : int
        Patients are drawn with replacement, within strata.
    refit : {"all", "survival"}
        "all" refits every stage. "survival" holds the factors or components fixed, so it covers the
        uncertainty of the survival stage alone.
    n_jobs : int, optional
        Threads; -1 uses every core. Inside `joblib.parallel_config(backend="dask")` the cluster does the
        work. The replicates are the same in every case.
    random_state : int, Generator or RandomState, optional
    progress : bool
        Show a progress bar on stderr.
    curves_for : DataFrame or array, optional
        Patients, with the columns of X, for whom `bands()` gives survival curves.
    times : array-like, optional
        The times of those curves; by default 50, up to the last follow-up.
    """
    if not isinstance(model, Estimator):
        raise ValueError(f"bootstrap takes an omicsurv estimator; got {type(model).__name__}.")
    check_number("n_resamples", n_resamples, 2, MAX_RESAMPLES, whole=True)
    check_choice("refit", refit, ("all", "survival"))
    with computing(thread_limit(n_jobs)):
        if not model.__sklearn_is_fitted__():
            model = clone(model).fit(X, y)
        elif not model._was_fitted_to(X, y):
            notify(
                "The model was fitted to other patients, or in another order, so a clone was fitted to these."
            )
            model = clone(model).fit(X, y)
        curves = None if curves_for is None else _curve_replicates(model, curves_for, times, n_resamples)
        request = None if curves is None else CurveRequest(curves_for, curves.times)
        plan = model._bootstrap_plan(X, y, refit, request)
        event = (
            check_outcome(y).event if isinstance(model, SurvivalEstimator) else np.full(len(plan.order), True)
        )
        rare_levels = RareLevels.of(model.columns_.covariate_values(X), event)

    estimates, statuses = np.full((n_resamples, len(plan.estimates)), np.nan), []
    tallies = {name: Tally(table) for name, table in plan.shrunken.items()}
    misses = np.zeros(len(model.columns_.terms))
    task = _Resampler.of(plan, rare_levels, seed_from(random_state))
    draws = run_tasks(task, n_resamples, n_jobs=n_jobs, progress="bootstrap" if progress else None)
    for number, (status, missed, replicate, ranks) in enumerate(draws):
        misses += missed
        statuses.append(status)
        if replicate is not None:
            estimates[number] = replicate.estimates
            for name, tally in tallies.items():
                tally.add(replicate.shrunken[name], ranks[name])
            if curves is not None:
                curves.survival[number] = replicate.survival

    if failures := [status for status in statuses if status.startswith(FAILED)]:
        notify(f"{len(failures)} of {n_resamples} replicates are left out. The first {failures[0]}")
    often_missed = compress(model.columns_.terms, misses > MOST_MISSED * n_resamples)
    if rare := list(dict.fromkeys([*plan.undetermined, *often_missed])):
        notify(f"Term(s) {listed(rare)} rest on too few events to resample, so they get no interval or p.")
    replicates = pd.DataFrame(estimates, columns=plan.estimates.index).rename_axis(index="replicate")
    replicates.insert(replicates.shape[1], "status", statuses, allow_duplicates=True)
    return BootstrapResult(
        model,
        refit,
        plan.estimates,
        replicates,
        plan.cosines,
        plan.testable,
        plan.after_global_test,
        rare,
        tallies,
        curves,
    )


def _curve_replicates(model: Estimator, patients: Any, times: Any, n_resamples: int) -> CurveReplicates:
    if not isinstance(model, SurvivalEstimator):
        raise ValueError(f"{type(model).__name__} predicts no curves, so curves_for does not apply.")
    times = np.linspace(0, model.unique_times_[-1], DEFAULT_TIMES) if times is None else check_times(times)
    if n_resamples * len(patients) * len(times) > MAX_CURVE_VALUES:
        raise ValueError(f"Replicates × patients × times is limited to {MAX_CURVE_VALUES:,} for curves.")
    fitted = model.predict_survival_function(patients, times, return_array=True)
    names = patients.index if isinstance(patients, pd.DataFrame) else pd.RangeIndex(len(fitted))
    return CurveReplicates(names, times, fitted, np.full((n_resamples, *fitted.shape), np.nan))


@dataclass(frozen=True)
class _Resampler:
    """Draw k replaces patient `order[k]` by one of `order[starts[k] : starts[k] + sizes[k]]`."""

    plan: BootstrapPlan
    rare_levels: RareLevels
    seed: int
    order: Ints
    starts: Ints
    sizes: Ints

    @classmethod
    def of(cls, plan: BootstrapPlan, rare_levels: RareLevels, seed: int) -> "_Resampler":
        strata = np.zeros(len(plan.order), int) if plan.strata is None else plan.strata[plan.order]
        groups = pd.factorize(strata)[0]
        order, groups = plan.order[np.argsort(groups, kind="stable")], np.sort(groups)
        return cls(
            plan, rare_levels, seed, order, np.searchsorted(groups, groups), np.bincount(groups)[groups]
        )

    def weights(self, number: int) -> Floats:
        uniform = np.random.default_rng([self.seed, number]).random(len(self.order))
        picks = self.order[self.starts + (uniform * self.sizes).astype(np.int64)]
        return np.bincount(picks, minlength=len(self.order)).astype(float)

    def __call__(self, number: int) -> tuple[str, Bools, Replicate | None, dict[str, Floats]]:
        weights = self.weights(number)
        missed = self.rare_levels.restore(weights)
        try:
            replicate = self.plan.refit(weights)
        except (ValueError, ArithmeticError) as error:
            return f"{FAILED}: {error}", missed, None, {}
        if not np.isfinite(replicate.estimates).all():
            return f"{FAILED}: An estimate is not finite.", missed, None, {}
        ranks = {name: magnitude_ranks(values) for name, values in replicate.shrunken.items()}
        return OK if replicate.converged else UNCONVERGED, missed, replicate, ranks
