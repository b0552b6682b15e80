"""Stage 1 at the paper's size, and its ADMM kernel against the hardware."""

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd
from speed.harness import PAPER_GENES, PAPER_PATIENTS, Row, seconds

import omicsurv as osv
from omicsurv._kernels.threads import computing
from omicsurv.models.factors.pathways import match_gene_sets
from omicsurv.models.factors.shrinkage import Penalty, Shrinker

FIXED = {"strata": "stratum", "n_factors": 8, "penalty": 0.02, "pooling": 100}


def paper_cohort():
    """Scenario 3, with forty more factors of falling strength: real spectra have no gap after the eighth."""
    cohort = osv.simulate.scenario(3, PAPER_PATIENTS, PAPER_GENES, random_state=0)
    rng = np.random.default_rng(1)
    minor = rng.standard_normal((40, PAPER_GENES)) * 0.1 / np.sqrt(1 + np.arange(40)[:, None] / 8)
    genes = cohort.X.iloc[:, :PAPER_GENES] + rng.standard_normal((PAPER_PATIENTS, 40)) @ minor
    order = rng.permutation(PAPER_PATIENTS)
    return genes.join(cohort.X.iloc[:, PAPER_GENES:]).iloc[order], cohort.y[order]


def nested_sets(genes, count=2000):
    """Like Reactome: about 45 genes a set, over half of the genes, and small sets inside larger ones."""
    rng = np.random.default_rng(2)
    sets = [rng.choice(genes, int(0.55 * len(genes)), replace=False)]
    for size in np.sort(np.clip(rng.lognormal(3.1, 1.2, count), 5, 2500).astype(int))[::-1]:
        parent = sets[rng.integers(len(sets)) if rng.random() < 0.7 else 0]
        sets.append(rng.choice(parent, min(size, len(parent)), replace=False))
    rows = [(f"set{number}", gene, 1) for number, members in enumerate(sets[1:]) for gene in members]
    return pd.DataFrame(rows, columns=["set", "gene", "sign"])


def admm_problem():
    """Loadings of eight factors, and the penalty that ties them to 2,000 sets."""
    genes, everyone = pd.RangeIndex(PAPER_GENES), np.ones(PAPER_GENES, dtype=bool)
    membership = match_gene_sets(nested_sets(genes.to_numpy()), genes, everyone)
    target = np.random.default_rng(0).normal(0, 0.2, (8, PAPER_GENES))
    return target, Penalty(0.02, 1.0, everyone, membership, 0.1)


def read_rate(size):
    """Bytes a second at which BLAS reads `size` bytes, from whichever cache holds them."""
    left, right = np.ones((2, size // 16))
    return 200 * size / seconds(lambda: [left @ right for _ in range(200)])


@computing(1)
def kernel_row():
    """A product streams G and reads a 64-byte row a membership; an update streams nine rows a gene."""
    target, penalty = admm_problem()
    shrinker, G = Shrinker(penalty, 8), penalty.membership.matrix

    def solve():
        shrinker.solver.start_at(0.0)
        shrinker.solve(target, 1e-6)

    solve()
    products, updates, (genes, sets) = shrinker.solver.products, shrinker.solver.updates, G.shape
    gathered = products * 64 * G.nnz
    streamed = products * (12 * G.nnz + 32 * (genes + sets)) + updates * 9 * 64 * genes
    bound = gathered / read_rate(64 * genes) + streamed / read_rate(24 * G.nnz + 4 * 64 * genes)
    return Row("ADMM kernel, 2,000 sets, one thread", seconds(solve, 15), "its memory traffic", bound, cost=2)


def rows():
    yield kernel_row()
    X = paper_cohort()[0].drop(columns="w1")
    values, sets = X.iloc[:, :-1].to_numpy(), nested_sets(X.columns[:-1].to_numpy())
    svd = seconds(lambda: randomized_svd(values, 8, random_state=0))
    plain = osv.SparseFactorModel(**FIXED)
    tied = osv.SparseFactorModel(**FIXED, gene_sets=sets, pathway_weight=0.1)
    job = "stage 1, 978 × 19,149, five strata"
    yield Row(f"{job}, tuning fixed", seconds(lambda: plain.fit(X)), "randomized_svd", svd, speedup=2)
    yield Row("the same, 2,000 gene sets", seconds(lambda: tied.fit(X)), "randomized_svd", svd, speedup=1)
