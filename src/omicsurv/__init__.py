"""Survival analysis for omics data."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `import omicsurv` and `omicsurv --help` do not wait for SciPy.
_HOMES = {
    "make_outcome": "foundations.outcome",
    "show_versions": "foundations.versions",
    "SparseFactorModel": "models.factors",
    "assign_subtypes": "models.subtypes",
    "IndexSurvival": "models.index",
    "FactorSurvival": "models.two_stage",
    "ContinuumRegression": "models.continuum",
    "ParametricAFT": "models.aft",
    "SemiparametricAFT": "models.aft",
    "CPRAFT": "models.cpr_aft",
    "ACPRAFT": "models.cpr_aft",
    "screen": "models.screening",
    "check_models": "models.screening",
    "read_cohort": "files.cohort",
    "read_expression": "files.expression",
    "read_clinical": "files.clinical",
    "from_anndata": "files.anndata",
    "read_gene_sets": "files.gene_sets",
    "save": "files.model_file",
    "load": "files.model_file",
    "bootstrap": "resampling.bootstrap",
    "evaluate": "resampling.evaluate",
}
_SUBPACKAGES = ("metrics", "plots", "simulate")

__all__ = [*_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"omicsurv.{name}")
    if name in _HOMES:
        return getattr(import_module(f"omicsurv.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'omicsurv' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
