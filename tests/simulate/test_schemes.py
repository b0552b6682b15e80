import numpy as np
import pytest

import omicsurv as osv
from omicsurv.foundations.cox import fit_cox
from omicsurv.foundations.outcome import check_outcome
from omicsurv.simulate.schemes import CENSORING_RATES, HAZARDS


@pytest.mark.parametrize("hazard", HAZARDS)
@pytest.mark.parametrize("censoring", [0, *CENSORING_RATES])
def test_censoring_is_as_asked(hazard, censoring):
    y = osv.simulate.scheme(1, hazard, censoring, n_patients=3000, n_genes=1, random_state=0).y
    assert 1 - y["event"].mean() == pytest.approx(censoring, abs=0.025)


@pytest.mark.parametrize("number", [1, 2])
def test_cox_recovers_the_proportional_effects(number):
    sample = osv.simulate.scheme(number, "W1", n_patients=3000, n_genes=3, n_effects=2, random_state=0)
    X, outcome = sample.X.to_numpy(), check_outcome(sample.y)
    coef = fit_cox(X, outcome).coef if number == 2 else [fit_cox(x[:, None], outcome).coef[0] for x in X.T]
    np.testing.assert_allclose(coef, sample.effects * np.log(2), atol=0.08)


def test_hazards_cross_at_time_1_under_the_log_normal_model():
    sample = osv.simulate.scheme(1, "LN", 0, n_patients=2000, n_genes=1, n_effects=1, random_state=0)
    time, gene = sample.y["time"], sample.X.to_numpy()
    early = check_outcome(osv.make_outcome(time, time < 1))
    late = check_outcome(sample.y[time > 1])
    assert fit_cox(gene, early).coef[0] < -0.5 < 0.5 < fit_cox(gene[time > 1], late).coef[0]


def test_scheme_2_has_blocks():
    def correlations(**options):
        X = osv.simulate.scheme(2, n_patients=2000, n_genes=100, random_state=0, **options).X
        return np.corrcoef(X.to_numpy().T)[[0, 5, 20, 0, 50], [1, 6, 21, 20, 51]]

    np.testing.assert_allclose(correlations(), [0.5, 0.35, 0.32, 0, 0], atol=0.07)
    np.testing.assert_allclose(correlations(one_block=True), [0.32, 0.32, 0.32, 0.32, 0], atol=0.07)


def test_defaults_are_the_papers_and_seeded():
    first, second = (osv.simulate.scheme(random_state=3) for _ in range(2))
    assert first.X.shape == (200, 5000)
    assert first.effects.value_counts().to_dict() == {0: 4600, 0.599: 200, 2: 200}
    assert first.X.equals(second.X)
    with pytest.raises(ValueError, match="hazard"):
        osv.simulate.scheme(hazard="W3")
