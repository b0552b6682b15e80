"""Reference values from R, and where the real cohorts are."""

import json
import os
from pathlib import Path

import pandas as pd

import omicsurv as osv

REFERENCE = Path(__file__).parent / "reference"
DATA = Path(os.environ.get("OMICSURV_DATA", Path(__file__).parents[2] / "shared" / "data"))


def reference_values(name):
    return json.loads((REFERENCE / f"{name}.json").read_text())


def reference_cohort(name):
    table = pd.read_csv(REFERENCE / f"{name}.csv")
    return table.drop(columns=["time", "status"]), osv.make_outcome(table["time"], table["status"])
