"""Simulated cohorts with a known truth."""

from omicsurv.simulate.example import example_cohort
from omicsurv.simulate.index_designs import index_design
from omicsurv.simulate.scenarios import scenario
from omicsurv.simulate.schemes import scheme

__all__ = ["example_cohort", "index_design", "scenario", "scheme"]
