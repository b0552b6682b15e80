"""Stage 2 alone."""

import numpy as np
from speed.harness import Row, multiply_add_rate, peak_bytes, seconds
from transcriptions.index import compiled, random_problem

import omicsurv as osv
from omicsurv._kernels.threads import computing

# Three to reduce the argument, and a polynomial of degree 13.
MULTIPLY_ADDS_PER_EXPONENTIAL = 16


def peer_cox(cohort):
    try:
        from sksurv.linear_model import CoxPHSurvivalAnalysis
    except ImportError:
        return None
    return seconds(lambda: CoxPHSurvivalAnalysis().fit(cohort.X, cohort.y))


def kernel_row(n=978, p=9, d=1):
    problem = random_problem(n, p, d, event_share=0.1)
    events = np.flatnonzero(problem["event"])
    kernel = MULTIPLY_ADDS_PER_EXPONENTIAL + 2 * d
    hazard = len(events) * (n * (kernel + 1 + d) + len(events) * (kernel + 2 + 2 * d))
    expectations = np.sum(events + 1) * (kernel + 1 + p)
    with computing(1):
        equations = compiled(**problem)
        ours = seconds(lambda: [equations.terms(problem["directions"]) for _ in range(100)]) / 100
    bound = (hazard + expectations) / multiply_add_rate()
    return Row(f"risk-set kernel, {n} × {p}, d = {d}, one thread", ours, "its multiply-adds", bound, cost=2)


def rows():
    yield kernel_row()
    cohort = osv.simulate.index_design("table 3", random_state=0)
    fixed = osv.IndexSurvival(n_indices=1, bandwidth=1)
    ours = seconds(lambda: fixed.fit(cohort.X, cohort.y), repeats=21)
    yield Row(
        "IndexSurvival, 978 × 9, tuning fixed", ours, "scikit-survival's Cox", peer_cox(cohort), speedup=2
    )

    small, large = (osv.simulate.index_design("scenario 1", n, random_state=0) for n in (10_000, 100_000))
    model = osv.IndexSurvival(n_indices=1)
    times = [seconds(lambda c=c: model.fit(c.X, c.y), repeats=3) for c in (small, large)]
    yield Row("`IndexSurvival`, d = 1, n = 100,000", times[1], "n = 10,000", times[0], cost=15)
    yield Row(
        "its memory", peak_bytes(lambda: model.fit(large.X, large.y)), "the target", 500e6, cost=1, unit="B"
    )
