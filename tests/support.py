"""Reference values from R, where the real cohorts are, and the fixture that the benchmarks share."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

import omicsurv as osv
from omicsurv._kernels import runtime

REFERENCE = Path(__file__).parent / "reference"
DATA = Path(os.environ.get("OMICSURV_DATA", Path(__file__).parents[2] / "shared" / "data"))


def reference_values(name):
    return json.loads((REFERENCE / f"{name}.json").read_text())


def reference_cohort(name):
    table = pd.read_csv(REFERENCE / f"{name}.csv")
    return table.drop(columns=["time", "status"]), osv.make_outcome(table["time"], table["status"])


@pytest.fixture(params=runtime.VARIANTS)
def variant(request):
    """Runs a test on each instruction set that this machine has."""
    before = runtime.variant()
    runtime.use_variant(request.param)
    yield request.param
    runtime.use_variant(before)
