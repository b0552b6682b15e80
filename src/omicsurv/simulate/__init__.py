"""Simulated cohorts with a known truth."""

from omicsurv.simulate.index_designs import index_design
from omicsurv.simulate.schemes import scheme

__all__ = ["index_design", "scheme"]
