/* What a bound or a certificate is a statement about. */
#ifndef GEMBED_THEORY_SETTING_H
#define GEMBED_THEORY_SETTING_H

#include "common/exact_loss.h"
#include "gembed/bound.h"

typedef struct {
    gembed_bound_options request; /* checked; its `setting` is NULL, and `samples` is resolved */
    /* Every default resolved, except that with zero_one a NaN threshold stays NaN. The radius may be one that
     * training would refuse. */
    gembed_train_options model;
    exact_loss loss;
} theory_setting;

/* Whether a model's options are a setting: independent sequences, one table, no walks, no weights, and
 * not the Poisson loss. */
bool theory_describes_run(const gembed_train_options *trained);

/* Checks a caller's options (the defaults if NULL) and resolves them for this graph. */
gembed_status theory_setting_resolve(const gembed_bound_options *options, const gembed_graph_info *graph,
                                     theory_setting *setting, gembed_error *err);

typedef struct {
    double min, max;
} interval;

/* The values that a pair's dissimilarity, and a sequence's loss, can take within this radius. */
interval dissimilarity_range(const theory_setting *setting, double radius);
interval loss_range(const theory_setting *setting, double radius);

/* The same for one slot of a separable loss. */
interval slot_loss_range(const theory_setting *setting, double radius, bool is_positive);

#endif
