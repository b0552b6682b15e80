"""ACPR-AFT with log-normal errors as the steps read, by refitting. Only the AFT fit is the library's."""

import numpy as np
from scipy.stats import norm
from transcriptions import continuum

import omicsurv as osv


def impute(terms, y):
    """Each censored log time becomes the mean of a truncated normal."""
    model = osv.ParametricAFT("lognormal").fit(terms, y)
    mean, sd, log_time = model.intercept_ + terms @ model.coef_, model.error_law_.scale, np.log(y["time"])
    z = (log_time - mean) / sd
    return np.where(y["event"], log_time, mean + sd * np.exp(norm.logpdf(z) - norm.logsf(z)))


def in_sample(Z, y, alphas, most):
    """The PRESS table, and ω at its least entry."""
    log_time = np.log(y["time"])
    count = continuum.press(Z, log_time, 0.5, most).argmin() + 1
    responses = [impute(Z @ continuum.fit(Z, log_time, alpha, count)[2], y) for alpha in alphas]
    press = np.array([continuum.press(Z, v, alpha, most) for v, alpha in zip(responses, alphas, strict=True)])
    row, column = np.unravel_index(press.argmin(), press.shape)
    return press, continuum.fit(Z, responses[row], alphas[row], most)[0][:, column]


def cross_fitted(Z, covariates, y, alpha, count):
    """ω for one (α, K), with clinical covariates."""
    start, index = impute(covariates, y), np.empty(len(y))
    design = np.column_stack([np.ones(len(y)), covariates])
    for i in range(len(y)):
        rest = np.arange(len(y)) != i
        raw = Z @ continuum.fit(Z[rest], start[rest], alpha, count, covariates[rest])[0][:, -1]
        index[i] = raw[i] - design[i] @ np.linalg.lstsq(design[rest], raw[rest])[0]
    response = impute(np.column_stack([covariates, index]), y)
    return continuum.fit(Z, response, alpha, count, covariates)[0][:, -1]
