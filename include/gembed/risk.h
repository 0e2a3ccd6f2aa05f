/* What can be measured of a trained model: its risk, the gap to its training sample, and a certificate. */
#ifndef GEMBED_RISK_H
#define GEMBED_RISK_H

#include "gembed/bound.h"

/* A risk is the mean loss of one sequence. A value that does not apply is NaN. */
typedef struct {
    size_t struct_size;
    double threshold; /* the setting's, or the one chosen on a sample of its own where that was NaN */
    /* The certificate: the mean over fresh sequences, and what the expected risk is under with probability
     * 1 - delta. */
    double risk_estimate;
    double risk_upper;
    uint64_t fresh_samples;
    double expected_risk; /* exact where the graph is small enough, and otherwise the estimate */
    /* On the sequences that the model was trained on, if this graph and setting draw the same ones. */
    double empirical_risk;
    double gap; /* expected less empirical */
    uint64_t training_samples;
    double seconds;
    char device[32];
    bool expected_is_exact;
    /* Edges that are not the model's own count as a sample, and `risk_upper` then allows for its size. This
     * is their number, or with weights (sum w)^2 / sum w^2. It is NaN on the training edges, where the risk
     * measures the fit to them and says nothing of others. */
    double effective_edges;
    bool linked_views_only; /* negatives come only from two views, or sides, that an edge joins */
} gembed_risk;

/* Measures a model on a graph, all of whose nodes it must have. A target is scored by its context vector, if
 * there is one. Without a setting in the options, it takes gembed_bound_setting_of_model. The fresh sequences
 * follow the setting's seed, in a stream that training never uses; `fresh_samples` of 0 means a million. */
GEMBED_API gembed_status gembed_measure_risk(const gembed_model *model, const gembed_graph *graph,
                                             const gembed_bound_options *options, uint64_t fresh_samples,
                                             const gembed_monitor *monitor, gembed_risk *risk,
                                             gembed_error *err);

#endif
