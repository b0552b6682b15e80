"""The outcome is never taken for a gene, and a gene is not taken for the outcome."""

import numpy as np
import pandas as pd
import pytest

rng = np.random.default_rng(0)
TIME, EVENT = rng.permutation(np.arange(30, 1830, 30)), rng.integers(2, size=60)
GENES = pd.DataFrame({"patient": [f"p{i}" for i in range(60)], "G1": rng.normal(size=60)})
CLINICAL = GENES[["patient"]].assign(time=TIME, event=EVENT, age=rng.integers(40, 80, 60), ar=EVENT[::-1])


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("Time", TIME, "Time is the name of both"),
        ("AGE", CLINICAL["age"], "AGE is the name of both"),
        ("OS_time", TIME, "OS_time repeat the time"),
        ("years", np.where(TIME % 7, (TIME / 365).round(), np.nan), "years repeat the time"),
        ("status", EVENT, "status repeat the event"),
        ("alive", 2 - EVENT, "alive repeat the event"),
    ],
)
def test_a_clinical_column_among_the_genes_is_refused(read, name, values, message):
    with pytest.raises(ValueError, match=message):
        read(GENES.assign(**{name: values}), CLINICAL[::-1])


def test_real_genes_are_kept(read):
    genes = GENES.assign(
        AR=GENES["G1"] + 1,
        silent=0,
        rare=3 * (TIME.max() == TIME),
        strong=np.log(TIME) + GENES["G1"] / 10,
        separating=10 * EVENT + GENES["G1"],
    )
    assert read(genes, CLINICAL, columns=["ar"])[0].columns.tolist() == [*genes.columns[1:], "ar"]
