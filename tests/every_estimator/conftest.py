import pytest
from estimators import SURVIVAL_MODELS, fitted, small_cohort


@pytest.fixture(params=SURVIVAL_MODELS, scope="session")
def name(request):
    return request.param


@pytest.fixture(scope="session")
def case(name):
    """A survival estimator with default settings, fitted, and its data."""
    X, y = small_cohort(name)
    return fitted(name, X, y), X, y
