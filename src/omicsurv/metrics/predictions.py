"""Curves from our estimators, from scikit-survival's, and from pipelines or searches of either."""

from inspect import signature
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from omicsurv.foundations.arrays import Floats


def final_step(model: Any, X: Any) -> tuple[Any, Any]:
    """The fitted estimator inside any pipelines and searches, and X as it reaches that estimator."""
    if isinstance(model, Pipeline):
        return final_step(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    if hasattr(model, "best_estimator_"):
        return final_step(model.best_estimator_, X)
    return model, X


def survival_at(model: Any, X: Any, times: Floats) -> Floats:
    """Patients × times."""
    model, X = final_step(model, X)
    if not hasattr(model, "predict_survival_function"):
        raise ValueError(f"{type(model).__name__} predicts no survival curves.")
    if "times" in signature(model.predict_survival_function).parameters:
        return model.predict_survival_function(X, times=times, return_array=True)
    steps = np.insert(model.predict_survival_function(X, return_array=True), 0, 1.0, axis=1)
    return steps[:, np.searchsorted(model.unique_times_, times, "right")]
