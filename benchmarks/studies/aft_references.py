"""The generalized F on 40 hard sets beside flexsurv, and semiparametric errors beside lss and aftsrr."""

import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import omicsurv as osv

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support import REFERENCE, reference_cohort, reference_values
from transcriptions.aft import log_likelihood_at


def hard_sets():
    sets, endings, gains = pd.read_csv(REFERENCE / "genf_hard.csv").groupby("set"), Counter(), []
    print("| set | flexsurv reports | its estimates have | ours |\n|---|---|---|---|")
    for entry in reference_values("genf_hard")["sets"]:
        table, theirs = sets.get_group(entry["set"]), entry["genf"]
        X, y = table.filter(like="x"), osv.make_outcome(table["time"], table["status"])
        model = osv.ParametricAFT("genf").fit(X, y)
        endings[model.boundary_] += 1
        if "loglik" in theirs:
            actual, ours = log_likelihood_at(theirs, X, y), model.log_likelihood_
            gains.append(ours - actual)
            if theirs["loglik"] > ours:
                print(f"| {entry['set']} | {theirs['loglik']:.2f} | {actual:.2f} | {ours:.2f} |")
    print(
        f"\nBoundaries: {dict(endings)}. Gain on {len(gains)} sets: {min(gains):.1g} to {max(gains):.2f}.\n"
    )


def standard_errors():
    print("| method | reference | our standard error over theirs |\n|---|---|---|")
    for method, package, field in [
        ("buckley-james", "lss", "ls_se"),
        ("gehan", "lss", "gehan_se"),
        ("gehan", "aftsrr", "se_ISCF"),
    ]:
        ratios = [
            osv.SemiparametricAFT(method).fit(*reference_cohort(name)).summary()["se"]
            / reference_values(package)[name]["default"][field]
            for name in ("small", "ties")
        ]
        print(f"| {method} | {package} | {np.min(ratios):.2f} to {np.max(ratios):.2f} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    hard_sets()
    standard_errors()
