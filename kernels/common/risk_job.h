/* The loss of fixed rows under `simple` or `skipgram`, in double precision. Each result is one sequence's or
 * one node's, and the host adds them up in order, so a total does not depend on how the work was shared. */
#ifndef GEMBED_COMMON_RISK_JOB_H
#define GEMBED_COMMON_RISK_JOB_H

#include <stddef.h>

#include "common/exact_distance.h"
#include "common/exact_loss.h"
#include "common/train_job.h"

typedef struct {
    train_job sampling; /* its space, width, sampler and tables count */
    const double *rows;
    const double *
        target_distribution; /* with `skipgram`, each node's chance of being a negative's target; else NULL */
    size_t target_offset;    /* where in `rows` the targets' table starts: 0, unless they have their own */
} risk_job;

typedef enum {
    RISK_SEQUENCE_LOSSES, /* for each sequence, its loss */
    RISK_SEQUENCE_DELTAS, /* for each sequence, the dissimilarity of each slot */
    RISK_SOURCE_DELTAS,   /* for each source, its dissimilarity to each node */
    RISK_SOURCE_SUMS      /* for each source, the two sums of risk_add_pair() over all nodes */
} risk_measure;

/* Consecutive sequences of a stream, or consecutive nodes. */
typedef struct {
    risk_measure measure;
    exact_loss loss;
    uint64_t seed;
    random_stream stream;
    uint64_t first;
    uint32_t count;
    double *results;
} risk_range;

FORMULA size_t risk_results_each(const risk_job *job, risk_measure measure) {
    if (measure == RISK_SEQUENCE_LOSSES) return 1;
    if (measure == RISK_SEQUENCE_DELTAS) return job->sampling.slots;
    return measure == RISK_SOURCE_DELTAS ? job->sampling.tables.node_count : 2;
}

FORMULA double risk_delta(const risk_job *job, const exact_loss *loss, uint32_t source, uint32_t target) {
    const uint32_t width = job->sampling.width;
    const double *x = job->rows + (size_t)source * width,
                 *y = job->rows + job->target_offset + (size_t)target * width;
    pair_sums pair = no_pair_sums();
    for (uint32_t i = 0; i < width; i++) pair_sums_add(&pair, x[i], y[i]);
    const double distance = exact_distance(job->sampling.space, pair, x[0], y[0]);
    return loss->squared ? distance * distance : distance;
}

/* Adds a slot to the loss of those before it. For softmax, ln(e^loss + e^term) cannot overflow. */
FORMULA double risk_add_slot(const exact_loss *loss, double so_far, double positive_delta, double delta,
                             bool is_positive) {
    if (!is_softmax(loss)) return so_far + exact_slot_loss(loss, delta, is_positive);
    return is_positive ? 0.0 : so_far + softplus((positive_delta - delta) / loss->temperature - so_far);
}

typedef struct {
    double loss, positive_delta;
    uint32_t anchor;
} sequence_tally;

/* Takes the slots of item `index` of a range of sequences, in order, from a zeroed tally. */
FORMULA void risk_take_slot(const risk_job *job, const risk_range *range, uint32_t index, uint32_t slot,
                            node_pair pair, sequence_tally *tally) {
    const train_job *sampling = &job->sampling;
    const double delta = risk_delta(job, &range->loss, pair.source, pair.target);
    if (slot == 0) {
        tally->anchor = pair.source;
        tally->positive_delta = delta;
    }
    if (range->measure == RISK_SEQUENCE_DELTAS) {
        range->results[(size_t)index * sampling->slots + slot] = delta;
        return;
    }
    tally->loss =
        risk_add_slot(&range->loss, tally->loss, tally->positive_delta, delta, slot < sampling->positives);
    if (slot + 1 == sampling->slots) range->results[index] = tally->loss;
}

/* Item `index` of a range of sequences. */
FORMULA void risk_of_sequence(const risk_job *job, const risk_range *range, uint32_t index) {
    sequence_tally tally = {0.0, 0.0, 0};
    for (uint32_t slot = 0; slot < job->sampling.slots; slot++) {
        const random_block random = philox(range->seed, range->stream, range->first + index, slot);
        risk_take_slot(job, range, index, slot, draw_exact_slot(&job->sampling, slot, tally.anchor, random),
                       &tally);
    }
}

typedef struct {
    double as_positive; /* over the other nodes */
    double
        as_negative; /* the same; or, with a target distribution, weighted by it and with the source itself */
} source_sums;

/* One target of item `index` of a range of sources. */
FORMULA void risk_add_pair(const risk_job *job, const risk_range *range, uint32_t index, uint32_t target,
                           source_sums *sums) {
    const uint32_t source = (uint32_t)range->first + index;
    const double delta = risk_delta(job, &range->loss, source, target), other = source != target ? 1.0 : 0.0;
    if (range->measure == RISK_SOURCE_DELTAS) {
        range->results[(size_t)index * job->sampling.tables.node_count + target] = delta;
        return;
    }
    sums->as_positive += other * exact_slot_loss(&range->loss, delta, true);
    sums->as_negative += (job->target_distribution ? job->target_distribution[target] : other) *
                         exact_slot_loss(&range->loss, delta, false);
}

FORMULA bool risk_is_by_sequence(risk_measure measure) {
    return measure == RISK_SEQUENCE_LOSSES || measure == RISK_SEQUENCE_DELTAS;
}

#endif
