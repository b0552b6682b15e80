"""Concordance between risks and censored times."""

from typing import Any

import numpy as np

from omicsurv._kernels.concordance import count_pairs
from omicsurv.foundations.errors import NoComparablePairsError
from omicsurv.foundations.outcome import check_outcome


def concordance_index(y: Any, risk: Any) -> float:
    """Harrell's C: the share of comparable pairs in which the higher risk has the earlier event."""
    outcome, risk = check_outcome(y, min_events=0), np.asarray(risk, dtype=float)
    if risk.shape != outcome.time.shape or not np.isfinite(risk).all():
        raise ValueError(f"risk must be {len(outcome)} finite numbers, one for each patient.")
    lower, tied, comparable = count_pairs(outcome.time, outcome.event, risk).sum(axis=1)
    if not comparable:
        raise NoComparablePairsError("No event comes before another patient's time.")
    return float((lower + tied / 2) / comparable)
