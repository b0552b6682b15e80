"""What every estimator shares: validated columns and, for survival models, risks and curves."""

import zlib
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from omicsurv._kernels.threads import computing
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.columns import Columns, Design
from omicsurv.foundations.curves import Curve, check_times
from omicsurv.foundations.errors import check_number
from omicsurv.foundations.replicates import BootstrapPlan, CurveRequest
from omicsurv.metrics.concordance import concordance_index

_VALUES_PER_BLOCK = 1 << 21


class Estimator(BaseEstimator):
    """A fit calls `_finish` last, so that a refused fit leaves no half-fitted model."""

    columns_: Columns

    def _finish(self, columns: Columns, design: Design, y: Any) -> None:
        self._training_checksum, self.columns_ = _checksum(design, y), columns

    def _was_fitted_to(self, X: Any, y: Any) -> bool:
        """Whether these are the training patients, in the same order."""
        y = y if self.__sklearn_tags__().target_tags.required else None
        return self._training_checksum == _checksum(self._design(X), y)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "columns_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = hasattr(self, "gene_transform")  # only genes may be missing
        return tags

    @property
    def n_features_in_(self) -> int:
        return len(self.columns_.names)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.columns_.named:
            raise AttributeError("The model was fitted to columns without names.")
        return self.columns_.names.to_numpy(dtype=object)

    def _design(self, X: Any, allow_missing_genes: bool = False) -> Design:
        check_is_fitted(self)
        return self.columns_.design(X, allow_missing_genes=allow_missing_genes, model=type(self).__name__)

    def _bootstrap_plan(self, X: Any, y: Any, refit: str, curves: CurveRequest | None) -> BootstrapPlan:
        """Prepare replicates of this fitted model on its training data, with the tuning as fitted."""
        raise NotImplementedError


class SurvivalEstimator(Estimator):
    """Subclasses give `unique_times_`, `_prognosis`, `_risk` and `_cumulative_hazard`."""

    unique_times_: Floats

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _prognosis(self, design: Design) -> Floats:
        """The few numbers, an entry or a row for each patient, that decide their curve."""
        raise NotImplementedError

    def _risk(self, prognosis: Floats) -> Floats:
        raise NotImplementedError

    def _cumulative_hazard(self, prognosis: Floats, times: Floats) -> Floats:
        """Patients × times, for times from 0 to the last follow-up, in any order."""
        raise NotImplementedError

    def _time_at_hazard(self, prognosis: Floats, hazard: float) -> Floats:
        """When the cumulative hazard first reaches `hazard`. Smooth or shifted curves override this."""
        times = np.append(self.unique_times_, np.inf)
        blocks = np.array_split(prognosis, 1 + len(prognosis) * len(times) // _VALUES_PER_BLOCK)
        steps = [(self._cumulative_hazard(block, times[:-1]) < hazard).sum(axis=1) for block in blocks]
        return times[np.concatenate(steps)]

    @computing()
    def predict(self, X: Any, *, allow_missing_genes: bool = False) -> Floats:
        """Each patient's risk: higher means an earlier event."""
        return self._risk(self._prognosis(self._design(X, allow_missing_genes)))

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance of the predicted risks."""
        return concordance_index(y, self.predict(X))

    def predict_survival_function(
        self, X: Any, times: Any = None, return_array: bool = False, *, allow_missing_genes: bool = False
    ) -> np.ndarray:
        """A callable curve for each patient or, with `return_array`, patients × times.

        `times` defaults to `unique_times_`. Curves start at 1 and are flat after the last follow-up.
        """
        return self._curves(copy(self)._survival_at, X, times, return_array, allow_missing_genes)

    def predict_cumulative_hazard_function(
        self, X: Any, times: Any = None, return_array: bool = False, *, allow_missing_genes: bool = False
    ) -> np.ndarray:
        """Minus the logarithm of `predict_survival_function`, in the same forms."""
        return self._curves(copy(self)._hazard_at, X, times, return_array, allow_missing_genes)

    @computing()
    def predict_time(self, X: Any, quantile: float = 0.5, *, allow_missing_genes: bool = False) -> Floats:
        """The time by which the event has probability `quantile`; infinite if not within follow-up."""
        check_number("quantile", quantile, 1e-12, 1 - 1e-12)
        prognosis = self._prognosis(self._design(X, allow_missing_genes))
        times = self._time_at_hazard(prognosis, -np.log1p(-quantile))
        return np.where(times <= self.unique_times_[-1], times, np.inf)

    @computing()
    def _hazard_at(self, prognosis: Floats, times: Floats) -> Floats:
        hazard = self._cumulative_hazard(prognosis, np.minimum(times, self.unique_times_[-1]))
        hazard[:, times == 0] = 0.0
        return hazard

    def _survival_at(self, prognosis: Floats, times: Floats) -> Floats:
        return np.exp(-self._hazard_at(prognosis, times))

    @computing()
    def _curves(self, evaluate: Any, X: Any, times: Any, as_array: bool, allow_missing: bool) -> np.ndarray:
        # `evaluate` is bound to a copy, so that fitting this model again leaves its curves alone.
        prognosis = self._prognosis(self._design(X, allow_missing))
        times = self.unique_times_ if times is None else check_times(times)
        if as_array:
            return evaluate(prognosis, times)
        return np.array([Curve(evaluate, prognosis[i : i + 1], times) for i in range(len(prognosis))])


def _checksum(design: Design, y: Any) -> int:
    response: Any = np.zeros(len(design.patients)) if y is None else np.asarray(y)
    fields = [response[name] for name in response.dtype.names] if response.dtype.names else [response]
    # Bit patterns weighted by position: exact, and far quicker than hashing every byte.
    checksum = 0
    for values in (design.genes, design.covariates, design.strata, *fields):
        positions = np.arange(1, 2 * len(values), 2, dtype=np.uint64)
        sums = np.einsum("i,i...", positions, np.asarray(values, dtype=float).view(np.uint64))
        checksum = zlib.crc32(sums.tobytes(), checksum)
    return checksum
