"""The peer of the prediction studies: ridge Cox, tuned by the cross-validated partial likelihood."""

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedKFold

from omicsurv.foundations.cox import breslow_hazard
from omicsurv.foundations.outcome import check_outcome

# Penalties per gene, since the scores' total variance is the number of genes.
PENALTIES = np.geomspace(30, 0.01, 12)


class RidgeCox(BaseEstimator):
    """Genes are standardised. Their principal components give the same fit at less cost."""

    def fit(self, X, y):
        X, outcome = np.asarray(X), check_outcome(y)
        self.mean, spread = np.nanmean(X, axis=0), np.nanstd(X, axis=0)
        self.scale = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 0)
        Z = self._standardise(X)
        values, vectors = np.linalg.eigh(Z @ Z.T)
        kept = values > 1e-9 * values[-1]
        values, vectors = values[kept], vectors[:, kept]
        scores = vectors * np.sqrt(values)
        folds = [
            train for train, _ in StratifiedKFold(5, shuffle=True, random_state=0).split(Z, outcome.event)
        ]
        merits = []
        for penalty in PENALTIES * Z.shape[1]:
            merits.append(sum(_held_out_likelihood(scores, outcome, train, penalty) for train in folds))
            if np.argmax(merits) < len(merits) - 2:
                break
        coef = ridge_coefficients(scores, outcome, PENALTIES[np.argmax(merits)] * Z.shape[1])
        self.coef = Z.T @ (vectors @ (coef / np.sqrt(values)))
        self.times, self.hazard = breslow_hazard(scores @ coef, outcome)
        return self

    def predict(self, X):
        return self._standardise(np.asarray(X)) @ self.coef

    def predict_survival_function(self, X, times, return_array=True):
        baseline = np.append(0.0, self.hazard)[np.searchsorted(self.times, times, "right")]
        return np.exp(-np.outer(np.exp(np.minimum(self.predict(X), 50)), baseline))

    def _standardise(self, X):
        return np.nan_to_num((X - self.mean) * self.scale)


def _held_out_likelihood(scores, outcome, train, penalty):
    """Verweij and van Houwelingen's: everyone's partial likelihood, less that of the training part."""
    index = scores @ ridge_coefficients(scores[train], outcome.take(train), penalty)
    return _partial_likelihood(outcome)(index)[0] - _partial_likelihood(outcome.take(train))(index[train])[0]


def ridge_coefficients(scores, outcome, penalty):
    likelihood = _partial_likelihood(outcome)
    # In these units the curvature is about 1 in every direction.
    units = 1 / np.sqrt(penalty + outcome.event.sum() * scores.var(axis=0))

    def loss(position):
        coef = position * units
        value, residual = likelihood(scores @ coef)
        return penalty * coef @ coef / 2 - value, (penalty * coef - residual @ scores) * units

    return units * minimize(loss, np.zeros(len(units)), jac=True, method="L-BFGS-B").x


def _partial_likelihood(outcome):
    """Breslow's, as a function of the index that also gives its gradient."""
    rank, event = np.unique(outcome.time, return_inverse=True)[1], outcome.event
    events = np.bincount(rank, event)

    def evaluate(index):
        index = index - index.max()
        at_risk = np.cumsum(np.bincount(rank, np.exp(index))[::-1])[::-1]
        expected = np.exp(index) * np.cumsum(events / at_risk)[rank]
        return index[event].sum() - events @ np.log(at_risk), event - expected

    return evaluate
