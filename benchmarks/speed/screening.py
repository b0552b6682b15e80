"""Screens and model checks on 20,000 genes, 300 patients and two covariates.

R's loops run on the first few genes, and their times are scaled up to all of them.
"""

from functools import partial

import numpy as np
import pandas as pd
from speed.harness import Row, on_two_and_one, r_seconds, seconds

import omicsurv as osv

GENES, PATIENTS, COVARIATES = 20_000, 300, ["age", "stage"]
TERMS = "~ g + age + stage, data = cbind(d[1:4], g = d[[4 + j]])"


def cohort():
    rng = np.random.default_rng(0)
    clinical = pd.DataFrame({"age": rng.standard_normal(PATIENTS), "stage": rng.integers(0, 2, PATIENTS)})
    genes = pd.DataFrame(rng.standard_normal((PATIENTS, GENES))).add_prefix("g")
    time = rng.exponential(size=PATIENTS) * np.exp(-0.5 * clinical.sum(axis=1).to_numpy())
    limit = rng.exponential(1.1, PATIENTS)
    return pd.concat([clinical, genes], axis=1), osv.make_outcome(np.minimum(time, limit), time <= limit)


def rows():
    X, y = cohort()
    outcome = pd.DataFrame({"time": y["time"], "status": y["event"].astype(int)})

    def loop_in_r(package, genes, call, setup=""):
        table = pd.concat([outcome, X.iloc[:, : 2 + genes]], axis=1)
        time = r_seconds(package, table, f"for (j in 1:{genes}) {call}", setup)
        return time and time * GENES / genes

    def screening(method):
        return seconds(lambda: osv.screen(X, y, method, COVARIATES), repeats=3)

    def checking(*models):
        return seconds(lambda: osv.check_models(X, y, COVARIATES, models=models), repeats=1)

    cox = loop_in_r(
        "survival",
        2000,
        "coxph.fit(m[, c(4 + j, 3, 4)], y, NULL, NULL, NULL, control, NULL, 'efron', NULL, resid = FALSE)",
        "m <- as.matrix(d); y <- Surv(d$time, d$status); control <- coxph.control()",
    )
    yield Row("screen, Cox", screening("cox"), "coxph.fit", cox, speedup=10)
    saft = screening("saft")
    bj = loop_in_r("rms", 100, f"bj(Surv(time, status) {TERMS})")
    yield Row("screen, semiparametric AFT", saft, "rms::bj", bj, speedup=15)
    yield Row("screen, concordance", screening("concordance"), "coxph.fit", cox, cost=1.5)
    odds = loop_in_r("timereg", 5, f"prop.odds(Event(time, status) {TERMS})")
    yield Row("check_models, proportional odds", checking("po"), "prop.odds", odds, speedup=100)
    zph = loop_in_r("survival", 100, f"cox.zph(coxph(Surv(time, status) {TERMS}, x = TRUE))")
    yield Row("check_models, all three", checking("ph", "po", "aft"), "coxph and cox.zph", zph, cost=2)
    two, one = on_two_and_one(partial(osv.screen, X, y, "saft", COVARIATES))
    yield Row("screen on two threads", two, "one thread", one, speedup=1.8)
