import pytest
from support import DATA, variant

__all__ = ["data", "variant"]


@pytest.fixture(scope="session")
def data():
    """The folder of real cohorts, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the real cohorts are absent")
    return DATA
