"""Coverage of the 95% intervals of `evaluate`. The argument is the number of cohorts a row.

The truth is the mean concordance, on new patients, of models fitted to cohorts of the training size.
"""

import sys
import warnings

import numpy as np

import omicsurv as osv


def cohort(generator, n, effect):
    X = generator.standard_normal((n, 6))
    time = np.exp(0.5 * X[:, 0] + effect * X[:, 1:3].sum(axis=1)) * generator.exponential(size=n)
    censoring = generator.exponential(1.5, n)
    return X, osv.make_outcome(np.minimum(time, censoring), time < censoring)


def truth(generator, n, effect):
    """The model's concordance, and its gain on the first column alone."""
    figures = []
    for _ in range(500):
        model, (X, y) = (
            osv.ParametricAFT().fit(*cohort(generator, n, effect)),
            cohort(generator, 4000, effect),
        )
        figures.append((model.score(X, y), osv.metrics.concordance_index(y, -X[:, 0])))
    full, clinical = np.mean(figures, axis=0)
    return full, full - clinical


def main(count):
    warnings.simplefilter("ignore", UserWarning)
    print(
        "| patients | true gain | covers C | covers the gain | a plain t interval covers C | gain claimed |"
    )
    print("|---" * 6 + "|")
    for number, (n, effect) in enumerate([(150, 0.0), (150, 0.3), (600, 0.15)]):
        generator, hits = np.random.default_rng(number), []
        concordance, gain = truth(generator, 2 * n // 3, effect)
        for _ in range(count):
            row = (
                osv.evaluate(osv.ParametricAFT(), *cohort(generator, n, effect), clinical=[0])
                .summary()
                .iloc[0]
            )
            hits.append(
                (
                    row["lower"] <= concordance <= row["upper"],
                    row["difference_lower"] <= gain <= row["difference_upper"],
                    abs(row["mean"] - concordance) <= 2.064 * row["sd"] / 5,
                    row["difference_lower"] > 0,
                )
            )
        print(
            f"| {n} | {gain:.3f} |",
            " | ".join(f"{share:.1%}" for share in np.mean(hits, axis=0)),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
