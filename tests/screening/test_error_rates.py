"""Small versions of benchmarks/studies/screening.py, with skewed genes that are tied to a covariate."""

import numpy as np
import pytest

from omicsurv.foundations.outcome import Outcome
from omicsurv.models.screening import METHODS, goodness_of_fit, screen_genes


def null_cohorts(count, n, n_genes, follow_up, logistic=False):
    rng = np.random.default_rng(0)
    for _ in range(count):
        age = rng.standard_normal((n, 1))
        error = rng.logistic(size=n) if logistic else np.log(rng.exponential(size=n))
        time, limit = np.exp(error - 0.5 * age[:, 0]), rng.exponential(follow_up, n)
        genes = np.exp(0.5 * age + 0.8 * rng.standard_normal((n, n_genes)))
        yield genes, Outcome(np.minimum(time, limit), time <= limit), age


@pytest.mark.parametrize("follow_up", [1.5, 0.15])
@pytest.mark.parametrize("method", METHODS)
def test_screens_hold_their_level_far_into_the_tail(method, follow_up):
    p = np.array([screen_genes(*cohort, method).p for cohort in null_cohorts(60, 200, 800, follow_up)])
    assert 0.04 < np.mean(p < 0.05) < 0.06
    assert np.mean(p < 0.005) < 0.007
    assert np.mean(p < 0.0002) < 0.0004


@pytest.mark.parametrize("method", METHODS)
def test_screens_hold_their_level_where_a_batch_has_noisier_genes_and_longer_follow_up(method):
    rng, p = np.random.default_rng(0), []
    for _ in range(100):
        batch = rng.random(200) < 0.15
        time, limit = rng.exponential(size=200), rng.uniform(0, np.where(batch, 4.5, 0.75))
        genes = rng.standard_normal((200, 200)) * (1 + batch[:, None])
        outcome = Outcome(np.minimum(time, limit), time <= limit)
        p.append(screen_genes(genes, outcome, batch[:, None] * 1.0, method).p)
    assert 0.04 < np.mean(np.less(p, 0.05)) < 0.06


# Concordance regression needs the batch as a covariate: see docs/screening.md.
@pytest.mark.parametrize("method", ["saft", "cox"])
def test_a_batch_that_is_no_covariate_gives_no_false_discovery(method):
    rng, p = np.random.default_rng(0), []
    for _ in range(40):
        old = rng.random(300) < 0.3
        time, limit = rng.exponential(20, 300), np.where(old, rng.uniform(3, 10, 300), rng.uniform(0, 2, 300))
        mutations = 1.0 * (rng.random((300, 400)) < np.where(old, 0.3, 0.03)[:, None])
        p.append(screen_genes(mutations, Outcome(np.minimum(time, limit), time <= limit), None, method).p)
    assert np.mean(np.less(p, 0.05)) < 0.06
    assert np.mean(np.less(p, 0.001)) < 0.002


@pytest.mark.parametrize("model", ["ph", "po", "aft"])
def test_checks_hold_their_level(model):
    cohorts = null_cohorts(150, 150, 48, 1.5, logistic=model == "po")
    p = np.array([goodness_of_fit(*cohort, [model])[f"p_{model}"] for cohort in cohorts])
    assert 0.04 < np.mean(p < 0.05) < 0.06
