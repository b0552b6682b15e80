"""One patient's predicted curve, as scikit-survival's scorers expect it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from omicsurv.foundations.arrays import Floats


@dataclass(frozen=True, eq=False)
class Curve:
    """Call it with any times. `y` holds its values at the times `x`.

    Values are computed on demand, so n curves do not cost n × n numbers.
    """

    evaluate: Callable[[Floats, Floats], Floats]
    prognosis: Floats
    x: Floats
    domain = (0.0, np.inf)

    def __call__(self, times: Any) -> Any:
        values = self.evaluate(self.prognosis, check_times(times))[0]
        return values.reshape(np.shape(times))[()]

    @property
    def y(self) -> Floats:
        return self(self.x)

    def __repr__(self) -> str:
        return f"Curve({len(self.x)} times up to {self.x.max():g})"


def check_times(times: Any) -> Floats:
    values = np.asarray(times, dtype=float).ravel()
    if not len(values) or not (values >= 0).all():
        raise ValueError(f"times must be one or more numbers of at least 0; got {times!r}.")
    return values
