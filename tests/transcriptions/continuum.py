"""Continuum power regression as its formulas read, refitted for each left-out patient."""

from decimal import Decimal, localcontext

import numpy as np


def recurrence(eigenvalues, response, power, count):
    """de Jong's components, as rows. The arrays may hold floats or Decimals."""
    powered, rest, rows = (eigenvalues / eigenvalues[0]) ** power, response, []
    for _ in range(count):
        row = powered * rest
        for earlier in rows * 2:
            row = row - earlier * (earlier @ row)
        rows.append(row / np.sqrt(row @ row))
        rest = rest - rows[-1] * (rows[-1] @ rest)
    return np.array(rows)


def components(eigenvalues, response, alpha, count):
    """The recurrence, with as many digits as the power needs; rows of 0 once it is exhausted."""
    leads = (
        np.append(True, -np.diff(eigenvalues) > 1e-12 * eigenvalues[0]) if alpha else eigenvalues == np.inf
    )
    leads[0] = True
    # Within tied eigenvalues only the direction of the response matters.
    tied = (np.cumsum(leads) == np.arange(1, leads.sum() + 1)[:, None]) * response
    lengths = np.linalg.norm(tied, axis=1)
    found = min(count, len(lengths))
    if alpha == 1:
        rows = np.eye(found, len(lengths))
    elif alpha <= 0.5:
        rows = recurrence(eigenvalues[leads], lengths, alpha / (1 - alpha), found)
    else:
        power, distinct = alpha / (1 - alpha), eigenvalues[leads]
        powered = np.array([Decimal(power * value).exp() for value in np.log(distinct / distinct[0])])
        with localcontext(prec=int(40 - powered[found - 1].log10())):
            rows = recurrence(powered, np.array([*map(Decimal, lengths)]), 1, found).astype(float)
    return np.vstack([rows @ (tied / lengths[:, None]), np.zeros((count - found, len(response)))])


def fit(Z, y, alpha, count, covariates=None, weights=None):
    """Gene coefficients and those of [1, covariates], a column for each K, and the direct weights R."""
    root = np.sqrt(np.ones(len(y)) if weights is None else weights)[:, None]
    design = root * _with_intercept(covariates, len(y))
    on_genes, on_response = np.linalg.pinv(design) @ (root * Z), np.linalg.pinv(design) @ (root * y[:, None])
    U, D, Vt = np.linalg.svd(root * Z - design @ on_genes, full_matrices=False)
    kept = 1e-10 * D[0] ** 2 < D**2
    response = U[:, kept].T @ (root[:, 0] * y)
    rows = components(D[kept] ** 2, response, alpha, count)
    direct = Vt[kept].T @ (rows / D[kept]).T
    coef = np.cumsum(direct * (rows @ response), axis=1)
    return coef, on_response - on_genes @ coef, direct


def press(Z, y, alpha, count, covariates=None, weights=None, folds=None):
    weights = np.ones(len(y)) if weights is None else weights
    folds = np.arange(len(y)) if folds is None else folds
    design, total = _with_intercept(covariates, len(y)), np.zeros(count)
    for fold in np.unique(folds[weights > 0]):
        out = folds == fold
        coef, slopes, _ = fit(Z[~out], y[~out], alpha, count, design[~out, 1:], weights[~out])
        total += weights[out] @ (y[out, None] - Z[out] @ coef - design[out] @ slopes) ** 2
    return total


def _with_intercept(covariates, n):
    return np.ones((n, 1)) if covariates is None else np.column_stack([np.ones(n), covariates])
