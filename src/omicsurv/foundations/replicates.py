"""What a model hands to `bootstrap`: a way to refit itself under case weights."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from omicsurv.foundations.arrays import Floats, Ints


@dataclass(frozen=True)
class Replicate:
    """One refit. `shrunken` has an array for each key of the plan's `shrunken`, of the same shape."""

    estimates: Floats
    converged: bool = True
    shrunken: dict[str, Floats] = field(default_factory=dict)
    survival: Floats | None = None


@dataclass(frozen=True)
class CurveRequest:
    """Each replicate also gives `survival`, patients × times, for these rows of a new X."""

    X: Any
    times: Floats


@dataclass(frozen=True)
class BootstrapPlan:
    """`refit` takes whole-number weights in the order of the rows of X.

    It must be picklable and thread-safe, and raise ValueError for a sample that it cannot fit.
    """

    refit: Callable[[Floats], Replicate]
    estimates: pd.Series
    # Patients in canonical order: weights are dealt along it, so that the order of rows is immaterial.
    order: Ints
    # Patients are resampled within these groups.
    strata: Ints | None = None
    # Biased quantities, such as loadings, for which stability is reported in place of p-values.
    shrunken: dict[str, pd.DataFrame] = field(default_factory=dict)
    # Where the estimates are d directions of fixed length, one after another: the d × terms matrix whose
    # product with a direction gives its cosines with the fitted ones. None for ordinary slopes.
    cosines: Floats | None = None
    # False where the estimates are shrunken too, so that intervals and p-values would mislead.
    testable: bool = True
    # The estimates whose p may not be smaller than the model's `global_p_`.
    after_global_test: slice | None = None
    # Terms for which the model itself withholds its errors.
    undetermined: list[Any] = field(default_factory=list)
