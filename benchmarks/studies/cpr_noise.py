"""ACPRAFT on genes that are pure noise: held-out concordance, and the level of its tests.

Usage: python benchmarks/studies/cpr_noise.py [SAMPLES]
"""

import sys
import warnings

import numpy as np

import omicsurv as osv

TRAINING, TEST, GENES = 100, 100, 1000


def trial(seed, censoring, screen, correlated):
    """Correlated genes share three factors. The first is also a covariate, which does predict survival."""
    rng, n = np.random.default_rng(seed), TRAINING + TEST
    X, factors = rng.standard_normal((n, GENES)), rng.standard_normal((n, 3)) * correlated
    X += factors @ rng.normal(0, 0.5, (3, GENES))
    X[:, 0] = factors[:, 0] if correlated else X[:, 0]
    time, limit = rng.exponential(np.exp(0.5 * factors[:, 0])), rng.exponential(1 / censoring - 1, n)
    y = osv.make_outcome(np.minimum(time, limit), time <= limit)
    model = osv.ACPRAFT(screen=screen, covariates=[0] if correlated else None).fit(X[:TRAINING], y[:TRAINING])
    first = model.summary().iloc[0]
    return model.global_p_ < 0.05, model.score(X[TRAINING:], y[TRAINING:]), first.lower < 0.5 < first.upper


def main(samples=1000):
    warnings.simplefilter("ignore", UserWarning)
    print("| genes | censored | screen | `global_p_` < 0.05 | held-out C | covariate's 95% interval covers |")
    print("|---" * 6 + "|")
    settings = [
        (rate, screen, False) for rate in (0.4, 0.8) for screen in (None, "saft", "cox", "concordance")
    ]
    settings += [(rate, screen, True) for rate in (0.4, 0.8) for screen in (None, "saft")]
    for number, (censoring, screen, correlated) in enumerate(settings):
        trials = [trial([number, seed], censoring, screen, correlated) for seed in range(int(samples))]
        rejected, concordance, covered = np.mean(trials, axis=0)
        kind = "correlated, with a covariate" if correlated else "independent"
        rest = f"| {covered:.1%}" if correlated else f"{concordance:.3f} |"
        print(f"| {kind} | {censoring:.0%} | {screen or 'none'} | {rejected:.1%} | {rest} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
