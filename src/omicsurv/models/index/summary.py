"""The table of coefficients."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.inference import reference_rows, wald_table


def coefficient_table(
    terms: list[Any], coef: Floats, covariance: Floats, global_p: float, level: float, reference: Any
) -> pd.DataFrame:
    """A row for each term. Further indices add the columns coef_2, se_2, lower_2, upper_2 and so on."""
    count, d = coef.shape
    by_term = np.einsum("ajbj->jab", covariance.reshape(d, count, d, count))
    wald = np.einsum("ja,jab,jb->j", coef, np.linalg.pinv(by_term, hermitian=True), coef)
    # A lone term is the index itself, and its test is the global one.
    p = np.maximum(chdtrc(d, wald) if count > 1 else 0.0, global_p)
    if reference is not None:
        coef, covariance = _relative_to(reference_rows(terms, reference, d), coef, covariance)
    se = np.sqrt(np.maximum(np.diagonal(covariance), 0.0)).reshape(d, count)
    first, *others = (wald_table(terms, coef[:, a], se[a], level).drop(columns="p") for a in range(d))
    further = [table.add_suffix(f"_{number}") for number, table in enumerate(others, start=2)]
    return pd.concat([first.assign(p=p), *further], axis=1)


def _relative_to(rows: list[int], coef: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The basis in which the reference rows form the identity, by the delta method."""
    inverse = np.linalg.inv(coef[rows])
    relative, identity = coef @ inverse, np.eye(len(coef))
    relative[rows] = np.eye(len(rows))
    jacobian = np.kron(inverse.T, identity - relative @ identity[rows])
    return relative, jacobian @ covariance @ jacobian.T
