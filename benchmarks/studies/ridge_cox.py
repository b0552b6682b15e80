"""The peer of the prediction studies: ridge Cox, tuned by the cross-validated partial likelihood."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedKFold

from omicsurv.foundations.cox import breslow_hazard, fit_cox
from omicsurv.foundations.kaplan_meier import risk_table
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
        coef = fit_cox(scores, outcome, ridge=PENALTIES[np.argmax(merits)] * Z.shape[1]).coef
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
    index = scores @ fit_cox(scores[train], outcome.take(train), ridge=penalty).coef
    return _partial_likelihood(index, outcome) - _partial_likelihood(index[train], outcome.take(train))


def _partial_likelihood(index, outcome):
    at_risk = risk_table(outcome.time, outcome.event, np.exp(index)).number_at_risk(outcome.time)
    return (index - np.log(at_risk))[outcome.event].sum()
