"""Simulated cohorts with a known truth."""

from omicsurv.simulate.index_designs import index_design

__all__ = ["index_design"]
