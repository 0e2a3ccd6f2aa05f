/* Rows and a sampler on a device, and the losses that can be asked of them. */
#ifndef GEMBED_THEORY_RISK_EVALUATOR_H
#define GEMBED_THEORY_RISK_EVALUATOR_H

#include "backend/device.h"
#include "methods/sgd/plan.h"
#include "theory/linked_pairs.h"
#include "theory/setting.h"
#include "theory/slot_distribution.h"

/* What an expected loss is under, with probability 1 - delta, given independent draws of it. */

/* Welford's running moments. Start them at 0. */
typedef struct {
    double count, mean, squared_deviations;
} moments;

static inline void moments_add(moments *seen, double value) {
    const double step = value - seen->mean;
    seen->mean += step / ++seen->count;
    seen->squared_deviations += step * (value - seen->mean);
}

/* Hoeffding (1963), in its relative-entropy form. */
double upper_by_relative_entropy(moments seen, interval range, double delta);

/* Maurer and Pontil (2009), which is tighter where the range is far wider than the spread. */
double upper_by_bernstein(moments seen, interval range, double delta);

/* The first for a bounded loss; otherwise the lesser of the two, each at half of delta. */
double certified_risk(const exact_loss *loss, moments seen, interval range, double delta);

/* The same for all edges of the kind of which the sequences were drawn from only so many. */
double certified_risk_beyond(const exact_loss *loss, moments seen, double edges, interval range,
                             double delta);

/* A zeroed one is safe to close. */
typedef struct {
    const adjacency *arcs;
    train_plan plan;
    risk_job job;
    exact_loss loss;
    uint64_t seed; /* these two may change between runs */
    slot_distributions distributions;
    const backend *backend;
    void *opened;
    linked_pairs *linked; /* if not NULL, it runs the sequences in place of the back end */
    uint32_t threads;
    const gembed_monitor *monitor;
} risk_evaluator;

/* `graph` and `rows` must outlive it. With `two_tables`, the targets' rows follow the sources'. A bilinear
 * space is measured as the inner product of two such tables, whose rows have one more number with `sips`. */
gembed_status risk_evaluator_open(risk_evaluator *self, const gembed_graph *graph, const double *rows,
                                  bool two_tables, const theory_setting *setting, const device *on,
                                  const gembed_monitor *monitor, gembed_error *err);
void risk_evaluator_close(risk_evaluator *self);

/* From now on, draws pairs only between the groups that an arc joins. `groups` has each node's, and must
 * outlive the risk evaluator. Where that leaves pairs out, `linked` is set, and there is no exact risk. */
gembed_status risk_evaluator_keep_to_linked(risk_evaluator *self, const uint8_t *groups, gembed_error *err);

/* Runs items 0 .. count - 1 in pieces, with progress, and shows each piece's results to `take`. */
gembed_status risk_evaluator_run(const risk_evaluator *self, risk_measure measure, random_stream stream,
                                 uint64_t count, const char *stage,
                                 void (*take)(void *context, const risk_range *piece), void *context,
                                 gembed_error *err);

/* Of the losses of the first `count` sequences of a stream. */
gembed_status risk_evaluator_losses(const risk_evaluator *self, random_stream stream, uint64_t count,
                                    const char *stage, moments *losses, gembed_error *err);

/* Gives the loss the threshold with the fewest errors on a sample that is used for nothing else. */
gembed_status risk_evaluator_choose_threshold(risk_evaluator *self, gembed_error *err);

/* How many terms the exact expected risk has, and that risk. */
double exact_risk_terms(const risk_evaluator *self);
gembed_status exact_risk(const risk_evaluator *self, double *risk, gembed_error *err);

#endif
