import numpy as np
import pandas as pd
import pytest

import omicsurv as osv
from omicsurv import SparseFactorModel
from omicsurv.foundations.columns import learn_columns
from omicsurv.models.factors import blocks
from omicsurv.models.factors.sample import Cohort, Sample


def low_rank(strengths, n=150, p=300, seed=0):
    rng = np.random.default_rng(seed)
    q = len(strengths)
    return rng.standard_normal((n, q)) * strengths @ rng.standard_normal((q, p)) + rng.standard_normal((n, p))


@pytest.mark.parametrize("criterion", ["auto", "bai-ng", "ahn-horenstein"])
@pytest.mark.parametrize("q", [1, 3, 12])
def test_the_true_number_of_factors_is_found(criterion, q):
    assert SparseFactorModel(criterion).fit(low_rank(np.linspace(0.7, 0.5, q))).n_factors_ == q


def test_noise_gets_one_factor_and_a_spectrum_without_a_gap_gets_ten():
    assert SparseFactorModel().fit(low_rank([0.0])).n_factors_ == 1
    model = SparseFactorModel().fit(low_rank(np.arange(1, 61) ** -0.5))
    assert model.n_factors_ == 10
    assert (np.diff(model.tuning_["n_factors"]["mse_per_factor"]) < 0).all()


def test_a_cap_binds_only_a_number_that_was_chosen():
    columns, design = learn_columns(low_rank([1.0] * 5))
    assert SparseFactorModel()._fit_design(columns, design, max_factors=2).shape[1] == 2
    assert SparseFactorModel(5)._fit_design(columns, design, max_factors=2).shape[1] == 5


def test_pooling_follows_how_alike_the_strata_are(cohort):
    apart = osv.simulate.scenario(1, random_state=0).X.drop(columns="w1")
    model = SparseFactorModel(strata="stratum").fit(apart)
    assert model.n_factors_ == 4
    assert model.pooling_ <= 30
    assert SparseFactorModel(strata="stratum").fit(cohort()[0]).pooling_ >= 300


def test_differences_between_like_strata_do_not_count_as_factors():
    X = osv.simulate.scenario(3, 400, 600, n_factors=3, random_state=0).X.drop(columns="w1")
    with pytest.warns(UserWarning, match="pooled loadings"):
        assert SparseFactorModel(strata="stratum").fit(X).n_factors_ == 3


def test_large_cohorts_are_tuned_on_a_spread_of_the_data(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_PATIENTS", 450)
    monkeypatch.setattr(blocks, "MAX_GENES", 100)
    X = pd.DataFrame(low_rank([1.0] * 3, n=900)).assign(stratum=np.arange(900) % 3)
    assert SparseFactorModel(strata="stratum").fit(X).n_factors_ == 3


def test_sparse_loadings_get_a_larger_penalty_than_dense_ones(cohort):
    sparse = SparseFactorModel(strata="stratum").fit(cohort()[0])
    assert sparse.penalty_ >= 3 * SparseFactorModel().fit(low_rank([1.0] * 3, n=160)).penalty_ > 0


def test_true_gene_sets_get_more_weight_than_random_ones():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.standard_normal((60, 3)), 200, axis=1) + 2 * rng.standard_normal((60, 600))
    true, random = (dict(enumerate(np.split(genes, 3))) for genes in (np.arange(600), rng.permutation(600)))
    assert SparseFactorModel(gene_sets=true).fit(X).pathway_weight_ >= 0.7
    assert SparseFactorModel(gene_sets=random).fit(X).pathway_weight_ <= 0.4


def test_numbers_skip_the_search(cohort):
    X, sets, _ = cohort()
    model = SparseFactorModel(strata="stratum", gene_sets=sets)
    assert set(model.fit(X).tuning_) == {"n_factors", "pooling", "penalty", "pathway_weight"}
    assert model.set_params(n_factors=3, pooling=10, penalty=0.1, pathway_weight=0.1).fit(X).tuning_ == {}


def test_block_errors_equal_a_fit_without_the_block():
    sample = Sample(Cohort.of(*learn_columns(low_rank([1.0, 0.5], n=40, p=30))))
    block = blocks.Blocks(sample).block(0)
    (train,), (test,) = block.train, block.test
    variances, mixes = block.components(train, 3)
    values = sample.cohort.genes[sample.pooled.rows] * sample.scale
    values -= values[train].mean(axis=0)
    inside, outside = values[:, np.arange(30) % 5 != 0], values[:, ::5]
    scores = inside @ np.linalg.svd(inside[train])[2][:3].T
    for q, found in enumerate(block.errors(test, mixes, np.diag(1 / variances)).T, 1):
        predicted = scores[test, :q] @ np.linalg.lstsq(scores[train, :q], outside[train])[0]
        np.testing.assert_allclose(found, ((outside[test] - predicted) ** 2).sum(axis=1), rtol=1e-3)


def test_scenario_1_gives_the_index_from_the_genes():
    correlations = []
    for seed in range(3):
        truth = osv.simulate.scenario(1, random_state=seed)
        model = osv.FactorSurvival(strata="stratum", covariates=truth.covariates).fit(truth.X, truth.y)
        correlations.append(abs(np.corrcoef(model.transform(truth.X)[:, 0], truth.index)[0, 1]))
    assert np.mean(correlations) >= 0.93
