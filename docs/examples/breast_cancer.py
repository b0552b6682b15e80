"""The first paper's analysis of TCGA breast cancer: subtypes, pathways, then Tables 2 and 3.

Usage: breast_cancer.py DATA_FOLDER [replicates]

The folder holds tcga_brca/expression.tsv.gz and tcga_brca/clinical.tsv, and under gene_sets/ the PAM50
centroids (pam50_robust_centroids.tsv), KEGG's pathways (kegg/kegg.gmt) and the genes of its breast cancer
pathway (kegg/hsa05224_genes.txt).
"""

import sys
from pathlib import Path

import pandas as pd

import omicsurv as osv

AS_PUBLISHED = {
    "n_factors": 8,
    "pooling": 0,
    "pathway_weight": 0,
    "coefficients": "shared",
    "n_indices": 1,
    "bandwidth": 1,
    "equations": "published",
}


def main(data, n_resamples=1000):
    cohort, sets = Path(data) / "tcga_brca", Path(data) / "gene_sets"
    X, y = osv.read_cohort(cohort / "expression.tsv.gz", cohort / "clinical.tsv", columns=["age"])
    centroids = pd.read_csv(sets / "pam50_robust_centroids.tsv", sep="\t")
    X["subtype"] = osv.assign_subtypes(X, centroids)["subtype"]
    print(pd.crosstab(X["subtype"], y["event"], colnames=["died"]))

    common = {
        "strata": "subtype",
        "covariates": ["age"],
        "gene_sets": osv.read_gene_sets(sets / "kegg" / "kegg.gmt"),
        "unpenalized": (sets / "kegg" / "hsa05224_genes.txt").read_text().split(),
    }
    for title, settings, refit in [
        ("Default settings", {}, "all"),
        ("As published", AS_PUBLISHED, "survival"),
    ]:
        model = osv.FactorSurvival(**common, **settings).fit(X, y)
        result = osv.bootstrap(
            model, X, y, n_resamples=int(n_resamples), refit=refit, n_jobs=-1, random_state=0
        )
        print(f"\n{title}: global p = {model.global_p_:.2g}; {result}")
        print("\nTable 2, Her2\n", model.top_pathways("Her2").to_string(index=False))
        print("\nTable 3\n", result.summary(reference="factor1" if settings else None).round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
