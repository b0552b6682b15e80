"""One model for each gene: screens for an effect, and checks of the models' fit."""

from omicsurv.models.screening.checks import ModelChecks, check_models, goodness_of_fit
from omicsurv.models.screening.gene_models import METHODS
from omicsurv.models.screening.marginal import screen, screen_genes
from omicsurv.models.screening.q_values import benjamini_hochberg, null_share

__all__ = [
    "METHODS",
    "ModelChecks",
    "benjamini_hochberg",
    "check_models",
    "goodness_of_fit",
    "null_share",
    "screen",
    "screen_genes",
]
