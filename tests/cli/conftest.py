import pytest
from click.testing import CliRunner

import omicsurv as osv
from omicsurv.cli import main


@pytest.fixture(scope="session")
def run():
    """Runs a command in this process, and checks its status."""

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return invoke


@pytest.fixture(scope="session")
def cohort():
    return osv.simulate.example_cohort(200, 60, random_state=0)


@pytest.fixture(scope="session")
def files(cohort, tmp_path_factory):
    """The expression and clinical files, with pathways.gmt beside them."""
    return cohort.write(tmp_path_factory.mktemp("cohort"))[:2]


@pytest.fixture(scope="session")
def fitted(run, files, tmp_path_factory):
    """The folder of an ACPR-AFT fit, adjusted for age. Tests must not change it."""
    out = tmp_path_factory.mktemp("fitted")
    run("fit", *files, "--covariate", "age", "--splits", 4, "--bootstrap", 10, "--jobs", 1, "--out", out)
    return out


@pytest.fixture
def undrawn(monkeypatch):
    """Skips the report, for tests of the tables."""
    monkeypatch.setattr("omicsurv.report.page.render", lambda study: "")
