"""Coverage of 95% intervals of the AFT models, and the level of `global_p_`. Argument: samples a cell."""

import sys
import warnings

import numpy as np

import omicsurv as osv

SLOPES = np.array([0.5, -0.4, 0.0])
MODELS = {
    "Buckley-James": osv.SemiparametricAFT(),
    "Gehan": osv.SemiparametricAFT("gehan"),
    "Weibull": osv.ParametricAFT(),
    "generalized F": osv.ParametricAFT("genf"),
}
# The patients, the errors, the median censoring time, and the share with the binary covariate.
DESIGNS = [
    (50, "extreme value", 1.0, 0.5),
    (200, "extreme value", 1.0, 0.5),
    (200, "extreme value", 1.0, 0.06),
    (400, "extreme value", 0.15, 0.5),
    (200, "normal", 1.0, 0.5),
    (200, "t3", 1.0, 0.5),
    (2000, "extreme value", 1.0, 0.5),
]


def sample(generator, n, errors, follow_up, share, slopes):
    X = generator.standard_normal((n, 3))
    X[:, 1] = np.arange(n) < share * n
    error = {
        "extreme value": np.log(generator.exponential(size=n)),
        "normal": generator.standard_normal(n),
        "t3": generator.standard_t(3, n),
    }[errors]
    time, censoring = np.exp(X @ slopes + 0.7 * error), follow_up * generator.lognormal(size=n)
    return X, osv.make_outcome(np.minimum(time, censoring), time < censoring)


def coverage(model, samples):
    """The least and greatest over the terms, among the fits that give errors."""
    tables = np.array([model.fit(X, y).summary()[["lower", "upper"]] for X, y in samples])
    given = np.isfinite(tables).all(axis=(1, 2))
    covered = ((tables[given, :, 0] <= SLOPES) & (tables[given, :, 1] >= SLOPES)).mean(axis=0)
    withheld = f" ({1 - given.mean():.0%} withheld)" if given.mean() < 0.995 else ""
    return f"{covered.min():.1%} to {covered.max():.1%}{withheld}"


def main(count):
    warnings.simplefilter("ignore", UserWarning)
    print(f"| patients | errors | censored | binary group | {' | '.join(MODELS)} | `global_p_` < 0.05 |")
    print("|---" * (len(MODELS) + 5) + "|")
    for number, design in enumerate(DESIGNS):
        generator = np.random.default_rng(number)
        samples, null = ([sample(generator, *design, s) for _ in range(count)] for s in (SLOPES, 0 * SLOPES))
        censored = 1 - np.mean([y["event"] for _, y in samples])
        cells = [coverage(model, samples) for model in MODELS.values()]
        levels = [
            np.mean([MODELS[name].fit(*each).global_p_ < 0.05 for each in null]) for name in list(MODELS)[:2]
        ]
        cells.append(", ".join(f"{level:.1%}" for level in levels))
        print(
            f"| {design[0]} | {design[1]} | {censored:.0%} | {design[3]:.0%} |",
            " | ".join(cells),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
