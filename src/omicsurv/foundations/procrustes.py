"""The polar factor, on which factors and indices are both kept orthonormal and aligned."""

import numpy as np

from omicsurv.foundations.arrays import Floats


def nearest_orthonormal(matrix: Floats) -> Floats:
    """That of AᵀB is the Procrustes rotation which takes A closest to B."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right
