"""A fitted index as plain numbers, for new patients."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.models.continuum.blend import Blend
from omicsurv.models.continuum.genes import Genes, Scaling
from omicsurv.models.continuum.spectrum import Adjustment


@dataclass(frozen=True)
class GeneIndex:
    """Zω. `overlap` is the intercept and the slopes of its regression on the covariates, in training."""

    scaling: Scaling
    omega: Floats
    importance: Floats
    overlap: Floats

    @classmethod
    def of(cls, blend: Blend, adjustment: Adjustment | None = None) -> "GeneIndex":
        spectrum = blend.spectrum
        overlap = np.hstack((adjustment or spectrum.adjustment).coefficients(blend.raw_index()))
        return cls(spectrum.sample.genes.scaling, *blend.coefficients_and_vip(), overlap)

    def __call__(self, genes: Floats) -> Floats:
        return Genes(genes, self.scaling).times(self.omega[:, None])[:, 0]

    def clinical_part(self, covariates: Floats) -> Floats:
        return self.overlap[0] + covariates @ self.overlap[1:]

    def by_gene(self, n_genes: int) -> dict[str, Floats]:
        """Coefficients in the genes' own units, and VIP; 0 for the genes left out."""
        columns = {"coef": self.omega * self.scaling.scale, "vip": self.importance}
        return {name: self.scaling.spread(values, n_genes) for name, values in columns.items()}
