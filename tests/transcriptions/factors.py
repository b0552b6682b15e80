"""Stage 1 in plain NumPy, straight from its formulas. Loadings are genes × factors."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array

RIDGE = 20.0


def soft(values, threshold):
    return np.sign(values) * np.maximum(np.abs(values) - threshold, 0)


def standardise(values, strata):
    centred = np.array(values, dtype=float)
    for stratum in np.unique(strata):
        centred[strata == stratum] -= centred[strata == stratum].mean(axis=0)
    return centred / centred.std(axis=0)


def admm(Z, G, threshold, weight, ridge=RIDGE, elastic=0.0, iterations=400):
    """The sparse iterate C, and V. The step size is 1."""
    G = csr_array(G)
    factor = cho_factor((G.T @ G).toarray() + ridge * (1 - weight / 2) * np.eye(G.shape[1]))
    pull = weight / (2 - weight)
    C, U = np.zeros_like(Z), np.zeros_like(Z)
    for _ in range(iterations):
        T = (Z + C - U) / 2
        V = cho_solve(factor, G.T @ T, check_finite=False)
        B = (1 - pull) * T + pull * (G @ V)
        C = soft(B + U, threshold) / (1 + elastic)
        U += B - C
    return C, V


def optimality_gaps(Z, B, V, G, threshold, weight, elastic=0.0):
    """The largest violations of the conditions on B and on V, for a weight below 1."""
    in_set = np.abs(G).sum(axis=1, keepdims=True) > 0
    pulled = weight / (1 - weight) * in_set * (B - G @ V)
    slope = Z - (1 + elastic) * B - pulled
    on_loadings = np.where(B == 0, soft(slope, threshold), slope - threshold * np.sign(B))
    return np.abs(on_loadings).max(), np.abs(G.T @ (B - G @ V) - RIDGE * (1 - weight) * V).max()
