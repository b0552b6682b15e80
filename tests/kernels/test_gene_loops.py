from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from omicsurv._kernels.cox import Cohort
from omicsurv._kernels.gene_likelihood import ConcordanceLoop
from omicsurv._kernels.gene_score import ScoreLoop
from scipy.optimize import minimize
from transcriptions.screening import concordance_regression, odds_log_likelihood

from omicsurv._kernels.threads import computing
from omicsurv.foundations.cox import fit_cox
from omicsurv.foundations.outcome import Outcome
from omicsurv.models.aft.sample import make_sample
from omicsurv.models.aft.semiparametric_fit import fit_semiparametric
from omicsurv.models.screening.gene_models import CHECKS, AftModel, ConcordanceModel, CoxModel, OddsModel
from omicsurv.models.screening.patients import gather_patients
from omicsurv.models.screening.score_test import cumulant_factors

pytestmark = pytest.mark.usefixtures("variant")
GENES = np.arange(19)


@pytest.fixture(params=["distinct", "tied"])
def problem(request):
    rng = np.random.default_rng(0)
    genes, covariates = rng.lognormal(0, 0.6, (60, len(GENES))), rng.standard_normal((60, 2))
    time = rng.exponential(size=60) * np.exp(-genes[:, 0] - covariates[:, 0])
    time = np.ceil(4 * np.sqrt(time)) if request.param == "tied" else time
    return genes, gather_patients(Outcome(time, rng.random(60) < 0.7), covariates)


def terms(genes, patients, gene):
    return np.column_stack([patients.covariates, genes[patients.rows, gene]])


def test_cox_equals_one_fit_for_each_gene(problem):
    genes, patients = problem
    for gene, fit in enumerate(CoxModel(patients).estimates(genes)(GENES)):
        alone = fit_cox(terms(*problem, gene), patients.outcome)
        assert_allclose([fit["coef"], fit["se"]], [alone.coef[-1], alone.covariance[-1, -1] ** 0.5], 1e-5)


def test_concordance_equals_the_sum_over_pairs(problem):
    genes, patients = problem
    model, outcome = ConcordanceModel(patients), patients.outcome
    for gene, fit in enumerate(model.estimates(genes)(GENES)):
        coef, se = concordance_regression(terms(*problem, gene), outcome.time, outcome.event, model.weights)
        assert_allclose([fit["coef"], fit["se"]], [coef[-1], se[-1]], 1e-5)


def test_concordance_by_hand():
    # Of the four pairs that differ in the gene, its carrier fails first in three: odds of 3.
    patients = Cohort(np.empty((4, 0)), [1, 2, 3, 4], [True] * 4)
    loop = ConcordanceLoop(np.array([[1.0], [0], [1], [0]]), np.arange(4), patients, [], np.ones(4))
    assert_allclose(loop([0])["coef"], np.log(3))


def test_proportional_odds_maximises_its_likelihood(problem):
    genes, patients = problem
    outcome, fits = patients.outcome, OddsModel(patients).check(genes)(GENES)
    for gene in (0, 18):
        x = terms(*problem, gene)
        best = minimize(
            lambda coef, x=x: -odds_log_likelihood(x, outcome.time, outcome.event, coef), [0, 0, 0]
        )
        assert_allclose(fits["coef"][gene], best.x[-1], atol=1e-4)
        assert_allclose(fits["log_likelihood"][gene], -best.fun, 1e-9)


def test_buckley_james_equals_one_fit_for_each_gene(problem):
    genes, patients = problem
    outcome, fits = patients.outcome, AftModel(patients).estimates(genes)(GENES)
    samples = [make_sample(terms(*problem, gene), outcome.log_time(), outcome.event) for gene in GENES]
    alone = [fit_semiparametric(sample, "buckley-james", inference=True) for sample in samples]
    # Another start may end in a neighbouring cycle, and the two sandwiches smooth their slopes differently.
    assert (np.abs(fits["coef"] - [fit.coef[-1] for fit in alone]) < 0.1 * fits["se"]).all()
    assert_allclose(np.median(fits["se"] / [fit.covariance[-1, -1] ** 0.5 for fit in alone]), 1, 0.2)


def test_cumulants_equal_those_of_every_permutation():
    rng = np.random.default_rng(1)
    groups = np.repeat([0, 1], [5, 4])
    gene, residual = rng.lognormal(size=9), rng.exponential(size=9)
    residual -= (np.bincount(groups, residual) / [5, 4])[groups]
    parts = [[gene[groups == g] @ order for order in permutations(residual[groups == g])] for g in (0, 1)]
    scores = np.add.outer(*parts)
    factors = cumulant_factors(residual, groups)
    null = np.arange(9), [5, 4], np.ones(9), np.empty((0, 9)), residual, np.zeros(9), factors
    fit = ScoreLoop(gene[:, None], *null)([0])
    assert_allclose(fit["statistic"], gene @ residual / scores.std())
    assert_allclose(fit["skewness"], np.mean(scores**3) / scores.std() ** 3)
    assert_allclose(fit["kurtosis"], np.mean(scores**4) / scores.var() ** 2 - 3)


def test_a_clear_surplus_of_variance_is_added():
    rng, groups = np.random.default_rng(1), np.zeros(200, dtype=int)
    excess = np.repeat([0.5, -0.5], 100)
    gene, residual = rng.standard_normal((2, 200)) * np.sqrt(1 + 1.8 * excess)
    gene, residual = gene - gene.mean(), residual - residual.mean()
    null = np.arange(200), [200], np.ones(200), np.empty((0, 200)), residual, excess
    fit = ScoreLoop(gene[:, None], *null, cumulant_factors(residual, groups))([0])
    terms = (gene**2 - gene.var()) * excess
    z = terms.sum() / np.linalg.norm(terms)
    variance = gene @ gene * residual.var(ddof=1) + terms.sum() * (1 - (2 / z) ** 4)
    assert z > 2
    assert_allclose(fit["statistic"], gene @ residual / np.sqrt(variance))


@pytest.mark.parametrize("name", CHECKS)
def test_threads_and_memory_order_change_no_bit(problem, name):
    genes, patients = problem
    model, genes = CHECKS[name](patients), np.tile(genes, 4)
    with computing(1):
        serial = model.check(genes)(np.arange(76))
    assert_array_equal(model.check(np.asfortranarray(genes))(np.arange(76)), serial)


def test_indices_are_checked(problem):
    genes, patients = problem
    with pytest.raises(ValueError, match="out of range"):
        CoxModel(patients).estimates(genes)([19])
    with pytest.raises(ValueError, match="a row for each patient"):
        CoxModel(patients).estimates(genes[:10])
