"""Continuum power regression joined to an accelerated failure time model."""

from omicsurv.models.cpr_aft.estimators import ACPRAFT, CPRAFT

__all__ = ["ACPRAFT", "CPRAFT"]
