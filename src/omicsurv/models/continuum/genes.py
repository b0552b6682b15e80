"""The standardised expression matrix Z, as a view of the user's own memory."""

from dataclasses import dataclass, replace

import numpy as np

from omicsurv._kernels.standardised import gram, times, transposed_times
from omicsurv.foundations.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Scaling:
    """Column j of Z is (gene `columns[j]` − `mean[j]`) × `scale[j]`."""

    columns: Ints
    mean: Floats
    scale: Floats

    @classmethod
    def of(cls, mean: Floats, sd: Floats) -> "Scaling":
        """Genes with an `sd` of 0 are left out."""
        columns = np.flatnonzero(sd > 0)
        return cls(columns, mean[columns], 1 / sd[columns])

    def select(self, keep: Bools | Ints) -> "Scaling":
        return replace(self, columns=self.columns[keep], mean=self.mean[keep], scale=self.scale[keep])

    def spread(self, values: Floats, n_genes: int) -> Floats:
        """Put a number for each column of Z at its gene's position, and 0 elsewhere."""
        full = np.zeros(n_genes)
        full[self.columns] = values
        return full


@dataclass(frozen=True)
class Genes:
    """Z, for products that never hold it whole."""

    values: Floats
    scaling: Scaling

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), len(self.scaling.columns)

    def gram(self) -> Floats:
        return gram(*self._arguments())

    def times(self, right: Floats) -> Floats:
        return times(*self._arguments(), np.ascontiguousarray(right))

    def transposed_times(self, right: Floats) -> Floats:
        return transposed_times(*self._arguments(), np.ascontiguousarray(right))

    def dense(self) -> Floats:
        z = self.values[:, self.scaling.columns]
        z -= self.scaling.mean
        z *= self.scaling.scale
        return z

    def _arguments(self) -> tuple[Floats, Ints, Floats, Floats]:
        return self.values, self.scaling.columns, self.scaling.mean, self.scaling.scale


def weighted_scatter(z: Floats, weights: Floats) -> Floats:
    """ZᵀWZ, at the cost of the rows with weight."""
    rows = np.flatnonzero(weights)
    return Genes(z.T, Scaling(rows, np.zeros(len(rows)), np.sqrt(weights[rows]))).gram()


def weighted_moments(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each gene's mean and standard deviation, as if each row were repeated `weights` times."""
    mean, sd = np.empty((2, values.shape[1]))
    shares = weights / weights.sum()
    step = max(1, (1 << 18) // len(values))
    for first in range(0, len(mean), step):
        block = slice(first, first + step)
        mean[block] = shares @ values[:, block]
        sd[block] = np.sqrt(shares @ (values[:, block] - mean[block]) ** 2)
    return mean, np.where(sd > 1e-13 * np.abs(mean), sd, 0.0)
