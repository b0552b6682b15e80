"""Every survival estimator, and a small cohort that suits each."""

import warnings

import numpy as np
import pandas as pd

import omicsurv as osv

SURVIVAL_MODELS = {
    "IndexSurvival": lambda: osv.IndexSurvival(strata="group"),
    "FactorSurvival": lambda: osv.FactorSurvival(strata="group", covariates=["age"]),
    "Weibull": lambda: osv.ParametricAFT(family="weibull"),
    "GeneralizedF": lambda: osv.ParametricAFT(family="genf"),
    "BuckleyJames": lambda: osv.SemiparametricAFT(method="buckley-james"),
    "Gehan": lambda: osv.SemiparametricAFT(method="gehan"),
    "CPRAFT": lambda: osv.CPRAFT(covariates=["age"]),
    "ACPRAFT": lambda: osv.ACPRAFT(covariates=["age"]),
}
WITH_GENES = ("FactorSurvival", "CPRAFT", "ACPRAFT")
WITH_STRATA = ("IndexSurvival", "FactorSurvival")


def small_cohort(name, n=150, seed=0):
    rng = np.random.default_rng(seed)
    factors, age = rng.standard_normal((n, 3)), rng.normal(60, 10, n)
    features = factors
    if name in WITH_GENES:
        loadings = rng.standard_normal((3, 60)) * [[1.5], [1.1], [0.8]] * (rng.uniform(size=(3, 60)) < 0.5)
        features = factors @ loadings + rng.standard_normal((n, 60))
    X = pd.DataFrame(features).add_prefix("g").rename(index="patient{}".format).assign(age=age)
    if name in WITH_STRATA:
        X["group"] = rng.choice(["a", "b"], n, p=[0.6, 0.4])
    time = rng.weibull(1.5, n) * np.exp(-0.7 * factors[:, 0] + 0.4 * factors[:, 1] - 0.03 * (age - 60))
    limit = rng.exponential(2.5, n)
    return X, osv.make_outcome(np.minimum(time, limit), time <= limit)


def fitted(name, X, y):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return SURVIVAL_MODELS[name]().fit(X, y)
