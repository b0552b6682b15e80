import pytest
from support import DATA

from omicsurv._kernels import runtime


@pytest.fixture(params=runtime.VARIANTS)
def variant(request):
    """Runs a test on each instruction set that this machine has."""
    before = runtime.variant()
    runtime.use_variant(request.param)
    yield request.param
    runtime.use_variant(before)


@pytest.fixture(scope="session")
def data():
    """The folder of real cohorts, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the real cohorts are absent")
    return DATA
