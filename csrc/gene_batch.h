/* From the user's expression matrix, in any layout, to standardised genes in vector lanes. */
#ifndef OSV_GENE_BATCH_H
#define OSV_GENE_BATCH_H

#include "cohort.h"

struct gene_source {
    const char *values;
    int64_t patient_stride, gene_stride; /* in bytes */
    int64_t n;
    const int64_t *patient; /* [n]: whose value each row takes */
};

struct gene_batch_loops {
    /* Writes batch[n][lanes] and scale[lanes] from `count` genes; spare lanes repeat the last. A constant
     * gene becomes 0, with a scale of 1. */
    void (*load)(const struct gene_source *source, const int64_t *genes, int64_t count, double *batch, double *scale);
    /* Writes paired[n][2][lanes]: each gene, then the probe by which a check looks at it. That is the gene
     * itself or, if `robust`, its residual from the covariates (which must be uncorrelated), winsorised. */
    void (*add_probe)(const struct cohort *cohort, const double *batch, int robust, double *paired);
};

OSV_DECLARE_LOOPS(gene_batch)

#endif
